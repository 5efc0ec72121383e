"""A member's stretches of work, as the store knows them. Any process may call these; the lead's carries them out."""

import asyncio
from contextlib import suppress

from pikit_core import PikitError
from pikit_core.supervision import CONTINUE, answer_in, read_session

from ._store import LEAD, USER, Mailbox, Member, Team
from ._store.mailbox import Result
from ._workflow import Workflow, plays_a_part

_STOPPING_SECONDS = 20
TAIL_BYTES = 2_000_000


def begin_work(team: Team, name: str) -> None:
    with team.store.transaction():
        member = team.member(name)
        if not member.busy:
            team.update(name, activity="working", generation=member.generation + 1, since=transcript_size(member))
            if plays_a_part(team, name):
                Workflow(team).note_at_work(name)


def transcript_size(member: Member) -> int:
    with suppress(OSError):
        return member.file.stat().st_size
    return 0


def untold_answers(team: Team, name: str) -> list[str]:
    """Those in a pane's transcript that the lead has not had, since its Pi or host ended before it could report."""
    told = max((each.sent for each in Mailbox(team).results(name) if each.text), default=0)
    messages = read_session(team.member(name).file, last_bytes=TAIL_BYTES)
    return [answer for each in messages if each.timestamp > told * 1000 and (answer := answer_in(each))]


def report(
    team: Team,
    name: str,
    outcome: Result,
    text: str,
    *,
    mark: float | None = None,
    note: str = "",
    usage: str = "",
    last_read: int | None = None,
) -> None:
    """Tell the lead of an ending, once for each `mark` if it has one, and let the workflow act on it."""
    with team.store.transaction():
        member = team.member(name)
        if member.reported == mark:
            return
        read = member.last_read if last_read is None else last_read
        wake = outcome != "killed" and not plays_a_part(team, name)
        mail = Mailbox(team)
        # A failure answers the letter that it never got to read, or the lead could try again for ever.
        if outcome == "failed" and (last := mail.latest(1, to=name)) and not last[0].read:
            team.update(name, hops=last[0].hops)
        result = mail.post(name, LEAD, text, kind=outcome, note=note, usage=usage, answers=read, wake=wake)
        team.update(
            name, reported=mark or member.reported, outcome=outcome, activity="dead" if outcome == "failed" else "idle"
        )
        if member.transient:
            team.update(name, stopped=True)
        if plays_a_part(team, name):
            Workflow(team).take(result)


async def stop(team: Team, *names: str) -> None:
    """Returns when they have stopped. Mail that they have not read is kept."""
    for member in map(team.member, names):
        if member.place == "session":
            raise PikitError(f"{member.name} is a session of its own, which only its user can end.")
        team.update(member.name, stopped=True)
    for _ in range(_STOPPING_SECONDS * 50):
        if not team.member(LEAD).present or not any(each.busy or each.pane for each in map(team.member, names)):
            return
        await asyncio.sleep(0.02)
    raise PikitError(f"{', '.join(names)} did not stop within {_STOPPING_SECONDS} s. The order stands.")


async def restart(team: Team, name: str) -> None:
    """With its conversation, and whatever mail it has not read."""
    await stop(team, name)
    member = team.member(name)
    with team.store.transaction():
        team.update(member.name, stopped=False, transient=False)
        if member.generation:
            again = "Do your last task again, from the start."
            Mailbox(team).post(USER, member.name, again if member.outcome == "completed" else CONTINUE)
