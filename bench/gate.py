"""What the gate adds to a tool call, and how often it needs a model."""

import json
from collections.abc import AsyncIterator
from pathlib import Path

from pikit_core.testing import Reply, Request, call, say

from .harness import Row, p99, scratch, spread, time_calls

_CORPUS = Path(__file__).parents[1] / "packages/pikit-gate/tests/corpus/everyday.txt"


async def judging() -> AsyncIterator[Row]:
    lines = [line for line in _CORPUS.read_text().splitlines() if line.startswith('"')]
    commands = [call("bash", command=json.loads(line)) for line in lines]
    current, classified = [-1], set()

    def watch(request: Request) -> Reply | None:
        if not request.tools:
            classified.add(current[0])
            return say("low: scripted")
        current[0] += 1
        return None

    async with scratch(kit=True) as sandbox:
        sandbox.configure(gate={"blockLevel": "high"})
        sandbox.install(Path(__file__).with_name("refuse_all.py"))
        sandbox.model.rules.append(watch)
        laps = time_calls(sandbox, commands)
    settled = [lap for index, lap in enumerate(laps) if index not in classified]
    share = len(settled) / len(commands)
    yield Row(
        f"Everyday commands settled with no model call, of {len(commands):,}", "", f"{share:.1%}", "90%", share >= 0.9
    )
    yield Row("Judging each of those, seen for the first time", "", spread(settled), "p99 2 ms", p99(settled) <= 2)


async def redacting() -> AsyncIterator[Row]:
    async with scratch(kit=True) as sandbox:
        sandbox.write(".env", "".join(f"SERVICE_{number}_KEY=k3y-{number}-0f-the-k1ngdom\n" for number in range(30)))
        source = Path(json.__file__).with_name("decoder.py").read_text()
        # Each is read once: a repeat is the context guard's to settle, which asks Pi what the model still has.
        small = [sandbox.write(f"src/small{number}.py", source[:4000]) for number in range(600)]
        large = [sandbox.write(f"src/large{number}.py", (source * 4)[:40_000]) for number in range(200)]
        command = call("bash", command="git status --short | head -5; wc -l src/small0.py")
        usual = [each for file in small for each in (call("read", path=str(file)), command)]
        rest = [call("read", path=str(file)) for file in [*large, *[small[0]] * 200]]
        laps = time_calls(sandbox, usual + rest)
    for label, some in (
        ("", laps[:400]),
        (", 800 calls into the conversation", laps[800:1200]),
        (", on a 40 KB result", laps[1200:1400]),
        (", reading one file again and again, 1,400 calls in", laps[1400:]),
    ):
        yield Row(f"Judging and redacting a call{label}", "", spread(some), "p99 2 ms", p99(some) <= 2)
