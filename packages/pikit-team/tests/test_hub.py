"""The dispatcher, its contract, its monitor and its panes."""

import asyncio
import json
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from pikit_core.testing import call, eventually

CODEBASE_TOOLS = {"read", "bash", "edit", "write", "grep", "tool_search", "subagent_create", "agent"}
FLEET = {
    ".pi/agents/teams.yaml": "default:\n  - planner\nbuild:\n  - builder\n  - reviewer\n",
    "agents/builder.md": "---\nname: builder\ndescription: Builds\ntools: read,write\n---\nYou build.",
}


def prove(name, **more):
    return call("update_assertion", id=name, **more)


async def test_only_evidence_proves_an_assertion(stage):
    for path, text in FLEET.items():
        stage.sandbox.write(path, text)
    old = stage.sandbox.write("old.png", "stale")
    pi = await stage.start("--approve", "--hub", "build")
    claims = [
        {"id": "A1", "tag": "test", "text": "It exists", "check": "test -f out.txt"},
        {"id": "A2", "tag": "code-grep", "text": "It greets", "check": "Hel+o; it's", "path": "out.txt"},
        {"id": "A3", "tag": "code-grep", "text": "No TODO", "check": "TODO", "path": "out.txt", "absent": True},
        {"id": "A4", "tag": "manual", "text": "It reads well"},
        {"id": "A5", "tag": "runtime-ui", "text": "It shows"},
    ]
    stage.script("builder", call("write", path="out.txt", content="Hello; it's me"), "Built")
    results = await stage.do(
        call("set_assertions", assertions=[{"id": "A1", "tag": "test", "text": "Trust me"}]),
        call("set_assertions", assertions=claims),
        prove("A1", evidence="I ran it, and it passed"),
        prove("A3"),
        call("bash", command="touch sneaked"),
        call("dispatch_agent", agent="planner", task="x"),
        call("dispatch_agent", agent="Builder", task="Write out.txt"),
    )
    expected = [
        "cannot be checked",
        "0/5",
        "A1 [test] failed",
        "failed",
        "not found",
        "are: builder, reviewer",
        "Built",
    ]
    assert all(any(text in result for result in results) for text in expected), results
    assert "A3 [code-grep] failed" in "".join(results)
    assert "A2 [code-grep] open: It greets" in stage.context("builder")
    pi.person.answer(True)
    shot = stage.sandbox.write("new.png", "fresh")
    os.utime(old, (0, 0))
    os.utime(shot, (time.time() + 60,) * 2)
    results = await stage.do(
        prove("a1") + prove("A2") + prove("A3"),
        prove("A4", evidence="It says Hello"),
        prove("A5", evidence="Seen", artifact="old.png"),
        prove("A5", evidence="Seen", artifact="new.png"),
    )
    assert "is no evidence" in results[-2]
    assert results[-1].endswith("5/5 proven")
    assert [each.title for each in pi.person.asked] == ["Is this so? It reads well"]
    await stage.do(call("dispatch_agent", agent="reviewer", task="Look"), call("spawn_research", task="Where?"))
    assert (await pi.output_of("/hub assertions")).count("] proven") == 5
    assert "write" not in stage.requests("research-1")[0].tools
    await stage.do(call("dispatch_agent", agent="builder", task="Change it"))
    assert (await pi.output_of("/hub assertions")).count("] open") == 5
    assert not any(CODEBASE_TOOLS & {*request.tools} for request in stage.requests("lead"))
    assert "You direct the work" in stage.requests("lead")[0].system
    assert "- builder: Builds" in stage.requests("lead")[0].system
    assert "coms_send" in stage.requests("lead")[0].tools
    await pi.close()
    await stage.start("--approve", "--continue")
    assert "Built" not in (await stage.do(call("dispatch_agent", agent="builder", task="Once more")))[0]
    assert "Write out.txt" in stage.context("builder")
    await stage.pi.command("new_session")
    await stage.pi.run("plain again")
    assert "bash" in stage.requests("lead")[-1].tools


@pytest.mark.alone
async def test_the_persona_gate_the_operators_controls_and_a_peer_as_a_subagent(stage):
    stage.sandbox.write("agents/boss.md", "---\nname: boss\ndescription: Bosses\nkind: orchestrator\n---\nYou boss.")
    bob = await stage.peer("bob")
    pi = await stage.start("--hub", "nothing", "--coms-room", "den")
    assert "has no team nothing. It has: default" in await pi.output_of("hello")
    assert "coder" in await pi.output_of("/hub team default")
    pi.person.answer(None)
    assert "needs a persona" in await pi.output_of("hello")
    assert "not of `kind: orchestrator`" in await pi.output_of("/hub persona coder")
    assert not stage.requests("lead")
    pi.person.answer("boss")
    [reply] = await stage.do(call("dispatch_agent", agent="bob", task="Check the page"))
    assert "bob is done" in reply
    assert "You boss." in stage.requests("lead")[0].system
    await stage.state("hub", "idle", "den")
    assert "hub: idle, scripted/default · Bosses" in await bob.output_of("/coms")
    await pi.command("new_session")
    await pi.prompt("/hub team default")
    await pi.prompt("/hub persona boss")
    stage.script("coder", call("bash", command="echo first step"), stage.hold(), "Second try")
    await stage.do(call("dispatch_agent", agent="coder", task="Build", background=True))
    await stage.hears("coder", "first step")
    assert "● bash echo first step" in await pi.output_of("/zoom coder")
    assert "■ coder: stopped" in await pi.output_of("/hub kill coder")
    await pi.prompt("/hub restart coder")
    await stage.hears("lead", "Second try")
    await pi.prompt("/research Where is main?")
    await stage.hears("lead", "research-1 is done")


@pytest.fixture
def runtime_directory():
    # The path of a socket is limited to about 100 bytes.
    directory = Path(tempfile.mkdtemp(prefix="pikit-", dir="/tmp"))
    yield directory
    shutil.rmtree(directory)


@pytest.mark.alone
async def test_the_monitor_gives_snapshots_and_output_and_cancels_one_generation(stage, runtime_directory):
    root = runtime_directory
    variables = {"AGENT_FLEET_PROFILE_ID": "me", "HERDR_WORKSPACE_ID": "w1", "HERDR_PANE_ID": "w1:p1"}
    stage.sandbox.env |= {**variables, "AGENT_FLEET_MONITOR_RUNTIME_DIR": str(root)}
    pi = await stage.start("--solo")
    [file] = await eventually(lambda: [*root.glob("*/*/discovery-*.json")], lambda: pi.notices)
    found = json.loads(file.read_text())
    socket, token = root / found["socket"].removeprefix("@runtime/"), file.with_name(found["token"]).read_text()
    assert (found["lease"]["pid"], len(token)) == (pi.process.pid, 64)
    assert not any(each.stat().st_mode & 0o077 for each in root.rglob("*"))

    async def ask(kind, tries=3, **fields):
        """A request that takes over a second to arrive is dropped."""
        reader, writer = await asyncio.open_unix_connection(socket)
        reply = b""
        with suppress(OSError):
            writer.write(json.dumps({"type": kind, "token": token, **fields}).encode() + b"\n")
            writer.write_eof()
            reply = await reader.read()
        writer.close()
        return json.loads(reply) if reply else await ask(kind, tries - 1, **fields) if tries else None

    step = stage.hold(call("bash", command="echo second step"))
    stage.script("coder", "First job", call("bash", command="echo first step"), step, stage.hold())
    await stage.do(*(call("dispatch_agent", agent="coder", task="Go", background=later) for later in (False, True)))
    assert "coms_send" not in stage.requests("lead")[0].tools
    await stage.hears("coder", "first step")
    assert await ask("snapshot", token="é") == {"ok": False, "error": "unauthorized"}
    assert await ask("nonsense") is None
    parent, child = (await ask("snapshot"))["snapshot"]["tasks"]
    assert (parent["kind"], child["parentId"], child["generation"], child["state"]) == ("parent", "lead", 2, "running")
    first = (await ask("output", taskId="coder", generation=2, afterSequence=0))["output"]
    assert ("first step" in first["text"], "First job" in first["text"]) == (True, False)
    step.until.set()
    await stage.hears("coder", "second step")
    second = (await ask("output", taskId="coder", generation=2, afterSequence=first["sequence"]))["output"]
    assert second["text"] == "● bash echo second step\n  second step\n"
    assert (second["firstSequence"], second["truncated"]) == (first["sequence"] + 1, False)
    stale = await ask("cancel", taskId="coder", generation=1)
    assert (stale["result"], stage.states()["coder"]) == ({"cancelled": False, "reason": "stale_generation"}, "working")
    assert (await ask("cancel", taskId="coder", generation=2))["result"]["cancelled"]
    await eventually(lambda: not stage.team().member("coder").busy)
    assert (await ask("snapshot"))["snapshot"]["tasks"][1]["state"] == "cancelled"
    await pi.close()
    await eventually(lambda: all(each.is_dir() for each in root.rglob("*")))


@pytest.mark.alone
async def test_the_hub_in_tmux_with_peers_in_panes_and_the_dashboard(stage):
    sandbox = stage.sandbox
    sandbox.add_model("docs")
    sandbox.write(".pi/agents/peers.yaml", "web:\n- {name: docs, persona: coder, model: scripted/docs, env_file: e}")
    sandbox.write("e", "\ufeffexport GREETING='it is $HOME'\r\n")
    stage.script("docs", call("bash", command='echo "$GREETING"'), "Docs are fine")
    stage.script("coder", stage.hold())
    terminal = sandbox.terminal("pikit", "team", "up", "--hub", "--room", "den", size=(200, 50))
    await terminal.shows("Allow it?")
    await terminal.submit("y")
    await terminal.shows("hub default", "hub@den", "○ coder")
    await stage.state("docs", "idle", "den")
    await stage.pane_shows(stage.team("den").member("docs"), "docs@den")
    stage.model.script(
        call("dispatch_agent", agent="docs", task="Check"),
        call("herdr_read_pane", name="docs"),
        call("herdr_read_pane", name="%0"),
        call("herdr_spawn_peer", name="docs") + call("herdr_notify", title="#(touch ran)", body="100%d;"),
        call("herdr_close_pane", name="docs"),
        call("herdr_spawn_peer", name="docs"),
        call("dispatch_agent", agent="coder", task="Build the thing", background=True),
        "All set",
    )
    await terminal.submit("please go")
    await terminal.shows("Close the pane of docs?")
    terminal.press("Enter")
    await terminal.shows("Let the model start Pi in panes")
    terminal.press("Enter")
    await terminal.shows("All set", "◐ coder")
    results = stage.requests("lead")[-1].texts("tool")
    assert "it is $HOME" in stage.context("docs")
    assert "docs@den" in results[1]
    assert "has no pane. These have: docs" in results[2]
    assert results[3:6] == ["docs is in the room already.", "Shown.", "Closed the pane of docs."]
    assert "docs is in the room, in pane" in results[6]
    assert "You write the code" in stage.requests("docs")[0].system
    assert not (sandbox.project / "ran").exists()
    await terminal.submit("/zoom coder")
    await terminal.shows("◐ coder: working", "Build the thing", "x stop")
    terminal.press("Escape")
    await terminal.shows("Members", "Board", "lead → coder")
    terminal.press("x")
    await terminal.shows("■ coder: stopped")


@pytest.mark.alone
async def test_a_check_during_which_the_code_changed_proves_nothing_and_leaving_asks_first(stage):
    stage.sandbox.write(
        stage.sandbox.agent_dir / "agents/coder.md", "---\nhasMemory: yes\ndelegate_depth: 0\n---\nCode."
    )
    pi = await stage.start("--solo")
    stage.script("coder", work := stage.hold("Changed"))
    check = "touch began; until test -e end; do sleep 0.05; done"
    await stage.do(
        call("set_assertions", assertions=[{"id": "A1", "tag": "test", "text": "x", "check": check}]),
        call("dispatch_agent", agent="coder", task="Go", background=True),
    )
    await stage.hears("coder", "Go")
    proving = asyncio.create_task(stage.do(prove("A1")))
    await eventually((stage.sandbox.project / "began").exists)
    work.until.set()
    await stage.state("coder", "idle")
    stage.sandbox.write("end", "")
    await proving
    assert "] open" in await pi.output_of("/hub assertions")
    assert "subagent_create" not in stage.requests("coder")[0].tools
    stage.script("coder", stage.hold())
    await stage.do(call("dispatch_agent", agent="coder", task="More", background=True))
    await stage.hears("coder", "More")
    pi.person.answer(False)
    assert (await pi.command("new_session"))["cancelled"]
    assert ("coder" in pi.person.asked[-1].title, stage.states()["coder"]) == (True, "working")
    own = Path((await pi.command("get_state"))["sessionFile"])
    other = stage.sandbox.write(stage.sandbox.home / "other.jsonl", own.read_text().splitlines()[0] + "\n")
    pi.person.answer(False)
    assert (await pi.command("switch_session", sessionPath=str(other)))["cancelled"]
    # This session takes its team back, so there is nothing to ask.
    assert not (await pi.command("switch_session", sessionPath=str(own)))["cancelled"]
    assert len(pi.person.asked) == 2
