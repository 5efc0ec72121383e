"""That the soak runs; and, each in its smallest form, the faults that it has found."""

import asyncio
import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from pikit_core.testing import Reply, call, eventually, say

ROOT = Path(__file__).parents[1]

limits_others = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit another process's files.")


def host_of(pi):
    return next(each for each in psutil.Process(pi.process.pid).children() if "pikit_core" in " ".join(each.cmdline()))


def hosts_in_panes(sandbox):
    found = (each for each in psutil.process_iter(["cmdline", "environ"]) if "_host" in str(each.info["cmdline"]))
    wanted = {"HOME": str(sandbox.home), "PIKIT_TEAM_PANE": "1"}
    return [each for each in found if wanted.items() <= (each.info["environ"] or {}).items()]


@contextmanager
def files_end_at(process, size):
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (size, before[1]))
    yield
    process.rlimit(psutil.RLIMIT_FSIZE, before)


def act(sandbox, part, *replies):
    """For the agent whose system prompt has that part."""
    script = iter(replies)
    sandbox.model.rules.append(lambda request: next(script, say("no more")) if part in request.system else None)


def said_to(sandbox, text):
    return any(text in " ".join(request.texts("user")) for request in sandbox.model.requests)


def test_the_soak_does_a_few_turns(chromium):
    # With this seed they have no fault or question, and so nothing that depends on time.
    command = [sys.executable, "-m", "soak", "--seed", "3", "--turns", "2"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.stdout.endswith("Passed.\n"), result.stdout + result.stderr


@limits_others
async def test_half_an_entry_does_not_cut_off_the_conversation(sandbox):
    sandbox.install("gate")
    # Otherwise the signal that comes with the limit ends Pi.
    hardy = sandbox.write("hardy.js", "export default () => void process.on('SIGXFSZ', () => {});")
    pi = await sandbox.rpc("--extension", hardy)
    await pi.run("before")
    file = (await pi.state()).session_file
    with files_end_at(psutil.Process(pi.process.pid), file.stat().st_size + 20):
        await pi.run("no room")
    await pi.run("after")
    entries = [json.loads(line) for line in file.read_text().splitlines()]
    assert {each.get("parentId") for each in entries} <= {None, *(each["id"] for each in entries)}
    assert "after" in str(entries)


@limits_others
async def test_answers_outlast_failing_writes_and_nothing_runs_off_the_record(sandbox):
    sandbox.configure(gate={"blockLevel": "high"})
    sandbox.install("gate", "subagents", "team")
    release = threading.Event()
    act(sandbox, "You are a subagent", Reply("the child's answer", until=release))
    act(sandbox, "You are ann,", Reply("the member's answer", until=release))
    sandbox.model.script(call("subagent_create", prompt="go") + call("agent", description="", prompt="go", name="ann"))
    pi = await sandbox.rpc("--team", "crew")
    await pi.run("go")
    await eventually(lambda: sum(each.reply.until is release for each in sandbox.model.requests) == 2)
    with files_end_at(host_of(pi), 0):
        release.set()
        sandbox.model.script(call("bash", command="touch made"))
        await pi.run("touch it")
        assert "could not put it on record" in pi.tool_results[-1]
        await asyncio.sleep(0.3)
    await eventually(lambda: said_to(sandbox, "the child's answer") and said_to(sandbox, "the member's answer"))
    assert not (sandbox.project / "made").exists()


async def test_a_killed_host_loses_neither_a_members_first_answer_nor_a_childs_command(sandbox):
    sandbox.install("subagents", "team")
    first, never = threading.Event(), threading.Event()
    act(sandbox, "You are a subagent", call("bash", command="sleep 300 > /dev/null 2>&1 & echo $! > pid"), say("left"))
    act(sandbox, "You are ann,", Reply("first answer", until=first), Reply(until=never))
    sandbox.model.script(
        call("subagent_create", prompt="go") + call("agent", description="", prompt="go", name="ann"), "started"
    )
    pi = await sandbox.rpc("--team", "crew")
    await pi.run("go")
    await eventually(lambda: said_to(sandbox, "left") and any(e.reply.until is first for e in sandbox.model.requests))
    sandbox.run("pikit", "team", "send", "ann", "and this")
    await asyncio.sleep(0.3)
    first.set()
    await eventually(lambda: any(each.reply.until is never for each in sandbox.model.requests))
    sleeper = psutil.Process(int((sandbox.project / "pid").read_text()))
    host_of(pi).kill()
    await eventually(lambda: said_to(sandbox, "no more") and said_to(sandbox, "first answer"))
    never.set()
    await pi.close()
    await eventually(lambda: not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE)


async def test_a_terminal_gets_the_team_with_the_session(web):
    sandbox = web.sandbox
    sandbox.model.script(call("team_create", name="crew"))
    first = await sandbox.rpc("--team", "crew")
    await first.run("go")
    state = await first.state()
    await first.close()
    await web.start()
    await web.prompt(state.session_id, "in the browser")
    await eventually(lambda: said_to(sandbox, "in the browser"))
    pi = await sandbox.rpc("--session", state.session_file)
    await eventually(lambda: not web.daemons()[0].children())
    async with asyncio.timeout(60):
        while "send_message" not in (await pi.run("lead") and sandbox.model.requests[-1].tools):  # noqa: ASYNC110
            await asyncio.sleep(0.2)


@pytest.mark.parametrize("daemon_knew_it", [True, False])
async def test_a_terminal_keeps_its_session_while_it_has_no_host(web, daemon_knew_it):
    web.sandbox.install("web")
    pi = await web.sandbox.rpc("--session", web.save("one", "before", "yes"))
    await pi.run("in the terminal")
    if daemon_knew_it:
        await web.start()
        await web.prompt("one", "attached")
        await eventually(lambda: said_to(web.sandbox, "attached"))
    # Pi cannot start another host while it is suspended.
    host, process = host_of(pi), psutil.Process(pi.process.pid)
    process.suspend()
    try:
        host.kill()
        await eventually(lambda: host.status() == psutil.STATUS_ZOMBIE and host.num_threads() <= 1)
        await (web.get("sessions") if daemon_knew_it else web.start())
        prompting = asyncio.create_task(web.prompt("one", "from the page"))
        await asyncio.sleep(3 if daemon_knew_it else 1)
        assert not web.daemons()[0].children()
    finally:
        process.resume()
    await prompting
    await eventually(lambda: "from the page" in str(pi.seen("message_end")))

    # What the first host left behind does not hold the session once Pi has another.
    await pi.command("new_session")
    await web.prompt("one", "in the browser")
    assert web.daemons()[0].children()


async def test_a_member_in_a_pane_keeps_its_pi_when_its_host_is_killed(sandbox):
    sandbox.install("team")
    release = threading.Event()
    act(sandbox, "You are ann,", Reply("worth the wait", until=release))
    sandbox.model.script(call("agent", description="", prompt="go", name="ann", runtime="pane"))
    sandbox.terminal("pi", "--team", "crew", "go", size=(200, 50))
    await eventually(lambda: any(each.reply.until is release for each in sandbox.model.requests))
    [host] = hosts_in_panes(sandbox)
    # Pi cannot start another host while it is suspended, and meanwhile the lead looks at its members.
    (pi := host.parent()).suspend()
    host.kill()
    await asyncio.sleep(1.5)
    pi.resume()
    release.set()
    await eventually(lambda: said_to(sandbox, "worth the wait"))
    assert not said_to(sandbox, "<status>failed")
    assert [each.parent() for each in hosts_in_panes(sandbox)] == [pi]


async def test_a_prompt_that_is_typed_during_a_takeover_follows_the_browsers_last_steps(web):
    file, hold = web.save("one", "before", "yes"), web.sandbox.write("hold", "")
    await web.start()
    watcher = await web.watch("one")
    await web.prompt("one", "first")
    await watcher.sees("ok")
    # It has read the file by the time that it loads this.
    slow = f"""
        import {{ existsSync, writeFileSync }} from "node:fs";
        export default async () => {{
          writeFileSync({json.dumps(f"{hold}.loaded")}, "");
          while (existsSync({json.dumps(str(hold))})) await new Promise((done) => setTimeout(done, 20));
        }};
    """
    pi = await web.sandbox.rpc("--session", file, "--extension", web.sandbox.write("slow.js", slow))
    await eventually(hold.with_suffix(".loaded").exists)
    web.model.script("meanwhile", "the end")
    await web.prompt("one", "second")
    await watcher.sees("meanwhile")
    hold.unlink()
    await pi.prompt("typed")
    await watcher.sees("the end")
    assert watcher.texts == ["before", "yes", "first", "ok", "second", "meanwhile", "typed", "the end"]
    assert web.model.requests[-1].texts("assistant") == ["yes", "ok", "meanwhile"]
