"""From what a model asks for to a job: its definition, model and tools."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from pikit_core import PikitError, SettingsError, ThinkingLevel
from pikit_core.supervision import (
    COMPANION_TOOLS,
    STARTING_TOOLS,
    Definition,
    Job,
    Supervisor,
    approve_role,
    find_definitions,
    first_model,
    role_named,
    toolset_for,
)

from ._settings import SubagentSession, Transport

BUNDLED = Path(__file__).with_name("agents")
_ROLE = (
    "You are a subagent: another agent gave you this task, and your final message is all that it will see of your work."
)


class Task(BaseModel):
    prompt: str = Field(description="May use {task} and {previous}")
    name: str | None = None
    agent: str | None = None
    model: str | None = None
    effort: ThinkingLevel | None = None
    cwd: str | None = None
    tools: list[str] | None = None
    worktree: bool = False


class Request(Task):
    """With what a step of a workflow does not take."""

    answer_schema: dict[str, Any] | None = None
    fork: bool = False
    transport: Transport | None = None


async def job_for(session: SubagentSession, request: Request) -> Job:
    if not request.prompt.strip():
        raise PikitError("The prompt is empty. Say what the agent is to do.")
    role = await _definition(session, request.agent) if request.agent else None
    settings = session.settings
    transport = request.transport or settings.transport or ("process" if settings.launcher else "shared")
    # Where the user has children isolated, a model cannot ask for less.
    if settings.transport == "process" or (settings.launcher and not settings.transport):
        transport = "process"
    read_only = bool(role and role.read_only)
    tools = await toolset_for(session, request.tools, role, shared=transport == "shared")
    at_the_bottom = Supervisor.of(session).depth + 1 >= settings.max_depth
    model = await first_model(session, [request.model] if request.model else role.models if role else [])
    return Job(
        name=request.name or request.agent or "agent",
        prompt=request.prompt,
        model=model,
        thinking_level=request.effort
        or (role.thinking_level if role else None)
        or await session.call("pi.getThinkingLevel"),
        cwd=Path(request.cwd) if request.cwd else None,
        tools=tools.names,
        without_tools=[*STARTING_TOOLS, *COMPANION_TOOLS] * at_the_bottom + (role.without_tools if role else []),
        instructions=f"{_ROLE}\n\n{role.prompt}" if role else _ROLE,
        extensions=[*map(os.path.expanduser, settings.extensions), *tools.extensions],
        transport=transport,
        launcher=settings.launcher if transport == "process" else None,
        fork=request.fork,
        isolated=request.worktree or bool(role and role.isolated),
        read_only=read_only,
        answer_schema=request.answer_schema,
    )


def definitions(cwd: Path) -> dict[str, Definition | SettingsError]:
    return find_definitions(cwd, [BUNDLED])


async def _definition(session: SubagentSession, name: str) -> Definition:
    role = role_named(definitions(session.cwd), name)
    await approve_role(session, role)
    return role
