"""One session's connection to the daemon. It runs in the background, and sends state, never a queue of events."""

import asyncio
import os
import signal
import time
from collections import deque
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from pikit_core import PikitError, Segment
from pikit_core.events import Notice

from .._discovery import Connection, NoDaemonError, connect, probe
from .._protocol import BROWSER_FLAG, Draft, Identity, Position, Status
from .._settings import WebSession
from .activity import Activity
from .controls import obey

_PAUSE_SECONDS = 0.04
# Pi's own start has the cores first.
_AUTOSTART_SECONDS = 1
_STARTS_A_MINUTE = 5


class Knock(asyncio.Event):
    """A daemon that starts signals every host, so that none has to poll. SIGURG is ignored unless it is handled."""

    def __init__(self) -> None:
        super().__init__()
        asyncio.get_running_loop().add_signal_handler(signal.SIGURG, self.set)


class Attachment:
    def __init__(self, session: WebSession) -> None:
        self._session = session
        self._token = str(session.flags.get(BROWSER_FLAG) or "")
        self._daemon: Connection | None = None
        self._link: str | None = None
        self._facts: dict[str, Any] = {}
        self._stopped = False
        self.activity = Activity()
        self.wanted = session.mode in ("tui", "rpc") and not session.agent_name
        if self.wanted:
            session.spawn(self._stay_attached(), lasting=True)
        if self._token:
            session.ask_only_surfaces()

    def show_link(self) -> None:
        link = self._link
        self._session.set_segment("link", Segment(text="⧉", row=1, order=0, priority=82, link=link) if link else None)

    def pass_on(self, notice: Notice) -> None:
        # The daemon reads its own Pis' notices from their output.
        if self._daemon and not self._token:
            self._daemon.peer.notify("notice", {"text": notice.message, "level": notice.level})

    def hand_off(self) -> None:
        if self._daemon:
            self._daemon.peer.notify("handoff", {})

    async def _stay_attached(self) -> None:
        knock, starts = self._session.shared(Knock), deque[float](maxlen=_STARTS_A_MINUTE)
        delay: float = _AUTOSTART_SECONDS
        while True:
            knock.clear()
            try:
                health = await probe()
                if not (health and health.fit) and self._may_start():
                    if len(starts) == _STARTS_A_MINUTE and starts[0] > time.monotonic() - 60:
                        raise PikitError("The web daemon keeps stopping. `/web` tries again.")
                    starts.append(time.monotonic())
                    await asyncio.sleep(delay)
                    from .._launch import ensure_daemon

                    health = await ensure_daemon()
                if health and health.assets:
                    await self._attend()
                    if self._token:
                        # This Pi ends with the daemon that started it.
                        return
                    delay = 0.1
                    continue
            except PikitError as error:
                self._session.notify(f"pikit web: {error}", "warning", once=True)
            await knock.wait()

    def _may_start(self) -> bool:
        session = self._session
        if self._stopped or self._token or not session.file or os.environ.get("PI_WEB_AUTOSTART") == "0":
            return False
        return session.settings.autostart

    async def _attend(self) -> None:
        """Until the daemon has gone."""
        session = self._session
        with suppress(NoDaemonError):
            async with connect(self._serve) as daemon:
                daemon.ended.add_done_callback(lambda _: self.activity.changed.set())
                self._stopped = False
                try:
                    self.activity.facts_stale = self.activity.moved = True
                    self.activity.working = not await session.call("ctx.isIdle") and not self.activity.compacting
                    identity = Identity(id=session.id, file=session.file, cwd=session.cwd, token=self._token)
                    await daemon.ask("attach", identity=identity, status=await self._status())
                    self._daemon = daemon
                    await self._publish(daemon)
                finally:
                    self._daemon = self._link = None
                    self.show_link()

    async def _publish(self, daemon: Connection) -> None:
        """Each round waits for the daemon's reply, so a slow daemon only makes the rounds larger."""
        activity, sent_status, sent_draft = self.activity, None, Draft()
        while True:
            activity.changed.clear()
            status, draft = await self._status(), activity.draft
            await daemon.ask("publish", status=None if status == sent_status else status, draft=draft.since(sent_draft))
            sent_status, sent_draft = status, draft
            await asyncio.sleep(_PAUSE_SECONDS)
            await activity.changed.wait()

    async def _status(self) -> Status:
        session, activity = self._session, self.activity
        if activity.moved:
            activity.moved = False
            size = session.file.stat().st_size if session.file and session.file.exists() else 0
            self._facts["position"] = Position(leaf=await session.call("ctx.sessionManager.getLeafId"), size=size)
        if activity.facts_stale:
            activity.facts_stale = False
            self._facts |= {
                "name": await session.call("pi.getSessionName") or "",
                "effort": await session.call("pi.getThinkingLevel"),
                "context": (await session.call("ctx.getContextUsage") or {}).get("percent"),
                "cost": await session.spent(),
            }
        # The terminal can take its queue back, and says nothing.
        if activity.queue_is_settled and not await session.call("ctx.hasPendingMessages") and activity.queue_is_settled:
            activity.queue = []
        model = str(session.model or "")
        return Status(
            activity=activity.doing,
            model=model,
            routed="" if activity.answering == model else activity.answering,
            running=activity.running,
            queue=activity.unsent,
            questions=activity.questions.waiting,
            dialog=activity.dialog,
            dialogs=activity.dialogs,
            finished=activity.finished,
            **self._facts,
        )

    def _serve(self, method: str, params: dict[str, Any]) -> Coroutine[Any, Any, Any] | None:
        if method == "link":
            self._link = params["url"]
            self.show_link()
        elif method == "bye":
            self._stopped = True
        else:
            return obey(self._session, self.activity, method, params)
        return None
