import asyncio
import json
import re

import pytest

from pikit_core.testing import call, eventually


def tokens(report, name):
    number, unit = re.search(rf"^  {name} +([\d.]+)(k?) ", report, re.MULTILINE).groups()
    return float(number) * (1000 if unit else 1)


async def test_context_shows_where_the_tokens_are_and_the_model_never_sees_it(desk):
    desk.sandbox.write("AGENTS.md", "rule " * 1600)
    desk.sandbox.write("big.txt", "word " * 4000)
    extension = desk.sandbox.write(
        desk.sandbox.home / "weather" / "index.js",
        """export default (pi) => pi.registerTool({
            name: "forecast", label: "f", description: "sun ".repeat(1000),
            parameters: {type: "object", properties: {}}, execute: async () => ({content: [], details: {}}),
        });""",
    )
    pi = await desk.start("--extension", extension)
    fresh = await pi.output_of("/context")
    assert re.match(r"Context: about [\d.]+k of 128k tokens \(\d+%\), scripted/default\n█+·+░+\n", fresh)
    assert 2000 <= tokens(fresh, "Project instructions") < 2200
    assert 1000 <= tokens(fresh, "weather") < 1200

    await desk.do(call("read", path="big.txt"), call("read", path="big.txt"))
    report = await pi.output_of("/context")
    assert 4500 < tokens(report, "Tool results") < 6000
    assert re.search(r"Largest tool results\n +[\d.]+k  read big.txt", report)
    for part in ("1 prompt, 3 turns, 2 tool results", "1 repeated read", "weather: forecast", "/clear", "request_comp"):
        assert part in report
    assert max(map(len, report.splitlines())) <= 78

    await pi.run("more " * 100)
    await pi.command("compact")
    compacted = await pi.output_of("/context")
    assert ("Summaries" in compacted, "big.txt" in compacted) == (True, False)
    await pi.run("again")
    assert "By category" not in json.dumps([request.body for request in desk.model.requests])


async def test_clear_waits_for_the_agent_and_says_when_it_is_cancelled(desk):
    pi = await desk.start(levers=True)
    first = (await pi.state()).session_id
    veto = desk.sandbox.write("veto", "")
    assert "was not cleared" in await pi.output_of("/clear")
    veto.unlink()

    desk.model.script(reply := desk.hold())
    await pi.prompt("work")
    await desk.asked_for(reply)
    clearing = asyncio.ensure_future(pi.prompt("/clear"))
    await pi.notice("will be cleared")
    assert (await pi.state()).session_id == first
    desk.release()
    await clearing
    assert [event["aborted"] for event in pi.seen("agent_settled")] == [False]
    assert (await pi.state()).session_id != first
    await pi.run("afresh")
    assert desk.model.requests[-1].texts("user") == ["afresh"]


@pytest.mark.alone
async def test_the_shortcut_clears_and_the_report_fits_the_terminal(desk):
    terminal = desk.sandbox.terminal(size=(80, 110))
    await terminal.shows("default")
    desk.model.script("an answer")
    await terminal.submit("a question")
    await terminal.shows("an answer")
    await terminal.submit("/context")
    assert re.search(r"^ █+·+░+$", await terminal.shows("By extension", "Commands ("), re.MULTILINE)
    # Ctrl+Shift+L, as a terminal with extended keys reports it.
    terminal.type("\x1b[108;6u")
    await terminal.hides("an answer")
    await terminal.submit("afresh")
    await eventually(lambda: len(desk.model.requests) == 2)
    assert desk.model.requests[-1].texts("user") == ["afresh"]
