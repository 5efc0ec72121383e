"""From what is asked for to a member."""

import os
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pikit_core import PikitError, SettingsError, ThinkingLevel, one_line
from pikit_core.supervision import (
    Definition,
    Job,
    Supervisor,
    approve_role,
    find_definitions,
    first_model,
    models_of_tier,
    toolset_for,
)

from . import _toolsets
from ._lifecycle import stop
from ._office import Office
from ._panes import Pane
from ._settings import Runtime, TeamSession
from ._store import LEAD, REMOTE, Member, Team, checked_name

BUNDLED = Path(__file__).with_name("roles")
MAX_PANES = 16
_MEMBERSHIP = """\
You are {name}, a member of the team {team}, whose lead is `lead`. Your final message goes to the lead by itself, and \
you are woken when there is mail, so never wait or poll for it. To ask or answer another member, use send_message. \
Before you work on a task from the board, claim it by setting it in_progress."""


@dataclass(frozen=True)
class Wanted:
    name: str
    role: Definition | None = None
    purpose: str = ""
    model: str | None = None
    thinking: ThinkingLevel | None = None
    runtime: Runtime | None = None
    isolated: bool = False
    transient: bool = False


def definitions(cwd: Path) -> dict[str, Definition | SettingsError]:
    return find_definitions(cwd, [BUNDLED])


async def member_for(
    session: TeamSession,
    team_name: str,
    wanted: Wanted,
    *,
    tools_aside: Sequence[str] = (),
    checkouts_in: Path | None = None,
) -> Member:
    """Raises for one that could never run. Nothing is stored."""
    name, role, settings = checked_name(wanted.name), wanted.role, session.settings
    if name in (LEAD, REMOTE):
        raise PikitError(f"The name {name} is reserved. Choose another.")
    runtime = wanted.runtime or settings.runtime
    if runtime == "pane":
        Pane.required()
    if role:
        await approve_role(session, role)
    tools = await toolset_for(session, None, role, shared=runtime == "headless", active=tools_aside)
    models = (models_of_tier(wanted.model) or [wanted.model]) if wanted.model else role.models if role else []
    job = Job(
        name=name,
        prompt="",
        model=await first_model(session, models) or session.model,
        thinking_level=wanted.thinking or (role and role.thinking_level) or await session.call("pi.getThinkingLevel"),
        tools=None if tools.names is None else [*tools.names, *_toolsets.MEMBER],
        without_tools=[*_toolsets.NOT_FOR_MEMBERS, *(role.without_tools if role else [])],
        instructions=f"{_MEMBERSHIP.format(name=name, team=team_name)}\n\n{role.prompt if role else ''}".strip(),
        extensions=[*map(os.path.expanduser, settings.extensions), *tools.extensions],
        transport="shared" if runtime == "headless" else "process",
        settings={"steeringMode": "all"} if runtime == "headless" else {},
        isolated=wanted.isolated or bool(role and role.isolated),
        checkouts_in=checkouts_in,
        read_only=bool(role and role.read_only),
        silent=True,
    )
    job.cwd = await Supervisor.of(session).check(job)
    return Member(
        name,
        "pane" if runtime == "pane" else "headless",
        role=role.name if role else "",
        purpose=one_line(wanted.purpose),
        model=str(job.model),
        # The lead opens a pane for one that is waiting.
        activity="waiting" if runtime == "pane" else "idle",
        transient=wanted.transient,
        bell=Office.of(session).bell,
        session=str(uuid.uuid4()),
        spec=job.model_dump_json(),
    )


async def hire(session: TeamSession, team: Team, wanted: Wanted) -> Member:
    """The member of that name, which `enlist` adds or starts again."""
    if (found := team.find(checked_name(wanted.name))) and found.place != "session":
        if wanted.role and found.role != wanted.role.name:
            raise PikitError(f"There is a member {found.name} with another role ({found.role or 'none'}).")
        if found.stopped:
            await stop(team, found.name)
        return found
    hub = team.fact("hub")
    return await member_for(
        session, team.name, wanted, tools_aside=hub["tools"] if hub else (), checkouts_in=team.fact("worktree_base")
    )


def enlist(team: Team, member: Member) -> bool:
    """Whether it is new."""
    with team.store.transaction():
        panes = [each for each in team.members() if each.place == "pane" and not each.gone and each.name != member.name]
        if member.place == "pane" and len(panes) >= MAX_PANES:
            raise PikitError(f"{team.name} has {MAX_PANES} members in panes, which is the limit. Stop one.")
        new = team.add(member)
        team.update(member.name, stopped=False)
    return new
