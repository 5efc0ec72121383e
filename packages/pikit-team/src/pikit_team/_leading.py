"""Finding the team that a session means, and taking the lead of one."""

import asyncio
import json
import os
from contextlib import suppress

from pikit_core import PikitError, checkout_of, one_line
from pikit_core.events import SessionStart

from . import _toolsets
from ._office import Office
from ._outpost import announce_origin
from ._settings import TeamSession
from ._store import LEAD, Seat, Store, Team, slug
from ._store.teams import TeamKind
from ._views import overview

_RECORD = "lead"
_HANDOVER_SECONDS = 30
_DUTIES = {
    "workflow": "You lead this team. Its members do the work and pikit moves it from phase to phase: do not do the "
    "task yourself. Only the user approves or rejects.",
    "peers": "You lead this team. Its members' results come to you by themselves.",
    "hub": "You lead this team. Its members' results come to you by themselves.",
}


def repository_of(session: TeamSession) -> str:
    return str(checkout_of(session.origin.cwd).repository)


def teams_here(session: TeamSession) -> list[Team]:
    return Team.within(session.shared(Store), repository_of(session))


def seat_of(session: TeamSession, team: str | None = None) -> Seat:
    """In that team, or in the one that was last used."""
    if session.agent_name:
        seats = [Seat(team, member.name) for team, member in Team.of_session(session.shared(Store), session.id)]
    else:
        seats = Office.of(session).teams
    if found := [seat for seat in seats if not team or slug(team) in (seat.team.name, str(seat.team.id))]:
        return found[-1]
    if not seats:
        raise PikitError(
            "You are in no team." + " /team init TASK or team_create begins one." * (not session.agent_name)
        )
    raise PikitError(
        f"You are in no team {one_line(team or '')!r}. Yours are: {', '.join(s.team.name for s in seats)}."
    )


def seat_with(session: TeamSession, member: str) -> Seat:
    """A lead of several teams need not say which has the member."""
    seats = [] if session.agent_name else Office.of(session).teams
    return next((seat for seat in reversed(seats) if seat.team.find(slug(member))), None) or seat_of(session)


def check_may_lead(session: TeamSession) -> None:
    if session.agent_name or any(not seat.leads for seat in Office.of(session).teams):
        raise PikitError("Only the user's own session can lead a team. Ask the lead, or do the work yourself.")


async def open_team(session: TeamSession, name: str, kind: TeamKind) -> Seat:
    """A new team, or one of that name whose lead has gone."""
    check_may_lead(session)
    if not slug(name):
        raise PikitError(f"{one_line(name)!r} cannot name a team. Use letters, digits and hyphens.")
    team = Team.open(session.shared(Store), repository_of(session), slug(name), kind)
    if team.kind != kind:
        raise PikitError(f"There is a team {team.name} already, of the kind {team.kind}. Choose another name.")
    return await take_lead(session, team)


async def take_lead(session: TeamSession, team: Team) -> Seat:
    office, before = Office.of(session), team.find(LEAD)
    seat = await office.lead(team)
    announce_origin(session, team)
    if not before or before.session != session.id:
        await session.record(_RECORD, [team.repository, team.name])
        if before:
            await brief(session, seat)
    if team.kind != "hub":
        await session.set_tools_active(_toolsets.WORKFLOW if team.kind == "workflow" else _toolsets.PEERS)
    return seat


async def resume(session: TeamSession) -> list[str]:
    """The teams that this session led, or the one from which it was copied. Returns those that it must wait for."""
    store = session.shared(Store)
    teams = [team for team, member in Team.of_session(store, session.id) if Seat(team, member.name).leads]
    for repository, name in await session.records(_RECORD):
        teams += [team for team in Team.within(store, repository) if team.name == name]
    awaited = session.state(_awaited)
    for team in dict.fromkeys(teams):
        try:
            await take_lead(session, team)
        except PikitError as error:
            if team.member(LEAD).session == session.id:
                awaited.append(team)
            else:
                session.notify(str(error), "warning")
    return [team.name for team in awaited]


def _awaited(_session: TeamSession) -> list[Team]:
    """Those that another Pi leads with this same session open, such as a browser's that is about to let go."""
    return []


async def lead_after_handover(session: TeamSession, _event: SessionStart) -> None:
    """As an observer, so that no mail is delivered before this Pi has caught up with the other's last steps."""
    for team in session.state(_awaited):
        for _ in range(_HANDOVER_SECONDS * 10):
            if not team.member(LEAD).present:
                break
            await asyncio.sleep(0.1)
        await take_lead(session, team)


def would_lead(file: str | None, team: Team) -> bool:
    """Whether the session in that file takes the team over when it is opened, as a copy of its lead's does."""
    with suppress(OSError, ValueError), open(file or os.devnull, "rb") as lines:
        records = (json.loads(line) for line in lines if f'"pikit.team.{_RECORD}"'.encode() in line)
        return any(each.get("data") == [team.repository, team.name] for each in records)
    return False


async def brief(session: TeamSession, seat: Seat, *, wake: bool = False, more: str = "") -> None:
    """For a session that is new to the team, or whose summary may have left it out."""
    duty = _DUTIES[seat.team.kind] if seat.leads else f"You are {seat.name} here."
    text = "\n".join(filter(None, (duty, overview(seat.team), more)))
    delivery = session.deliver(text, receipt=os.urandom(8).hex(), wake=wake, shown=overview(seat.team))
    session.spawn(delivery, lasting=True)
