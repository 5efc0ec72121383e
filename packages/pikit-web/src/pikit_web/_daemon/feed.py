"""One page's WebSocket. It is sent the difference between what is so and what it has, so nothing queues behind it."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect

from .._protocol import Draft, Status
from .errors import MissingError
from .site import Site
from .transcripts import PAGE, Transcript, page_start
from .views import Conversation, Frame, Overview, Watch

UNPAIRED = 4401
_PAUSE_SECONDS = 0.03
# Children, and programs without pikit, write files and tell nobody.
_LOOK_SECONDS = 1
_HEARTBEAT_SECONDS = 15
_MOST_APPENDED = 5 * PAGE


class _Follower:
    """What a page has of one conversation."""

    def __init__(self, site: Site, watch: Watch) -> None:
        self._site = site
        self.session = watch.session or ""
        self._count, self._last = watch.count, watch.last
        self._sent: dict[str, object] = {}
        self._draft: Draft | None = None
        self._children_read = 0.0
        self._missing = False

    async def news(self) -> Conversation | None:
        site, session = self._site, self.session
        if self._missing and not site.catalogue.known(session):
            return None
        try:
            transcript = await site.transcripts.open(session)
        except MissingError:
            # A Pi that moves to a worktree is away for a moment.
            self._missing = not site.pis.of(session)
            return Conversation(id=session, missing=True) if self._missing else None
        live = transcript.live
        state: dict[str, object] = {
            "about": transcript.about,
            "status": live.status if live else Status(),
            "notes": [*site.hub.notes.get(session, ())],
        }
        if self._children_read < time.monotonic() - _LOOK_SECONDS / 2:
            self._children_read = time.monotonic()
            state["children"] = site.transcripts.children(transcript.about.parent or session)
        changed: dict[str, Any] = {name: value for name, value in state.items() if self._sent.get(name) != value}
        draft = _unsaved_draft(transcript)
        if patch := draft.since(self._draft):
            changed["draft"] = patch
        changed |= await self._new_items(transcript)
        self._sent, self._draft = self._sent | state, draft
        was_missing, self._missing = self._missing, False
        return Conversation(id=session, **changed) if changed or was_missing else None

    async def _new_items(self, transcript: Transcript) -> dict[str, Any]:
        lines, count = transcript.lines, self._count
        follows = count <= len(lines) <= count + _MOST_APPENDED and (count == 0 or lines[count - 1].id == self._last)
        follows = follows and bool(count or self._sent)
        if follows and count == len(lines):
            return {}
        self._count, self._last = len(lines), lines[-1].id if lines else None
        start = count if follows else page_start(len(lines) - PAGE)
        return {"items": await transcript.items(start, len(lines)), "reset": not follows}


def _unsaved_draft(transcript: Transcript) -> Draft:
    """It goes in the very frame in which its entry comes."""
    draft = transcript.live.draft if transcript.live else Draft()
    latest = next((line for line in reversed(transcript.lines) if line.role == "assistant"), None)
    return Draft() if latest and latest.stamp == draft.stamp else draft


class Feed:
    def __init__(self, site: Site, socket: WebSocket) -> None:
        self._site = site
        self._socket = socket
        self._credential = site.credential_of(socket)
        self._device = site.access.device(self._credential) or ""
        self._follower: _Follower | None = None
        self._overview: Overview | None = None
        self._visible = False
        self._sent_at = 0.0

    async def run(self) -> None:
        await self._socket.accept()
        with self._site.hub.changes() as changed:
            try:
                async with asyncio.TaskGroup() as group:
                    tasks = [group.create_task(self._listen(changed)), group.create_task(self._send(changed))]
                    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                    for task in tasks:
                        task.cancel()
            except* WebSocketDisconnect:
                pass
            finally:
                self._set_visible(False)

    async def _listen(self, changed: asyncio.Event) -> None:
        async for text in self._socket.iter_text():
            watch = Watch.model_validate_json(text)
            self._set_visible(watch.visible)
            if watch.anew:
                self._follower = _Follower(self._site, watch) if watch.session else None
            # Every message gets a reply, by which a page that has slept tests its link.
            self._sent_at = 0
            changed.set()

    async def _send(self, changed: asyncio.Event) -> None:
        while self._site.access.admits(self._credential):
            changed.clear()
            follower, frame = self._follower, Frame()
            if follower and (news := await follower.news()) and follower is self._follower:
                frame.conversation = news
            if (overview := self._site.overview()) != self._overview:
                frame.overview = self._overview = overview
            if frame.conversation or frame.overview or self._sent_at < time.monotonic() - _HEARTBEAT_SECONDS + 1:
                self._sent_at = time.monotonic()
                # Not pydantic's encoder, which refuses the half of a surrogate pair that a stream can end on.
                await self._socket.send_text(json.dumps(frame.model_dump()))
            await asyncio.sleep(_PAUSE_SECONDS if follower else _PAUSE_SECONDS / 10)
            with suppress(TimeoutError):
                # Not wait_for, which can swallow a cancellation.
                async with asyncio.timeout(_LOOK_SECONDS if follower and self._visible else _HEARTBEAT_SECONDS):
                    await changed.wait()
        await self._socket.close(UNPAIRED)

    def _set_visible(self, visible: bool) -> None:
        self._site.push.looking[self._device] += visible - self._visible
        self._visible = visible
