"""Holding subagents to a goal's tokens. They spend while the main agent waits, and so while none of its hooks runs."""

import asyncio
from dataclasses import dataclass
from typing import Any

from pikit_core import Session
from pikit_core.events import Stop, TurnStart

from .._settings import FlowSession
from .pursuit import Goal, Pursuit

_PAUSE_SECONDS = 0.2


@dataclass
class _Child:
    session: FlowSession
    goal: Goal | None = None
    """The one that it has been working for."""


async def before_childs_turn(session: FlowSession, _event: TurnStart) -> Stop | None:
    """Of one inside this Pi. Its result wakes the main agent, which then ends the goal."""
    child = session.state(_Child)
    child.goal = await session.root.state(Pursuit).active() or child.goal
    if child.goal and child.goal.out_of_tokens:
        # Only once, so that it can be given other work later.
        child.goal = None
        return Stop()
    return None


class Warden:
    """A child in a process of its own knows of no goal, so it is stopped from here."""

    def __init__(self, session: Session[Any]) -> None:
        self._session = session
        self._watching: asyncio.Task[None] | None = None

    def watch(self, goal: Goal) -> None:
        if goal.active and goal.max_tokens and (not self._watching or self._watching.done()):
            self._watching = self._session.spawn(self._watch())

    async def _watch(self) -> None:
        from pikit_core.supervision import Supervisor

        supervisor, pursuit = Supervisor.of(self._session), self._session.state(Pursuit)
        supervisor.watchers.append(pursuit.stirred.set)
        try:
            while (goal := await pursuit.active()) and not goal.out_of_tokens:
                await pursuit.stirred.wait()
                await asyncio.sleep(_PAUSE_SECONDS)
                pursuit.stirred.clear()
        finally:
            supervisor.watchers.remove(pursuit.stirred.set)
        if (goal := await pursuit.saved.get()) and goal.out_of_tokens:
            apart = [run for run in supervisor.tree() if run.active and run.job.transport == "process"]
            await supervisor.stop(apart, "the goal's tokens are used up")
