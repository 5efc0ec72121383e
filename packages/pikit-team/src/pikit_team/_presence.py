"""What a session with a process of its own tells the others: its state, its answers, and replies to asks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from pikit_core import CHECKOUTS, Message, PikitError
from pikit_core.supervision import CONTINUE, Supervisor, answer_in, persistently, read_session

from ._lifecycle import TAIL_BYTES, begin_work, report, untold_answers
from ._office import Office
from ._outpost import follow_the_lead
from ._panes import Pane
from ._settings import TeamSession
from ._store import LEAD, Letter, Seat, Team
from ._store.mailbox import Result


class Presence:
    def __init__(self, session: TeamSession) -> None:
        self._session = session
        self._office = Office.of(session)
        self._running = False
        self._questions = 0
        self._last: Message | None = None
        self._answers: list[str] = []
        self._excess: str | None = None

    @classmethod
    def of(cls, session: TeamSession) -> "Presence":
        return session.state(cls, lasting=True)

    @property
    def pane_seat(self) -> Seat | None:
        return next((seat for seat in self._office.teams if not seat.leads), None)

    async def join_from_pane(self, address: str) -> None:
        """Take the place for which the lead started this Pi, and finish what a Pi before it left undone."""
        office, (number, _, name) = self._office, address.partition("/")
        team = Team.get(office.store, int(number)) if number.isdecimal() else None
        if not team or team.member(name).place != "pane":
            raise PikitError(f"There is no member {address}. Only the lead starts members: use /team spawn.")
        with office.store.transaction():
            member = team.member(name)
            if member.bell == team.member(LEAD).bell:
                team.update(name, bell="")
            seat = office.sit(team, replace(member, activity="idle", pane=str(Pane.own() or "")))
        if not seat:
            # It would stay for good, as a second writer of the member's transcript.
            self._session.spawn(self._leave(), lasting=True)
            raise PikitError(f"Another Pi is {name} of {team.name}.")
        follow_the_lead(self._session, team)
        office.watchers |= {"stop": self._obey_stop, "origin": partial(follow_the_lead, self._session, team)}
        last = next(reversed(read_session(seat.member.file, last_bytes=TAIL_BYTES)), None)
        self._last, self._answers = last, untold_answers(team, name)
        if await self._is_running():
            self.started()
        elif last and answer_in(last):
            if self._answers:
                await self.settled(aborted=False)
        elif last and member.busy:
            self._session.spawn(self._session.deliver(CONTINUE, receipt=os.urandom(8).hex()), lasting=True)

    def started(self) -> None:
        self._running = True
        for seat in self._office.seats:
            begin_work(seat.team, seat.name)
            seat.team.update(seat.name, activity="working", model=str(self._session.model or ""))

    def is_over_budget(self) -> bool:
        """For a member in a pane, whose run is then to end."""
        session = self._session
        if self.pane_seat:
            self._excess = session.settings.exceeded(Supervisor.of(session).ledger, session.origin.id)
        return bool(self._excess)

    def replied(self, message: Message) -> None:
        self._last, session = message, self._session
        if message.usage and self.pane_seat:
            Supervisor.of(session).ledger.charge(session.origin.id, session.id, message.usage)
        if answer := answer_in(message):
            # A new host may have found it in the transcript already.
            self._answers += [answer] * (self._answers[-1:] != [answer])
            self._reply_to_asks(answer)

    async def settled(self, *, aborted: bool) -> None:
        last, answers = self._last, self._answers
        self._running, self._last, self._answers = False, None, []
        why = (last and last.error_message) or "it was interrupted"
        self._reply_to_asks((last and answer_in(last)) or f"[No answer: {why}.]")
        seat = self.pane_seat
        for each in self._office.seats:
            if each != seat:
                each.team.update(each.name, activity="idle")
        excess, self._excess = self._excess, None
        if seat and excess:
            self._session.notify(f"No request was sent: {excess}.", "error")
            report(seat.team, seat.name, "failed", "\n\n".join(answers), note=excess)
        elif seat and last and last.stop_reason != "aborted" and not aborted:
            await self._report(seat, last, "\n\n".join(answers))
        elif seat:
            # Its user has taken over with Esc, or its Pi is ending. Either way the lead is still owed an answer.
            seat.team.update(seat.name, activity="waiting")

    def heard_the_user(self) -> None:
        for seat in self._office.seats:
            seat.team.update(seat.name, hops=0)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """For a person or a peer."""

        def count(change: int) -> None:
            self._questions += change
            for seat in self._office.seats:
                if seat.team.find(seat.name) and seat.member.busy:
                    seat.team.update(seat.name, activity="waiting" if self._questions else "working")

        count(+1)
        try:
            yield
        finally:
            count(-1)

    async def _report(self, seat: Seat, last: Message, answer: str) -> None:
        job, failed, note = seat.member.job, last.stop_reason == "error", last.error_message or ""
        read = seat.member.last_read
        if not failed and job.isolated and job.cwd and (checkouts := self._session.service(CHECKOUTS)):
            with suppress(PikitError):
                note = await checkouts.hand_back(job.cwd)
        outcome: Result = "failed" if failed else "completed"
        await persistently(lambda: report(seat.team, seat.name, outcome, answer, note=note, last_read=read))
        if self._running:
            begin_work(seat.team, seat.name)

    def _reply_to_asks(self, answer: str) -> None:
        asks, self._office.asks = self._office.asks, []
        if seat := self._office.room:
            give_replies(seat, [ask for ask in asks if ask.team == seat.team.id], answer)

    async def _is_running(self) -> bool:
        """It is, if only its Python host was replaced."""
        return not await self._session.call("ctx.isIdle")

    async def _leave(self) -> None:
        await self._session.call("ctx.abort")
        await self._session.call("ctx.shutdown")

    def _obey_stop(self) -> None:
        seat = self.pane_seat
        if not seat or seat.member.stopped:
            del self._office.watchers["stop"]
            self._session.spawn(self._leave(), lasting=True)


def give_replies(seat: Seat, asks: list[Letter], text: str) -> None:
    for ask in asks:
        with seat.team.store.transaction():
            if not seat.mail.reply_to(ask):
                seat.mail.post(seat.name, ask.sender, text, kind="reply", answers=ask.id)
