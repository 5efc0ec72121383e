"""A checkpoint before each turn."""

import asyncio
import time
from pathlib import Path

from pydantic import AliasPath, Field

from pikit_core import PikitError, checkout_of
from pikit_core.events import Event

from .._settings import WorktreeSession
from .journal import Journal, Point
from .store import Store

_PATIENCE_SECONDS = 60
_LINGERING_SECONDS = 3


class Prompted(Event):
    pi_name = "message_end"
    timestamp: float = Field(validation_alias=AliasPath("message", "timestamp"))


class Turns:
    def __init__(self, session: WorktreeSession) -> None:
        self._session = session
        self._saving: set[asyncio.Task[None]] = set()
        checkout = checkout_of(session.cwd)
        # A home directory under git, for dotfiles, is not a project.
        is_project = checkout.repository != checkout.root and not Path.home().resolve().is_relative_to(checkout.root)
        self.store = Store(checkout, session.file) if is_project else None

    def begin(self, prompt: float) -> None:
        if self.store and self._session.settings.checkpoints:
            task = self._session.spawn(self._save(self.store, prompt), lasting=True)
            self._saving.add(task)
            task.add_done_callback(self._saving.discard)

    async def saved(self) -> None:
        """Wait for that. Past a limit the turn goes on without a checkpoint, since it would have the turn's changes."""
        if self._saving and (await asyncio.wait(self._saving, timeout=_PATIENCE_SECONDS))[1]:
            self._saving.clear()
            self._session.notify(f"This turn has no checkpoint: it took over {_PATIENCE_SECONDS} s.", "warning")

    async def linger(self) -> None:
        """A quick answer can beat its checkpoint, which would then have what the user edits next."""
        if self._saving:
            await asyncio.wait(self._saving, timeout=_LINGERING_SECONDS)

    async def _save(self, store: Store, prompt: float) -> None:
        journal = self._session.shared(Journal)
        try:
            async with store.turn():
                snapshot = await store.snapshot()
                if asyncio.current_task() in self._saving:
                    journal.add(
                        store.root,
                        Point(time.time(), snapshot, prompt, branch=store.branch()),
                        self._session.settings.checkpoint_days,
                    )
        except PikitError as error:
            raise PikitError(f"No checkpoint was made for /rewind. {error}") from error
        self._session.spawn(journal.sweep(self._session.settings.checkpoint_days))
