"""What all supervisors in one Pi share, so that any can reach any descendant."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from ._ledger import Ledger, Run
from ._worker import Worker

OTHER_PROCESS_SECONDS = 0.5


class Workforce:
    def __init__(self) -> None:
        self.ledger = Ledger()
        self.workers: dict[str, Worker] = {}
        self.watchers: list[Callable[[], None]] = []
        self.followers: list[Callable[[str], None]] = []
        self.ended = asyncio.Event()

    def advanced(self, run: Run) -> None:
        for follower in [*self.followers]:
            follower(run.id)

    def changed(self) -> None:
        for watcher in [*self.watchers]:
            watcher()

    def one_ended(self) -> None:
        self.ended.set()
        self.ended = asyncio.Event()

    async def until_one_ends(self) -> None:
        """Or for a moment, since one in another process ends unannounced."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.ended.wait(), OTHER_PROCESS_SECONDS)
