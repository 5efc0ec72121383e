"""The dispatcher's tools for peers in panes."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Annotated

from pydantic import Field, ValidationError

from pikit_core import AgentSpec, PikitError, approve_project_file, one_line
from pikit_core.supervision import first_model

from .._coms.rooms import seat_in_room
from .._hiring import MAX_PANES
from .._office import Office
from .._panes import Pane
from .._settings import TeamSession
from .._store import Member, slug
from .._store.bells import is_heard
from .fleet import Launch, Peer, read_peers

_Peer = Annotated[str, Field(description="A peer's name")]
_STARTING_SECONDS, _LEAVING_SECONDS = 60, 20


class PaneLeave:
    """A peer is outside this session's freeze and limits, so a model needs the user's leave to start one."""

    def __init__(self, session: TeamSession) -> None:
        self._session = session
        self._asking = asyncio.Lock()
        self._given = False

    async def obtain(self) -> None:
        Pane.required()
        async with self._asking:
            detail = "Each is a session of its own, outside this one's freeze and spending limits."
            if not (self._given or self._session.settings.runtime == "pane"):
                if not await self._session.confirm("Let the model start Pi in panes, for this session?", detail):
                    raise PikitError("The user has not allowed panes. They can, by setting team.runtime to pane.")
                self._given = True


async def herdr_spawn_peer(
    session: TeamSession,
    name: Annotated[str, Field(description="One from peers.yaml starts as it says there")],
    persona: str | None = None,
    model: str | None = None,
) -> str:
    """Start another Pi in a new pane, as a peer in your room."""
    seat = seat_in_room(session)
    present = [each for each in seat.team.members() if not each.gone]
    if slug(name) in {each.name for each in present}:
        return f"{slug(name)} is in the room already."
    if sum(bool(each.pane) for each in present) > MAX_PANES:
        raise PikitError(f"The room has {MAX_PANES} peers in panes, which is the limit. Close one.")
    listed = [each for team in read_peers(session.cwd).values() for each in team if slug(each.name) == slug(name)]
    try:
        given = {key: value for key, value in {"name": name, "persona": persona, "model": model}.items() if value}
        peer = Peer.model_validate({**(listed[0].model_dump() if listed else {}), **given})
    except ValidationError as error:
        raise PikitError(f"That peer cannot be started: {error.errors()[0]['msg']}.") from error
    launch = Launch(peer, seat.team, session.cwd)
    await session.state(PaneLeave).obtain()
    await launch.approve(partial(approve_project_file, session))
    spec = AgentSpec(name=launch.name, session_file=launch.session_file, extensions=launch.extensions)
    if peer.runner == "pi":
        spec.model, spec.thinking_level = (
            await first_model(session, launch.models),
            launch.thinking_level,
        )
    pane = await launch.start(await session.command_for(spec))
    if peer.runner != "pi":
        return f"Claude Code runs in pane {pane.id}. It is not in the room."
    for _ in range(_STARTING_SECONDS * 5):
        if (member := seat.team.find(launch.name)) and member.present:
            return f"{launch.name} is in the room, in pane {pane.id}."
        if not await pane.exists():
            with suppress(OSError):
                raise PikitError(
                    f"{launch.name} did not start: {one_line(launch.log.read_text(errors='replace'), 500)}"
                )
        await asyncio.sleep(0.2)
    return f"{launch.name} has not joined yet. Its pane, {pane.id}, may be waiting for the user."


async def herdr_read_pane(session: TeamSession, name: _Peer, lines: Annotated[int, Field(ge=1, le=1000)] = 80) -> str:
    """The last lines of a peer's pane."""
    return await Pane.parse(_with_pane(session, name).pane).read(lines) or "It is empty."


async def herdr_close_pane(session: TeamSession, name: _Peer) -> str:
    """Close a peer's pane, which ends its Pi. The user is asked first."""
    member = _with_pane(session, name)
    if not await session.confirm(f"Close the pane of {member.name}?", f"Its Pi will end. It is {member.state}."):
        raise PikitError("The user did not agree.")
    await Pane.parse(_with_pane(session, name).pane).close()
    await Office.of(session).until(lambda: not is_heard(member.bell), _LEAVING_SECONDS)
    return f"Closed the pane of {member.name}."


async def herdr_notify(title: str, body: str = "") -> str:
    """Show the user a notification."""
    await Pane.required().notify(title, body)
    return "Shown."


def _with_pane(session: TeamSession, name: str) -> Member:
    """Only a live peer's: any other pane is the user's own, and an old id may have been given to one of those."""
    office = Office.of(session)
    others = [each for seat in office.seats for each in seat.team.members() if each.name != seat.name]
    reachable = [each for each in others if each.pane and each.present]
    if found := [each for each in reachable if each.name == slug(name) or Pane.parse(each.pane).id == name.strip()]:
        return found[0]
    raise PikitError(
        f"{one_line(name)} has no pane. These have: {', '.join(each.name for each in reachable) or 'none'}."
    )
