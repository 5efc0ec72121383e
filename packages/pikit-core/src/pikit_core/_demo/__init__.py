"""`pikit demo`: every installed feature in real Pi, in a scratch home."""

import asyncio
import subprocess
import tempfile
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from .._errors import PikitError
from .._text import printable
from ..testing import DemoStep, RpcPi, Sandbox
from .steps import find_steps, prepare

LABEL = "The model is scripted and offline: its replies are canned. Pi and pikit are real."


def open_demo(names: Sequence[str]) -> int:
    async def run() -> int:
        async with _stage(steps.values()) as sandbox:
            # A story comes last, because the start of a long guide scrolls off the screen.
            ordered = sorted(steps.values(), key=lambda step: bool(step.builds_on))
            hints = (f"{step.title}: {step.hint}" for step in ordered)
            sandbox.configure(demo={"guide": "\n\n".join([f"pikit demo. {LABEL}", *hints, "Ctrl+D leaves."])})
            sandbox.install(Path(__file__).with_name("guide.py"))
            return await asyncio.to_thread(subprocess.call, [sandbox.pi], cwd=sandbox.project, env=sandbox.env)

    steps = find_steps(names)
    return asyncio.run(run())


def play_tour(names: Sequence[str]) -> int:
    async def run() -> int:
        print(f"pikit demo. {LABEL}")
        failures = []
        # A story has a home to itself, so that what it spends and changes is its own.
        stories = [[step] for step in steps if step.builds_on]
        for group in filter(None, [*stories, [step for step in steps if not step.builds_on]]):
            async with _stage(group) as sandbox:
                failures += [await _play(step, sandbox, await sandbox.rpc()) for step in group]
        return int(any(failures))

    steps = find_steps(names).values()
    return asyncio.run(run())


async def _play(step: DemoStep, sandbox: Sandbox, pi: RpcPi) -> bool:
    print(f"\n{step.title}")
    try:
        async for line in step.play(sandbox, pi):
            print("  " + printable(line).replace("\n", "\n  "), flush=True)
    except (AssertionError, PikitError, TimeoutError) as error:
        print(printable(f"  FAILED: {error!r}\n{sandbox.host_log}"))
        return True
    finally:
        await pi.close()
    return False


@asynccontextmanager
async def _stage(steps: Iterable[DemoStep]) -> AsyncIterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="pikit-demo-", ignore_cleanup_errors=True) as root:
        sandbox = Sandbox(Path(root))
        try:
            prepare(sandbox, steps)
            sandbox.install()
            yield sandbox
        finally:
            await sandbox.close()
