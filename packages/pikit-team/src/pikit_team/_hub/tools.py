"""The dispatcher's tools."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from pikit_core import PikitError, ToolOutput, one_line
from pikit_core.supervision import READING_TOOLS, role_named

from .._coms import tools as coms
from .._hiring import Wanted, hire
from .._office import Office
from .._orders import assign, result_of, with_letters
from .._peer_tools import unused_name
from .._settings import TeamSession
from .._store import LEAD, Letter, slug
from .assertions import Claims, Status, examine
from .hub import Hub

_Background = Annotated[bool, Field(description="Return at once; its result then comes by itself")]


async def dispatch_agent(
    session: TeamSession,
    agent: Annotated[str, Field(description="A specialist, or a peer in your room")],
    task: str,
    background: _Background = False,
) -> ToolOutput:
    """Give a specialist a task and wait for its result. It keeps its context from one task to the next."""
    hub, room = Hub.of(session), Office.of(session).room
    seat, specialists = hub.seat, hub.specialists()
    peers = [each.name for each in room.team.members() if not each.gone and each.name != room.name] if room else []
    role, contract = specialists.get(agent.strip().lower()), hub.contract.listing()
    task += f"\n\nWhen all is done, these must hold:\n{contract}" * bool(contract and task.strip())
    if room and not role and slug(agent) in peers:
        [ask] = coms.send(session, room, agent, task, ask=True)
        return await coms.reply_to(session, room, ask, 0 if background else coms.MAX_WAIT_SECONDS)
    if not role:
        raise PikitError(f"There is no specialist {one_line(agent)}. They are: {', '.join([*specialists, *peers])}.")
    member = await hire(session, seat.team, Wanted(role.name, role))
    order = assign(session, seat, member, task)
    advice = "No assertions are set, so nothing will show that this work is done." * (
        not contract and not member.job.read_only
    )
    return await _outcome(session, order, advice, background=background)


async def spawn_research(
    session: TeamSession, task: str, persona: str | None = None, background: _Background = False
) -> ToolOutput:
    """Have a new helper, which can only read, look into a question."""
    return await _outcome(session, await begin_research(session, task, persona), "", background=background)


async def begin_research(session: TeamSession, task: str, persona: str | None, *, sender: str = LEAD) -> Letter:
    hub = Hub.of(session)
    seat, helpers = hub.seat, hub.researchers()
    role = role_named(helpers, persona or next(iter(helpers), "researcher"))
    tools = [each for each in role.tools or [*READING_TOOLS, "bash"] if each not in ("edit", "write")]
    wanted = Wanted(unused_name(session, seat.team, "research"), replace(role, read_only=True, tools=tools), task)
    return assign(session, seat, await hire(session, seat.team, wanted), task, sender=sender)


async def _outcome(session: TeamSession, order: Letter, advice: str, *, background: bool) -> ToolOutput:
    seat = Hub.of(session).seat
    if background:
        return ToolOutput(f"{order.recipient} is at work. {advice}".strip())
    session.progress(f"{order.recipient} is at work. /zoom {order.recipient} shows what it does.")
    return with_letters(seat.team, advice, [await result_of(session, seat, order)])


async def set_assertions(session: TeamSession, assertions: Claims) -> str:
    """Replace the list of what must hold when the work is done. For "behave like X", assert it of every sibling."""
    contract = Hub.of(session).contract
    contract.replace(assertions)
    return contract.summary() or "No assertions."


async def update_assertion(
    session: TeamSession,
    id: str,
    status: Status = "proven",
    evidence: Annotated[str, Field(description="For manual and runtime-ui: what was seen")] = "",
    artifact: Annotated[str, Field(description="For runtime-ui: the screenshot or log that was captured")] = "",
) -> str:
    """Try to prove an assertion. Its check is run for you, and decides; a manual one is put to the user.

    Proofs lapse whenever a specialist that can write has worked.
    """
    contract = Hub.of(session).contract
    assertion = contract.get(id)
    if status == "proven":
        before = Hub.of(session).writing()
        status, evidence = await examine(session, assertion, evidence, artifact)
        if status == "proven" and Hub.of(session).writing() != before:
            status, evidence = "open", "A specialist that can write worked during the check. Check it again."
    if status == "proven" != assertion.status:
        # Progress, so its dispatches were not mere talk.
        Hub.of(session).seat.team.update(LEAD, hops=0)
    contract.record(assertion.claim, status, evidence)
    assertion = contract.get(id)
    return f"{assertion}\n{assertion.evidence}\n{contract.summary()}"
