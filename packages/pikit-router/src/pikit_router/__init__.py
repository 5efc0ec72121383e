"""Which model answers, and what it costs: Auto with its failover, quota, spend and budgets."""

import asyncio
import importlib
from contextlib import suppress

from pikit_core import (
    THINKING_LEVELS,
    Feature,
    Route,
    RouteRequest,
    Session,
    SettingsError,
    When,
    edit_json,
    read_json,
    settings_file,
)
from pikit_core.events import (
    AfterProviderResponse,
    AgentSettled,
    Cancel,
    Input,
    MessageEnd,
    ModelSelect,
    Retry,
    SessionBeforeCompact,
    SessionBeforeSwitch,
    SessionCompactFailed,
    SessionStart,
    Stop,
    TurnStart,
)

from . import _carrying, _effort, _fast
from ._router import Router
from ._scope import hides_auto, scope_auto, unscope_auto
from ._settings import KEY, RouterSession, RouterSettings

__all__ = ["feature"]

_QUOTA_PAUSE_SECONDS = 0.5

feature = Feature(
    "router",
    settings=RouterSettings,
    settings_key=KEY,
    cli="pikit_router._cli:app",
    demo="pikit_router._demo:step",
    status="pikit_router._state:status",
    check="pikit_router._cli:problems",
)
feature.on_install(scope_auto)
feature.on_uninstall(unscope_auto)


@feature.virtual_model("auto/auto", "Auto (auto)")
async def route(session: RouterSession, request: RouteRequest) -> Route:
    return await session.state(Router).route(request)


for _tier in THINKING_LEVELS:
    feature.virtual_model(f"auto/{_tier}", f"Auto ({_tier})", setting=("efforts", _tier, "models"))(route)


@feature.on(Input)
async def remember_input(session: RouterSession, event: Input) -> None:
    session.state(Router).typed = event.text if event.source != "extension" else ""


@feature.on(AgentSettled, children=True)
async def end_run(session: RouterSession, _event: AgentSettled) -> None:
    session.state(Router).end_run()


@feature.on(AfterProviderResponse, children=True)
async def remember_response(session: RouterSession, event: AfterProviderResponse) -> None:
    session.state(Router).response = event


@feature.intercept(MessageEnd, only=["assistant"], children=True)
async def judge_reply(session: RouterSession, event: MessageEnd) -> Retry | None:
    return Retry() if session.state(Router).fails_over(event) else None


@feature.intercept(SessionCompactFailed, children=True)
async def note_failed_summary(session: RouterSession, event: SessionCompactFailed) -> None:
    await session.state(Router).compaction_failed(event.error_message)


@feature.on(SessionStart)
async def keep_auto_in_scope(session: Session, _event: SessionStart) -> None:
    def extend() -> None:
        # After `pikit run`, a plain `pi` would warn that the pattern matches nothing.
        files = [read_json(settings_file()), read_json(settings_file(session.cwd)) if session.trusted else {}]
        if hides_auto(files[0]) and any("pikit-router" in str(each.get("packages")) for each in files):
            with edit_json(settings_file()) as values:
                scope_auto(values)

    await asyncio.to_thread(extend)


@feature.on(SessionStart)
async def begin(session: RouterSession, _event: SessionStart) -> None:
    await session.state(_fast.Fast).resume()
    session.spawn(_check_quota(session))


async def keep_quota_fresh(session: RouterSession, _event: object) -> None:
    session.spawn(_check_quota(session))


feature.on(AgentSettled)(keep_quota_fresh)
feature.on(ModelSelect)(keep_quota_fresh)


async def _check_quota(session: RouterSession) -> None:
    """Of the providers that this session may use. The pause keeps it out of the way of the first request."""
    await asyncio.sleep(_QUOTA_PAUSE_SECONDS)
    from ._quota.lookup import IN_BACKGROUND_SECONDS, look_up, show_quota

    show_quota(session)
    with suppress(SettingsError):
        models = [*(entry for _, entry in session.settings.entries), *filter(None, [session.model])]
        await look_up(session, IN_BACKGROUND_SECONDS, {each.provider.lower() for each in models})


@feature.intercept(TurnStart, children=True, when=When(setting=["budget"]), timeout=None)
async def keep_to_budget(session: RouterSession, _event: TurnStart) -> Stop | None:
    return Stop() if await _is_over_budget(session) else None


@feature.intercept(SessionBeforeCompact, children=True, when=When(setting=["budget"]), timeout=None)
async def spare_summary(session: RouterSession, _event: SessionBeforeCompact) -> Cancel | None:
    return Cancel() if await _is_over_budget(session) else None


async def _is_over_budget(session: RouterSession) -> bool:
    from ._budget import Budgets

    if objection := await session.root.state(Budgets, lasting=True).objection():
        session.notify(objection, "error")
    return bool(objection)


@feature.intercept(SessionBeforeSwitch, only=["new"])
async def note_choices(session: RouterSession, _event: SessionBeforeSwitch) -> None:
    await _carrying.note_choices(session)


@feature.intercept(SessionStart, only=["new"])
async def restore_choices(session: RouterSession, _event: SessionStart) -> None:
    await _carrying.restore_choices(session)


feature.command("effort", complete=_effort.complete)(_effort.command)
feature.command("fast", complete=lambda _session, _prefix: ["on", "off", "status"])(_fast.command)


def _usage_words(_session: RouterSession, _prefix: str) -> tuple[str, ...]:
    from ._usage.command import WORDS

    return WORDS


@feature.command("usage", complete=_usage_words)
async def usage(session: RouterSession, text: str) -> str | None:
    """What you spent, what is left, and why turns were routed where they were"""
    await asyncio.to_thread(importlib.import_module, "._usage.command", __name__)
    from ._usage.command import show

    return await show(session, text)


@feature.command("cost-audit")
async def cost_audit(session: RouterSession, _text: str) -> str:
    """This branch's spend by model and tool, with repeated reads and noisy outputs"""
    from ._usage.audit import audit

    return await asyncio.to_thread(audit, await session.call("ctx.sessionManager.getBranch"))
