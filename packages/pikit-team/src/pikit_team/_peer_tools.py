"""Peers: the tools for members and teams."""

import itertools
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from pikit_core import PikitError, ThinkingLevel, ToolOutput, tool_path
from pikit_core.supervision import read_session, render_transcript, role_named

from . import _toolsets
from ._envelopes import page
from ._hiring import Wanted, definitions, hire
from ._leading import check_may_lead, open_team, seat_of, seat_with, take_lead
from ._lifecycle import stop
from ._office import Office
from ._orders import assign, result_of, with_letters
from ._settings import Runtime, TeamSession
from ._store import Member, Seat, Team, slug
from ._views import delivery_note, member_line, overview

Isolation = Literal["none", "worktree"]
Place = Literal["subprocess", "transient", "pane"]
_RUNTIMES: dict[str | None, Runtime] = {"subprocess": "subprocess", "transient": "headless", "pane": "pane"}
_RECENT_BYTES = 20_000


class Assignment(BaseModel):
    description: str = ""
    prompt: str
    name: str | None = None
    team_name: str | None = None
    subagent_type: str | None = None
    model: str | None = None
    thinking: ThinkingLevel | None = None
    thinking_level: ThinkingLevel | None = None
    isolation: Isolation | None = None
    runtime: Place | None = None

    async def member(self, session: TeamSession, team: Team) -> Member:
        role = role_named(definitions(session.cwd), self.subagent_type) if self.subagent_type else None
        name = self.name or unused_name(session, team, role.name if role else "agent")
        isolated = (self.isolation or team.fact("isolation")) == "worktree"
        place, transient = _RUNTIMES.get(self.runtime), self.runtime == "transient"
        thinking = self.thinking or self.thinking_level
        return await hire(
            session, team, Wanted(name, role, self.description, self.model, thinking, place, isolated, transient)
        )


def _names_given(_session: TeamSession) -> set[tuple[int, str]]:
    """Calls that run at once must not choose the same name before either has stored it."""
    return set()


def unused_name(session: TeamSession, team: Team, stem: str) -> str:
    taken = session.state(_names_given)
    names = (f"{slug(stem)[:34]}-{number}" for number in itertools.count(1))
    name = next(each for each in names if (team.id, each) not in taken and not team.find(each))
    taken.add((team.id, name))
    return name


async def team_to_lead(session: TeamSession, name: str | None) -> Seat:
    """A session that names no team and has none gets one of its own."""
    check_may_lead(session)
    teams = [seat.team for seat in Office.of(session).teams]
    if fitting := [team for team in teams if (team.name == slug(name) if name else team.kind == "peers")]:
        return await take_lead(session, fitting[-1])
    return await open_team(session, name or f"team-{session.id[-8:]}", "peers")


async def agent(
    session: TeamSession,
    description: Annotated[str, Field(description="A few words")],
    prompt: str,
    name: Annotated[str | None, Field(description="A name that is in use gives that member the prompt")] = None,
    team_name: str | None = None,
    subagent_type: Annotated[str | None, Field(description="A role: planner, coder, reviewer; ? lists all")] = None,
    model: Annotated[str | None, Field(description="provider/id, or xs, sm, md, lg, xl")] = None,
    thinking: ThinkingLevel | None = None,
    thinking_level: ThinkingLevel | None = None,
    isolation: Isolation | None = None,
    runtime: Annotated[Place | None, Field(description="A transient one stops after its answer")] = None,
    run_in_background: bool = True,
) -> ToolOutput:
    """Spawn a named teammate that keeps its context, exchanges messages with the team and shares its task board.

    Its result comes to you as a <task-notification>: do not poll.
    """
    asked = Assignment.model_validate(locals())
    seat = await team_to_lead(session, team_name)
    member = await asked.member(session, seat.team)
    known = seat.team.find(member.name)
    order = assign(session, seat, member, prompt)
    if run_in_background:
        return ToolOutput(
            f"{member.name} was there already, and has the prompt." if known else f"Started {member.name}."
        )
    return with_letters(seat.team, "", [await result_of(session, seat, order)])


async def send_message(
    session: TeamSession, to: Annotated[str, Field(description="A member's name, lead, or * for all")], message: str
) -> str:
    """Send a message within your team. It arrives after the recipient's current tool, or wakes it."""
    seat = seat_with(session, to)
    letters = seat.mail.send(seat.name, to, message, max_hops=session.settings.max_hops)
    if seat.leads:
        Office.of(session).look()
    return delivery_note(seat.team, letters)


async def task_stop(session: TeamSession, task_id: Annotated[str, Field(description="A member's name")]) -> ToolOutput:
    """Stop a member. Mail does not revive it; spawning its name again does."""
    check_may_lead(session)
    seat = seat_with(session, task_id)
    name = seat.team.member(task_id).name
    await stop(seat.team, name)
    return with_letters(seat.team, f"{name} is stopped.", [each for each in seat.mail.results(name) if not each.read])


async def task_output(
    session: TeamSession,
    task_id: Annotated[str, Field(description="A member's name")],
    offset: Annotated[int, Field(ge=0, description="Where to go on in a long answer")] = 0,
) -> ToolOutput:
    """A member's state, with its last answer or, while it works, what it did lately."""
    seat = seat_with(session, task_id)
    member = seat.team.member(task_id)
    state, results = member_line(seat.team, member), seat.mail.results(member.name)
    if not offset and (unread := [each for each in results if not each.read]):
        return with_letters(seat.team, state, unread)
    if results and (offset or not member.busy):
        return ToolOutput(f"{state}\n{page(results[-1].text or results[-1].note, offset)}")
    return ToolOutput(f"{state}\n{render_transcript(read_session(member.file, last_bytes=_RECENT_BYTES))}".strip())


async def team_status(session: TeamSession) -> str:
    """Your team's members with their states, and its tasks."""
    return overview(seat_of(session).team)


async def team_create(
    session: TeamSession,
    name: str,
    default_isolation: Isolation | None = None,
    worktree_base: Annotated[str, Field(description="A directory for its worktrees, if not .pi/worktrees")] = "",
) -> str:
    """Begin a team with a shared task board and mailbox, or take over one of that name whose lead has gone."""
    seat = await open_team(session, name, "peers")
    if default_isolation:
        seat.team.set_fact("isolation", default_isolation)
    if worktree_base:
        seat.team.set_fact("worktree_base", str(tool_path(worktree_base, session.cwd).resolve()))
    return f"You lead {seat.team.name}, which is now the team that your tools act on."


async def team_delete(session: TeamSession, team_id: Annotated[str, Field(description="Its name")]) -> ToolOutput:
    """Stop a team's members, and delete its mail and tasks. Worktrees stay."""
    check_may_lead(session)
    office, seat = Office.of(session), seat_of(session, team_id or "?")
    if seat.team.kind != "peers":
        raise PikitError(f"{seat.team.name} is the user's {seat.team.kind}, which only they can end.")
    await stop(seat.team, *(each.name for each in seat.team.members() if each.place != "session"))
    unread = seat.mail.unread(seat.name)
    if len(unread) < seat.mail.count_unread(seat.name):
        raise PikitError("Its members are stopped, but you have much unread mail. Try again when it has arrived.")
    seat.team.delete()
    office.look()
    if not office.teams:
        await session.set_tools_active(_toolsets.PEERS, False)
    return with_letters(seat.team, f"Deleted {seat.team.name}.", [each for each in unread if each.kind != "question"])
