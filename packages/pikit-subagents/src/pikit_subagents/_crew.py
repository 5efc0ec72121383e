"""Children that one tool call starts and waits for."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from pikit_core.supervision import Job, Run, Supervisor

from ._leaving import note_delegation
from ._settings import SubagentSession
from ._status import describe, show_in_footer

_PROGRESS_SECONDS = 0.2


class Crew:
    def __init__(self, session: SubagentSession) -> None:
        self.supervisor = Supervisor.of(session)
        self.runs: list[Run] = []

    async def run(self, job: Job) -> Run:
        """Start one, and return it as it ended."""
        run = await self.supervisor.start(job)
        self.runs.append(run)
        await self.supervisor.wait([run])
        return self.supervisor.refreshed(run)

    def progress(self) -> str:
        return "\n".join(describe(self.supervisor, self.supervisor.refreshed(run)) for run in self.runs)


@asynccontextmanager
async def crew_of(session: SubagentSession, show: Callable[[str], object]) -> AsyncIterator[Crew]:
    """Shows its progress, and stops those still at work when the block ends, as it does on Esc."""
    crew, changed = Crew(session), asyncio.Event()

    async def keep_showing() -> None:
        while await changed.wait():
            changed.clear()
            show(crew.progress())
            await asyncio.sleep(_PROGRESS_SECONDS)

    show_in_footer(session)
    await note_delegation(session)
    crew.supervisor.watchers.append(changed.set)
    showing = asyncio.create_task(keep_showing())
    try:
        yield crew
    finally:
        showing.cancel()
        crew.supervisor.watchers.remove(changed.set)
        unfinished = [run for run in crew.runs if crew.supervisor.refreshed(run).active]
        await crew.supervisor.stop(unfinished, "the call that started it was ended", wake=False)
