"""A goal's state, as it is saved and shown."""

import asyncio
from typing import Literal

from pikit_core import PikitError, Segment, one_line, short_count

from .._conversation import OnBranch, Saved
from .._settings import FlowSession
from .progress import Progress

RECORD = "goal"
TOOLS = ("get_goal", "update_goal")

Status = Literal["active", "paused", "blocked", "out of budget", "stalled", "done", "stopped"]


class Goal(Saved):
    objective: str
    max_rounds: int
    max_tokens: int | None = None
    verify: str | None = None
    status: Status = "active"
    note: str = ""
    """Why it is no longer active."""
    round: int = 1
    tokens: int = 0
    session_tokens: int = 0
    """The session's total when `tokens` was last brought up to date."""

    @property
    def active(self) -> bool:
        return self.status == "active"

    @property
    def over(self) -> bool:
        """It cannot be resumed."""
        return self.status in ("done", "stopped")

    @property
    def out_of_tokens(self) -> bool:
        return self.max_tokens is not None and self.tokens >= self.max_tokens

    @property
    def spent(self) -> str:
        limit = f" of {short_count(self.max_tokens)}" if self.max_tokens else ""
        return f"round {self.round} of {self.max_rounds}, {short_count(self.tokens)}{limit} tokens"

    def describe(self) -> str:
        lines = [f"Goal {self.status} ({self.spent}): {self.objective}", self.note]
        return "\n".join(filter(None, [*lines, self.verify and f"Check: {self.verify}"]))

    @property
    def rules(self) -> str:
        check = f" That runs `{self.verify}`, and counts only if it passes." if self.verify else ""
        return (
            f"Keep working until this goal is met and you have checked that it is; then call update_goal with "
            f'"complete".{check} If only the user can unblock you, call it with "blocked".'
        )

    @property
    def brief(self) -> str:
        """All that the model needs, whatever it has forgotten."""
        return f"Goal: {self.objective}\n\n{self.rules}"


class Pursuit:
    def __init__(self, session: FlowSession) -> None:
        self._session = session
        self.saved = OnBranch(session, RECORD, Goal)
        self.progress = Progress()
        self.stop_reason = ""
        """Of the model's latest reply."""
        self.stirred = asyncio.Event()
        """Set when the goal changes, or a child may have spent."""

    async def active(self) -> Goal | None:
        goal = await self.saved.get()
        if goal and goal.active:
            await self._count_tokens(goal)
        # It may have been paused meanwhile.
        return goal if goal and goal.active else None

    async def activate(self, goal: Goal) -> None:
        await self._session.set_tools_active(TOOLS)
        if "update_goal" not in await self._session.call("pi.getActiveTools"):
            raise PikitError("A goal needs the tool update_goal, which this Pi was started without. Add it to --tools.")
        goal.status, goal.note, goal.session_tokens = "active", "", await self.session_tokens()
        self.progress = Progress()
        await self.save(goal)

    async def halt(self, goal: Goal, status: Status, note: str = "") -> None:
        goal.status, goal.note = status, note
        await self.save(goal)

    async def halt_and_say(self, goal: Goal, status: Status, note: str) -> None:
        await self.halt(goal, status, note)
        advice = "" if goal.over else "\n/goal resume goes on."
        self._session.show(f"Goal {status} ({goal.spent}): {one_line(note, 600)}{advice}")

    async def save(self, goal: Goal) -> None:
        self.draw(goal)
        self.stirred.set()
        await self.saved.set(goal)

    def draw(self, goal: Goal | None) -> None:
        segment = None
        if goal and not goal.over:
            state = f"◎ goal {goal.round}/{goal.max_rounds}" if goal.active else f"◎ goal {goal.status}"
            text = f"{state}: {one_line(goal.objective, 50)}"
            segment = Segment(
                text=text, short=state, row=3, tone="accent" if goal.active else "warning", action="/goal"
            )
        self._session.set_segment("goal", segment)

    async def _count_tokens(self, goal: Goal) -> None:
        # A fork has only some of the entries, and so a smaller total.
        total = await self.session_tokens()
        goal.tokens, goal.session_tokens = goal.tokens + max(0, total - goal.session_tokens), total

    async def session_tokens(self) -> int:
        """Without cache reads, which would count the whole conversation again at every turn."""
        usage = await self._session.usage()
        return usage.input + usage.output + usage.cache_write
