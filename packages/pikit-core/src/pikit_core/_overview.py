"""The text of /pikit."""

import asyncio
import pkgutil
import textwrap
from importlib.metadata import Distribution, entry_points

from ._calls import deadline, run_handler
from ._errors import FeatureError, PikitError, describe
from ._feature import Feature
from ._link import Link
from ._registry import Registry
from ._sources import CORE, feature_name
from ._text import one_line

_STATUS_SECONDS = 10
# What Pi leaves of 80.
_COLUMNS = 78


async def all_features(link: Link, *, aligned: bool) -> str:
    """In columns for a terminal; elsewhere in plain lines, which can wrap on a phone."""
    installed = await asyncio.to_thread(_distributions)
    names = sorted({*installed, *link.sources})
    states = await asyncio.gather(*(_state(link, name) for name in names))
    version, width = installed[CORE].version, max(map(len, names)) + 2
    lines = [f"pikit {version}", ""]
    for name, state in zip(names, states, strict=True):
        if name in installed and installed[name].version != version:
            state += f" (version {installed[name].version})"
        feature = _loaded(link, name)
        commands = " ".join(f"/{command}" for command in feature.commands) if feature else ""
        if aligned:
            lines += [*_beside(name, state, width), *_beside("", commands, width)]
        else:
            lines += [f"{name}: {state}", *filter(None, [commands]), ""]
    return "\n".join(lines).rstrip() + "\n\n/pikit NAME explains one. In a shell, `pikit doctor` checks them all."


def _beside(label: str, text: str, width: int) -> list[str]:
    lines = textwrap.wrap(text, max(_COLUMNS - width, 20), break_on_hyphens=False, break_long_words=False)
    return [f"{'' if number else label:{width}}{line}" for number, line in enumerate(lines)]


async def one_feature(link: Link, given: str, *, aligned: bool) -> str:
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
        width = max(map(len, rows), default=0) + 2
        lines.append("")
        for label, text in rows.items():
            lines += _beside(label, text or "-", width) if aligned else [f"{label}: {text}"]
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
        status = pkgutil.resolve_name(target)
        # The other features are imported meanwhile, which must not count against this one's time.
        await asyncio.sleep(0)
        async with deadline(_STATUS_SECONDS):
            return one_line(await run_handler(status, session), 400)
    except Exception as error:
        if not isinstance(error, PikitError):
            link.report(name, error)
        return f"Not working: {one_line(describe(error), 400)}"
