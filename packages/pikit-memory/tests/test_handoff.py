import json
import os
import sys
import uuid

import pytest

from pikit_core import PikitError
from pikit_core.testing import eventually, fail
from pikit_memory._handoff.artifacts import Artifacts
from pikit_memory._handoff.sessions import _within

# Stands in for Claude Code, which needs an account.
CLAUDE = f"""#!{sys.executable}
import json, os, sys, time
given = sys.stdin.read()
json.dump([sys.argv[1:], given, os.getcwd()], open(os.path.expanduser("~/claude.json"), "w"))
if "hang" in given.split():
    time.sleep(60)
print("Verdict: revise")
"""


def directory_of(project):
    workspace = (project.root / ".pi" / "workspace-id").read_text().strip()
    return project.sandbox.home / ".agent-handoff" / "workspaces" / str(uuid.UUID(workspace))


def front_matter(path):
    return dict(line.split(": ", 1) for line in path.read_text().split("---\n")[1].splitlines())


async def test_the_tool_and_the_command_keep_artifacts(project):
    async def tool(action, **arguments):
        return await project.use("handoff", action=action, **arguments)

    assert "no handoff artifacts" in await tool("list")
    assert not (project.root / ".pi" / "workspace-id").exists()
    answer, top = await tool("get_dir"), directory_of(project)
    assert answer == str(top)
    assert str(top) in await tool("init")
    assert json.loads((top / "workspace.json").read_text())["workspace_root"] == str(project.root)
    await tool("write", kind="plan", slug="Login Fix", title="Fix the login", content="First draft")
    await tool("write", filename="login-fix.plan.pi.md", content="Second draft")
    await tool("write", kind="log", slug="login-fix", content="one")
    await tool("write", kind="log", slug="login-fix", content="two", append=True)
    assert (top / "logs/login-fix.log.md").read_text().endswith("one\n\ntwo\n")
    plan = top / "plans/login-fix.plan.pi.md"
    assert {"artifact_type": "plan", "status": "draft", "author": "pi"}.items() <= front_matter(plan).items()
    assert "Second draft" in await tool("read", kind="plan", slug="login-fix")
    assert ["First draft" in each.read_text() for each in top.glob(".versions/plans/*/*")] == [True]
    await tool("review_request", plan="login-fix", reviewer="Codex", instructions="Mind the cookies")
    request = top / "tasks/login-fix.review-request.codex.md"
    assert (front_matter(request)["plan_path"], front_matter(request)["reviewer"]) == (str(plan), "codex")
    assert "secret" in await tool("write", slug="x", content=project.token)

    for command, name in {"new": "tasks/b.task", "plan": "plans/b.plan.pi", "decision": "decisions/b.decision"}.items():
        await project.type(f"/handoff {command} b A title")
        assert "# A title" in (top / f"{name}.md").read_text()
    assert "exists already" in await project.type("/handoff new b")
    assert "b.review-request.claude.md" in await project.type("/handoff review-request b")
    assert (await project.type("/handoff list plans")).count(".plan.") == 2
    assert "one\n\ntwo" in await project.type("/handoff read logs/login-fix.log.md")
    await project.type("/handoff archive b")
    assert len([*top.glob("archive/b.*")]) == 4
    assert await project.type("/handoff dir") == str(top)
    assert top.name in await project.type("/handoff info")
    assert "/handoff start" in await project.type("/handoff")
    assert project.pi.person.asked == []


@pytest.mark.alone
def test_no_name_leads_outside(project):
    artifacts, outside = Artifacts.prepared(project.root), project.sandbox.write("private.md", "ours")
    (link := artifacts.folder("task") / "link.task.md").symlink_to(outside)
    for name in ("../x.md", "tasks/../../x.md", str(outside), ".hidden", "other/x.md", "a\nb", "x" * 300):
        with pytest.raises(PikitError):
            artifacts.place_for(name, None)
    for name in (str(outside), "../workspace.json", "link", ""):
        with pytest.raises(PikitError):
            artifacts.read(artifacts.matching(name)[0])
    with pytest.raises(PikitError, match="is a link"):
        artifacts.write("task", link, "", "theirs")
    with pytest.raises(PikitError, match="1 MiB"):
        artifacts.write("task", artifacts.path_for("task", "big"), "", "é" * 600_000)
    assert outside.read_text() == "ours"


@pytest.mark.alone
def test_artifacts_of_other_tools_are_found_and_appended_to_as_they_are(project):
    artifacts = Artifacts.prepared(project.root)
    plan = artifacts.folder("plan") / "V1.2.plan.codex.md"
    plan.write_bytes(before := b"\xef\xbb\xbf---\r\nartifact_type: plan\r\n---\r\n\r\nTheirs")
    assert artifacts.matching("v1.2") == artifacts.matching(f"@{plan}") == [plan]
    artifacts.write(*artifacts.place_for(plan.name, None), "", "Ours\ntoo", "append")
    assert plan.read_bytes() == before + b"\r\n\r\nOurs\r\ntoo\r\n"
    assert artifacts.read(plan) == "---\nartifact_type: plan\n---\n\nTheirs\n\nOurs\ntoo\n"


@pytest.mark.alone
def test_long_artifacts_share_the_room_that_short_ones_leave():
    short, long, longer = _within(["a" * 10, "b" * 900, "c" * 5000], 1010)
    assert (short, long.count("b"), longer.count("c")) == ("a" * 10, 500, 500)
    assert _within(["a" * 10, "b" * 900], 1000) == ["a" * 10, "b" * 900]


async def test_a_fresh_session_starts_from_a_handoff(project):
    project.sandbox.add_model("other")
    pi = await project.start()
    assert "no handoff" in await project.type("/handoff start")
    assert "Nothing has been said" in await project.type("/handoff save login")
    await pi.command("set_model", provider="scripted", modelId="other")
    await pi.run("The login form forgets the user")
    project.model.script(fail(400))
    assert "did not answer" in await project.type("/handoff save login")
    project.model.script(f"## Next steps\nRenew the cookie with {project.token}.")
    assert "/handoff start login" in await project.type("/handoff save login write the test")
    assert "forgets the user" in project.model.requests[-1].last
    assert "write the test" in project.model.requests[-1].system
    await project.type("/handoff decision login Keep sessions")
    before = (await pi.command("get_state"))["sessionFile"]
    assert "No artifact" in await project.type("/handoff start logout")
    assert (await pi.command("get_state"))["sessionFile"] == before

    asked = len(project.model.requests)
    await pi.prompt("/handoff start login Go on.")
    await eventually(lambda: len(project.model.requests) > asked)
    request = project.model.requests[-1]
    handed, prompt = request.texts("user")
    assert (prompt, request.model) == ("Go on.", "other")
    assert handed.index("Keep sessions") < handed.index("Renew the cookie with [secret]")
    assert "forgets" not in handed
    assert (await pi.command("get_state"))["sessionFile"] != before
    assert not [each for each in pi.notices if "outside its bucket" in each]


@pytest.mark.alone
def test_print_mode_waits_for_the_fresh_session(project):
    artifacts = Artifacts.prepared(project.root)
    artifacts.write("task", artifacts.path_for("task", "login"), "", "Renew the cookie")
    project.sandbox.install("memory")
    project.model.script("Renewed.")
    assert project.sandbox.run("pi", "-p", "/handoff start login Go on.").stdout == "Renewed.\n"
    assert "Renew the cookie" in project.model.requests[0].texts("user")[0]


@pytest.mark.alone
async def test_claude_reviews_a_plan_only_with_the_users_word(project):
    sandbox = project.sandbox
    sandbox.write(sandbox.home / "bin" / "claude", CLAUDE).chmod(0o755)
    sandbox.env["PATH"] = f"{sandbox.home / 'bin'}{os.pathsep}{sandbox.env['PATH']}"
    await project.type("/handoff plan login Renew cookies")
    record, review = sandbox.home / "claude.json", directory_of(project) / "reviews/login.review.claude.md"
    project.pi.person.answer(False, True, True)
    assert "did not agree" in await project.use("handoff", action="run_claude_review", plan="login", confirm=False)
    assert not record.exists()
    slow = {"instructions": "hang", "timeoutSeconds": 0.2}
    assert "did not finish" in await project.use("handoff", action="run_claude_review", plan="login", **slow)
    assert not review.exists()
    assert "Verdict: revise" in await project.use("handoff", action="run_claude_review", plan="login")
    assert front_matter(review)["reviewer"] == "claude"
    assert "Verdict" in await project.type("/handoff claude-review --yes --model opus login Mind $(this)")
    arguments, given, cwd = json.loads(record.read_text())
    assert (arguments[0], arguments[-2:], cwd) == ("--print", ["--model", "opus"], str(project.root))
    assert arguments[arguments.index("--tools") + 1] == "Read,Grep,Glob"
    denied = {*arguments[arguments.index("--disallowedTools") : arguments.index("--tools")]}
    secrets = ("//**/.env", "//**/*.pem", "//**/secrets.json", "~/.aws/credentials", f"/{sandbox.agent_dir}/auth.json")
    assert {f"Read({path})" for path in secrets} <= denied
    assert ("Mind $(this)" in given, "Renew cookies" in given, len(project.pi.person.asked)) == (True, True, 3)
