"""What only shows when packages meet."""

import json
import threading

import pytest

from pikit_core.testing import Reply, call, eventually, fail, say


def follow(sandbox, marker, *replies):
    """Script the agent whose first message is `marker`."""
    script = iter(replies)
    sandbox.model.rules.append(
        lambda request: next(script, say("done")) if request.texts("user")[0] == marker else None
    )


async def test_the_gate_and_the_secret_filter_bind_a_grandchild_in_another_process(sandbox):
    sandbox.install()
    sandbox.write(".env", "API_KEY=k3y-0f-the-k1ngdom\n")
    follow(sandbox, "middle", call("subagent_create", prompt="bottom", name="deep", transport="process"))
    follow(sandbox, "bottom", call("read", path=".env"), call("bash", command="touch made"))
    sandbox.model.script(call("subagent_create", prompt="middle"))
    pi = await sandbox.rpc()
    pi.person.answer("Deny")
    await pi.run("go")
    await eventually(
        lambda: any("<agent " in each.last for each in sandbox.model.requests if each.texts("user")[0] == "go")
    )
    assert [question.title.split("?")[0] for question in pi.person.asked] == ["deep: Allow this"]
    assert not (sandbox.project / "made").exists()
    sent = json.dumps([request.body for request in sandbox.model.requests])
    assert "API_KEY=__SECRET_" in sent
    assert "k1ngdom" not in sent + "".join(file.read_text() for file in sandbox.agent_dir.rglob("*.jsonl"))


async def test_a_scout_may_use_the_shell_only_to_read(sandbox):
    sandbox.install()
    sandbox.configure(gate={"blockLevel": "high"})
    follow(sandbox, "look", call("bash", command="echo seen"), call("bash", command="touch made"))
    sandbox.model.script(call("subagent_create", prompt="look", agent="scout"))
    sandbox.run("pi", "-p", "go")
    seen, refused = [each for each in sandbox.model.requests if each.texts("user")[0] == "look"][-1].texts("tool")
    assert seen == "seen\n"
    assert "only read" in refused


async def test_a_child_on_auto_fails_over_and_the_gates_classifier_works_on_auto(sandbox):
    sandbox.install()
    sandbox.configure(autoRouter={"efforts": {"medium": {"models": [sandbox.add_model(name) for name in "ab"]}}})
    follow(sandbox, "work", fail(429), call("bash", command="mystery || echo ran"))
    sandbox.model.rules.append(lambda request: None if request.tools else say("safe: it does not exist"))
    sandbox.model.script(call("subagent_create", prompt="work", model="auto/auto"))
    sandbox.run("pi", "-p", "go")
    child = [each for each in sandbox.model.requests if each.texts("user")[0] == "work"]
    assert [each.model for each in child] == ["a", "b", "b"]
    assert "ran\n" in child[-1].last


async def test_an_enter_that_ends_a_sentence_does_not_answer_a_question(sandbox):
    sandbox.install()
    sandbox.model.script(call("bash", command="touch made"))
    terminal = sandbox.terminal("pi", "go")
    await terminal.shows("Allow once")
    terminal.type("and then we")
    terminal.press("Enter", "Escape")
    await eventually(lambda: sandbox.model.requests[1:])
    assert not (sandbox.project / "made").exists()


def commit_once(sandbox):
    sandbox.write("a.txt", "one\n")
    for command in (["init"], ["add", "."], ["commit", "-m", "first"]):
        sandbox.run("git", *command)


async def test_a_childs_worktree_comes_back_as_a_branch_and_rewind_covers_other_children(sandbox):
    sandbox.install()
    sandbox.configure(gate={"blockLevel": "high"})
    commit_once(sandbox)
    (sandbox.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    follow(sandbox, "apart", call("bash", command="echo $PORT > port.txt"))
    follow(sandbox, "here", call("write", path="a.txt", content="by a child"))
    apart = call("subagent_create", prompt="apart", name="side", worktree=True)
    sandbox.model.script(apart + call("subagent_create", prompt="here"))
    sandbox.run("pi", "-p", "go")
    heard = "\n".join(sandbox.model.requests[-1].texts())
    assert "git merge side-1\n port.txt | 1 +" in heard
    assert int(sandbox.run("git", "show", "side-1:port.txt").stdout) >= 20000
    assert sandbox.run("git", "status", "--short").stdout == " M a.txt\n"
    sandbox.run("pi", "--continue", "-p", "/rewind 1 files")
    assert sandbox.run("git", "status", "--short").stdout == ""


async def test_children_and_the_main_checkouts_rules_follow_a_move(sandbox):
    sandbox.install()
    commit_once(sandbox)
    sandbox.write(".pi/damage-control-rules.yaml", "zeroAccessPaths: [a.txt]")
    held = threading.Event()
    follow(sandbox, "slow", Reply(until=held))
    sandbox.model.script(call("subagent_create", prompt="slow", name="w"))
    pi = await sandbox.rpc()
    await pi.run("go")
    sandbox.model.script(call("tool_search", query="worktree"), call("worktree", name="x", continuation="go on"))
    await pi.run("move")
    assert "A move would interrupt w." in pi.tool_results[-1]
    pi.person.answer(False, True)
    await pi.run("/worktree x")
    assert not (sandbox.project / ".pi/worktrees/x").exists()
    await pi.run("/worktree x")
    assert [each.title.startswith("Interrupt w to move?") for each in pi.person.asked] == [True, True]
    await eventually(lambda: any("interrupted" in str(each) for each in pi.seen("message_end")))
    held.set()
    sandbox.model.script(call("read", path="a.txt"))
    pi.person.answer("Deny")
    await pi.run("read it")
    assert "Refused" in pi.tool_results[-1]
    assert "".join(sandbox.model.requests[-1].texts()).count('<agent name="w"') == 1


async def test_a_new_session_asks_once_about_subagents_and_a_team(sandbox):
    sandbox.install()
    held = threading.Event()
    sandbox.model.script(
        call("team_create", name="crew"),
        call("agent", description="", prompt="slow", name="ann") + call("subagent_create", prompt="slow", name="w"),
    )
    sandbox.model.rules.append(lambda request: Reply(until=held) if "slow" in request.texts("user")[0] else None)
    pi = await sandbox.rpc("--team", "other")
    await pi.run("go")
    await eventually(lambda: sum(each.reply.until is held for each in sandbox.model.requests) == 2)
    pi.person.answer(False, True)
    assert (await pi.command("new_session"))["cancelled"]
    assert not (await pi.command("new_session"))["cancelled"]
    held.set()
    assert [each.title.partition(" for ")[0] for each in pi.person.asked] == ["Interrupt w, ann"] * 2


async def test_spend_is_counted_once_through_children_and_a_move(sandbox):
    sandbox.install()
    commit_once(sandbox)
    follow(sandbox, "middle", call("subagent_create", prompt="bottom", transport="process"))
    sandbox.model.script(call("subagent_create", prompt="middle") + call("subagent_create", prompt="forked", fork=True))
    sandbox.run("pi", "-p", "go", "/worktree x", "and more")
    served = sum(each.size // 4 + len(each.reply.text) // 4 + len(each.reply.calls) for each in sandbox.model.requests)
    found = json.loads(sandbox.run("pikit", "usage", "--json").stdout)
    assert (found["tokens"], found["responses"]) == (served, len(sandbox.model.requests))
    assert [each["project"] for each in found["projects"]] == [str(sandbox.project)]


@pytest.mark.parametrize("transport", ["shared", "process"])
async def test_the_session_budget_stops_a_child(sandbox, transport):
    sandbox.install()
    sandbox.add_model("dollar", cost={"input": 0, "output": 1_000_000, "cacheRead": 0, "cacheWrite": 0})
    sandbox.configure(autoRouter={"budget": {"session": 3}})
    follow(sandbox, "spend", *[call("bash", command="sleep 0.1")] * 20)
    sandbox.model.script(call("subagent_create", prompt="spend", model="dollar", transport=transport))
    assert "budget.session" in sandbox.run("pi", "-p", "go", check=False).stderr
    assert [each.model for each in sandbox.model.requests].count("dollar") == 3


async def test_the_gate_judges_every_path_of_a_batch_or_patch(sandbox):
    sandbox.install()
    commit_once(sandbox)
    sandbox.write("kept.txt", "kept\n")
    sandbox.write(".pi/damage-control-rules.yaml", "noDeletePaths: [kept.txt]")
    outside = sandbox.write("../outside.txt", "one\n")
    sections = [
        "Update File: ../outside.txt\n-one\n+two",
        "Update File: a.txt\n*** Move to: ../moved.txt",
        "Update File: kept.txt\n*** Move to: other.txt",
        "Delete File: kept.txt",
        "Update File: a.txt\n*** Move to: b.txt",
    ]
    patches = [call("edit", patch=f"*** Begin Patch\n*** {each}\n*** End Patch") for each in sections]
    both = [{"oldText": "one", "newText": "two", "path": path} for path in ("a.txt", str(outside))]
    sandbox.model.script(call("edit", multi=both), *patches)
    sandbox.run("pi", "-p", "go")
    assert [each.startswith("Refused") for each in sandbox.model.requests[-1].texts("tool")] == [True] * 5 + [False]
