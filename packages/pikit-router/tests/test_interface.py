import sys

import pytest

from pikit_core.testing import fail

pytestmark = pytest.mark.alone


def priced(dollars):
    return {"input": dollars / 5, "output": dollars, "cacheRead": 0, "cacheWrite": 0}


async def test_picking_auto_a_failover_and_usage_on_the_screen(stage):
    stage.tiers(medium=["first", "second"], high=["big"])
    stage.sandbox.configure(defaultProvider="scripted", defaultModel="default")
    stage.model.script(fail(429, "slow down [bold]please"), model="first")
    stage.model.script("the answer", model="second")
    terminal = stage.sandbox.terminal()
    await terminal.shows("pikit 0")
    await terminal.submit("/model")
    await terminal.shows("[auto]")
    terminal.type("auto/auto")
    await terminal.shows("Auto (auto)")
    terminal.press("Enter")
    await terminal.hides("[auto]")
    await terminal.submit("add a flag")
    screen = await terminal.shows("moving on from scripted/first", "the answer", "(scripted) second • medium")
    assert "429" not in screen
    assert "Error" not in screen
    await terminal.submit("/usage routing ")
    await terminal.shows("╭─ Usage", "cooling", "[bold]please", "agent classifier", "failover")
    terminal.press("q")
    await terminal.hides("╭─ Usage")


async def test_an_unconfigured_auto_offers_tiers_at_the_terminal(stage):
    terminal = stage.sandbox.terminal("pi", "hello")
    await terminal.shows("Auto has no models yet", "scripted/default")
    terminal.press("Enter")
    await terminal.shows("(scripted) default")
    assert stage.sandbox.settings["autoRouter"]["efforts"]["medium"]["models"] == [
        {"provider": "scripted", "id": "default"}
    ]


async def test_init_proposes_saves_when_told_and_keeps_existing_tiers(stage):
    sandbox = stage.sandbox
    for model, dollars in {"haiku-2": 1, "sonnet-1": 15, "sonnet-2": 15, "opus-2": 40}.items():
        sandbox.add_model(model, cost=priced(dollars))
    sandbox.add_model("gpt-9", provider="other", cost=priced(12))
    sandbox.configure(defaultProvider="scripted", defaultModel="sonnet-2")
    assert sandbox.run("pikit", "router", "init").stdout.splitlines()[:3] == [
        "low     scripted/haiku-2, other/gpt-9",
        "medium  scripted/sonnet-2, other/gpt-9",
        "high    scripted/opus-2, other/gpt-9",
    ]
    assert "autoRouter" not in sandbox.settings
    sandbox.run("pikit", "router", "init", "--yes")
    stage.model.script(fail(429))
    assert sandbox.run("pi", "--model", "auto/high", "-p", "work").stdout == "ok\n"
    assert "cooling" in sandbox.run("pikit", "router", "status").stdout
    sandbox.run("pikit", "router", "reset")
    assert "cooling" not in sandbox.run("pikit", "router", "status").stdout.partition("Recent")[0]
    sandbox.run("pikit", "config", "set", "autoRouter.efforts.high.models.0.effort", "max")
    assert "--force" in sandbox.run("pikit", "router", "init", "--yes").stdout
    assert sandbox.settings["autoRouter"]["efforts"]["high"]["models"][0]["effort"] == "max"


async def test_the_demo_fails_over_on_paper_and_at_the_terminal(sandbox):
    tour = sandbox.run("pikit", "demo", "--tour", "router").stdout
    assert tour.index("turn on rate-limited: HTTP 429") < tour.index("turn on backup")
    terminal = sandbox.terminal("sh", "-c", '"$0" -m pikit_core demo router; echo "left with $?"', sys.executable)
    await terminal.shows("scripted offline model", "Auto routing: ask for anything")
    await terminal.submit("add a flag")
    await terminal.shows("came from backup")
    terminal.press("C-d")
    await terminal.shows("left with 0")
