"""What is in the model's window: seeing it, keeping it lean, and starting afresh."""

from pikit_core import Feature, When
from pikit_core.events import (
    AgentSettled,
    ReplaceResult,
    SessionCompact,
    SessionCompactFailed,
    SessionShutdown,
    ToolCall,
    ToolResult,
    TurnStart,
)

from . import _clear, _compaction, _reads
from ._settings import ContextSession, ContextSettings

__all__ = ["feature"]

feature = Feature(
    "context", settings=ContextSettings, demo="pikit_context._demo:step", status="pikit_context._state:status"
)

feature.command("clear")(_clear.command)
feature.shortcut("ctrl+shift+l")(_clear.shortcut)

feature.intercept(ToolCall, only=["grep", "find"], children=True)(_reads.limit_search)
feature.intercept(ToolResult, only=["read"], children=True)(_reads.review)

feature.tool(exposure="deferred")(_compaction.request_compaction)
feature.instruct("tool_search finds request_compaction, for long work.", children=False)
feature.on(TurnStart, when=When(record=_compaction.RECORD))(_compaction.count_turn)
feature.intercept(ToolCall, when=When(record=_compaction.RECORD))(_compaction.hold)
feature.intercept(AgentSettled, when=When(record=_compaction.RECORD), timeout=None)(_compaction.compact_and_resume)
feature.on(SessionCompact, when=When(record=_compaction.RECORD))(_compaction.note_end)
feature.on(SessionCompactFailed, when=When(record=_compaction.RECORD))(_compaction.note_end)

_USED_SHELL = "shell"


@feature.command("context")
async def show_context(session: ContextSession, _text: str) -> str:
    """Show what fills the context window"""
    from ._report import report

    return await report(session)


@feature.command("processes", complete=lambda _session, _prefix: ["end"])
async def list_processes(session: ContextSession, text: str) -> str:
    """List what the agent's commands left running; `end` ends it"""
    from ._processes import Leftovers

    return await session.state(Leftovers, lasting=True).command(text)


@feature.intercept(ToolResult, only=["bash"], children=True)
async def shorten_output(session: ContextSession, result: ToolResult) -> ReplaceResult | None:
    from ._output import shorten
    from ._processes import Leftovers

    # A child's processes are its supervisor's to end.
    if not session.agent_name and session.state(Leftovers, lasting=True).watch():
        await session.record(_USED_SHELL, None)
    return await shorten(session, result)


@feature.intercept(SessionShutdown, only=["quit", "new", "resume", "fork"], when=When(record=_USED_SHELL))
async def end_processes(session: ContextSession, _event: SessionShutdown) -> None:
    from ._processes import Leftovers

    await session.state(Leftovers, lasting=True).end_with_session()
