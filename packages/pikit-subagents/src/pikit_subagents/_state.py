"""This feature's line in /pikit."""

from collections import Counter

from pikit_core.supervision import Supervisor

from ._settings import SubagentSession


async def status(session: SubagentSession) -> str:
    if not (states := Counter(run.state for run in Supervisor.of(session).tree())):
        return "None yet. Ask the model to delegate."
    return f"{', '.join(f'{count} {state}' for state, count in states.items())}."
