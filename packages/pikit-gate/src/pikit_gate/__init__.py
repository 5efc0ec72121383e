"""One gate for every tool call: it judges effects, asks once, and keeps secrets from the model."""

from pikit_core import SHELL_JUDGE, Feature
from pikit_core.events import (
    AgentSettled,
    Refuse,
    ReplaceResult,
    Rewrite,
    SessionStart,
    ToolCall,
    ToolResult,
)

from . import _commands
from ._gate import Gate
from ._secrets import vault
from ._settings import GateSession, GateSettings

__all__ = ["feature"]

feature = Feature(
    "gate",
    settings=GateSettings,
    cli="pikit_gate._cli:app",
    demo="pikit_gate._demo:step",
    status="pikit_gate._state:status",
    check="pikit_gate._cli:problems",
)
feature.instruct(
    "Tool results hide secrets as __SECRET_id__. Pass these unchanged to edit and write, which restore them.",
    more=vault.INDEX,
)
feature.offer(SHELL_JUDGE, lambda session: session.state(Gate))
feature.command("allow")(_commands.allow)
feature.command("allowed")(_commands.allowed)
feature.command("revoke")(_commands.revoke)
feature.command("guard")(_commands.guard)
feature.command("unfreeze")(_commands.unfreeze)
feature.command("guard-status")(_commands.status)


@feature.intercept(ToolCall, only=["bash", "write", "edit"], children=True)
async def supply_secrets(session: GateSession, call: ToolCall) -> Rewrite | None:
    return session.state(Gate).keeper.supply(call)


# The classifier has a time limit of its own, and a question may wait behind others for as long as they take.
@feature.guard(timeout=None)
async def check(session: GateSession, call: ToolCall) -> Refuse | None:
    return await session.state(Gate).check(call)


@feature.redactor(timeout=60)
async def hide_secrets(session: GateSession, result: ToolResult) -> ReplaceResult | None:
    return await session.state(Gate).hide(result)


@feature.on(SessionStart)
async def start(session: GateSession, event: SessionStart) -> None:
    _commands.show_freeze(session)
    session.state(Gate).begin(first=event.reason == "startup")


@feature.on(AgentSettled, children=True)
async def end_run(session: GateSession, _event: AgentSettled) -> None:
    session.state(Gate).end_run()
