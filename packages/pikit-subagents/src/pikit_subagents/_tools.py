"""The model's tools for its children."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from pikit_core import PikitError, ThinkingLevel, ToolOutput, clip, find_model
from pikit_core.supervision import COMPANION_TOOLS, Run, Supervisor, read_transcript, render_transcript, report

from ._jobs import Request, job_for
from ._leaving import note_delegation
from ._settings import SubagentSession, Transport
from ._status import describe, show_in_footer

MAX_WAIT_SECONDS = 600
_MAX_TRANSCRIPT_CHARS = 40_000
_MAX_RESULT_CHARS = 100_000


async def subagent_create(
    session: SubagentSession,
    prompt: str,
    name: str | None = None,
    agent: Annotated[str | None, Field(description="scout, planner, worker, reviewer, verifier; ? lists more")] = None,
    model: str | None = None,
    effort: ThinkingLevel | None = None,
    cwd: str | None = None,
    tools: list[str] | None = None,
    fork: Annotated[bool, Field(description="Give it this conversation")] = False,
    schema: Annotated[dict[str, Any] | None, Field(description="JSON Schema for its answer")] = None,
    worktree: bool = False,
    transport: Transport | None = None,
) -> str:
    """Start a background agent on a self-contained task. Its result comes to you by itself: do not poll."""
    request = Request(prompt=prompt, name=name, agent=agent, model=model, effort=effort, cwd=cwd, tools=tools)
    options = {"fork": fork, "answer_schema": schema, "worktree": worktree, "transport": transport}
    run = await Supervisor.of(session).start(await job_for(session, request.model_copy(update=options)))
    show_in_footer(session)
    await note_delegation(session)
    await offer_companions(session)
    return f"Started {run.name}."


async def subagent_read(
    session: SubagentSession,
    id: Annotated[str | None, Field(description="Its name; none for all")] = None,
    wait_seconds: Annotated[float, Field(ge=0, le=MAX_WAIT_SECONDS, description="Wait this long for one to end")] = 0,
    include_transcript: bool = False,
    offset: Annotated[int, Field(ge=0, description="Where to go on in a long answer")] = 0,
) -> ToolOutput:
    """Read your subagents' state and answers."""
    supervisor = Supervisor.of(session)
    runs = [child(supervisor, id)] if id else _own(supervisor)
    if wait_seconds and not supervisor.owed(runs):
        await supervisor.wait(runs, wait_seconds, first=True)
    runs = [supervisor.refreshed(run) for run in runs]
    if id and offset:
        return ToolOutput(report(runs[0], offset=offset))
    parts = [describe(supervisor, run) for run in runs] or ["You have no subagents."]
    if include_transcript:
        share = _MAX_TRANSCRIPT_CHARS // max(len(runs), 1)
        parts += [f"Transcript of {run.name}:\n{clip(render_transcript(read_transcript(run)), share)}" for run in runs]
    elif id and not runs[0].active and not supervisor.owed(runs):
        parts.append(report(runs[0]))
    return with_endings(supervisor, runs, "\n".join(parts))


async def subagent_send(
    session: SubagentSession, id: str, message: str, urgency: Literal["normal", "urgent"] = "normal"
) -> str:
    """Message a subagent: urgent, after its current tool; normal, when it finishes. One that has ended resumes."""
    supervisor = Supervisor.of(session)
    run = child(supervisor, id)
    if not message.strip():
        raise PikitError("The message is empty.")
    await supervisor.send(run, message, urgent=urgency == "urgent")
    return f"Sent to {run.name}." if run.active else f"{run.name} has resumed."


async def subagent_configure(
    session: SubagentSession, id: str, model: str | None = None, effort: ThinkingLevel | None = None
) -> str:
    """Change a subagent's model or effort, from its next request on."""
    supervisor = Supervisor.of(session)
    run = child(supervisor, id)
    await supervisor.configure(run, find_model(await session.models(), model) if model else None, effort)
    return describe(supervisor, supervisor.refreshed(run))


async def subagent_terminate(
    session: SubagentSession,
    id: str | None = None,
    all: bool = False,
    remove: Annotated[bool, Field(description="Also delete its transcript")] = False,
) -> ToolOutput:
    """Stop one subagent, or all."""
    supervisor = Supervisor.of(session)
    runs = _own(supervisor) if all else [child(supervisor, id or "")]
    await (supervisor.remove if remove else supervisor.stop)(runs, "you stopped it")
    names = ", ".join(run.name for run in runs) or "none"
    return with_endings(supervisor, runs, f"{'Removed' if remove else 'Not running now'}: {names}.")


def child(supervisor: Supervisor, handle: str) -> Run:
    runs = _own(supervisor)
    if found := next((run for run in runs if handle.strip().lower() in (run.name.lower(), run.id)), None):
        return found
    valid = ", ".join(f"{run.name} ({run.state})" for run in runs)
    raise PikitError(f"You have no subagent {handle!r}. {f'Yours are: {valid}.' if runs else 'You have started none.'}")


def with_endings(supervisor: Supervisor, runs: Sequence[Run], text: str) -> ToolOutput:
    """News that is given here is not given again."""
    endings = supervisor.owed(runs)
    texts = [each.text for each in endings]
    if sum(map(len, texts)) > _MAX_RESULT_CHARS:
        latest = {each.run: index for index, each in enumerate(endings)}
        for run in (supervisor.refreshed(each) for each in runs if each.id in latest):
            texts[latest[run.id]] = report(run, limit=_MAX_RESULT_CHARS // len(endings))
    return ToolOutput("\n\n".join([text, *texts]), {"receipts": [each.receipt for each in endings]})


async def offer_companions(session: SubagentSession) -> None:
    """They cost no prompt bytes until there is a child to use them on."""
    await session.set_tools_active(COMPANION_TOOLS)


def _own(supervisor: Supervisor) -> list[Run]:
    return [run for run in supervisor.children() if not run.job.silent]
