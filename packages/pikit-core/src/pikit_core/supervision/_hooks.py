"""The hooks that a supervising feature needs."""

import asyncio
import os
from typing import Any

from .._conditions import When
from .._feature import Feature
from .._paths import agent_dir
from .._session import Session
from .._text import one_line
from ..events import MessageEnd, Refuse, SessionBeforeFork, SessionCompact, SessionStart, Stop, ToolCall, TurnStart
from ._definitions import STARTING_TOOLS
from ._supervisor import Supervisor
from ._toolset import refuse_unless_reading

_IN_OWN_PROCESS = When(files=["$PIKIT_ORIGIN"])
_RECORDING_SECONDS = 2


def supervise(feature: Feature[Any]) -> None:
    """Call once for a feature that uses `Supervisor`. Its settings must derive from `Limits`."""
    feature.on(SessionStart, children=True)(_recover)
    feature.on(SessionBeforeFork)(_note_who_is_left)
    feature.on(SessionCompact, children=True)(_remind)
    feature.on(MessageEnd, only=["assistant"], children="only", when=_IN_OWN_PROCESS)(_count_reply)
    feature.intercept(TurnStart, children="only")(_check_limits)
    # As an interceptor it comes before the gate would ask the user; as a guard it cannot be skipped.
    feature.intercept(ToolCall, children="only")(_keep_read_only)
    feature.guard(children="only")(_keep_read_only)


class _LeftBehind(dict[str, str]):
    """For each feature, the children that were at work when the user last forked."""


async def _note_who_is_left(session: Session, _event: SessionBeforeFork) -> None:
    names = [run.name for run in Supervisor.of(session).children() if run.is_awaited]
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
    active = [run for run in Supervisor.of(session).children() if run.is_awaited]
    if active:
        roster = "".join(f"\n- {run.name} ({run.state}): {one_line(run.job.prompt)}" for run in active)
        text = f"These agents that you started have not ended. Their results will come by themselves.{roster}"
        await session.deliver(text, receipt=os.urandom(8).hex(), wake=False)


class _Tally:
    """The tokens that a child has used. In a process of its own it can be ahead of its parent, which records them."""

    def __init__(self, session: Session) -> None:
        run = Supervisor.of(session).ledger.get(session.id)
        self.tokens = run.tokens if run else 0


async def _count_reply(session: Session, event: MessageEnd) -> None:
    if event.message.usage:
        session.state(_Tally).tokens += event.message.usage.tokens


async def _check_limits(session: Session, _event: TurnStart) -> Stop | None:
    supervisor = Supervisor.of(session)
    if not (run := supervisor.ledger.get(session.id)) or run.owner != session.feature.name:
        return None
    if session.root is session:
        tally = session.state(_Tally)
        for _ in range(_RECORDING_SECONDS * 100):
            if (run := supervisor.refreshed(run)).tokens >= tally.tokens:
                break
            await asyncio.sleep(0.01)
        tally.tokens = run.tokens
    return Stop() if supervisor.objection(run) else None


async def _keep_read_only(session: Session, call: ToolCall) -> Refuse | None:
    run = Supervisor.of(session).ledger.get(session.id)
    # The supervisor keeps its children to reading too.
    if not (run and run.job.read_only) or call.tool_name in STARTING_TOOLS:
        return None
    return refuse_unless_reading(session, call, run.job.tools)
