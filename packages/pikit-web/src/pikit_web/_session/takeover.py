"""Taking a session from the Pi that the daemon runs for it, so that its file has one writer."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pikit_core import open_sessions
from pikit_core.events import SessionStart

from .._discovery import NoDaemonError, ask_daemon
from .._protocol import BROWSER_FLAG
from .._settings import WebSession

RECORD = "browser"
"""Marks a session that has been run from a browser, so that no other has its start wait for this package."""


async def release(session: WebSession, file: Path | None) -> Any:
    """What the daemon says, if it had the file. It is asked only if some other Pi does."""
    if file and any(each.file == file.resolve() and each.host != os.getpid() for each in open_sessions()):
        with suppress(NoDaemonError):
            return await ask_daemon("release", file=file, token=session.flags.get(BROWSER_FLAG, ""))
    return None


async def take_over(session: WebSession, _event: SessionStart) -> None:
    """As an interceptor, this ends before Pi draws the conversation, takes a prompt or is given what it is owed."""
    await asyncio.shield(session.state(_catching_up))


def _catching_up(session: WebSession) -> asyncio.Task[None]:
    return session.spawn(_catch_up(session))


async def _catch_up(session: WebSession) -> None:
    """Pi reads its file before any extension loads, and the other may have gone on writing since."""
    if not (taken := await release(session, session.file)):
        return
    said: str = taken["said"]
    if not taken["last"] or await session.call("ctx.sessionManager.getEntry", taken["last"]):
        session.notify(said)
    elif await session.call("ctx.isIdle"):
        drawn = session.mode == "tui" and not await session.records(RECORD)
        # In place: opening the session again would drop a prompt that came meanwhile.
        await session.call("ctx.sessionManager.setSessionFile", session.file)
        session.notify(said + " /reload shows its last steps." * drawn, "warning")
    else:
        session.notify(f"{said} This Pi began before its last steps, which are on another branch.", "warning")
