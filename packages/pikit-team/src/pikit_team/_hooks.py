"""What a session that is in a team or a room does on Pi's events."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pikit_core import Answer, PikitError, Question
from pikit_core.events import (
    AgentSettled,
    AgentStart,
    BeforeAgentStart,
    Cancel,
    Handled,
    Input,
    MessageEnd,
    PromptSection,
    Refuse,
    SessionBeforeSwitch,
    SessionCompact,
    SessionShutdown,
    SessionStart,
    Stop,
    ToolCall,
    TurnStart,
)
from pikit_core.supervision import READING_TOOLS, ask_to_interrupt, refuse_unless_reading

from . import _leading, _pane_keeper, _personas, _toolsets
from ._coms import rooms
from ._hub import hub
from ._hub.hub import Hub
from ._office import Office
from ._personas import Persona
from ._presence import Presence
from ._relay import ask_through
from ._settings import TeamSession
from ._store import LEAD, REMOTE, Store, Team, slug
from ._workflow import progress_of

TEAM_FLAG = "team"


async def start(session: TeamSession, event: SessionStart) -> None:
    flags, office = session.flags, Office.of(session)
    if address := flags.get(_pane_keeper.FLAG):
        if not office.teams:
            await Presence.of(session).join_from_pane(str(address))
        return
    awaited = await _leading.resume(session)
    if flags.get(hub.FLAG) or flags.get(hub.SOLO_FLAG) or Hub.of(session).active:
        await Hub.of(session).start(from_command_line=event.reason == "startup")
    else:
        persona = Persona.of(session)
        if name := flags.get(_personas.FLAG):
            await persona.take_on(str(name))
        await rooms.rejoin(session, purpose=persona.role.description if persona.role else "")
        await session.set_tools_active(_toolsets.COMS if office.room else ())
    if (name := flags.get(TEAM_FLAG)) and slug(str(name)) not in awaited:
        await _leading.open_team(session, str(name), "peers")
    office.look()


async def ask_before_switch(session: TeamSession, event: SessionBeforeSwitch) -> Cancel | None:
    """The team of `--team` goes along, and so does any to a copy of this session. Others stay with this one."""
    taken_along = slug(str(session.flags.get(TEAM_FLAG) or ""))
    teams = [seat.team for seat in Office.of(session).teams if seat.leads and seat.team.name != taken_along]
    teams = [
        team for team in teams if not await asyncio.to_thread(_leading.would_lead, event.target_session_file, team)
    ]
    names = [each.name for team in teams for each in team.members() if each.place == "headless" and each.busy]
    return await ask_to_interrupt(session, names)


async def leave(session: TeamSession, event: SessionShutdown) -> None:
    """Before the next session starts, which may want the same places."""
    if event.reason != "reload":
        Office.of(session).close()


async def admit(session: TeamSession, event: Input) -> Handled | None:
    if event.source != "extension":
        Presence.of(session).heard_the_user()
    try:
        if Hub.of(session).active:
            await Hub.of(session).check_ready()
        elif (name := session.flags.get(_personas.FLAG)) and not Persona.of(session).role:
            await Persona.of(session).take_on(str(name))
    except PikitError as error:
        session.notify(f"Your message was not sent. {error}", "error")
        if session.at_terminal:
            await session.call("ctx.ui.setEditorText", event.text)
        return Handled()
    return None


async def prepare(session: TeamSession, _event: BeforeAgentStart) -> PromptSection | None:
    if session.agent_name:
        if Team.of_session(session.shared(Store), session.id):
            await session.set_tools_active(_toolsets.MEMBER)
        return None
    if Presence.of(session).pane_seat:
        await session.set_tools_active(_toolsets.MEMBER)
    own, role = Hub.of(session), Persona.of(session).role
    if own.active:
        # Another extension, or a move in the session's tree, may have brought others back.
        await own.keep_to_its_tools()
    text = "\n\n".join(filter(None, (role.prompt if role else "", own.instructions() if own.active else "")))
    return PromptSection("persona", text) if text else None


async def keep_to_reading(session: TeamSession, call: ToolCall) -> Refuse | None:
    """For a session that runs by itself. Core does it for headless members."""
    seat, role = Presence.of(session).pane_seat, Persona.of(session).role
    if session.flags.get(_pane_keeper.FLAG) and not seat:
        return Refuse("This session has lost its place in the team.", stop=True)
    if seat and seat.member.job.read_only:
        return refuse_unless_reading(session, call, seat.member.job.tools)
    if role and role.read_only and not Hub.of(session).active:
        return refuse_unless_reading(session, call, [*(role.tools or ()), *role.extra_tools, *_toolsets.COMS])
    return None


async def await_the_plan(session: TeamSession, call: ToolCall) -> Refuse | None:
    """Mail can wake the coder early, and must not stand in for the plan's approval."""
    if session.agent_name and not session.agent_name.startswith("coder"):
        return None
    for team, member in Team.of_session(session.shared(Store), session.id):
        progress = progress_of(team) if member.name == "coder" else None
        if progress and progress.phase in ("planning", "plan-review"):
            tools = [*(member.job.tools or READING_TOOLS), *_toolsets.MEMBER]
            if refuse_unless_reading(session, call, tools):
                return Refuse("The plan is not approved yet, so you may only read. Your assignment will come by mail.")
    return None


async def keep_to_budget(session: TeamSession, _event: TurnStart) -> Stop | None:
    return Stop() if Presence.of(session).is_over_budget() else None


async def started(session: TeamSession, _event: AgentStart) -> None:
    Presence.of(session).started()


async def replied(session: TeamSession, event: MessageEnd) -> None:
    Presence.of(session).replied(event.message)


async def settled(session: TeamSession, event: AgentSettled) -> None:
    await Presence.of(session).settled(aborted=event.aborted)


async def remind(session: TeamSession, _event: SessionCompact) -> None:
    own = Hub.of(session)
    for seat in Office.of(session).seats:
        contract = own.contract.listing() if seat.team.kind == "hub" else ""
        await _leading.brief(session, seat, more=f"Assertions:\n{contract}" * bool(contract))


@contextmanager
def show_waiting(session: TeamSession, question: Question) -> Iterator[None]:
    crew = Office.of(session).crew
    with ExitStack() as marks:
        if not (crew and marks.enter_context(crew.asking(question.asker))):
            marks.enter_context(Presence.of(session).waiting())
        yield


async def ask_the_lead(session: TeamSession, question: Question) -> Answer:
    seat = Presence.of(session).pane_seat
    return await ask_through(Office.of(session), seat, LEAD, question) if seat else Answer("nobody")


async def ask_the_remote_user(session: TeamSession, question: Question) -> Answer:
    seat = Office.of(session).room
    if not seat or seat.name == REMOTE or not (remote := seat.team.find(REMOTE)) or not remote.present:
        return Answer("nobody")
    session.notify(f"Questions also go to {REMOTE}, which is in {seat.team.name} and can answer for you.", once=True)
    return await ask_through(Office.of(session), seat, REMOTE, question)
