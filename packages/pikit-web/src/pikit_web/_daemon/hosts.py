"""The daemon's end of its socket, on which hosts attach and the `pikit` command asks."""

import asyncio
import secrets
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from pikit_core import Peer, PikitError

from .._protocol import VERSION, Draft, Identity, Status
from .hub import Live
from .site import Site

Params = dict[str, Any]


class Caller:
    def __init__(self, site: Site, key: str, peer: Peer) -> None:
        self._site = site
        self._key = key
        self._greeted = False
        self._live: Live | None = None
        self._token = ""
        self._handing_off: asyncio.Task[object] | None = None
        self.peer = peer

    async def run(self) -> None:
        site = self._site
        try:
            with suppress(OSError, ValueError):
                await self.peer.run(self._serve)
        finally:
            if self._live:
                site.hub.detach(self._live)
                site.on_new_address.discard(self._renew_link)
                site.access.withdraw(self._token)
                site.catalogue.outdate()
        if self._handing_off:
            await self._handing_off

    def _serve(self, method: str, params: Params) -> Coroutine[Any, Any, Any] | None:
        self._greeted = self._greeted or secrets.compare_digest(str(params.get("key")), self._key)
        if not self._greeted:
            raise PikitError("That is not this daemon's key.")
        match method:
            case "publish" if self._live:
                self._publish(self._live, params)
            case "notice" if self._live:
                self._site.hub.note(self._live.identity.id, params["text"], params["level"])
            case "handoff":
                self._handing_off = asyncio.create_task(self._site.publish())
            case _:
                return self._answer(method, params)
        return None

    async def _answer(self, method: str, params: Params) -> object:
        site = self._site
        match method:
            case "hello":
                return {"version": VERSION, **site.health.model_dump()}
            case "attach":
                await self._attach(Identity.model_validate(params["identity"]), Status.model_validate(params["status"]))
            case "release":
                file = Path(params["file"])
                said = await asyncio.shield(site.pis.yield_to(file, token=params["token"]))
                return said and {"said": said, "last": await site.transcripts.last_entry(file)}
            case "link":
                await site.tailnet.settled()
                return site.link(params.get("session"), site.access.token(), local=bool(params.get("local")))
            case "invitation":
                await site.tailnet.settled()
                return site.invitation()
            case "tailscale":
                return await site.publish()
            case "status":
                counts = {"open": len(site.hub.attached), "inBrowser": len(site.pis.all), "waiting": len(site.inbox())}
                return {"url": site.local_address, "tailscale": site.tailnet.state, **counts}
        return None

    async def _attach(self, identity: Identity, status: Status) -> None:
        site = self._site
        own = next((pi for pi in site.pis.all if pi.token == identity.token), None)
        if own and any(each.identity.id == identity.id and not each.identity.token for each in site.hub.attached):
            # A terminal has opened it while this one was starting.
            return await asyncio.shield(site.pis.close(own))
        if own:
            # A command can give it another session.
            own.session, own.file = identity.id, identity.file and identity.file.resolve()
        self._live = Live(identity, self.peer, status)
        site.hub.attach(self._live)
        site.on_new_address.add(self._renew_link)
        self._renew_link()
        site.catalogue.outdate()
        # One that is still starting holds no file, so the terminal has seen no reason to ask for it.
        starting = [pi for pi in site.pis.all if pi.session == identity.id and not pi.live]
        await asyncio.shield(asyncio.gather(*map(site.pis.close, starting)))
        return None

    def _publish(self, live: Live, params: Params) -> None:
        if params["draft"]:
            # By its first reply a new session has a file, and so a title.
            if not live.draft.stamp:
                self._site.catalogue.outdate()
            live.draft = Draft.model_validate(params["draft"]).after(live.draft)
        if params["status"]:
            before, live.status = live.status, Status.model_validate(params["status"])
            if any(getattr(before, name) != getattr(live.status, name) for name in ("name", "activity", "finished")):
                self._site.catalogue.outdate()
        self._site.hub.changed()

    def _renew_link(self) -> None:
        """The footer's link works once, and is then replaced."""
        assert self._live
        access = self._site.access
        access.withdraw(self._token)
        self._token = access.token(expires=False, on_use=self._renew_link)
        self.peer.notify("link", {"url": self._site.link(self._live.identity.id, self._token)})
