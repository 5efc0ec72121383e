"""`workflow`: a chain of steps, any of which may be several at once."""

import asyncio
import re
from typing import Annotated

from pydantic import BaseModel, Field

from pikit_core import PikitError, ToolOutput
from pikit_core.supervision import Job, Run, Supervisor

from ._crew import Crew, crew_of
from ._jobs import Request, Task, job_for
from ._settings import SubagentSession
from ._tools import offer_companions, with_endings

MAX_STEPS = 100


class Parallel(BaseModel):
    parallel: list[Task] = Field(min_length=1)


async def workflow(
    session: SubagentSession,
    steps: Annotated[list[Task | Parallel], Field(min_length=1)],
    task: str = "",
    concurrency: Annotated[int, Field(ge=1)] = 4,
) -> ToolOutput:
    """Run subagents as a chain of steps, or in parallel within a step, and wait for all of their results.

    {previous} is the answer of the step before. The chain stops after a step with a failure.
    """
    groups = [step.parallel if isinstance(step, Parallel) else [step] for step in steps]
    if sum(map(len, groups)) > MAX_STEPS:
        raise PikitError(f"A workflow has at most {MAX_STEPS} steps.")
    # All are checked first, so that a mistake in the last does not waste the others.
    chain = [[await job_for(session, Request(**vars(each))) for each in group] for group in groups]
    for job in (each for jobs in chain for each in jobs):
        await Supervisor.of(session).check(job)
        if "{task}" in job.prompt and not task:
            raise PikitError("A step uses {task}, and no task was given.")
    outcome, previous = f"All {len(chain)} steps are done.", ""
    async with crew_of(session, session.progress) as crew:
        for number, jobs in enumerate(chain, 1):
            results = await _step(crew, [_filled(job, task, previous) for job in jobs], concurrency)
            if problems := [_problem(each) for each in results if isinstance(each, PikitError) or each.state != "done"]:
                outcome = (
                    f"Step {number} of {len(chain)} did not succeed, and no later one was run: {'; '.join(problems)}."
                )
                break
            runs = [each for each in results if isinstance(each, Run)]
            previous = "\n\n".join(f"## {run.name}\n{run.answer}" if len(runs) > 1 else run.answer for run in runs)
    await offer_companions(session)
    return with_endings(crew.supervisor, crew.runs, outcome)


async def _step(crew: Crew, jobs: list[Job], concurrency: int) -> list[Run | PikitError]:
    places = asyncio.Semaphore(concurrency)

    async def attempt(job: Job) -> Run | PikitError:
        async with places:
            try:
                return await crew.run(job)
            except PikitError as error:
                return error

    return await asyncio.gather(*map(attempt, jobs))


def _filled(job: Job, task: str, previous: str) -> Job:
    """In one pass, so that braces in an answer stay as they are."""
    prompt = re.sub(r"\{(task|previous)\}", lambda found: task if found[1] == "task" else previous, job.prompt)
    return job.model_copy(update={"prompt": prompt})


def _problem(result: Run | PikitError) -> str:
    return str(result).rstrip(".") if isinstance(result, PikitError) else f"{result.name} {result.state}"
