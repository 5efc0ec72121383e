"""What goes wrong in a turn."""

import asyncio
import random
import signal
from collections.abc import Callable
from contextlib import ExitStack

import psutil

from .disk import CAN_LIMIT, filled, unable_to_write
from .processes import host_of, send
from .world import World

_WEIGHTS = {
    "kill host": 6,
    "kill Pi": 5,
    "kill daemon": 4,
    "kill child": 5,
    "stop host": 2,
    "stop Pi": 1,
    "stop daemon": 1,
    "freeze host": 0.5,
    "fill disk": 5,
    "limit host": 3,
    "limit daemon": 1,
}
# Longer than the bridge waits for a silent host.
_FROZEN_SECONDS = 13


class Faults:
    def __init__(self, world: World, *, can_fill: bool) -> None:
        self._world = world
        possible = {"fill": can_fill, "limit": CAN_LIMIT}
        self._weights = {name: weight for name, weight in _WEIGHTS.items() if possible.get(name.split()[0], True)}
        self.impossible = [name for name in _WEIGHTS if name not in self._weights]

    def draw(self, chance: random.Random) -> str:
        return chance.choices([*self._weights], [*self._weights.values()])[0]

    async def strike(self, fault: str, chance: random.Random) -> None:
        """At some moment of the turn that has just begun. Returns when it is over."""
        world, (how, whom) = self._world, fault.split()
        await asyncio.sleep(chance.uniform(0, 0.4))
        seconds = _FROZEN_SECONDS if how == "freeze" else chance.uniform(0.1, 1.5)
        with ExitStack() as undo:
            if how == "fill":
                undo.enter_context(filled(world.sandbox.home.parent, chance.choice([0, 0, 4096, 65536])))
            elif not (victim := await self._find(whom, chance)):
                return
            elif how == "limit":
                undo.enter_context(unable_to_write(victim, world.processes.all))
            elif how == "kill":
                send(victim, signal.SIGKILL)
                seconds = 0.05
            else:
                send(victim, signal.SIGSTOP)
                undo.callback(send, victim, signal.SIGCONT)
            world.diary.counts[fault] += 1
            await asyncio.sleep(seconds)

    async def _find(self, whom: str, chance: random.Random) -> psutil.Process | None:
        world = self._world
        finders: dict[str, Callable[[], psutil.Process | None]] = {
            "Pi": lambda: world.process,
            "host": lambda: host_of(world.process),
            "daemon": world.processes.daemon,
            "child": lambda: chance.choice([*world.processes.of_children()] or [None]),
        }
        for _ in range(20):
            if found := finders[whom]():
                return found
            await asyncio.sleep(0.1)
        return None
