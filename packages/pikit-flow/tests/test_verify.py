import asyncio
import json
import re

import pytest

from pikit_core.testing import eventually


async def test_it_runs_once_pi_is_idle_and_only_the_user_sees_the_outcome(shop):
    shop.sandbox.configure(shellCommandPrefix="greet() { echo hello; }")
    pi = await shop.start()

    async def verify(text):
        return re.sub(r" \([\d.]+s\)", "", await pi.output_of(f"/verify {text}"))

    assert await verify("seq 100") == "✓ seq 100 passed"
    assert await verify("--tail 1 greet") == "✓ greet passed\nhello"
    assert (
        await verify("--tail=2 seq 9; echo oh >&2; exit 4")
        == "✗ seq 9; echo oh >&2; exit 4 exited with code 4\n[…]\n9\noh"
    )
    assert (await verify("seq 100; false")).splitlines()[1:3] == ["[…]", "61"]
    assert (await verify(r"printf '\033[31ma\r\377b\033]0;x\a'; false")).endswith("\n\ufffdb\\x1b]0;x\\x07")
    assert "did not finish within 0.2 s" in await verify("--timeout 0.2 sleep 300")
    for text, complaint in {"": "Usage", "--timeout soon x": "takes seconds", "--tail -1 x": "whole number"}.items():
        assert complaint in await verify(text)

    await shop.busy_with("work")
    waiting = asyncio.ensure_future(verify("touch checked"))
    await eventually(lambda: "Will verify" in str(pi.seen("extension_ui_request")))
    assert not (shop.sandbox.project / "checked").exists()
    shop.release()
    assert await waiting == "✓ touch checked passed"
    await pi.run("more")
    assert "passed" not in json.dumps(shop.model.requests[-1].texts("user"))


@pytest.mark.alone
def test_a_subagents_prompt_cannot_run_a_command(shop):
    origin = {"id": "x", "cwd": str(shop.sandbox.project), "trusted": True, "approved": False, "vouched": False}
    shop.sandbox.env |= {"PIKIT_ORIGIN": json.dumps(origin), "PIKIT_AGENT_NAME": "child"}
    prompts = ["/verify touch made", "/goal --verify 'touch made' x", "/loop x", "/autoresearch-enable", "Goal: x"]
    result = shop.sandbox.run("pi", "-p", *prompts)
    assert result.stderr.count("is for the user") == 4
    assert [request.last for request in shop.model.requests] == ["Goal: x"]
    assert not [*shop.sandbox.project.iterdir()]
