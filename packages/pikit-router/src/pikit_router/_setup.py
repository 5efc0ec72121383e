"""Putting a proposal into the user's settings."""

import asyncio
from collections.abc import Sequence

from pikit_core import Model, ModelRef, SettingsError, one_line, read_json, settings_file, spelling

from . import feature
from ._proposal import Proposal, propose
from ._report import UNCONFIGURED
from ._settings import PROVIDER, RouterSession


def proposal_for(models: Sequence[Model], current: ModelRef | None = None) -> Proposal:
    settings = read_json(settings_file())
    if not current and (default := settings.get("defaultModel")):
        current = ModelRef(provider=str(settings.get("defaultProvider")), id=str(default))
    return propose(models, current, settings.get("enabledModels"))


def describe(proposal: Proposal) -> str:
    return "\n".join(f"{tier:8}{one_line(', '.join(map(str, models)), 400)}" for tier, models in proposal.items())


def save(proposal: Proposal) -> None:
    with feature.settings.edit(settings_file()) as section:
        section.pop(spelling(section, "efforts"), None)
        section["efforts"] = {
            tier: {"models": [{"provider": model.provider, "id": model.id} for model in models]}
            for tier, models in proposal.items()
        }


async def offer_setup(session: RouterSession) -> None:
    """Auto was picked before it had models. At a terminal that can be put right on the spot."""
    models = await session.models()
    # Pi selects Auto by itself when it has nothing else.
    if all(model.provider == PROVIDER for model in models):
        raise SettingsError("Pi has no model with credentials. Start with /login.")
    if session.mode == "tui" and (proposal := proposal_for(models)):
        detail = f"{describe(proposal)}\n\nThey are saved under {feature.settings.name} in {settings_file()}."
        if await session.confirm("Auto has no models yet. Use these?", detail):
            return await asyncio.to_thread(save, proposal)
    raise SettingsError(UNCONFIGURED)
