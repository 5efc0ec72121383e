"""The turns: first a stretch with every kind of fault, then one in which only the model fails."""

import asyncio
import math
import random
import time
from contextlib import suppress

from pikit_core import PiError
from pikit_core.testing import Reply, call

from .actor import FAILURES, LEAD
from .checks import Audit, page_problems
from .faults import Faults
from .gauges import Gauges
from .processes import command_of
from .records import conversation
from .work import Work
from .world import PATIENCE_SECONDS, SoakError, World

_STORMY_SHARE = 0.6
_FAULT_CHANCE = 0.15
_AUDIT_EVERY = 100
_ENOUGH_TURNS = 200
_QUIET_SECONDS = 1
# Longer than the gate waits for an answer.
_STALLED_SECONDS = 40


class Run:
    def __init__(self, world: World, faults: Faults, seed: int) -> None:
        self.gauges = Gauges(world)
        self.checked: dict[str, int] = {}
        self._world = world
        self._diary = world.diary
        self._faults = faults
        self._seed = seed

    async def hire(self) -> None:
        await self._prompt(Work(self._world, random.Random()).hiring())

    async def turns(self, count: int) -> None:
        stormy, began = round(count * _STORMY_SHARE), time.monotonic()
        for turn in range(1, count + 1):
            self._world.marks.turn = turn
            async with asyncio.timeout(PATIENCE_SECONDS * 4):
                await self._turn(random.Random(f"{self._seed} {turn}"), stormy=turn <= stormy)
            if turn > stormy:
                self.gauges.sample()
            if turn % _AUDIT_EVERY == 0 or turn in (stormy, count):
                await self._audit()
                print(f"Turn {turn}: all is well after {time.monotonic() - began:.0f} s", flush=True)

    async def finish(self) -> None:
        world = self._world
        # A member in a pane and the daemon are meant to outlive Pi. On a slow machine, a reply can time out.
        await self._prompt([call("task_stop", task_id="eve")] * 3)
        await world.pi.close()
        await world.pikit("web", "stop")
        deadline = time.monotonic() + PATIENCE_SECONDS / 4
        while (left := [*{*world.processes.all()} - world.own_processes]) and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        problems = [f"Process {each.pid} is left: {command_of(each)}" for each in left]
        if world.marks.turn >= _ENOUGH_TURNS:
            problems += [f"There were no {what} to check." for what, count in self.checked.items() if not count]
        if problems := [*problems, *Audit(world).problems(), *self.gauges.problems()]:
            raise SoakError(*problems)

    async def _turn(self, chance: random.Random, *, stormy: bool) -> None:
        world = self._world
        fault = self._faults.draw(chance) if stormy and chance.random() < _FAULT_CHANCE else ""
        steps = Work(world, chance).draw(fault)
        if chance.random() < 0.06:
            world.actor.failures.extend(chance.choices(FAILURES, [4, 2, 2, 4, 1], k=chance.choice([1, 1, 1, 2, 9])))
        tab = chance.randrange(len(world.tabs)) if chance.random() < (0.4 if fault else 0.15) else None
        jobs = [self._prompt(steps, tab)]
        if chance.random() < (0.3 if fault else 0.01):
            jobs.append(self._change_setting())
        if fault:
            self._diary.faults[world.marks.turn], world.calm_since = fault, math.inf
            jobs.append(self._faults.strike(fault, random.Random(chance.random())))
        await asyncio.gather(*jobs)
        if (death := await world.death()) and fault != "kill Pi":
            # Pi does not survive every failure to save its session.
            if fault != "fill disk" or "ENOSPC" not in death or "pikit" in death.partition("ENOSPC")[2]:
                raise SoakError(f"Pi ended by itself: {death}")
            self._diary.counts["Pi's own exits on a full disk"] += 1
        if fault == "kill Pi" and chance.random() < 0.3:
            # The daemon resumes the session in a Pi of its own, from which the next one has to take it.
            await self._prompt(Work(world, chance).draw(fault), tab=0)
            await asyncio.sleep(chance.uniform(0, 2))
        if fault:
            await self._recover(restart=bool(death))
        elif chance.random() < 0.01:
            await chance.choice(world.tabs).reload()

    async def _prompt(self, steps: list[Reply], tab: int | None = None) -> None:
        world, mark = self._world, self._world.marks.new("prompt")
        world.actor.plan(LEAD, mark, *steps)
        with suppress(OSError):
            world.sandbox.write("turn.txt", f"before {mark}")
        with suppress(PiError):
            if tab is None:
                await world.pi.command("prompt", message=mark, streamingBehavior="steer")
            elif refusal := await world.tabs[tab].prompt(mark):
                self._diary.counts["prompts that a page gave back"] += 1
                if world.marks.turn not in self._diary.faults and "compacting" not in refusal:
                    self._diary.problems.append(f"A page did not take {mark}: {refusal}")
                return
            self._diary.accepted.add(mark)
            self._diary.counts["prompts from a page"] += tab is not None
            # A page's prompt is taken a moment before Pi begins on it.
            for _ in range(100):
                if mark in world.actor.heard or await world.death():
                    break
                await asyncio.sleep(0.02)
            await world.await_idle()

    async def _change_setting(self) -> None:
        value = 1000 + self._world.marks.turn
        with suppress(AssertionError):
            await self._world.pikit("config", "set", "worktree.checkpointDays", str(value))
            self._diary.settings["worktree.checkpointDays"] = value
            self._diary.counts["settings changed"] += 1

    async def _recover(self, *, restart: bool) -> None:
        """Only what the person has been told to do."""
        world = self._world
        if restart or world.was_told("pikit is off"):
            await world.pi.close()
            await world.start_pi()
        await world.await_daemon()
        await world.await_idle()
        await self._await_pages()
        world.calm_since = time.monotonic()

    async def _await_pages(self) -> None:
        world, deadline = self._world, time.monotonic() + PATIENCE_SECONDS
        while problems := await page_problems(world, conversation(world.session_file)):
            if time.monotonic() > deadline:
                raise SoakError(*problems)
            await asyncio.sleep(0.2)

    async def _audit(self) -> None:
        """Results and mail may be on their way, so a problem counts only if it lasts while no agent is at work."""
        world, began = self._world, time.monotonic()
        world.actor.failures.clear()
        woken: set[str] = set()
        while True:
            await asyncio.sleep(_QUIET_SECONDS)
            await world.await_idle()
            audit = await asyncio.to_thread(Audit, world)
            problems = [*self._diary.problems, *await asyncio.to_thread(audit.problems)]
            self.checked = audit.checked
            if not problems:
                return await self._await_pages()
            if failed := {*audit.failed_members()} - woken:
                woken |= failed
                await self._prompt([*map(Work(world, random.Random()).letter_to, sorted(failed))])
            elif time.monotonic() > min(max(began, world.actor.last_request) + _STALLED_SECONDS, began + 120):
                raise SoakError(*problems)
