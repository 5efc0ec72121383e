"""The router's step of `pikit demo`: a real failover."""

from collections.abc import AsyncIterator

from pikit_core.testing import DemoStep, Reply, Request, RpcPi, Sandbox, fail, say

from ._rubric import RUBRIC

_LIMITED = "rate-limited"
_HARD_WORDS = ("architect", "design", "migrat", "race", "refactor", "security")


def _prepare(sandbox: Sandbox) -> None:
    price = {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75}
    tiers = {"medium": [_LIMITED, "backup"], "high": ["deep-thinker"]}
    efforts = {tier: {"models": [sandbox.add_model(each, cost=price) for each in ids]} for tier, ids in tiers.items()}
    sandbox.configure(autoRouter={"efforts": efforts}, defaultProvider="auto", defaultModel="auto")
    sandbox.model.rules.append(_reply)


def _reply(request: Request) -> Reply | None:
    if RUBRIC in request.system:
        hard = any(word in request.last.rpartition("<request>")[2].lower() for word in _HARD_WORDS)
        return say("high: scripted, by a keyword" if hard else "medium: scripted, no hard keyword")
    return fail(429, "scripted rate limit", {"retry-after": "120"}) if request.model == _LIMITED else None


async def routed(sandbox: Sandbox, pi: RpcPi, prompt: str, expected: str) -> str:
    """Send a prompt, and tell of each request that it led to."""
    lines, start = [f"> {prompt}"], len(sandbox.model.requests)
    reply = await pi.reply_to(prompt)
    requests = sandbox.model.requests[start:]
    for before, request in zip([None, *requests], requests, strict=False):
        assert request.reply
        role = "classifier" if RUBRIC in request.system else "turn"
        after_failure = before and before.reply and before.reply.status != 200
        delay = f", {(request.received - before.received) * 1000:.0f} ms later" if before and after_failure else ""
        lines.append(f"  {role} on {request.model}{delay}: HTTP {request.reply.status}, {request.reply.text}")
    assert (reply.model, reply.stop_reason) == (expected, "stop"), reply
    return "\n".join(lines)


async def bill(pi: RpcPi) -> str:
    spent = (await pi.output_of("/usage")).partition("\n\nQuota")[0]
    assert "backup" in spent, spent
    return f"> /usage\n{spent}"


async def _play(sandbox: Sandbox, pi: RpcPi) -> AsyncIterator[str]:
    yield await routed(sandbox, pi, "Add a --verbose flag", "backup")
    yield await routed(sandbox, pi, "Redesign the storage layer", "deep-thinker")
    yield await routed(sandbox, pi, "yes", "deep-thinker")
    yield await bill(pi)


step = DemoStep(
    "Auto routing",
    f"ask for anything. Auto's preferred model, {_LIMITED}, answers 429, and the turn finishes on the next one. "
    "Say “redesign it” to reach the high tier, and type /usage to see why each turn went where it did.",
    _prepare,
    _play,
)
