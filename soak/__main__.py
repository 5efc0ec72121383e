"""`python -m soak [--seed N] [--turns N]`."""

import argparse
import asyncio
import random
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import AsyncExitStack
from pathlib import Path

from playwright.async_api import async_playwright

from pikit_core.testing import Sandbox, find_chromium

from .disk import small_disk
from .faults import Faults
from .marks import MARK, turn_of
from .run import Run
from .world import SoakError, World

_SHOWN = 30


async def soak(root: Path, seed: int, turns: int) -> bool:
    async with AsyncExitStack() as cleanup:
        can_fill = cleanup.enter_context(small_disk(root / "disk", 128 + turns // 10))
        world = World(sandbox := Sandbox(root / "disk"), root / "tmp" / "ran", seed)
        cleanup.callback(world.processes.kill_all)
        cleanup.push_async_callback(sandbox.close)
        playwright = await cleanup.enter_async_context(async_playwright())
        browser = await playwright.chromium.launch(executable_path=find_chromium())
        cleanup.push_async_callback(browser.close)
        run = Run(world, faults := Faults(world, can_fill=can_fill), seed)
        if faults.impossible:
            print(f"This machine or user cannot: {', '.join(faults.impossible)}.")
        try:
            world.furnish()
            await world.start_pi()
            cleanup.push_async_callback(lambda: world.pi.close())
            await run.hire()
            await world.open_tabs(browser)
            await run.turns(turns)
            await run.finish()
        except Exception as error:
            _explain(world, seed, error)
            return False
        finally:
            _summarise(world, run)
    return True


def _explain(world: World, seed: int, error: Exception) -> None:
    evidence = error.args if isinstance(error, SoakError) else traceback.format_exception(error)
    faults = world.diary.faults
    print(f"\nFAILED with seed {seed}, at turn {world.marks.turn}. The middle number of a mark is its turn.")
    for line in evidence[:_SHOWN]:
        turns = {turn_of(mark) for mark in MARK.findall(line)[:1]}
        near = [f"{faults[each]} in {each}" for turn in turns for each in range(turn - 2, turn + 4) if each in faults]
        print(f"  {line.rstrip()}", f"({', '.join(near)})" * bool(near))
    print(f"  and {len(evidence) - _SHOWN} more\n" * (len(evidence) > _SHOWN), end="")
    print("Latest faults:", ", ".join(f"{fault} in {turn}" for turn, fault in [*faults.items()][-8:]))
    print("Latest notices:", *world.notices[-8:], sep="\n  ")


def _summarise(world: World, run: Run) -> None:
    parts = {"Done": world.diary.counts, "Model failures": world.actor.failed, "Checked": run.checked}
    for title, counts in parts.items():
        print(f"{title}:", ", ".join(f"{name} {count}" for name, count in sorted(counts.items())))
    print(*run.gauges.summary(), sep="; ")


def main() -> None:
    parser = argparse.ArgumentParser(prog="nox -s soak --")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--turns", type=int, default=1000)
    options = parser.parse_args()
    # So that the disk is unmounted and the sandbox's processes are ended.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    root = Path(tempfile.mkdtemp(prefix="pikit-soak-")).resolve()
    print(f"Seed {options.seed}, {options.turns} turns, in {root}", flush=True)
    if not asyncio.run(soak(root, options.seed, options.turns)):
        sys.exit(f"The sandbox is kept in {root}.")
    shutil.rmtree(root)
    print("Passed.")


main()
