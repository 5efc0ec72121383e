"""The lead's part: making its members do what the store says of them."""

import asyncio
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from pikit_core.supervision import Supervisor, persistently

from ._headless import HeadlessKeeper
from ._outpost import collect_spend
from ._pane_keeper import PaneKeeper
from ._settings import TeamSession
from ._store import Member, Store, Team

_Key = tuple[int, str]
_PULSE_SECONDS = 1


class Crew:
    def __init__(self, session: TeamSession, store: Store, look_again: Callable[[], None]) -> None:
        self._session = session
        self._store = store
        self._look_again = look_again
        self._supervisor = Supervisor.of(session)
        self._teams: Collection[Team] = ()
        self._keepers: dict[_Key, HeadlessKeeper | PaneKeeper] = {}
        self._tending: dict[_Key, bool] = {}
        """For each that is being tended, whether something has changed meanwhile."""
        self._pulse: asyncio.TimerHandle | None = None
        self._expecting = False
        self._supervisor.followers.append(self._run_advanced)

    def close(self) -> None:
        self._supervisor.followers.remove(self._run_advanced)
        if self._pulse:
            self._pulse.cancel()

    @property
    def at_rest(self) -> bool:
        return not (self._expecting or self._tending)

    def look(self, teams: Collection[Team]) -> None:
        self._teams = teams
        for team in teams:
            collect_spend(self._session, team)
        members = [(team, member) for team in teams for member in team.needing_the_lead()]
        for team, member in members:
            self._tend(team, member)
        awaited = [member for _, member in members if not member.stopped and member.activity != "dead"]
        if self._pulse:
            self._pulse.cancel()
        # A Pi that is killed says nothing, so those in panes are checked for as long as they have work.
        if any(member.place == "pane" for member in awaited):
            self._pulse = asyncio.get_running_loop().call_later(_PULSE_SECONDS, self._look_again)
        if bool(awaited) != self._expecting:
            self._expecting = bool(awaited)
            self._supervisor.expect(self._expecting)

    @contextmanager
    def asking(self, run_name: str) -> Iterator[bool]:
        """While a child of that name waits for the user. Gives whether it is a member."""
        found = [each for run in self._supervisor.children() if run.name == run_name for each in self._members(run.id)]

        def count(change: int) -> None:
            for team, member in found:
                self._keeper(team, member).questions += change
                self._tend(team, member)

        count(+1)
        try:
            yield bool(found)
        finally:
            count(-1)

    def _members(self, run_id: str) -> list[tuple[Team, Member]]:
        return [(team, member) for team, member in Team.of_session(self._store, run_id) if team in self._teams]

    def _run_advanced(self, run_id: str) -> None:
        for team, member in self._members(run_id):
            self._tend(team, member)

    def _keeper(self, team: Team, member: Member) -> HeadlessKeeper | PaneKeeper:
        key = (team.id, member.name)
        if key not in self._keepers:
            kind = PaneKeeper if member.place == "pane" else HeadlessKeeper
            self._keepers[key] = kind(self._session, team, member.name)
        return self._keepers[key]

    def _tend(self, team: Team, member: Member) -> None:
        """Each member by itself, so that one whose worktree is slow holds up no other."""
        key, keeper = (team.id, member.name), self._keeper(team, member)

        async def tend() -> None:
            try:
                while self._tending[key] and team in self._teams:
                    self._tending[key] = False
                    await persistently(keeper.tend)
            finally:
                del self._tending[key]

        if key not in self._tending:
            self._session.spawn(tend(), lasting=True)
        self._tending[key] = True
