import asyncio
import json
import random
import re
from contextlib import suppress

import psutil
import pytest

from pikit_core.testing import call, eventually, say

pytestmark = pytest.mark.alone


def sleepers(sandbox):
    """Commands that this sandbox's children have running."""
    found = psutil.process_iter(["name", "cwd", "status"])
    return [each for each in found if each.info["name"] == "sleep" and each.info["cwd"] == str(sandbox.project)]


@pytest.mark.parametrize("transport", ["shared", "process"])
async def test_print_mode_waits_for_children_and_theirs(family, create, transport):
    family.task("middle", create("bottom", transport=transport), "waiting", "middle has heard")
    family.task("bottom", call("bash", command="sleep 0.5"), "bottom done")
    family.model.script(create("middle", name="m", transport=transport), "waiting", "all in")
    assert family.sandbox.run("pi", "-p", "go").stdout == "all in\n"
    assert family.heard == [("m", "done", "waiting\n\nmiddle has heard")]
    assert "bottom done" in family.children("middle")[-1].last
    assert "subagent_create" not in family.children("bottom")[0].tools


async def test_children_survive_reload(family, create):
    family.task("work", call("bash", command="while [ ! -e go ]; do sleep 0.05; done; echo same command"), "finished")
    family.sandbox.configure(gate={"blockLevel": "high", "fallback": "allow"})
    family.model.script(create("work", name="w"), "started", "got it")
    terminal = family.sandbox.terminal("pi", "go")
    await terminal.shows("started", "agents ◐1")
    await terminal.submit("/reload")
    await terminal.shows("Reloaded", "agents ◐1")
    family.sandbox.write("go", "")
    await terminal.shows("got it", "agents ✓1")
    assert family.heard == [("w", "done", "finished")]
    assert [each.last for each in family.children()] == ["work", "same command\n"]


async def test_children_go_on_from_their_transcripts_when_reload_brings_new_code(family, create):
    other = family.sandbox.write(
        family.sandbox.home / "other.py", "from pikit_core import *\nfeature = Feature('other')\n"
    )
    family.sandbox.install(other)
    family.task("work", family.hold("never"), "finished")
    family.model.script(create("work", name="w"), "started")
    terminal = family.sandbox.terminal("pi", "go")
    await terminal.shows("started", "agents ◐1")
    other.write_text(other.read_text() + "# changed\n")
    await terminal.submit("/reload")
    assert await family.hears(1) == [("w", "done", "finished")]


@pytest.mark.parametrize("transport", ["shared", "process"])
@pytest.mark.parametrize("victim", ["pi", "host"])
async def test_a_kill_leaves_nothing_running_and_the_child_can_continue(family, create, victim, transport):
    family.task("long", call("bash", command="sleep 300"), "continued")
    await family.do(create("long", name="w", transport=transport))
    await eventually(lambda: sleepers(family.sandbox))
    pi = psutil.Process(family.pi.process.pid)
    (host,) = (each for each in pi.children() if "pikit_core" in " ".join(each.cmdline()))
    doomed = [host, *host.children(recursive=True), *sleepers(family.sandbox)]
    (pi if victim == "pi" else host).kill()
    await eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in doomed), timeout=10)
    if victim == "pi":
        assert family.runs()["w"]["state"] == "interrupted"
        await family.start("--continue")
    await eventually(lambda: any("interrupted" in str(each) for each in family.pi.seen("message_end")))
    await family.do(call("subagent_send", id="w", message="go on"))
    assert [status for _, status, _ in await family.hears(2)] == ["interrupted", "done"]
    assert "sleep 300" in json.dumps(family.children()[-1].body)


async def test_a_parent_killed_at_random_moments_loses_and_doubles_nothing(family, create):
    random.seed(8)
    sandbox, count = family.sandbox, 0
    session = str(sandbox.home / "parent.jsonl")
    for attempt in range(10):
        pi = await family.start("--session", session)
        await pi.run("/subagents")
        batch = say("")
        for _ in range(3):
            count += 1
            seconds = 2 if count == 1 else random.uniform(0, 0.3)
            family.task(f"task {count}.", call("bash", command=f"sleep {seconds:.2f}"), f"result {count}.")
            batch += create(f"task {count}.", name=f"n{count}")
        turn = iter([batch, call("bash", command=f"sleep {random.uniform(0, 0.3):.2f}")])
        family.model.default = lambda _request, turn=turn: next(turn, say("ok"))
        working = asyncio.create_task(pi.command("prompt", message="go", streamingBehavior="followUp"))
        if attempt % 3:
            await asyncio.sleep(random.uniform(0.02, 0.6))
        else:
            # However slow or fast the machine, some are killed with one child done and another at work.
            await eventually(lambda name=f"n{count}": family.runs().get(name, {}).get("state") == "done")
        hosts = psutil.Process(pi.process.pid).children() * random.randint(0, 1)
        pi.process.kill()
        for host in hosts:
            with suppress(psutil.NoSuchProcess):
                if "pikit_core" in " ".join(host.cmdline()):
                    host.kill()
        await asyncio.gather(working, pi.process.wait(), return_exceptions=True)
    family.model.default = lambda _request: say("ok")
    sandbox.run("pi", "--session", session, "-p", "what came of it?")
    runs = family.runs()
    assert {"done", "interrupted"} == {run["state"] for run in runs.values()}
    assert sorted((name, status) for name, status, _ in family.heard) == sorted(
        (name, run["state"]) for name, run in runs.items()
    )
    for name, status, body in family.heard:
        finished = f"result {name[1:]}." in sandbox.project.joinpath(runs[name]["transcript"]).read_text()
        assert (status == "done") == finished
        assert status != "done" or body == f"result {name[1:]}."


async def test_esc_neither_loses_a_result_nor_starts_another_run(family, create):
    held = family.hold("too late")
    family.task("quick", call("bash", command="sleep 0.2"), "the result")
    family.model.script(create("quick"), held)
    pi = await family.start()
    await pi.prompt("go")
    await eventually(lambda: family.runs().get("agent-1", {}).get("state") == "done")
    await pi.abort()
    await eventually(lambda: any("the result" in str(each) for each in pi.seen("message_end")))
    assert len(pi.seen("agent_start")) == 1
    await family.do()
    assert len(family.heard) == 1


async def test_after_compaction_the_parent_knows_who_is_running(family, create):
    family.sandbox.configure(compaction={"keepRecentTokens": 1})
    family.task("dig", family.hold())
    await family.do(create("dig for the cause", name="digger"))
    await family.do()
    await family.pi.command("compact")
    await eventually(lambda: any("have not ended" in str(each) for each in family.pi.seen("message_end")))
    await family.do()
    assert "- digger (running): dig for the cause" in "".join(family.parents[-1].texts())


@pytest.mark.parametrize("transport", ["shared", "process"])
async def test_the_budget_holds_across_the_tree_and_stops_running_children(family, create, transport):
    family.sandbox.configure(subagents={"maxCost": 3})
    family.task("idle", call("bash", command="sleep 300"))
    family.task("middle", create("spender", model="dollar", transport=transport), "waiting")
    family.task("spender", *[call("bash", command="true")] * 50)
    await family.do(create("idle", name="idle"), create("middle", name="middle", transport=transport))
    assert sorted((name, status) for name, status, _ in await family.hears(2)) == [
        ("idle", "over budget"),
        ("middle", "over budget"),
    ]
    assert len(family.children("spender")) == 3
    assert "maxCost is 3" in (await family.do(create("more")))[0]
    assert (await family.pi.command("get_session_stats"))["cost"] == pytest.approx(3)
    await eventually(lambda: not sleepers(family.sandbox))


async def test_time_count_and_depth_limits(family, create):
    family.sandbox.configure(subagents={"maxMinutes": 0.02, "maxCount": 2, "maxDepth": 1})
    family.task("slow", call("bash", command="sleep 300"))
    results = await family.do(create("slow"), create("slow too"), create("third"))
    assert "maxCount" in results[2]
    assert "subagent_create" not in (await eventually(family.children))[0].tools
    assert any(status == "over budget" and "maxMinutes" in body for _, status, body in await family.hears(2))


async def test_children_that_wait_for_their_own_do_not_block_the_line(family, create):
    family.sandbox.configure(subagents={"maxConcurrent": 1})
    family.task("middle", create("bottom 1") + create("bottom 2"), *["waiting"] * 3)
    await family.do(create("middle"))
    await family.hears(1)
    assert len(re.findall("re: bottom", "".join(family.children("middle")[-1].texts()))) == 2


async def test_a_process_that_dies_is_a_failure(family, create):
    family.task("doomed", family.hold())
    await family.do(create("doomed", transport="process"))
    await eventually(family.children)
    (host,) = psutil.Process(family.pi.process.pid).children()
    host.children()[0].kill()
    ((_, status, body),) = await family.hears(1)
    assert (status, "exited" in body) == ("failed", True)


async def test_a_new_session_interrupts_the_children_of_the_old(family, create):
    family.task("long", call("bash", command="sleep 300"))
    await family.do(create("long", name="w"))
    await eventually(lambda: sleepers(family.sandbox))
    family.pi.person.answer(False, True)
    assert (await family.pi.command("new_session"))["cancelled"]
    assert [run["state"] for run in family.runs().values()] == ["running"]
    await family.pi.command("new_session")
    assert [each.title.startswith("Interrupt ") for each in family.pi.person.asked] == [True, True]
    await eventually(lambda: not sleepers(family.sandbox) and family.runs()["w"]["state"] == "interrupted")
    await family.do()
    assert not family.heard


@pytest.mark.parametrize("ending", ["terminate", "kill"])
async def test_a_finished_childs_background_command_does_not_outlive_it(family, create, ending):
    family.task("serve", call("bash", command="sleep 300 >/dev/null 2>&1 &"), "serving")
    await family.do(create("serve", name="w"))
    await family.hears(1)
    assert sleepers(family.sandbox)
    if ending == "kill":
        family.pi.process.kill()
    else:
        await family.do(call("subagent_terminate", id="w"))
    await eventually(lambda: not sleepers(family.sandbox))


async def test_the_manager_stops_a_grandchild_in_another_process(family, create):
    family.task("middle", create("bottom", name="deep"), "waiting", "it was stopped")
    family.task("bottom", call("bash", command="sleep 300"))
    family.model.script(create("middle", transport="process"), "started")
    terminal = family.sandbox.terminal("pi", "go")
    await eventually(lambda: sleepers(family.sandbox))
    await terminal.submit("/subagents ")
    await terminal.shows("◐ deep")
    terminal.press("Down", "x")
    await terminal.shows("■ deep: stopped")
    await eventually(lambda: not sleepers(family.sandbox))
