"""The text of /pikit."""

import asyncio
import pkgutil
from importlib.metadata import Distribution, entry_points

from ._calls import deadline, run_handler
from ._errors import FeatureError, PikitError, describe
from ._feature import Feature
from ._link import Link
from ._registry import Registry
from ._sources import feature_name
from ._text import one_line

_STATUS_SECONDS = 3


async def all_features(link: Link) -> str:
    installed = await asyncio.to_thread(_distributions)
    names = sorted({*installed, *link.sources})
    states = await asyncio.gather(*(_state(link, name) for name in names))
    titles = [f"{name} {installed[name].version}" if name in installed else name for name in names]
    width = max(map(len, titles))
    lines = []
    for name, title, state in zip(names, titles, states, strict=True):
        lines.append(f"{title:{width}}  {state}")
        if (feature := _loaded(link, name)) and feature.commands:
            lines.append(f"{'':{width}}  {' '.join(f'/{command}' for command in feature.commands)}")
    return "\n".join([*lines, "", "`/pikit NAME` explains one. In a shell, `pikit doctor` checks them all."])


async def one_feature(link: Link, given: str) -> str:
    name, installed = feature_name(given), await asyncio.to_thread(_distributions)
    if name not in (names := {*installed, *link.sources}):
        raise FeatureError(f"There is no feature called {one_line(given)}. There are: {', '.join(sorted(names))}.")
    package = installed.get(name)
    lines = [f"{name} {package.version}: {package.metadata['Summary']}" if package else name, await _state(link, name)]
    if feature := _loaded(link, name):
        rows = {f"/{command}": action.description for command, action in feature.commands.items()}
        rows |= {key: action.description for key, action in feature.shortcuts.items()}
        rows |= {f"pi --{flag}": options["description"] for flag, options in feature.flags.items()}
        rows |= {f"pikit {name}": "Its commands for a shell"} if feature.cli else {}
        rows |= {"tools": ", ".join(feature.tools)} if feature.tools else {}
        rows |= (
            {"settings": f"pikit config show {feature.settings.name}"} if feature.settings.model.model_fields else {}
        )
        width = max(map(len, rows), default=0)
        lines += ["", *(f"{label:{width}}  {text}" for label, text in rows.items())]
    return "\n".join(lines).rstrip()


def _distributions() -> dict[str, Distribution]:
    return {point.name: point.dist for point in entry_points(group="pikit.features") if point.dist}


def _loaded(link: Link, name: str) -> Feature | None:
    try:
        return link.session(name).feature
    except FeatureError:
        return None


async def _state(link: Link, name: str) -> str:
    try:
        if name not in link.sources:
            registered = name in Registry().registered() or name in Registry(link.info.cwd).registered()
            return "Off. `pi config` switches it on." if registered else f"Off. `pikit install {name}` switches it on."
        session = link.session(name)
        _ = session.settings
        if not (target := session.feature.status):
            return "On."
        async with deadline(_STATUS_SECONDS):
            return one_line(await run_handler(pkgutil.resolve_name(target), session), 400)
    except Exception as error:
        if not isinstance(error, PikitError):
            link.report(name, error)
        return f"Not working: {one_line(describe(error), 400)}"
