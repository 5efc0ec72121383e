"""A feature's part of `pikit demo`."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from ._rpc import RpcPi
from ._sandbox import Sandbox


@dataclass(frozen=True)
class DemoStep:
    title: str
    hint: str
    """What to try, for a person at the terminal."""
    prepare: Callable[[Sandbox], None]
    """Add models, settings, files and the model's rules, before Pi starts."""
    play: Callable[[Sandbox, RpcPi], AsyncIterator[str]]
    """Do what the hint says, and yield lines that report what was seen. Raise if it did not work."""
    builds_on: tuple[str, ...] = ()
    """For a story that spans features: their names. Their steps are prepared first, and it is left out without them."""
