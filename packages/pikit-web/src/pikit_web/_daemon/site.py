"""The daemon's parts, put together."""

import asyncio
import json
import os
import time
from collections.abc import Callable
from urllib.parse import quote

from fastapi.requests import HTTPConnection

from pikit_core import replace_file

from .._discovery import STATIC, state_file
from .._protocol import Health, Publication
from .access import LINK_MINUTES, Access, Credential
from .actions import Actions
from .browser_pis import BrowserPis
from .catalogue import Catalogue
from .hub import Hub
from .push import Push
from .store import Store
from .tailnet import Tailnet
from .transcripts import Transcripts
from .views import Invitation, Overview, Waiting

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 2, 300


class Site:
    def __init__(self, port: int) -> None:
        self.port = port
        self.cookie = f"pikit-{port}"
        """A browser shares cookies between ports."""
        self.store = Store()
        self.hub = Hub()
        self.access = Access(self.store)
        self.push = Push(self.store)
        self.tailnet = Tailnet(self.store, port)
        self.catalogue = Catalogue(self.hub, self.store)
        self.transcripts = Transcripts(self.hub, self.catalogue)
        self.pis = BrowserPis(self.hub, self.transcripts.has_children_at_work)
        self.actions = Actions(self.hub, self.store, self.catalogue, self.transcripts, self.pis)
        self.on_new_address: set[Callable[[], object]] = set()
        self._failing = asyncio.Event()
        self._started = time.time()
        self._installed = _installed_at()

    @property
    def health(self) -> Health:
        installed = _installed_at()
        outdated = installed != self._installed and not self.pis.all
        return Health(pid=os.getpid(), port=self.port, assets=installed is not None, outdated=outdated)

    @property
    def local_address(self) -> str:
        return f"http://127.0.0.1:{self.port}/"

    def credential_of(self, request: HTTPConnection) -> Credential:
        """The key is in the query, since neither a WebSocket nor an image can be given a header."""
        return Credential(request.cookies.get(self.cookie, ""), request.query_params.get("key", ""))

    def link(self, session: str | None, token: str, *, local: bool = False) -> str:
        """The token is in the fragment, which a browser sends to no server."""
        address = self.local_address if local else self.tailnet.state.url or self.local_address
        page = f"s/{quote(session, safe='')}" if session else ""
        return f"{address}#/{page}{'' if self.access.open_to_all else f'?pair={token}'}"

    def invitation(self) -> Invitation:
        return Invitation(code=self.access.code(), url=self.link(None, self.access.token()), minutes=LINK_MINUTES)

    def inbox(self) -> list[Waiting]:
        asked = [(live.identity.id, each) for live in self.hub.attached for each in live.questions]
        asked += [(pi.session, each) for pi in self.pis.all for each in pi.dialogs.waiting]
        return [
            Waiting(session=session, title=found.title if found else "", cwd=found.cwd if found else "", question=each)
            for session, each in asked
            for found in [self.catalogue.known(session)]
        ]

    def overview(self) -> Overview:
        opened = {each.identity.id: each.status.activity for each in self.hub.attached}
        return Overview(
            open=opened,
            in_browser=[pi.session for pi in self.pis.all],
            inbox=self.inbox(),
            revision=self.catalogue.revision,
        )

    async def publish(self) -> Publication:
        before = self.tailnet.state.url
        if (await self.tailnet.apply()).url != before:
            for listener in [*self.on_new_address]:
                listener()
        self.write_state_file()
        self._failing.set() if self.tailnet.state.error and self.tailnet.state.installed else self._failing.clear()
        return self.tailnet.state

    async def keep_published(self) -> None:
        """Tailscale may still be starting, or the laptop waking."""
        await self.publish()
        while await self._failing.wait():
            delay = _FIRST_RETRY_SECONDS
            while await asyncio.sleep(delay, True) and self._failing.is_set():
                await self.publish()
                delay = min(2 * delay, _LAST_RETRY_SECONDS)

    def write_state_file(self) -> None:
        state = {"version": 1, "pid": os.getpid(), "port": self.port, "startedAt": round(self._started * 1000)}
        tailscale = self.tailnet.state.model_dump(exclude_none=True)
        state_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(state_file(), json.dumps({**state, "tailscale": tailscale}).encode(), mode=0o600)


def _installed_at() -> int | None:
    try:
        return (STATIC / "index.html").stat().st_mtime_ns
    except OSError:
        return None
