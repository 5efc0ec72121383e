"""The Pis that the daemon runs for browsers. Each attaches as a terminal's does; RPC adds only what that cannot."""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pikit_core import Agent, Answer, PiError, PikitError, Question, is_open_elsewhere, pi_with, spawn_agent, uncoloured

from .._protocol import BROWSER_FLAG, Status
from .._questions import Questions
from .absence import wait_for_host
from .hub import Hub, Live

_MAX_PIS = 32
_START_SECONDS = 120
_IDLE_SECONDS = 3600


class BrowserPi:
    agent: Agent

    def __init__(self, hub: Hub, session: str, file: Path | None) -> None:
        self._hub = hub
        self.file = file and file.resolve()
        self.session = session
        self.token = secrets.token_hex(8)
        self.dialogs = Questions(hub.changed)
        """Other extensions' questions."""
        self.used = time.monotonic()
        self.ran_command = False
        """A command may have left work scheduled, so it is never taken for idle."""
        self.ending: str | None = None

    @property
    def live(self) -> Live | None:
        return next((each for each in reversed(self._hub.attached) if each.identity.token == self.token), None)

    @property
    def busy(self) -> bool:
        live = self.live
        return not live or live.status.activity != "idle" or bool(live.questions or self.dialogs.waiting)

    async def ask(self, question: Question) -> Answer:
        """RPC does not say when an extension withdraws its dialog, but the host sees it close."""
        asking, seen = asyncio.ensure_future(self.dialogs.ask(question)), None
        try:
            while not (await asyncio.wait([asking], timeout=1))[0]:
                if live := self.live:
                    current = live.status.dialog and (live.status.dialog, live.status.dialogs)
                    if seen and seen != current:
                        return Answer("dismissed")
                    seen = current
            return asking.result()
        finally:
            asking.cancel()

    async def follow(self) -> None:
        """Until Pi has ended."""
        try:
            with self.agent.events() as events:
                async for event in events:
                    self.used = time.monotonic()
                    if event["type"] == "extension_error":
                        self._note(event["error"], "error")
                    elif event["type"] == "compaction_end" and event.get("errorMessage"):
                        self._note(event["errorMessage"], "error")
                    elif event.get("method") == "notify":
                        self._note(event["message"], event.get("notifyType") or "info")
        except PiError as error:
            if self.ending is None:
                self.ending = str(error)
                self._note(self.ending, "error")

    async def close(self) -> None:
        self.ending = "The session was closed."
        await self.agent.close()

    def _note(self, text: str, level: str) -> None:
        self._hub.note(self.session, uncoloured(text), level)


class BrowserPis:
    def __init__(self, hub: Hub, has_children_at_work: Callable[[str], bool]) -> None:
        self._hub = hub
        self._has_children_at_work = has_children_at_work
        self._keepers: dict[BrowserPi, asyncio.Task[None]] = {}
        self.turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """Held while a session's Pi starts, or its file is changed."""

    @property
    def all(self) -> list[BrowserPi]:
        return [*self._keepers]

    def of(self, session: str) -> BrowserPi | None:
        return next((each for each in self._keepers if each.session == session), None)

    async def open(self, session: str, cwd: Path, file: Path | None) -> Live:
        """The session's Pi, which is started if need be."""
        async with self.turns[session]:
            if live := self._hub.live(session):
                return live
            if not (pi := self.of(session)):
                if file:
                    await wait_for_host(file, lambda: self._hub.live(session))
                if file and not self._hub.live(session):
                    await require_closed(file)
                if live := self._hub.live(session):
                    return live
                pi = await self._start(session, cwd, file)
            return await self._attached(pi)

    async def move(self, session: str, command: str) -> bool:
        """Run a command that switches to another file, and wait until that is attached. Returns whether it did."""
        with suppress(PikitError):
            if (pi := self.of(session)) and (before := pi.live):
                await pi.agent.prompt(command)
                if (await pi.agent.state()).session_file != before.identity.file:
                    return bool(await self._attached(pi, but=before))
        return False

    async def yield_to(self, file: Path, *, token: str = "") -> str | None:
        """Another Pi is opening this file. If one of these had it, returns what the user must know of that."""
        said = None
        for pi in [each for each in self._keepers if each.token != token and each.file == file.resolve()]:
            status = live.status if (live := pi.live) else Status()
            await self.close(pi)
            said = "This session has moved from the browser to a terminal."
            said += " The run that was under way was stopped." * (status.activity != "idle")
            said += "".join(f"\nNot sent: {each.text}" for each in status.queue)
            self._hub.note(pi.session, said)
        return said

    async def close(self, pi: BrowserPi) -> None:
        """Returns once its host has let go of the session."""
        keeper = self._keepers.get(pi)
        await pi.close()
        with self._hub.changes() as changed, suppress(TimeoutError):
            async with asyncio.timeout(5):
                await asyncio.gather(*filter(None, [keeper]))
                while pi.live:
                    await changed.wait()
                    changed.clear()

    async def _start(self, session: str, cwd: Path, file: Path | None) -> BrowserPi:
        if len(self._keepers) >= _MAX_PIS:
            raise PikitError(f"{_MAX_PIS} browser sessions are open, which is the limit. Close one.")
        if not cwd.is_dir():
            raise PikitError(f"There is no directory {cwd}.")
        pi = BrowserPi(self._hub, session, file)
        arguments = ["--session", str(file)] if file else ["--session-id", session]
        command = [*await asyncio.to_thread(pi_with, "web"), *arguments, f"--{BROWSER_FLAG}", pi.token]
        pi.agent = await spawn_agent(command, cwd=cwd, name="Pi", ask=pi.ask)
        self._keepers[pi] = asyncio.create_task(self._keep(pi))
        return pi

    async def _attached(self, pi: BrowserPi, but: Live | None = None) -> Live:
        try:
            with self._hub.changes() as changed:
                async with asyncio.timeout(_START_SECONDS):
                    while not (live := pi.live) or live is but:
                        if pi.ending and (rival := self._hub.live(pi.session)):
                            return rival
                        if pi.ending:
                            raise PikitError(pi.ending)
                        await changed.wait()
                        changed.clear()
        except TimeoutError as error:
            await pi.close()
            raise PikitError("Pi started, but pikit did not. Run `pikit doctor`.") from error
        return live

    async def _keep(self, pi: BrowserPi) -> None:
        following = asyncio.create_task(pi.follow())
        try:
            while not (await asyncio.wait([following], timeout=_IDLE_SECONDS / 4))[0]:
                needed = pi.busy or pi.ran_command or self._has_children_at_work(pi.session)
                if not needed and time.monotonic() - pi.used > _IDLE_SECONDS:
                    await pi.close()
        finally:
            del self._keepers[pi]
            self._hub.changed()


async def require_closed(file: Path) -> None:
    if await asyncio.to_thread(is_open_elsewhere, file):
        raise PikitError("Another program has this session open. Close it there first.")
