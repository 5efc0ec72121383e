"""What a long conversation costs with the kit, beside what it costs bare Pi."""

import asyncio
import json
import random
import time
from collections.abc import AsyncIterator
from pathlib import Path

from pikit_core.testing import Sandbox, call

from .harness import RUNS, Row, ms, scratch

_MEASURES = ("spawn to get_state", "spawn to first request", "a later run with one read", "new_session")


def write_long_session(sandbox: Sandbox, turns: int) -> Path:
    chance = random.Random(turns)
    entries: list[dict[str, object]] = [{"type": "session", "version": 3, "id": "long", "cwd": str(sandbox.project)}]
    usage = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite", "totalTokens"), 1) | {"cost": {"total": 0}}
    reply = {"role": "assistant", "provider": "scripted", "model": "default", "usage": usage}
    for turn in range(turns):
        prose = "Some *prose* with `code` in it.\n\n- a point\n- another\n\n" * chance.randint(1, 20)
        read = {"type": "toolCall", "id": f"c{turn}", "name": "read", "arguments": {"path": f"src/{turn}.py"}}
        output = [{"type": "text", "text": "a line of a file\n" * chance.randint(1, 3000)}]
        answer = [{"type": "text", "text": f"## Step {turn}\n\n{prose}End of {turn}."}]
        for message in (
            {"role": "user", "content": f"Turn {turn}"},
            {**reply, "content": [read], "stopReason": "toolUse"},
            {"role": "toolResult", "toolCallId": read["id"], "toolName": "read", "content": output},
            {**reply, "content": answer, "stopReason": "stop"},
        ):
            parent = str(len(entries) - 1) if len(entries) > 1 else None
            entries.append({"type": "message", "id": str(len(entries)), "parentId": parent, "message": message})
    file = sandbox.agent_dir / "sessions/--project--/long.jsonl"
    return sandbox.write(file, "".join(f"{json.dumps(each)}\n" for each in entries))


async def _resume(sandbox: Sandbox, turns: int) -> tuple[float, ...]:
    file, requests = write_long_session(sandbox, turns), sandbox.model.requests
    requests.clear()
    start = time.monotonic()
    pi = await sandbox.rpc("--session", str(file))
    await pi.command("get_state")
    ready = time.monotonic() - start
    await pi.run("go on")
    first = requests[0].received - start
    await asyncio.sleep(1)
    sandbox.model.script(call("read", path=str(sandbox.write("a.txt", "a"))))
    start = time.monotonic()
    await pi.run("read it")
    run = time.monotonic() - start
    await pi.command("new_session")
    left = time.monotonic() - start - run
    await pi.close()
    await asyncio.sleep(0.3)
    return ready, first, run, left


async def resuming() -> AsyncIterator[Row]:
    for turns in (72, 716):
        async with scratch(kit=False) as bare, scratch(kit=True) as kit:
            size = write_long_session(bare, turns).stat().st_size / 1e6
            rounds = [(await _resume(bare, turns), await _resume(kit, turns)) for _ in range(RUNS + 1)]
        before, after = ([*map(ms, zip(*column, strict=True))] for column in zip(*rounds[1:], strict=True))
        for measure, base, ours in zip(_MEASURES, before, after, strict=True):
            yield Row(f"A {size:.0f} MB conversation: {measure}", f"{base:,.0f} ms", f"{ours - base:+,.0f} ms", "")
