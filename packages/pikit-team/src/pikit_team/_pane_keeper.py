"""A member in a pane is a whole Pi, which reads its own mail and outlives its lead. The lead opens and closes it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from pikit_core import CHECKOUTS, PikitError, ProgramError, one_line

from ._lifecycle import report, untold_answers
from ._panes import Pane, pane_file
from ._settings import TeamSession
from ._store import LEAD, Mailbox, Member, Team

FLAG = "team-member"
VARIABLE = "PIKIT_TEAM_PANE"
"""Lets Pi tell, without asking the host, that a hook is not for this session."""
_STARTING_SECONDS, _RETURNING_SECONDS, _LEAVING_SECONDS = 120, 15, 5


class PaneKeeper:
    def __init__(self, session: TeamSession, team: Team, name: str) -> None:
        self.questions = 0
        self._session = session
        self._team = team
        self._name = name
        self._log = pane_file(f"{team.id}-{name}.log")
        self._seen_alive = False
        self._tried = 0
        """The last letter for which it was started, so that one which cannot start is not tried for ever."""

    async def tend(self) -> None:
        await self._await_a_new_host()
        member = self._member
        if member.stopped:
            await self._close()
        elif self._has_process():
            self._seen_alive = True
        elif member.busy and self._seen_alive:
            self._fail("Its Pi ended while it was working.")
        elif member.busy or self._last_unread() > self._tried:
            try:
                await self._open()
            except PikitError as error:
                self._fail(str(error))

    @property
    def _member(self) -> Member:
        return self._team.member(self._name)

    async def _await_a_new_host(self) -> None:
        """If only its host has died, its pane is still there and its Pi starts another."""
        for _ in range(_RETURNING_SECONDS * 5):
            if self._has_process() or not (pane := self._member.pane) or not await Pane.parse(pane).exists():
                return
            await asyncio.sleep(0.2)

    def _has_process(self) -> bool:
        return self._has_come() and self._member.present

    def _has_come(self) -> bool:
        return self._member.bell != self._team.member(LEAD).bell

    def _last_unread(self) -> int:
        return max((letter.id for letter in Mailbox(self._team).unread(self._name)), default=0)

    def _fail(self, why: str) -> None:
        self._seen_alive, self._tried = False, self._last_unread()
        with suppress(OSError):
            why += f" {one_line(self._log.read_text(errors='replace')[-500:], 500)}".rstrip()
        untold = untold_answers(self._team, self._name)
        with self._team.store.transaction():
            self._team.update(self._name, pane="")
            report(self._team, self._name, "failed", "\n\n".join(untold), note=why)

    async def _open(self) -> None:
        team, job, own = self._team, self._member.job, Pane.required()
        team.update(self._name, activity="waiting", bell=team.member(LEAD).bell, pane="")
        if not self._member.transcript:
            if job.isolated and (checkouts := self._session.service(CHECKOUTS)):
                job.cwd = await checkouts.open(self._name, job.cwd or self._session.cwd, job.checkouts_in)
            file = pane_file(f"{self._member.session}.jsonl")
            # Pi saves a new session only once it has a reply, but one whose file exists from the start.
            file.touch()
            team.update(self._name, spec=job.model_dump_json(), transcript=str(file))
        command = await self._session.command_for(job.model_copy(update={"session_file": self._member.file}))
        command += [f"--{FLAG}", f"{team.id}/{self._name}"]
        pane = await own.split(self._name, command, job.cwd or self._session.cwd, env={VARIABLE: "1"}, log=self._log)
        for _ in range(_STARTING_SECONDS):
            self._seen_alive = await _within(1, self._has_come)
            if self._seen_alive:
                return
            if self._member.stopped or not await pane.exists():
                break
        with suppress(ProgramError):
            await pane.close()
        if not self._member.stopped:
            raise PikitError("Its Pi did not start.")

    async def _close(self) -> None:
        team, member = self._team, self._member
        # It sees the order itself, and leaves in good order. While it lives, the id is surely still its pane's.
        if not await _within(_LEAVING_SECONDS, lambda: not self._has_process()) and member.pane:
            with suppress(ProgramError):
                await Pane.parse(member.pane).close()
            await _within(_LEAVING_SECONDS, lambda: not self._has_process())
        self._seen_alive, self._tried = False, 0
        with team.store.transaction():
            if self._member.busy:
                report(team, self._name, "killed", "")
            team.update(self._name, activity="idle", pane="", bell=team.member(LEAD).bell)


async def _within(seconds: int, condition: Callable[[], bool]) -> bool:
    for _ in range(seconds * 50):
        if condition():
            return True
        await asyncio.sleep(0.02)
    return condition()
