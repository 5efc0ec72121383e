"""From a task for a member to its result."""

import asyncio
from collections.abc import Sequence

from pikit_core import ToolOutput

from ._envelopes import envelope
from ._hiring import enlist
from ._lifecycle import report, stop
from ._office import Office
from ._settings import TeamSession
from ._store import LEAD, Letter, Mailbox, Member, Seat, Team


def assign(session: TeamSession, seat: Seat, member: Member, task: str, *, sender: str = LEAD) -> Letter:
    with seat.team.store.transaction():
        if enlist(seat.team, member):
            # Work for a new member is no ping-pong, and their number is limited.
            seat.team.update(seat.name, hops=0)
        [order] = seat.mail.send(sender, member.name, task, max_hops=session.settings.max_hops)
    Office.of(session).look()
    return order


async def result_of(session: TeamSession, seat: Seat, order: Letter) -> Letter:
    """Wait for it. Esc stops the member; the death of Pi does not."""

    async def stop_if_pi_lives() -> None:
        await session.call("ctx.isIdle")
        await stop(seat.team, order.recipient)

    def ending() -> Letter | None:
        member = seat.team.member(order.recipient)
        if member.stopped and not member.busy and not seat.mail.result_of(order):
            report(seat.team, member.name, "killed", "", note="It was stopped before it began.")
        return seat.mail.result_of(order)

    try:
        result = await Office.of(session).until(ending)
    except asyncio.CancelledError:
        session.spawn(stop_if_pi_lives(), lasting=True)
        raise
    assert result
    return result


def with_letters(team: Team, text: str, letters: Sequence[Letter]) -> ToolOutput:
    """Letters that a tool gives are not delivered again. What their senders wrote before them comes first."""
    last = {letter.sender: letter.id for letter in letters}
    unread = Mailbox(team).unread(letters[0].recipient) if letters else []
    earlier = [each for each in unread if each.id < last.get(each.sender, 0) and each not in letters]
    letters = [*(each for each in earlier if each.kind not in ("question", "answer")), *letters]
    parts = [text, *(envelope(team, letter, share=len(letters)) for letter in letters)]
    return ToolOutput("\n\n".join(filter(None, parts)), {"receipts": [letter.receipt for letter in letters]})
