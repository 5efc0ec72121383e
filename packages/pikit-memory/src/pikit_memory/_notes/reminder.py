"""The waiting candidates, shown above the editor between runs to those who ask for that."""

import asyncio
import os

from pikit_core import Feature, one_line, plural, settings_file, spelling

from .._settings import MemorySession, MemorySettings

_SPELLINGS = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}


class _Choice:
    """Made in this Pi, where it overrules the variable too."""

    on: bool | None = None


class _Widget:
    def __init__(self, _session: MemorySession) -> None:
        self.turn = asyncio.Lock()
        self.lines: list[str] | None = None


def configured(settings: MemorySettings) -> bool:
    return _SPELLINGS.get(os.environ.get("PI_MEMORY_REMINDER", "").lower(), settings.reminder)


def is_on(session: MemorySession) -> bool:
    chosen = session.shared(_Choice).on
    return configured(session.settings) if chosen is None else chosen


def save(feature: Feature[MemorySettings], *, on: bool) -> None:
    with feature.settings.edit(settings_file()) as values:
        values[spelling(values, "reminder")] = on


def choose(session: MemorySession, *, on: bool) -> None:
    save(session.feature, on=on)
    session.shared(_Choice).on = on


async def refresh(session: MemorySession) -> None:
    widget = session.state(_Widget)
    async with widget.turn:
        wanted = is_on(session) and await session.call("ctx.isIdle")
        if (lines := await asyncio.to_thread(_lines, session) if wanted else None) != widget.lines:
            session.set_widget("reminder", lines)
            widget.lines = lines


def _lines(session: MemorySession) -> list[str] | None:
    from .candidates import Queue
    from .memory import Memory

    waiting = Queue(Memory(session.cwd)).pending()
    newest = [f"  {each.number}. {each.type}: {one_line(each.text, 80)}" for each in waiting[-3:]]
    return [f"{plural(len(waiting), 'memory candidate')}: /memory accept or reject", *newest] if waiting else None
