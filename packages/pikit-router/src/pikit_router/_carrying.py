"""Keeping a session's model, effort and fast mode through /new."""

from dataclasses import dataclass

from pikit_core import ModelRef, ThinkingLevel

from ._fast import Fast
from ._settings import RouterSession


@dataclass
class Carried:
    """What the last session had, for the one that replaces it."""

    model: ModelRef | None = None
    level: ThinkingLevel | None = None
    fast: bool = False


async def note_choices(session: RouterSession) -> None:
    carried = session.shared(Carried)
    carried.model, carried.level = session.model, await session.call("pi.getThinkingLevel")
    carried.fast = session.state(Fast).on


async def restore_choices(session: RouterSession) -> None:
    """Pi would start from settings.json, which another Pi may have changed."""
    carried = session.shared(Carried)
    if carried.model:
        await session.select(carried.model, carried.level)
    if carried.fast:
        await session.state(Fast).switch(True)
