"""When to call the user: the whole tree of agents is done, has failed, is blocked, or waits for them."""

import asyncio
import math
import time

from pikit_core.events import AgentBeforeSettle, AgentSettled, AgentStart, DialogClosed, DialogOpened, MessageEnd

from ._settings import TerminalSession

# A child's result may be about to wake the agent, and one question is seen both as such and as a dialog.
_GRACE_SECONDS = 1
REFUSAL = "Refused by the gate."
"""How the result of a blocked call begins."""


class Attention:
    def __init__(self, session: TerminalSession) -> None:
        self._session = session
        self._began: float | None = None
        """Since when the tree has been at work."""
        self._failed = self._blocked = False
        self._pending: asyncio.Task[None] | None = None
        self._asked = ""
        self._answered = -math.inf

    def take(self, event: object) -> None:
        match event:
            case AgentStart():
                self._began, self._failed = self._began or time.monotonic(), False
                self._blocked = False
                if self._pending:
                    self._pending.cancel()
            case AgentBeforeSettle():
                self._failed = event.outcome == "error"
            case AgentSettled(aborted=True):
                self._began = None
            case AgentSettled():
                self._pending = self._session.spawn(self._when_all_are_done())
            case MessageEnd(message=result) if result.text.startswith(REFUSAL) and not self._blocked:
                self._blocked = True
                reason = result.text.removeprefix(REFUSAL).strip().partition(". ")[0]
                self._session.spawn(self._unless_present("Pi was blocked", reason, time.monotonic()))
            case DialogClosed():
                self._answered = time.monotonic()
            case DialogOpened(kind=kind, title=title) if kind != "custom":
                if not (self._asked and self._asked in (title or "")):
                    self.waiting(title or "A dialog is open")
                self._asked = ""

    def waiting(self, title: str) -> None:
        """With no agent at work, the user has just caused the question."""
        self._asked = title
        if self._began or self._session.expecting:
            self._session.spawn(self._unless_present("Pi is waiting for you", title, time.monotonic()))

    async def _unless_present(self, title: str, body: str, asked: float) -> None:
        """One who has just answered, as in a form, sees the next question. Pi may tell of that answer late."""
        await asyncio.sleep(_GRACE_SECONDS / 4)
        if asked - self._answered > _GRACE_SECONDS:
            await self._toast(title, body.partition("\n")[0])

    async def _when_all_are_done(self) -> None:
        await asyncio.sleep(_GRACE_SECONDS)
        while self._session.expecting and not self._failed:  # noqa: ASYNC110
            await asyncio.sleep(_GRACE_SECONDS)
        seconds, self._began = time.monotonic() - _GRACE_SECONDS - (self._began or time.monotonic()), None
        if self._failed or max(seconds, 0) >= self._session.settings.notify_after_seconds:
            await self._toast("Pi has failed" if self._failed else "Pi is done", "")

    async def _toast(self, title: str, body: str) -> None:
        from ._toasts import toast

        session = self._session
        if session.settings.notify:
            place = await session.call("pi.getSessionName") or session.cwd.name
            await toast(title, ": ".join(filter(None, (place, body))))
