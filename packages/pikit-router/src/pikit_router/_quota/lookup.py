"""Asking the providers. One Pi does so for all, and never while a turn waits."""

import asyncio
import importlib
import json
import shutil
import time
from collections.abc import Collection
from urllib.parse import urljoin

from pikit_core import Model, PikitError, Segment, is_offline, one_line, run_program

from .._health import store_of
from .._router import Router
from .._settings import RouterSession
from .providers import MALFORMED, PROVIDERS, NoQuotaError, Reply
from .windows import Quota, Window

IN_BACKGROUND_SECONDS, ON_REQUEST_SECONDS = 300, 20
"""How old an answer must be before it is asked for again."""

_SECONDS = 8
_THROTTLED_SECONDS, _MAX_THROTTLED_SECONDS = 300, 86400
_STATUSES = {401: "the login was refused", 403: "this login may not read it", 404: "this login has no plan"}


class _ThrottledError(PikitError):
    def __init__(self, seconds: float) -> None:
        super().__init__("its quota service is being asked too often")
        self.seconds = seconds


async def look_up(session: RouterSession, older_than: float, only: Collection[str] = PROVIDERS.keys()) -> None:
    """For each provider that Pi has credentials for. Returns once their answers are stored, whoever asked."""
    if is_offline() or not (wanted := PROVIDERS.keys() & set(only)):
        return
    by_provider: dict[str, list[Model]] = {name: [] for name in wanted}
    for model in await session.models():
        by_provider.get(model.provider, []).append(model)
    store = store_of(session)

    async def one(name: str, models: list[Model]) -> None:
        if not models:
            return store.forget_quota(name)
        if not store.claim_quota(name, older_than, 3 * _SECONDS):
            while store.quota_is_claimed(name):  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            return None
        pause = 0.0
        try:
            async with asyncio.timeout(2 * _SECONDS):
                quota = Quota(name, time.time(), await _windows(session, name, models))
        except (PikitError, TimeoutError) as error:
            quota = Quota(name, time.time(), problem=str(error) or "it did not answer in time")
            pause = error.seconds if isinstance(error, _ThrottledError) else 0
        except asyncio.CancelledError:
            store.release_quota(name)
            raise
        return store.save_quota(quota, pause)

    await asyncio.gather(*(one(*each) for each in by_provider.items()))
    show_quota(session)


async def _windows(session: RouterSession, name: str, models: list[Model]) -> list[Window]:
    try:
        return _read(name, await _ask(session, name, models))
    except PikitError:
        # MiniMax's own CLI has a login of its own, which may be the plan's where Pi's key is not.
        if name != "minimax" or not shutil.which("mmx"):
            raise
    return _read(name, await run_program(["mmx", "quota", "show", "--output", "json"], timeout=_SECONDS))


def _read(name: str, body: str | bytes) -> list[Window]:
    try:
        reply: Reply = json.loads(body)
        windows = [*PROVIDERS[name].read(reply, time.time())]
    except MALFORMED as error:
        raise PikitError("its answer was not understood") from error
    if not windows:
        raise PikitError("its answer names no limit")
    return windows


async def _ask(session: RouterSession, name: str, models: list[Model]) -> bytes:
    """Only the host that Pi itself sends this credential to is given it, and no redirect is followed."""
    auth = (await session.call("ctx.modelRegistry.getProviderAuth", name) or {}).get("auth", {})
    sent = {key.lower(): value for key, value in (auth.get("headers") or {}).items()}
    if not (token := auth.get("apiKey") or (sent.get("authorization") or "").removeprefix("Bearer ")):
        raise NoQuotaError("Pi has no credential for it")
    provider = PROVIDERS[name]
    urls = {urljoin(auth.get("baseUrl") or model.base_url, provider.path) for model in models}
    if len(urls) > 1:
        raise NoQuotaError("its models are on several hosts")
    try:
        headers = {"Authorization": f"Bearer {token}", **provider.headers(token)}
    except MALFORMED as error:
        raise NoQuotaError("its credential is not a subscription's") from error
    # Importing httpx takes long enough to hold up a turn, if done on the loop.
    await asyncio.to_thread(importlib.import_module, "pikit_core.http")
    return await _get(urls.pop(), headers)


async def _get(url: str, credentials: dict[str, str]) -> bytes:
    from pikit_core.http import Client, HttpError, ThrottledError

    client = Client("its host", url, credentials, timeout=_SECONDS, max_bytes=2**20, max_redirects=0, patience=0)
    try:
        async with client:
            return (await client.request("GET", url)).content
    except ThrottledError as error:
        raise _ThrottledError(min(error.seconds or _THROTTLED_SECONDS, _MAX_THROTTLED_SECONDS)) from error
    except HttpError as error:
        if error.status:
            raise PikitError(f"{_STATUSES.get(error.status, 'it failed')} (HTTP {error.status})") from error
        raise


def show_quota(session: RouterSession) -> None:
    """Of the model that is selected or, on Auto, that answered last."""
    if session.mode != "tui":
        return
    model = session.state(Router).current_model
    quota = model and store_of(session).quotas().get(model.provider)
    segment = None
    if model and quota and (windows := quota.of(model.id)):
        fullest = max(windows, key=lambda each: each.used)
        text = one_line(", ".join(each.label for each in windows))
        segment = Segment(text=text, short=fullest.label, order=35, priority=35, separator=" • ", expert=True)
        segment.tone = "error" if fullest.used >= 100 else "warning" if fullest.used >= 80 else "dim"
        segment.action = "/usage quota"
    session.set_segment("quota", segment)
