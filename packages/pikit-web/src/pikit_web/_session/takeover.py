"""Taking a session from the Pi that the daemon runs for it, so that its file has one writer."""

import asyncio
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from pikit_core import open_sessions
from pikit_core.events import Handled, Input, SessionStart

from .._discovery import NoDaemonError, ask_daemon
from .._protocol import BROWSER_FLAG
from .._settings import WebSession

REOPEN = "--reopen"
RECORD = "browser"
"""Marks a session that has been run from a browser, so that no other has its prompts wait for this package."""


async def release(session: WebSession, file: Path | None) -> Any:
    """What the daemon says, if it had the file. It is asked only if some other Pi does."""
    if file and any(each.file == file.resolve() and each.host != os.getpid() for each in open_sessions()):
        with suppress(NoDaemonError):
            return await ask_daemon("release", file=file, token=session.flags.get(BROWSER_FLAG, ""))
    return None


class Typed(Input):
    images: list[dict[str, Any]] | None = None


class Takeover:
    """Pi reads its file before any extension loads, and the other may have gone on writing since.

    The session is then opened again, which would drop a prompt that is just starting. So prompts wait, and go along.
    """

    def __init__(self, session: WebSession) -> None:
        self._session = session
        self._held: list[Typed] | None = None
        self.caught_up = session.spawn(self._catch_up())

    @cached_property
    def decided(self) -> asyncio.Task[None]:
        return self._session.spawn(self._decide())

    async def hold(self, typed: Typed) -> Handled | None:
        await asyncio.shield(self.decided)
        if self._held is None:
            return None
        self._held.append(typed)
        return Handled()

    async def reopen(self, said: str) -> None:
        session = self._session
        try:
            session = await session.switch(session.file)
            session.notify(said, "warning")
        finally:
            held, self._held = self._held or [], None
            for typed in held:
                await session.submit(typed.text, typed.images or ())

    async def _catch_up(self) -> str | None:
        """What to say if the session has to be opened again."""
        session = self._session
        if not (taken := await release(session, session.file)):
            return None
        said: str = taken["said"]
        if not taken["last"] or await session.call("ctx.sessionManager.getEntry", taken["last"]):
            session.notify(said)
        elif session.mode in ("tui", "rpc") and await session.call("ctx.isIdle"):
            # At once, so that whatever is written before then, such as a child's result, follows the other's steps.
            await session.call("ctx.sessionManager.setSessionFile", session.file)
            return said
        else:
            session.notify(f"{said} This Pi began before its last steps, which are on another branch.", "warning")
        return None

    async def _decide(self) -> None:
        if said := await self.caught_up:
            self._held = []
            await self._session.submit(f"/web {REOPEN} {said}")


async def take_over(session: WebSession) -> None:
    await asyncio.shield(session.state(Takeover).decided)


async def catch_up(session: WebSession, _event: SessionStart) -> None:
    """As an interceptor, so that it comes before the observers that deliver what the session is owed."""
    await asyncio.shield(session.state(Takeover).caught_up)


async def hold(session: WebSession, typed: Typed) -> Handled | None:
    return await session.state(Takeover).hold(typed)
