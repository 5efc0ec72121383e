"""Sending the agent back to work, and knowing when not to. A round lasts until the model ends its turn."""

from typing import Any

from pydantic import AliasPath, Field

from pikit_core import Message, one_line
from pikit_core.events import (
    AgentBeforeSettle,
    AgentSettled,
    Continue,
    Event,
    SessionCompact,
    SessionCompactFailed,
    SessionStart,
    SessionTree,
    Stop,
    TurnStart,
)

from .._conversation import tell_model
from .._plan import open_tasks
from .._settings import FlowSession
from .children import Warden
from .pursuit import TOOLS, Pursuit


class ToolFinished(Event):
    pi_name = "tool_result"
    tool_name: str
    input: dict[str, Any]
    content: list[dict[str, Any]]


class RunEnding(AgentBeforeSettle):
    continued: bool = Field(False, alias="continue")
    """Another extension has asked for a turn."""


class Replied(Event):
    pi_name = "message_end"
    stop_reason: str = Field("", validation_alias=AliasPath("message", "stopReason"))


async def follow_branch(session: FlowSession, event: SessionStart | SessionTree) -> None:
    """An active goal does not start by itself: opening a session must not spend money."""
    pursuit = session.state(Pursuit)
    pursuit.saved.forget()
    pursuit.draw(goal := await pursuit.saved.get())
    if not goal or goal.over:
        return
    await session.set_tools_active(TOOLS)
    if isinstance(event, SessionTree):
        # What other branches have spent since is not this one's.
        goal.session_tokens = await pursuit.session_tokens()
    elif event.reason in ("reload", "restart"):
        session.state(Warden).watch(goal)
        return
    how = "with your next prompt, or with /goal resume" if goal.active else "with /goal resume"
    session.notify(f"{goal.describe()}\nIt goes on {how}. /goal stop ends it.")


async def before_turn(session: FlowSession, _event: TurnStart) -> Stop | None:
    """One round can be long, so limits are also held within it."""
    pursuit = session.state(Pursuit)
    if not (goal := await pursuit.active()):
        return None
    session.state(Warden).watch(goal)
    if goal.out_of_tokens:
        await pursuit.halt_and_say(goal, "out of budget", "its tokens are used up")
        if session.expecting:
            # The remaining children's results will wake it, and look like failures to try again.
            news = "The goal's tokens are used up, so its subagents are being stopped. Do no more work on it for now."
            await tell_model(session, news, "The agent has been told.")
    elif reason := pursuit.progress.begin_turn():
        await pursuit.halt_and_say(goal, "stalled", reason)
    return None if goal.active else Stop()


async def after_reply(session: FlowSession, event: Replied) -> None:
    session.state(Pursuit).stop_reason = event.stop_reason


async def after_tool(session: FlowSession, event: ToolFinished) -> None:
    result = Message(role="toolResult", content=event.content).text
    session.state(Pursuit).progress.note(event.tool_name, event.input, result)


async def before_settling(session: FlowSession, event: RunEnding) -> Continue | None:
    pursuit = session.state(Pursuit)
    if event.outcome != "completed" or not (goal := await pursuit.active()):
        return None
    # A tool that ends the run has a reason: a refusal, a move, a compaction. And a child's result brings a turn.
    if event.continued or pursuit.stop_reason == "toolUse" or session.expecting:
        return None
    if goal.out_of_tokens:
        await pursuit.halt_and_say(goal, "out of budget", "its tokens are used up")
    elif reason := pursuit.progress.end_round():
        await pursuit.halt_and_say(goal, "stalled", reason)
    elif goal.round >= goal.max_rounds:
        await pursuit.halt_and_say(goal, "out of budget", "its rounds are used up")
    else:
        goal.round += 1
        await pursuit.save(goal)
        session.show(f"◎ Goal, {goal.spent}")
        text = f"The goal is still open ({goal.spent}). Take the next step.\n\n{goal.brief}"
        return Continue(text + await open_tasks(session), display=False)
    return None


async def after_settling(session: FlowSession, event: AgentSettled) -> None:
    pursuit = session.state(Pursuit)
    if not (goal := await pursuit.active()):
        return
    if event.aborted or pursuit.stop_reason == "error":
        await pursuit.halt_and_say(goal, "paused", "interrupted" if event.aborted else "the model's request failed")
    else:
        await pursuit.save(goal)


async def after_failed_compaction(session: FlowSession, event: SessionCompactFailed) -> None:
    """Esc also counts between two runs, during a compaction that the agent asked for."""
    pursuit = session.state(Pursuit)
    if event.aborted and (goal := await pursuit.active()):
        await pursuit.halt_and_say(goal, "paused", "interrupted")


async def remind(session: FlowSession, _event: SessionCompact) -> None:
    """A summary may blur the objective, or leave it out."""
    if goal := await session.state(Pursuit).active():
        await tell_model(session, goal.brief, f"Restated the goal: {one_line(goal.objective, 80)}")
