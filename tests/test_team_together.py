"""What shows only when teams meet the gate, worktrees and subagents."""

import json
import threading

from pikit_core.testing import Reply, call, eventually, say


def act(sandbox, name, *replies):
    script = iter(replies)
    sandbox.model.rules.append(
        lambda request: next(script, say("done")) if f"You are {name}, a member" in request.system else None
    )


def results_of(sandbox, name):
    return [each for each in sandbox.model.requests if f"You are {name}," in each.system][-1].texts("tool")


def states(sandbox):
    [team] = json.loads(sandbox.run("pikit", "team", "status", "--json").stdout)
    return {member["name"]: member["state"] for member in team["members"]}


async def test_mail_needs_no_leave_and_a_members_command_does(sandbox):
    sandbox.install()
    act(sandbox, "ann", call("send_message", to="lead", message="hi"), call("bash", command="touch made"))
    tasks = call("task_create", subject="a") + call("task_update", task_id=1, status="deleted")
    sandbox.model.script(tasks, call("agent", description="", prompt="go", name="ann"))
    pi = await sandbox.rpc("--team", "crew")
    await pi.run("go")
    await eventually(lambda: pi.person.asked)
    assert [each.title.split("?")[0] for each in pi.person.asked] == ["ann: Allow this"]
    await eventually(lambda: states(sandbox)["ann"] == "waiting")
    pi.person.answer("Deny")
    await eventually(lambda: states(sandbox)["ann"] == "idle")
    assert not (sandbox.project / "made").exists()
    assert results_of(sandbox, "ann")[0] == "Sent to lead."


async def test_an_assertions_check_passes_the_gate_and_the_secret_filter(sandbox):
    sandbox.install()
    sandbox.write(".env", "API_KEY=k3y-0f-the-k1ngdom\n")
    sandbox.write("notes.txt", "it is k3y-0f-the-k1ngdom\n")
    claims = [
        {"id": "A1", "tag": "test", "text": "x", "check": "touch made"},
        {"id": "A2", "tag": "code-grep", "text": "y", "check": "it is", "path": "notes.txt"},
    ]
    sandbox.model.script(
        call("set_assertions", assertions=claims), *(call("update_assertion", id=each["id"]) for each in claims)
    )
    pi = await sandbox.rpc("--solo")
    pi.person.answer("Deny")
    await pi.run("go")
    _, refused, proven = sandbox.model.requests[-1].texts("tool")
    assert "Refused by the gate" in refused
    assert not (sandbox.project / "made").exists()
    assert ("1/2 proven" in proven, "k1ngdom" in proven) == (True, False)


async def test_members_in_worktrees_and_a_panes_question_in_the_leads_terminal(sandbox):
    sandbox.install()
    sandbox.write("a.txt", "one\n")
    for command in (["init"], ["add", "."], ["commit", "-m", "first"]):
        sandbox.run("git", *command)
    act(sandbox, "ann", call("write", path="ann.txt", content="a"))
    act(sandbox, "bob", call("bash", command="touch bob.txt"))
    act(sandbox, "eve", call("bash", command="touch eve.txt"))
    apart = {"description": "", "prompt": "go", "isolation": "worktree"}
    sandbox.model.script(
        call("team_create", name="crew", worktree_base="trees"),
        call("agent", name="ann", **apart)
        + call("agent", name="bob", runtime="pane", **apart)
        + call("agent", name="eve", runtime="pane", subagent_type="reviewer", description="", prompt="go"),
    )
    terminal = sandbox.terminal("pi", "--team", "crew", "go", size=(200, 80))
    await terminal.shows("bob: Allow this")
    terminal.press("Enter")
    await terminal.shows("crew: ○3")
    await eventually(
        lambda: all(f"git merge {name}-1" in str(sandbox.model.requests[-1].body) for name in ("ann", "bob"))
    )
    assert "only read" in results_of(sandbox, "eve")[0]
    assert sandbox.run("git", "status", "--short").stdout == ""
    for name in ("ann", "bob"):
        assert f"{name}.txt" in sandbox.run("git", "ls-tree", f"{name}-1").stdout
        assert (sandbox.project / "trees" / f"{name}-1" / f"{name}.txt").exists()


async def test_a_member_in_a_pane_is_bound_and_paid_for_by_its_lead(sandbox):
    sandbox.add_model("dollar", cost={"input": 0, "output": 1_000_000, "cacheRead": 0, "cacheWrite": 0})
    sandbox.configure(team={"maxCost": 3})
    sandbox.install()
    sandbox.write("open/a", "")
    act(sandbox, "ann", *(call("bash", command=f"touch {name}") for name in ("frozen", "open/b", "open/c", "open/d")))
    sandbox.model.script(call("agent", description="", prompt="go", name="ann", runtime="pane", model="dollar"))
    terminal = sandbox.terminal("pi", "--team", "crew", "/guard open", "/allow touch", "go", size=(200, 80))
    await eventually(lambda: "maxCost is 3" in str([each.body for each in sandbox.model.requests[-1:]]))
    assert "frozen all edits" in results_of(sandbox, "ann")[0]
    assert sorted(each.name for each in sandbox.project.glob("**/[a-df]*")) == ["a", "b", "c"]
    await terminal.shows("$3.00")
    # The team goes along to a new session, which has a budget of its own and no grant.
    await terminal.submit("/new")
    await terminal.shows("New session started", "crew: ✗1")
    sandbox.run("pikit", "team", "send", "ann", "go on")
    await terminal.shows("ann: Allow this")
    terminal.press("Escape")
    await terminal.hides("ann: Allow this")


async def test_a_personas_helpers_and_memory(sandbox):
    sandbox.add_model("small")
    sandbox.install()
    front = "readOnly: true\nhasMemory: yes\nsubagents:\n  input-sweep:\n    model: small\n    tools: read,bash"
    sandbox.write(sandbox.agent_dir / "agents/auditor.md", f"---\n{front}\n---\nAudit.")
    act(
        sandbox,
        "ann",
        call("memory_capture", type="pitfall", content="The parser drops tabs."),
        call("subagent_create", agent="auditor/input-sweep", prompt="Sweep"),
    )
    sweeping = iter([call("bash", command="touch made")])
    sandbox.model.rules.append(lambda request: next(sweeping, say("Swept")) if request.model == "small" else None)
    sandbox.model.script(call("agent", description="", prompt="go", name="ann", subagent_type="auditor"))
    sandbox.run("pi", "--team", "crew", "-p", "go")
    ann = [each for each in sandbox.model.requests if "You are ann," in each.system][-1]
    assert ("auditor/input-sweep" in ann.system, "Swept" in str(ann.texts())) == (True, True)
    helper = [each for each in sandbox.model.requests if each.model == "small"][-1]
    assert (helper.tools, "only read" in helper.last) == (["read", "bash"], True)
    assert "drops tabs" in next(sandbox.agent_dir.glob("memory/projects/*/*.md")).read_text()


async def test_a_member_whose_worktree_is_not_ready_is_stopped_with_its_team(sandbox):
    sandbox.install()
    sandbox.write(".pi/worktrees/setup.sh", 'touch "$HOME/began"; until test -e "$HOME/end"; do sleep 0.05; done')
    for command in (["init"], ["commit", "--allow-empty", "-m", "first"]):
        sandbox.run("git", *command)
    sandbox.model.script(call("agent", description="", prompt="go", name="ann", isolation="worktree"), "Started")
    pi = await sandbox.rpc("--approve", "--team", "crew")
    await pi.run("go")
    never = threading.Event()
    await eventually((sandbox.home / "began").exists)
    assert states(sandbox)["ann"] == "waiting"
    sandbox.model.rules.append(lambda request: Reply(until=never) if "You are ann," in request.system else None)
    sandbox.model.script(call("team_delete", team_id="crew"))
    await pi.prompt("never mind")
    await eventually(lambda: states(sandbox)["ann"] == "stopped")
    sandbox.write(sandbox.home / "end", "")
    await eventually(lambda: len(pi.tool_results) == 2)
    assert "<status>killed</status>" in pi.tool_results[1]
    never.set()
