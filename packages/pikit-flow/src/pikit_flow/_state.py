"""This feature's line in /pikit."""

from pikit_core import plural

from ._goal.pursuit import Pursuit
from ._loops import Loops
from ._settings import FlowSession


async def status(session: FlowSession) -> str:
    goal, loops = await session.state(Pursuit).saved.get(), len(session.state(Loops).running)
    pursued = f"Goal {goal.status}, {goal.spent}." if goal else "No goal is set."
    return f"{pursued} {plural(loops, 'loop')} running." if loops else pursued
