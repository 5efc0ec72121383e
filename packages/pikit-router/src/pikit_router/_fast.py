"""`/fast`."""

import re

from pikit_core import ModelRef, PikitError, Segment

from ._settings import PROVIDER, RouterSession

_PRIORITY_PROVIDERS = ("openai", "openai-codex")
_PRIORITY_MODELS = re.compile(r"gpt-(4\.1|4o|[5-9]|\d\d)|o3$|o4-mini$")
_NO_PRIORITY = re.compile(r"-pro\b|^gpt-[5-9].*-nano|-chat|-(audio|realtime|search|cyber|healthcare)")


def has_priority(model: ModelRef) -> bool:
    return (
        model.provider in _PRIORITY_PROVIDERS
        and bool(_PRIORITY_MODELS.match(model.id))
        and not _NO_PRIORITY.search(model.id)
    )


class Fast:
    """OpenAI's priority service tier. It is stored on the branch, and so follows resumes, forks and moves."""

    def __init__(self, session: RouterSession) -> None:
        self._session = session
        self.on = False

    async def resume(self) -> None:
        if (await self._session.records("fast"))[-1:] == [True]:
            await self._apply(True)

    async def switch(self, on: bool) -> None:
        if on != self.on:
            await self._session.record("fast", on)
        await self._apply(on)

    async def _apply(self, on: bool) -> None:
        self.on = on
        models = filter(has_priority, await self._session.models()) if on else ()
        await self._session.add_to_requests({str(model): {"service_tier": "priority"} for model in models})
        segment = Segment(text="fast", row=1, side="right", order=35, priority=72, tone="warning", separator=" • ")
        self._session.set_segment("fast", segment if on else None)


async def command(session: RouterSession, text: str) -> str:
    """Use OpenAI's priority tier, at about twice the price: on, off or status"""
    state = session.state(Fast)
    if (wanted := text.lower()) not in ("", "on", "off", "status"):
        raise PikitError("Use /fast on, /fast off or /fast status.")
    if wanted != "status":
        await state.switch(wanted == "on" if wanted else not state.on)
    if not state.on:
        return "Fast mode is off."
    if session.model and has_priority(session.model):
        return f"Fast mode is on: {session.model} runs on OpenAI's priority tier, at about twice the price."
    if session.model and session.model.provider == PROVIDER:
        return "Fast mode is on, for the turns that Auto sends to a model with OpenAI's priority tier."
    return f"Fast mode is on, but {session.model} has no priority tier. It applies to OpenAI's models that do."
