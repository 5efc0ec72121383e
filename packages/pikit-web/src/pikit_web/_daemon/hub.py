"""The sessions that are open, and word of every change to them."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from pikit_core import Peer, PikitError, clip, printable

from .._protocol import Asked, Draft, Identity, Status
from .errors import RefusedError
from .views import Note

_REPLY_SECONDS = 20
_AWAY_SECONDS = 2
_FETCH_SECONDS = 0.2
_NOTES_KEPT, _NOTE_CHARS, _SESSIONS_WITH_NOTES = 30, 20_000, 50


@dataclass(eq=False)
class Live:
    """A session whose host is attached."""

    identity: Identity
    peer: Peer
    status: Status
    draft: Draft = field(default_factory=Draft)
    since: float = field(default_factory=time.time)
    unsaved: bytes = b""
    """Its entries, for as long as Pi has written no file."""
    _fetching: asyncio.Task[None] | None = None

    @property
    def saved(self) -> bool:
        return bool(self.identity.file and self.identity.file.exists())

    @property
    def questions(self) -> list[Asked]:
        status = self.status
        if status.dialog and not status.questions and not self.identity.token:
            return [Asked(id=f"terminal-{self.identity.id}", kind="terminal", title=status.dialog)]
        return status.questions

    async def ask(self, order: str, **params: Any) -> Any:
        try:
            return await asyncio.wait_for(self.peer.request(order, params), _REPLY_SECONDS)
        except TimeoutError as error:
            raise RefusedError(504, "This session's Pi does not answer. It may be suspended.") from error

    async def fetch_unsaved(self) -> None:
        """A Pi that is suspended is waited for only briefly."""
        if not self._fetching or self._fetching.done():
            self._fetching = asyncio.create_task(self._fetch())
            await asyncio.wait([self._fetching], timeout=_FETCH_SECONDS)

    async def _fetch(self) -> None:
        with suppress(PikitError):
            entries = await self.ask("entries", start=self.unsaved.count(b"\n"))
            self.unsaved += "".join(f"{json.dumps(entry)}\n" for entry in entries).encode()


class Hub:
    def __init__(self) -> None:
        self.attached: list[Live] = []
        self.notes: dict[str, deque[Note]] = {}
        self._expected_until: dict[str, float] = {}
        self._listeners: set[Callable[[], object]] = set()

    def live(self, session: str) -> Live | None:
        return next((each for each in reversed(self.attached) if each.identity.id == session), None)

    async def live_again(self, session: str) -> Live | None:
        """A Pi that moves to a worktree is away for a moment, and must not look closed."""
        while not (live := self.live(session)) and time.monotonic() < self._expected_until.get(session, 0):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return live

    def attach(self, live: Live) -> None:
        self.attached.append(live)

    def detach(self, live: Live) -> None:
        self.attached.remove(live)
        now = time.monotonic()
        self._expected_until = {session: until for session, until in self._expected_until.items() if until > now}
        if not live.identity.token:
            self._expected_until[live.identity.id] = now + _AWAY_SECONDS

    def changed(self) -> None:
        for listener in [*self._listeners]:
            listener()

    @contextmanager
    def changes(self) -> Iterator[asyncio.Event]:
        event = asyncio.Event()
        self._listeners.add(event.set)
        try:
            yield event
        finally:
            self._listeners.remove(event.set)

    def note(self, session: str, text: str, level: str = "info") -> None:
        """A passing message, which no file has."""
        notes = self.notes[session] = self.notes.pop(session, deque(maxlen=_NOTES_KEPT))
        notes.append(Note(at=time.time(), text=printable(clip(text, _NOTE_CHARS)), level=level))
        if len(self.notes) > _SESSIONS_WITH_NOTES:
            del self.notes[next(iter(self.notes))]
        self.changed()
