"""Named members, their mail and their board, in real Pi."""

import re
from pathlib import Path

import psutil
import pytest

from pikit_core.testing import call, eventually, fail
from pikit_team._panes import Pane
from pikit_team._store import Board

EXITS = 'export default () => { console.error("out of order"); process.exit(3); };'
LOGS_INPUT = """
import { appendFileSync } from "node:fs";
export default (pi) => pi.on("input", ({ text }) => void setImmediate(() => appendFileSync("queued", text)));
"""
PROBE = """
import sys
from pikit_core import Feature

feature = Feature("probe")


@feature.command("probe")
async def probe(session, _text):
    await session.confirm("Sure?")
    return f"imported: {'pikit_team' in sys.modules}"
"""


async def test_members_share_a_board_write_to_each_other_and_report_by_themselves(stage, spawn):
    stage.sandbox.write(".pi/teammates/scribe.md", "---\ntools: read\n---\nYou take notes.")
    stage.script(
        "ann",
        call("task_update", task_id="#1", status="in_progress"),
        call("send_message", to="carl", message="hello"),
        call("send_message", to="bob", message="Your turn"),
        call("task_update", task_id=1, status="completed", result="42"),
        call("agent", description="", prompt="nested"),
        "The answer is 42",
    )
    await stage.do(call("tool_search", query="agent teammate"))
    before = {*stage.requests("lead")[-1].tools}
    assert "agent" in before
    assert not [name for name in before if re.match("coms_|herdr_|task_|dispatch|send_message", name)]
    twice = spawn("Bob", "one", subagent_type="scribe") + spawn("bob", "two", subagent_type="scribe")
    await stage.do(twice, call("task_create", subject="Count"), call("task_create", subject="Sum", blockedBy=["1"]))
    await stage.hears("bob", "two")
    await stage.state("bob", "idle")
    await stage.do(spawn("ann"))
    assert "<task-id>ann</task-id>\n<status>completed</status>" in await stage.hears("lead", "The answer is 42")
    heard = await stage.hears("bob", "Your turn")
    assert re.findall(r'from="(\w+)".*\n(.*)', heard)[2:] == [("ann", "Your turn")]
    assert "cannot give their consent" in heard
    assert "Its members are: lead" in stage.context("ann")
    assert "agent not found" in stage.context("ann")
    assert "You take notes." in stage.requests("bob")[0].system
    assert "bash" not in stage.requests("bob")[0].tools
    await eventually(lambda: stage.states() == {"lead": "idle", "bob": "idle", "ann": "idle"}, stage.states)
    tasks, task, output = await stage.do(
        call("task_list"), call("task_get", task_id="1"), call("task_output", task_id="ann")
    )
    assert tasks == "#2 Sum (pending, v1)\n#1 Count (completed, ann, v3)"
    assert '"result": "42"' in task
    assert "The answer is 42" in output
    assert stage.context("lead").count("<result>The answer is 42") == 1
    name = stage.team().name
    again, deleted = await stage.do(call("team_create", name=name), call("team_delete", team_id=name))
    assert f"You lead {name}" in again
    assert ("Deleted" in deleted, stage.team()) == (True, None)
    assert "send_message" not in stage.requests("lead")[-1].tools


@pytest.mark.alone
@pytest.mark.parametrize("runtime", [{}, {"runtime": "subprocess"}], ids=["shared", "process"])
async def test_mail_comes_in_order_at_the_next_tool_boundary_and_never_revives(stage, spawn, runtime):
    stage.sandbox.configure(team={"extensions": [str(stage.sandbox.write(stage.sandbox.home / "log.js", LOGS_INPUT))]})
    queued = stage.sandbox.write("queued", "")
    reading, stuck = stage.hold(call("task_create", subject="Mine")), stage.hold()
    stage.script("ann", reading, call("task_update", task_id=1, status="in_progress"), stuck)
    await stage.do(call("tool_search", query="agent teammate"), spawn("ann", **runtime))
    await stage.hears("ann", "work")
    await stage.do(*(call("send_message", to="ann", message=f"/note {number}") for number in range(3)))
    assert [each.text for each in stage.mail().unread("ann")][-3:] == ["/note 0", "/note 1", "/note 2"]
    await eventually(lambda: "/note 2" in queued.read_text())
    reading.until.set()
    await eventually(lambda: len(stage.requests("ann")) == 3)
    assert re.findall(r"/note (\d)", "".join(stage.requests("ann")[1].texts())) == ["0", "1", "2"]
    assert (stage.states()["ann"], Board(stage.team()).get(1).owner) == ("working", "ann")
    _, stopped, sent = await stage.do(
        call("send_message", to="ann", message="unseen"),
        call("task_stop", task_id="ann"),
        call("send_message", to="ann", message="wake up"),
    )
    assert "<status>killed</status>" in stopped
    assert "ann is stopped" in sent
    assert (stage.states()["ann"], Board(stage.team()).get(1).owner) == ("stopped", "")
    assert len(stage.requests("ann")) == 3
    [result] = await stage.do(spawn("ann", "again", run_in_background=False))
    assert "ann is done" in result
    said = re.findall(r"<mail.*\n(.*)", stage.context("ann"))
    assert said == ["work", "/note 0", "/note 1", "/note 2", "unseen", "wake up", "again"]
    assert stage.context("lead").count("<task-notification>") == 2


@pytest.mark.alone
async def test_a_team_outlasts_reload_its_host_compaction_and_a_fork(stage, spawn):
    stage.sandbox.configure(compaction={"keepRecentTokens": 1})
    stage.sandbox.write(
        stage.sandbox.agent_dir / "extensions/again.js",
        'export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });',
    )
    stage.script("ann", *(stage.hold() for _ in range(2)), "Finished")
    pi = await stage.start("--team", "Crew")
    await stage.do(spawn("ann"), call("task_create", subject="Remember me"))
    await stage.hears("ann", "work")
    await pi.prompt("/again")
    await stage.do(call("send_message", to="ann", message="while it was stuck"))
    assert len(stage.requests("ann")) == 1
    [host] = psutil.Process(pi.process.pid).children()
    host.kill()
    await stage.hears("ann", "while it was stuck")
    await pi.command("compact")
    await eventually(lambda: "Remember me" in str(pi.seen("message_end")[-1]))
    await pi.run("who is there?")
    assert "◐ ann: working" in stage.context("lead")
    await pi.command("clone")
    await stage.hears("lead", "Finished")
    assert [stage.context("ann").count(text) for text in ("\nwork\n", "while it was stuck")] == [1, 1]
    assert stage.context("lead").count("<task-notification>") == 1
    second = await stage.sandbox.rpc("--team", "crew")
    await second.notice("Another Pi leads crew")


@pytest.mark.alone
async def test_two_members_that_thank_each_other_are_cut_off_and_print_mode_waits(stage, spawn):
    stage.sandbox.configure(team={"maxHops": 6})

    def thank(request):
        if "a member of" in request.system and "<mail" in request.last:
            return call("send_message", to="bob" if "You are ann" in request.system else "ann", message="thanks")
        return None

    stage.model.rules.insert(0, thank)
    stage.model.script(spawn("ann") + spawn("bob"))
    stage.sandbox.run("pi", "--team", "crew", "-p", "go")
    assert "back and forth" in stage.context("ann") + stage.context("bob")
    assert max(each.hops for each in stage.mail().latest(100) if each.kind == "message") == 6
    assert not any(stage.mail().count_unread(name) for name in stage.states())


@pytest.mark.alone
async def test_delegate_runs_chains_and_groups_and_esc_stops_them(stage):
    await stage.start("--team", "crew")
    stage.script("first", "use {task}")
    stage.script("bad", fail(401, "no key"))
    stage.script("slow", stage.hold(), stage.hold())
    chain = [
        {"name": "first", "prompt": "Plan {task}", "output": "plan.md", "runtime": "transient"},
        {"parallel": [{"name": "copy", "prompt": "Do: {previous}", "count": 2, "reads": ["plan.md"]}]},
        {"parallel": [{"name": name, "prompt": "{previous}"} for name in ("slow", "bad", "late")], "failFast": True},
        {"name": "never", "prompt": "x"},
    ]
    wrong, result = await stage.do(
        call("delegate", tasks=[{"prompt": "a"}, {"prompt": "b", "subagent_type": "nobody"}]),
        call("delegate", task="the job", chain=chain, concurrency=2),
    )
    assert "No agent is defined as nobody" in wrong
    assert "Step 3 of 4 did not succeed" in result
    assert re.findall(r"<task-id>(.*)</task-id>\n<status>(\w+)", result) == [
        *((name, "completed") for name in ("first", "copy-1", "copy-2")),
        ("slow", "killed"),
        ("bad", "failed"),
    ]
    assert stage.context("lead").count("<task-notification>") == 5
    plan = Path(re.search(r"Do: use \{task\}\n\nFirst read (.*)\.", stage.context("copy-2"))[1])
    assert plan.read_text() == "use {task}"
    plan.unlink()
    plan.parent.rmdir()
    assert "## copy-1\ncopy-1 is done" in stage.context("bad")
    assert {*stage.states()} == {"lead", "first", "copy-1", "copy-2", "slow", "bad"}
    assert (stage.states()["first"], stage.states()["bad"]) == ("stopped", "dead")
    stage.script("long", stage.hold())
    stage.model.script(call("delegate", tasks=[{"name": "long", "prompt": "x"}]))
    await stage.pi.prompt("go")
    await stage.state("long", "working")
    await stage.pi.abort()
    await stage.state("long", "stopped")


async def test_a_session_that_uses_no_team_neither_imports_it_nor_is_told_of_its_tools(stage):
    stage.sandbox.install(stage.sandbox.write(stage.sandbox.home / "probe.py", PROBE))
    pi = await stage.start()
    await pi.run("hello")
    pi.person.answer(True)
    assert await pi.output_of("/probe") == "imported: False"
    [request] = stage.requests("lead")
    assert not {"agent", "send_message", "coms_send", "dispatch_agent"} & {*request.tools}
    assert "coms-room" not in request.system


@pytest.mark.alone
async def test_a_pane_that_dies_or_cannot_start_is_reported_and_new_mail_revives_it(stage, spawn):
    stage.sandbox.configure(team={"runtime": "pane"})
    stage.script("ann", stage.hold(), "Back again")
    stage.model.script(spawn("ann", runtime="pane"), "Started")
    terminal = stage.sandbox.terminal("pi", "--team", "crew", "go", size=(200, 50))
    await stage.hears("ann", "work")
    pane = Pane.parse(stage.team().member("ann").pane)
    await pane.close()
    assert "<status>failed</status>" in await stage.hears("lead", "ended while it was working")
    await terminal.shows("crew: ✗1")
    broken = stage.sandbox.write(stage.sandbox.agent_dir / "extensions/broken.js", EXITS)
    stage.cli("send", "ann", "first")
    await stage.hears("lead", "Its Pi did not start. out of order")
    broken.unlink()
    stage.cli("send", "ann", "second")
    await stage.hears("lead", "Back again")
    await stage.hears("ann", "second")
    assert re.findall(r"<mail.*\n(.*)", stage.context("ann")) == ["work", "first", "second"]
