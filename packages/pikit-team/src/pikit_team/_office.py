"""A session's places in teams and rooms, and the delivery of its mail.

Nothing polls. Whoever changes the store rings the bells of those concerned, and each then looks at what there is to do.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from pikit_core import PikitError
from pikit_core.supervision import persistently

from ._crew import Crew
from ._envelopes import envelope, headline
from ._footer import show_in_footer
from ._relay import put_to_the_user
from ._settings import TeamSession
from ._store import LEAD, Bell, Letter, Member, Seat, Store, Team

T = TypeVar("T")

_DYING_HOST_SECONDS = 4
_PULSE_SECONDS = 1


class Office:
    """Opens nothing until the session takes a seat."""

    def __init__(self, session: TeamSession) -> None:
        self.session = session
        self.seats: list[Seat] = []
        """The one that was last used comes last."""
        self.watchers: dict[str, Callable[[], None]] = {}
        """Called after each look."""
        self.asks: list[Letter] = []
        """Read in this session, and perhaps still owed a reply."""
        self._handed: set[int] = set()
        self._due = False
        self._looked = asyncio.Event()
        self._bell: Bell | None = None
        self.crew: Crew | None = None

    @classmethod
    def of(cls, session: TeamSession) -> "Office":
        return session.state(cls, lasting=True)

    @cached_property
    def store(self) -> Store:
        return self.session.shared(Store)

    @property
    def room(self) -> Seat | None:
        return next((seat for seat in self.seats if seat.team.kind == "room"), None)

    @property
    def teams(self) -> list[Seat]:
        return [seat for seat in self.seats if seat.team.kind != "room"]

    @property
    def bell(self) -> str:
        if not self._bell:
            self._bell = Bell(self._rung)
            self.session.spawn(self._close_with_session(), lasting=True)
            self.store.tidy()
        return self._bell.id

    def sit(self, team: Team, member: Member) -> Seat | None:
        """None if another live session has the place."""
        session = self.session
        member = replace(
            member,
            bell=self.bell,
            session=session.id,
            transcript=str(session.file or ""),
            model=str(session.model or ""),
        )
        seat = Seat(team, member.name)
        if seat not in self.seats and not team.sit(member):
            return None
        self.seats = [*(each for each in self.seats if each != seat), seat]
        self._rung()
        return seat

    async def sit_once_free(self, team: Team, member: Member) -> Seat | None:
        """The host of a Pi that was killed takes a moment to end, and has this session's place until then."""
        for _ in range(_DYING_HOST_SECONDS * 20):
            if (seat := self.sit(team, member)) or team.member(member.name).session != self.session.id:
                return seat
            await asyncio.sleep(0.05)
        return None

    async def lead(self, team: Team) -> Seat:
        known = Seat(team, LEAD) in self.seats
        if not (seat := await self.sit_once_free(team, Member(LEAD, "session"))):
            raise PikitError(f"Another Pi leads {team.name}. Use it there, or `pikit team watch {team.name}`.")
        if not known:
            with self.store.transaction():
                for member in team.members():
                    if member.place != "session" and not member.present and not member.pane:
                        team.update(member.name, bell=self.bell)
        return seat

    def leave(self, seat: Seat) -> None:
        self.seats.remove(seat)
        seat.team.update(seat.name, bell="", session="", activity="idle")
        self.look()

    def close(self) -> None:
        self.seats = []
        if self.crew:
            self.crew.look([])
            self.crew.close()
            self.crew = None
        if self._bell:
            self._bell.close()

    def look(self) -> None:
        self.seats = [seat for seat in self.seats if seat.team.find(seat.name)]
        for seat in self.seats:
            self._hand_over(seat)
        if (led := [seat.team for seat in self.seats if seat.leads]) or self.crew:
            self.crew = self.crew or Crew(self.session, self.store, self._rung)
            self.crew.look(led)
        show_in_footer(self.session, self.seats)
        for watcher in [*self.watchers.values()]:
            watcher()
        self._looked.set()
        self._looked = asyncio.Event()

    async def until(self, probe: Callable[[], T | None], timeout: float | None = None) -> T | None:
        """The first true value of `probe`. It is also asked now and then, since a death rings no bell."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not (value := probe()):
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_PULSE_SECONDS):
                            await self._looked.wait()
                return value
        return probe()

    def _rung(self) -> None:
        async def look() -> None:
            self._due = False
            await persistently(self.look)

        if not self._due:
            self._due = True
            # As a task, so that a failure is reported.
            self.session.spawn(look(), lasting=True)

    def _hand_over(self, seat: Seat) -> None:
        for letter in () if seat.member.stopped else seat.mail.unread(seat.name):
            if letter.kind == "answer":
                seat.mail.mark_read([letter])
            elif letter.id not in self._handed:
                self._handed.add(letter.id)
                work = put_to_the_user(self, seat, letter) if letter.kind == "question" else self._deliver(seat, letter)
                self.session.spawn(work, lasting=True)

    async def _deliver(self, seat: Seat, letter: Letter) -> None:
        text = envelope(seat.team, letter)
        await self.session.deliver(
            text, receipt=letter.receipt, wake=bool(letter.wake), shown=headline(seat.team, letter)
        )
        await persistently(lambda: seat.mail.mark_read([letter]))
        self._handed.discard(letter.id)
        self.asks += [letter] * (letter.kind == "ask")
        self._rung()

    async def _close_with_session(self) -> None:
        try:
            await asyncio.Event().wait()
        finally:
            self.close()
