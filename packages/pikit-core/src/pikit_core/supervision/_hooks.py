"""The hooks that a supervising feature needs."""

import os
from typing import Any

from .._feature import Feature
from .._paths import agent_dir
from .._session import Session
from .._text import one_line
from ..events import Refuse, SessionBeforeFork, SessionCompact, SessionStart, Stop, ToolCall, TurnStart
from ._definitions import STARTING_TOOLS
from ._supervisor import Supervisor
from ._toolset import refuse_unless_reading


def supervise(feature: Feature[Any]) -> None:
    """Call once for a feature that uses `Supervisor`. Its settings must derive from `Limits`."""
    feature.on(SessionStart, children=True)(_recover)
    feature.on(SessionBeforeFork)(_note_who_is_left)
    feature.on(SessionCompact, children=True)(_remind)
    feature.intercept(TurnStart, children="only")(_check_limits)
    # As an interceptor it comes before the gate would ask the user; as a guard it cannot be skipped.
    feature.intercept(ToolCall, children="only")(_keep_read_only)
    feature.guard(children="only")(_keep_read_only)


class _LeftBehind(dict[str, str]):
    """For each feature, the children that were at work when the user last forked."""


async def _note_who_is_left(session: Session, _event: SessionBeforeFork) -> None:
    names = [run.name for run in Supervisor.of(session).children() if run.active and not run.job.silent]
    session.shared(_LeftBehind)[session.feature.name] = ", ".join(names)


async def _recover(session: Session, event: SessionStart) -> None:
    if event.reason == "fork" and (names := session.shared(_LeftBehind).pop(session.feature.name, "")):
        text = f"These agents were interrupted, and stay with the session that this one was copied from: {names}."
        session.spawn(session.deliver(text, receipt=os.urandom(8).hex(), wake=False))
    if (agent_dir() / "pikit" / "agents").exists():
        # After /reload the user is still there, and expects the work to have gone on.
        await Supervisor.of(session).recover(go_on=event.reason == "reload", wake=True)


async def _remind(session: Session, _event: SessionCompact) -> None:
    """A summary may leave out who is still at work."""
    active = [run for run in Supervisor.of(session).children() if run.active and not run.job.silent]
    if active:
        roster = "".join(f"\n- {run.name} ({run.state}): {one_line(run.job.prompt)}" for run in active)
        text = f"These agents that you started have not ended. Their results will come by themselves.{roster}"
        await session.deliver(text, receipt=os.urandom(8).hex(), wake=False)


async def _check_limits(session: Session, _event: TurnStart) -> Stop | None:
    supervisor = Supervisor.of(session)
    run = supervisor.ledger.get(session.id)
    return Stop() if run and run.owner == session.feature.name and supervisor.objection(run) else None


async def _keep_read_only(session: Session, call: ToolCall) -> Refuse | None:
    run = Supervisor.of(session).ledger.get(session.id)
    # The supervisor keeps its children to reading too.
    if not (run and run.job.read_only) or call.tool_name in STARTING_TOOLS:
        return None
    return refuse_unless_reading(session, call, run.job.tools)
