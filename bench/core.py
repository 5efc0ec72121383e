"""Start-up, memory and the cost of crossing to Python."""

import asyncio
import time
from collections.abc import AsyncIterator
from pathlib import Path

from pikit_core.testing import Sandbox, call

from .harness import RUNS, Row, family, mebibytes, ms, scratch, spread, time_calls


async def startup() -> AsyncIterator[Row]:
    async def once(sandbox: Sandbox, *arguments: str) -> tuple[float, float]:
        sandbox.model.requests.clear()
        start = time.monotonic()
        pi = await sandbox.rpc(*arguments)
        await pi.command("get_state")
        ready = time.monotonic()
        await pi.run("add a flag")
        await pi.close()
        # Let the host finish exiting, or it would compete with the next run.
        await asyncio.sleep(0.3)
        return ready - start, sandbox.model.requests[0].received - start

    async with scratch(kit=False) as bare, scratch(kit=True) as kit:
        empty = str(bare.write(bare.home / "empty.ts", "export default () => {};"))
        variants = ((bare, "--extension", empty), (bare,), (kit, "--model", "auto/auto"), (kit,))
        # Interleaved, so that drift hits all alike; the first round warms the caches.
        rounds = [[await once(*variant) for variant in variants] for _ in range(RUNS + 1)]
        sizes = bare.model.requests[0].size, kit.model.requests[0].size
    (floor, _), (base_state, base_request), (auto_state, auto), (state, request) = (
        [ms(times) for times in zip(*column, strict=True)] for column in zip(*rounds[1:], strict=True)
    )
    for measure, base, ours, limit in (
        ("Spawn to first get_state reply", base_state, state, 1.1),
        ("Spawn to first get_state reply, on Auto", base_state, auto_state, 1.1),
        ("Spawn to first model request", base_request, request, 1.6),
        ("Spawn to first model request, on Auto", base_request, auto, 1.6),
    ):
        yield Row(
            measure, f"{base:.0f} ms", f"{ours:.0f} ms, {ours / base:.2f}x", f"{limit:.2f}x", ours <= base * limit
        )
    yield Row("Spawn to get_state, Pi with one empty extension", f"{floor:.0f} ms, {floor / base_state:.2f}x", "", "")
    added = sizes[1] - sizes[0]
    yield Row("Bytes added to the first request", f"{sizes[0]:,}", f"{added:+,}", "+3,300", added <= 3300)


async def idle() -> AsyncIterator[Row]:
    async def measure(kit: bool) -> tuple[float, float, float]:
        async with scratch(kit=kit) as sandbox:
            # The first start after an install also loads Pi's TypeScript compiler.
            sandbox.run("pi", "-p", "warm up")
            pi = await sandbox.rpc(*["--model", "auto/auto"] * kit)
            await pi.run("add a flag")
            await asyncio.sleep(3)
            hosts = family(pi)[1:]
            before = sum(sum(host.cpu_times()[:2]) for host in hosts)
            await asyncio.sleep(10)
            busy = sum(sum(host.cpu_times()[:2]) for host in hosts) - before
            memory = mebibytes(pi)
            times = []
            for _ in range(RUNS * 3):
                start = time.monotonic()
                await pi.command("new_session")
                times.append(time.monotonic() - start)
                await asyncio.sleep(0.05)
            return memory, busy, ms(times)

    (base, _, base_new), (memory, busy, new) = await measure(False), await measure(True)
    yield Row("new_session", f"{base_new:.0f} ms", f"{new:.0f} ms", "bare + 10 ms", new <= base_new + 10)
    yield Row("Idle memory (PSS)", f"{base:.0f} MiB", f"{memory - base:+.0f} MiB", "+45 MiB", memory - base <= 45)
    yield Row("Host's CPU time in 10 idle seconds", "", f"{busy * 1000:.0f} ms", "none", busy == 0)


async def round_trip() -> AsyncIterator[Row]:
    reads = [call("read", path="a.txt")] * 1000
    async with scratch(kit=False) as bare, scratch(kit=False) as guarded:
        bare.configure(packages=[str(Path(__file__).with_name("echo.js"))])
        guarded.install(Path(__file__).with_name("empty_guard.py"))
        for sandbox in (bare, guarded):
            sandbox.write("a.txt", "a")
        base, ours = (spread(time_calls(sandbox, reads)) for sandbox in (bare, guarded))
    yield Row("Round trip to an empty guard", f"to `cat` {base}", ours, "")
