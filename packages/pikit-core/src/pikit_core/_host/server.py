"""What the bridge can ask of the host."""

import asyncio
import sys
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from .._calls import current_call, deadline, from_afar, run_handler
from .._errors import FeatureError, PiError
from .._link import Link
from .._manifest import write_package
from .._peer import Peer
from .._routing import RouteRequest
from .._runtime import Runtime
from .._session_places import remember_place
from .._sources import CORE, Source
from .dispatch import decide, observe

T = TypeVar("T")
Params = dict[str, Any]

_ROUTE_SECONDS = 120


class Server:
    def __init__(self, peer: Peer) -> None:
        self._runtime = Runtime(peer)
        self._links = self._runtime.links
        self._closing: set[asyncio.Task[None]] = set()

    def serve(self, method: str, params: Params) -> Coroutine[Any, Any, Any] | None:
        """Notifications take effect here and now, so that what follows them sees it."""
        match method:
            case "ping":
                pass
            case "outdated":
                return self._outdated()
            case "refresh":
                self._refresh(params["features"], self._links.get(params.get("session", "")))
            case "open":
                self._open(params)
            case "reload":
                self._links[params["session"]].reload()
            case "close":
                self._close(params["session"])
            case _:
                return self._serve_session(method, params)
        return None

    async def close(self) -> None:
        for session in [*self._links]:
            self._close(session)
        await asyncio.gather(*self._closing)

    def _open(self, params: Params) -> None:
        if link := self._links.get(params["session"]):
            link.enlist(params["features"])
        else:
            link = self._links[params["session"]] = Link(
                self._runtime, params, self._links.get(params.get("parent", ""))
            )
        if not link.parent:
            link.spawn(CORE, self._refresh_at_a_lull(params["features"], link), "grace")
            with suppress(OSError):
                if place := link.info.directory or link.info.file:
                    remember_place(place)

    def _close(self, session: str) -> None:
        if link := self._links.pop(session, None):
            task = asyncio.create_task(link.close())
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)

    def _serve_session(self, method: str, params: Params) -> Coroutine[Any, Any, Any] | None:
        if not (link := self._links.get(params["session"])):
            raise PiError("The session has ended.")
        link.selected = params.get("selected")
        if method == "event":
            link.mark_source(params)
        if "call" in params:
            return _answer(link, method, params)
        if method == "events":
            for each in params["events"]:
                link.mark_source(each)
                observe(link, each)
        elif listener := link.listeners.get(params.get("listener") or params["agent"]):
            listener(params)
        return None

    async def _outdated(self) -> bool:
        return self._runtime.outdated()

    async def _refresh_at_a_lull(self, features: list[Params], link: Link) -> None:
        await self._runtime.peer.lull()
        self._refresh(features, link)

    def _refresh(self, features: list[Params], link: Link | None) -> None:
        """Rewrite the manifests of features whose code has changed, and have an open session use them at once."""
        for known in features:
            source = Source(known["target"])
            # One that another environment registered is not this interpreter's to describe.
            if self._runtime.fingerprint(source) == known["fingerprint"] or known["python"] != sys.executable:
                continue
            try:
                feature = self._runtime.feature(source)
                if feature.name != known["name"]:
                    raise FeatureError(f"{source.target} is now called {feature.name}. Run `pikit install` for it.")
                manifest = write_package(Path(known["dir"]), source, feature)
            except (FeatureError, OSError) as error:
                if link:
                    link.report(known["name"], error)
            else:
                if link:
                    link.notify("manifest", manifest=manifest)


async def _answer(link: Link, method: str, params: Params) -> Any:
    current_call.set(params["call"])
    if method == "event":
        return await decide(link, params)
    own_tools = link.parent.child_tools.get(link.id, {}) if link.parent else {}
    if method == "tool" and params["name"] in own_tools:
        return await own_tools[params["name"]](params["input"])
    session = link.session(params["feature"])
    feature = session.feature
    shown = None
    match method:
        case "tool":
            return await _find(feature.tools, params["name"]).run(session, params["input"])
        case "route":
            request = RouteRequest.model_validate(params["request"])
            async with deadline(_ROUTE_SECONDS):
                return await run_handler(_find(feature.virtual_models, str(request.model)).handler, session, request)
        case "complete":
            complete = _find(feature.commands, params["name"]).complete
            values = await run_handler(complete, session, params["prefix"]) if complete else ()
            return [value for value in values if value.startswith(params["prefix"]) and value != params["prefix"]]
        case "command":
            if (typed := f"/{params['name']} {params['args']}".strip()) in link.submitted:
                link.submitted.remove(typed)
                from_afar.set(True)
            handler = _find(feature.commands, params["name"]).handler
            link.running_commands.append(params["name"])
            try:
                shown = await run_handler(handler, session, params["args"].strip())
            finally:
                link.running_commands.remove(params["name"])
        case "shortcut":
            shown = await run_handler(_find(feature.shortcuts, params["key"]).handler, session)
    if shown:
        session.show(str(shown))
    return None


def _find(table: Mapping[str, T], name: str) -> T:
    if name not in table:
        raise FeatureError(f"{name} is no longer part of its feature. Run /reload.")
    return table[name]
