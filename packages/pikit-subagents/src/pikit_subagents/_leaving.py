"""Asking before /new or /resume interrupts children."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path

from pikit_core.events import Cancel, SessionBeforeSwitch
from pikit_core.supervision import Supervisor, ask_to_interrupt

from ._settings import SubagentSession

RECORD = "delegated"


async def note_delegation(session: SubagentSession) -> None:
    """Pi waits for the question only in a session that has this record."""
    if not session.agent_name and not await session.records(RECORD):
        await session.record(RECORD, True)


async def ask_before_switch(session: SubagentSession, event: SessionBeforeSwitch) -> Cancel | None:
    names = [run.name for run in Supervisor.of(session).children() if run.is_awaited]
    # A session that moves keeps its id, and with it its children.
    if not names or await asyncio.to_thread(_id_of, event.target_session_file) == session.id:
        return None
    return await ask_to_interrupt(session, names)


def _id_of(file: str | None) -> object:
    with suppress(OSError, ValueError, KeyError, TypeError), Path(file or "").open("rb") as lines:
        return json.loads(lines.readline())["id"]
    return None
