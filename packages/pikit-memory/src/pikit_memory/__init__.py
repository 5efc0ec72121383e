"""What outlasts a session: notes, handoffs, and sessions that follow their repository.

Each hook has a condition that Pi checks by itself, so a session with nothing to recall or queue never loads this.
"""

import asyncio
from typing import Literal

from pikit_core import Feature, When
from pikit_core.events import (
    AddContext,
    AgentSettled,
    AgentStart,
    BeforeAgentStart,
    Input,
    MessageEnd,
    SessionCompact,
    SessionStart,
    SessionTree,
)

from ._settings import MemorySession, MemorySettings
from ._vocabulary import CANDIDATES, MODEL_CUES, USER_CUES, ArtifactKind, NoteType, Scope

__all__ = ["feature"]

feature = Feature(
    "memory",
    settings=MemorySettings,
    cli="pikit_memory._cli:app",
    demo="pikit_memory._demo:step",
    status="pikit_memory._state:status",
    check="pikit_memory._cli:problems",
)
feature.instruct("tool_search finds memory tools (lasting decisions, preferences, fixes) and handoff.", children=False)

_NOTES = [
    f"{home}/{folder}"
    for home in ("$PI_MEMORY_HOME", "$PI_CODING_AGENT_DIR/memory")
    for folder in ("global", "projects")
]
_CANDIDATES = [f"$PI_CODING_AGENT_DIR/pikit/{CANDIDATES}.sqlite"]


@feature.tool(exposure="deferred", read_only=True)
def memory_search(
    session: MemorySession,
    query: str,
    scope: Literal["all", "global", "project"] = "all",
    type: NoteType | None = None,
    limit: int = 8,
) -> str:
    """Search memory: notes from earlier sessions on decisions, preferences, solved problems, patterns and pitfalls.

    The query is keywords and their synonyms; a note's id, for its whole text; or empty, for the newest.
    """
    from ._notes import tools

    return tools.search(session, query, None if scope == "all" else scope, type, limit)


@feature.tool(exposure="deferred")
def memory_capture(
    session: MemorySession,
    type: NoteType,
    content: str,
    title: str | None = None,
    scope: Scope | None = None,
    tags: list[str] | None = None,
    related: list[str] | None = None,
    files: list[str] | None = None,
    allowDuplicate: bool = False,  # noqa: N803
) -> str:
    """Remember something for later sessions, as a note in memory. Only what lasts and is not plain from the code.

    Make the content stand on its own, with the reason. No secrets and no progress reports. A preference is global by
    default, the rest are for this project. Name the files that it depends on, and it is flagged when they change.
    """
    from ._notes import tools
    from ._notes.memory import Draft

    draft = Draft(type, content, title, scope, tags or (), related or (), files or ())
    return tools.capture(session, draft, allow_duplicate=allowDuplicate)


@feature.tool(exposure="deferred")
def memory_merge(session: MemorySession, target: str, content: str, files: list[str] | None = None) -> str:
    """Add a new detail or a correction to a note in memory. The target is its id or path.

    Files that are named count as checked in their present state.
    """
    from ._notes import tools

    return tools.merge(session, target, content, files or ())


@feature.tool(exposure="deferred")
async def handoff(
    session: MemorySession,
    action: Literal["get_dir", "init", "list", "read", "write", "review_request", "run_claude_review"],
    kind: ArtifactKind | None = None,
    filename: str | None = None,
    slug: str | None = None,
    title: str | None = None,
    content: str | None = None,
    append: bool = False,
    plan: str | None = None,
    reviewer: str | None = None,
    instructions: str | None = None,
    model: str | None = None,
    confirm: bool = False,
    timeoutSeconds: float = 600,  # noqa: N803
) -> str:
    """Handoff artifacts: Markdown tasks, plans, reviews, decisions and logs for a later session or another agent.

    write and read take a kind and a slug, or a filename. review_request and run_claude_review take a plan's slug; the
    latter runs Claude Code, once the user agrees. The user starts a fresh session from a slug with /handoff start.
    """
    from ._handoff import command, reviews

    call = command.Call(action, kind, filename, slug, title, content, append, plan, reviewer, instructions)
    if action != "run_claude_review":
        return await asyncio.to_thread(call.perform, session.cwd)
    # Only the user can waive the question.
    ask = confirm or session.settings.confirm_reviews
    return await reviews.claude_review(
        session, call.plan_name, instructions or "", model=model, ask=ask, seconds=timeoutSeconds
    )


def _complete_memory(_session: MemorySession, prefix: str) -> list[str]:
    from . import _completion

    return _completion.memory(prefix)


def _complete_handoff(session: MemorySession, prefix: str) -> list[str]:
    from . import _completion

    return _completion.handoff(session, prefix)


@feature.command("memory", complete=_complete_memory)
async def memory_command(session: MemorySession, text: str) -> str:
    """Add, search and review the notes that outlast a session"""
    from ._notes import command

    return await command.run(session, text)


@feature.command("handoff", complete=_complete_handoff)
async def handoff_command(session: MemorySession, text: str) -> str | None:
    """Hand work to a fresh session or to another agent"""
    from ._handoff import command

    return await command.run(session, text)


@feature.command("workspace-id-status")
async def workspace_status(session: MemorySession, _text: str) -> str:
    """Show whether this session follows the project when it moves"""
    from ._workspace import status

    return await status.report(session)


@feature.on(SessionStart, when=When(files=[".pi/workspace-id"]))
async def check_bucket(session: MemorySession, _event: SessionStart) -> None:
    from ._workspace import status

    status.tell_if_changed(session)
    await status.warn_if_outside(session)


@feature.intercept(BeforeAgentStart, when=When(files=_NOTES))
async def recall(session: MemorySession, event: BeforeAgentStart) -> AddContext | None:
    from ._notes.recall import Recall

    return await session.state(Recall).for_prompt(event.prompt)


async def context_changed(session: MemorySession, _event: object) -> None:
    from ._notes.recall import Recall

    session.state(Recall).forget()


@feature.on(Input, when=When(text="|".join(USER_CUES.values())))
async def hear_user(session: MemorySession, event: Input) -> None:
    if event.source != "extension" and session.settings.candidates:
        from ._notes import harvest

        await harvest.overhear(session, "user", event.text)


@feature.on(MessageEnd, only=["assistant"], when=When(text="|".join(MODEL_CUES.values())))
async def hear_model(session: MemorySession, event: MessageEnd) -> None:
    # What it says between tool calls is still guesswork.
    if event.message.stop_reason == "stop" and session.settings.candidates:
        from ._notes import harvest

        await harvest.overhear(session, "assistant", event.message.text)


async def show_reminder(session: MemorySession, _event: object) -> None:
    from ._notes import reminder

    await reminder.refresh(session)


for _event in (SessionCompact, SessionTree):
    feature.on(_event, when=When(files=_NOTES))(context_changed)
for _boundary in (AgentStart, AgentSettled):
    feature.on(_boundary, when=When(files=_CANDIDATES))(show_reminder)
