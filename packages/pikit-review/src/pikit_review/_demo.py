"""The review step of `pikit demo`: two findings on a branch, of which the second pass refutes one."""

import json
import re
from collections.abc import AsyncIterator

from pikit_core.testing import DemoStep, Reply, Request, RpcPi, Sandbox, call, say

CODE = "def average(values):\n    return sum(values) / (len(values) - 1)\n"
_CLAIMS = {
    "[scripted] The divisor is one too small": "`average([2, 4])` gives 6, and one value divides by zero.",
    "[scripted] sum is not imported": "It would raise a NameError.",
}


def _prepare(sandbox: Sandbox) -> None:
    sandbox.model.rules.insert(0, _reply)
    sandbox.run("git", "switch", "--create", "average")
    sandbox.run("git", "add", sandbox.write("stats.py", CODE))
    sandbox.run("git", "commit", "--message", "Add an average")
    sandbox.run("git", "switch", "-")


def _reply(request: Request) -> Reply | None:
    if "read_diff" not in request.tools:
        return None
    turn, prompt = request.roles.count("assistant"), request.texts("user")[0]
    if "report_finding" in request.tools:
        paths = json.loads(prompt.partition("\n")[0].partition(": ")[2])
        claims = [
            call("report_finding", path="stats.py", line=2, priority="P1", title=title, body=body)
            for title, body in _CLAIMS.items()
            if "stats.py" in paths
        ]
        steps = [call("read_diff", paths=paths), sum(claims, say("[scripted] I have read it."))]
    else:
        verdicts = [
            call("judge_finding", id=key, real="divisor" in title, evidence="[scripted] A canned verdict.")
            for key, title in re.findall(r'"id": "(\w+)".*?"title": "(.*?)"', prompt.partition("\n\n")[0])
        ]
        steps = [sum(verdicts, say(""))]
    return steps[turn] if turn < len(steps) else say("[scripted] Done.")


async def _play(_sandbox: Sandbox, pi: RpcPi) -> AsyncIterator[str]:
    found = await pi.output_of("/review average")
    assert "1 finding" in found, found
    yield f"> /review average\n{found}"
    pi.person.answer("Dismiss")
    await pi.run("/review-tui")
    yield "> /review-tui\nThe finding is dismissed."
    again = await pi.output_of("/review average")
    assert "1 dismissed before" in again, again
    yield f"> /review average\n{again}"


step = DemoStep("Review", "type /review average, and then /review-tui.", _prepare, _play)
