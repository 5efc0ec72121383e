"""Where an agent works, and undoing what it did: worktrees, their pull requests, and /rewind.

Every session loads this, so what only a command needs is imported by that command.
"""

import asyncio
from pathlib import Path

from pikit_core import CHECKOUTS, Checkouts, Feature
from pikit_core.events import AgentBeforeSettle, AgentSettled, Refuse, SessionStart, ToolCall

from . import _pr_footer, _tool
from ._arrival import Arrival
from ._github import view
from ._rewind.turns import Prompted, Turns
from ._settings import WorktreeSession, WorktreeSettings

__all__ = ["feature"]

feature = Feature(
    "worktree",
    settings=WorktreeSettings,
    resources=Path(__file__).with_name("resources"),
    cli="pikit_worktree._cli:app",
    demo="pikit_worktree._demo:step",
    status="pikit_worktree._state:status",
)
feature.tool(exposure="deferred")(_tool.worktree)
feature.instruct("tool_search finds worktree, which moves this conversation to a git worktree or PR.", children=False)

_READING = ("read", "grep", "find", "ls")


def _checkouts(session: WorktreeSession) -> Checkouts:
    from ._children import ChildCheckouts

    return ChildCheckouts(session)


feature.offer(CHECKOUTS, _checkouts)


def _complete(session: WorktreeSession, prefix: str) -> list[str]:
    from ._commands import complete

    return complete(session, prefix)


@feature.command("worktree", complete=_complete)
async def worktree_command(session: WorktreeSession, text: str) -> str | None:
    """Move this conversation to a worktree: NAME, #PR, finish; alone, it lists them"""
    from ._commands import command

    return await command(session, text)


@feature.command("rewind", complete=lambda _session, _prefix: ["undo"])
async def rewind_command(session: WorktreeSession, text: str) -> str | None:
    """Go back to before a turn: files, conversation or both; /rewind undo"""
    from ._rewind.command import rewind

    return await rewind(session, text)


@feature.command("pr-refresh")
async def refresh_pull_request(session: WorktreeSession, _text: str) -> str:
    """Look up this branch's pull request now"""
    request = None
    try:
        request = await view(session.cwd, checks=True)
    finally:
        _pr_footer.show(session, request)
    return f"{request.label}: {f'checks {request.checks}' if request.checks else 'no checks'}. {request.url}"


@feature.on(SessionStart, children=True)
async def arrive(session: WorktreeSession, _event: SessionStart) -> None:
    session.state(Arrival)
    if session.mode == "tui" and not session.agent_name:
        session.spawn(_pr_footer.keep_fresh(session))


@feature.on(Prompted, only=["user"])
async def checkpoint(session: WorktreeSession, event: Prompted) -> None:
    """While the model thinks. Its first tool call waits, if need be."""
    session.state(Turns).begin(event.timestamp)


@feature.intercept(ToolCall, children=True, timeout=None)
async def hold(session: WorktreeSession, call: ToolCall) -> Refuse | None:
    # Observers that this feature's import has released have yet to take their first step.
    await asyncio.sleep(0)
    arrival = session.state(Arrival)
    if problem := arrival.problem:
        return Refuse(problem, stop=True)
    if session.state(_tool.QueuedMove).destination:
        return Refuse("Not run, because the conversation is about to move. Repeat it there.", stop=True)
    if call.tool_name not in _READING:
        if not arrival.done.done():
            await asyncio.wait([arrival.done], timeout=5)
        await session.root.state(Turns).saved()
    return None


@feature.intercept(AgentBeforeSettle)
async def finish_checkpoint(session: WorktreeSession, _event: AgentBeforeSettle) -> None:
    # As in `hold`.
    await asyncio.sleep(0)
    await session.state(Turns).linger()


@feature.intercept(AgentSettled)
async def start_queued_move(session: WorktreeSession, event: AgentSettled) -> None:
    """Pi runs a command that is sent during this event as the last part of the run, so print mode waits for it."""
    queued = session.state(_tool.QueuedMove)
    if queued.destination and event.aborted:
        session.spawn(queued.take(queued.token).roll_back())
    elif queued.destination:
        await session.call("pi.sendUserMessage", f"/worktree --queued {queued.token}", {"expandPromptTemplates": True})
