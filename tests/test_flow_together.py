"""Goals and the context guard, beside the gate and subagents."""

import base64
import json
import random
import re
import threading
from pathlib import Path

from pikit_core.testing import Reply, call, eventually, say

DONE = call("update_goal", status="complete")
COMPACT = (
    call("tool_search", query="request_compaction"),
    say("more " * 100) + call("request_compaction", continuationPrompt="Go on"),
)


def prepare(sandbox):
    sandbox.install()
    sandbox.env["TMPDIR"] = str(sandbox.home.parent)
    sandbox.configure(compaction={"keepRecentTokens": 50})


async def test_no_secret_passes_a_check_or_a_shortened_output_and_the_gate_asks_nothing(sandbox):
    prepare(sandbox)
    sandbox.write(".env", "API_KEY=k3y-0f-the-k1ngdom\n")
    for name, count in (("short.log", 300), ("long.log", 3000)):
        sandbox.write(name, "fine\n" * count + "error: bad key k3y-0f-the-k1ngdom\n" + "fine\n" * count)
    plan = call("update_plan", tasks=[{"text": "a"}])
    sandbox.model.script(
        *(call("bash", command=f"cat {name}.log") for name in ("short", "long")),
        *(call("tool_search", query="update_plan"), plan, call("get_goal"), DONE),
    )
    pi = await sandbox.rpc()
    await pi.prompt("/goal --max 1 --verify 'cat .env; false' look")
    await eventually(lambda: pi.seen("agent_settled"))
    short, long, *_, check = pi.tool_results
    assert all("__SECRET_" in each for each in (short, long, check))
    files = [re.search(r"full output: (\S+)\]", each)[1] for each in (short, long)]
    sandbox.model.script(call("read", path=files[0], offset=301, limit=1))
    await pi.run("more")
    assert pi.tool_results[-1].startswith("error: bad key __SECRET_")
    sent = json.dumps([request.body for request in sandbox.model.requests])
    assert "k1ngdom" not in sent + "".join(Path(each).read_text() for each in files)
    assert not pi.person.asked


async def test_a_key_stays_hidden_where_a_cut_falls_within_it(sandbox):
    prepare(sandbox)
    chance = random.Random(1)
    keys = [[base64.b64encode(chance.randbytes(48)).decode() for _ in range(26)] for _ in "ab"]
    for name, key in zip("ab", keys, strict=True):
        block = ["-----BEGIN RSA PRIVATE KEY-----", *key, "-----END RSA PRIVATE KEY-----"]
        sandbox.write(f"{name}.txt", "\n".join(["x"] * 110 + block + ["y"] * 30))
    sandbox.model.script(call("read", path="a.txt"), DONE)
    pi = await sandbox.rpc()
    await pi.prompt("/goal --max 1 --verify 'cat b.txt; false' look")
    await eventually(lambda: pi.seen("agent_settled"))
    assert [result.count("__SECRET_") for result in pi.tool_results] == [26, 9]
    assert "END RSA PRIVATE KEY-----\n\n[30 more lines in file. Use offset=139" in pi.tool_results[0]
    assert not [line for key in keys for line in key if line in "".join(pi.tool_results)]


async def test_a_goal_waits_for_a_child_which_gets_its_own_copy_of_a_file(sandbox):
    prepare(sandbox)
    sandbox.write("a.txt", text := "some words\n" * 100)
    read, release = call("read", path="a.txt"), threading.Event()
    child = iter([Reply(until=release) + read, say("child is done")])
    sandbox.model.rules.append(lambda request: next(child) if "You are a subagent" in request.system else None)
    sandbox.model.script(read, call("subagent_create", prompt="Goal: look"), "waiting", DONE)
    pi = await sandbox.rpc()
    try:
        await pi.run("Goal: delegate")
        assert (await pi.output_of("/goal")).startswith("Goal active (round 1 of")
    finally:
        release.set()
    await pi.notice("Goal done (round 1 of")
    last = [request for request in sandbox.model.requests if "You are a subagent" in request.system][-1]
    assert (last.last, "update_goal" in last.tools) == (text, False)


async def test_a_goals_tokens_stop_a_child_in_a_process_of_its_own(sandbox):
    prepare(sandbox)
    sandbox.configure(subagents={"transport": "process"})
    # Its first reply uses up the tokens, and its second never comes.
    child = iter([say("word " * 40_000) + call("ls"), held := Reply(until=threading.Event())])
    sandbox.on_close(held.until.set)
    sandbox.model.rules.append(lambda request: next(child) if "You are a subagent" in request.system else None)
    sandbox.model.script(call("subagent_create", prompt="look"), "waiting")
    pi = await sandbox.rpc()
    await pi.prompt("/goal --tokens 30k delegate")
    await pi.notice("Goal out of budget")
    await eventually(lambda: "the goal's tokens are used up" in str(pi.seen("message_end")))


def test_a_goal_goes_on_through_a_compaction_that_it_asked_for(sandbox):
    prepare(sandbox)
    sandbox.model.rules.append(lambda request: None if request.tools else say("SUMMARY"))
    sandbox.model.script(*COMPACT, "resumed", DONE, "finished")
    assert sandbox.run("pi", "-p", "/goal Paint the fence").stdout == "finished\n"
    resumed = next(request for request in sandbox.model.requests if request.reply.text == "resumed")
    assert ["SUMMARY" in resumed.texts("user")[0], "Paint the fence" in "".join(resumed.texts())] == [True, True]


async def test_esc_during_that_compaction_pauses_the_goal(sandbox):
    prepare(sandbox)
    summary = Reply(until=threading.Event())
    sandbox.model.rules.append(lambda request: None if request.tools else summary)
    sandbox.model.script(*COMPACT)
    pi = await sandbox.rpc()
    try:
        await pi.prompt("Goal: Paint the fence")
        await eventually(lambda: any(request.reply is summary for request in sandbox.model.requests))
        await pi.abort()
        await pi.notice("Goal paused")
    finally:
        summary.until.set()
