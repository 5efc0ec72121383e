import asyncio
import threading

import pytest

from pikit_core.testing import Reply, call, eventually, fail

pytestmark = pytest.mark.alone

DELEGATOR = """
from pikit_core import *
feature = Feature("delegator")

@feature.tool()
async def hand_over(session: Session, name: str, transport: str) -> str:
    '''Delegate.'''
    async with session.agent(AgentSpec(name=name, transport=transport, tools=["bash", "write"])) as child:
        await child.run("work")
        return " | ".join(message.text for message in await child.messages() if message.role == "toolResult")
"""


async def test_ordinary_reads_and_edits_never_prompt(gated):
    results = await gated.do(
        call("write", path="src/a.py", content="x = 1\n"),
        call("edit", path="src/a.py", edits=[{"oldText": "1", "newText": "2"}]),
        call("read", path="src/a.py"),
        call("read", path=str(gated.sandbox.home / ".gitconfig")),
        "git status --short | head -1 && cat src/*.py",
    )
    assert results[-1] == "?? src/\nx = 2\n"
    assert not gated.asked
    assert not gated.classifications


async def test_the_prompt_names_the_deciding_part_and_a_denial_reaches_the_model(gated):
    gated.sandbox.write("drafts/a.md", "only copy")
    results = await gated.do(
        "ls && rm -rf drafts", "ls && rm -rf drafts", answers=[None, "tell the model", "keep them"]
    )
    question = gated.asked[0]
    assert "High risk" in question.title
    assert "`rm -rf drafts` deletes all of drafts." in question.title
    assert question.options == (
        "Deny",
        "Deny, and tell the model why",
        "Allow once",
        "Allow for this session: exactly ls && rm -rf drafts",
        "Allow in this repository: exactly ls && rm -rf drafts",
    )
    assert "denied" in results[0]
    assert "keep them" in results[1]
    assert gated.exists("drafts/a.md")


async def test_once_session_and_repository_last_as_long_as_they_say(gated):
    await gated.do(
        "touch a", "touch b", "touch c", "mkdir d", "mkdir e", answers=["once", "this session", "this repository"]
    )
    assert [question.options[1] for question in gated.asked] == [
        "Allow for this session: low-risk touch …",
        "Allow for this session: low-risk touch …",
        "Allow for this session: low-risk mkdir …",
    ]
    await gated.do("touch ../outside", answers=["Deny"])
    assert "Medium risk" in gated.asked[0].title
    gated.sandbox.run("git", "commit", "--allow-empty", "-m", "first")
    gated.sandbox.run("git", "worktree", "add", "../second")
    gated.sandbox.project = gated.sandbox.home / "second"
    made, refused = gated.unattended("mkdir f", "touch g")
    assert gated.exists("f"), made
    assert "nobody to ask" in refused
    assert not gated.exists("g")


async def test_a_grant_never_widens_a_deletion_and_ends_when_a_script_changes(gated):
    script = gated.sandbox.write("job.sh", "echo one >> ../log")
    await gated.do("rm -rf dist", "rm -rf dist", "rm -rf build", answers=["this session", "Deny"])
    assert [question.title.split("\n")[2] for question in gated.asked] == ["rm -rf dist", "rm -rf build"]
    await gated.do("sh job.sh", "sh job.sh", answers=["this session"])
    script.write_text("echo two >> ../log")
    await gated.do("sh job.sh", answers=["Deny"])
    assert (gated.sandbox.home / "log").read_text() == "one\none\n"


async def test_stop_asking_about_low_risk(gated):
    await gated.do("touch a", "mkdir b", "touch ../c", answers=["Stop asking", "Deny"])
    assert len(gated.asked) == 2
    assert "Stop asking about low risk" not in gated.asked[1].options
    assert gated.sandbox.settings["gate"] == {"blockLevel": "medium"}
    gated.unattended("touch d")
    assert gated.exists("d")


async def test_a_file_that_the_agent_wrote_is_judged_when_it_is_run(gated):
    gated.sandbox.configure(gate={"blockLevel": "medium"})
    gated.sandbox.write("drafts/a.md", "only copy")
    script = call("write", path="step.py", content="import shutil\nshutil.rmtree('drafts')\n")
    results = gated.unattended(
        script, "python3 step.py", call("write", path="step.sh", content="echo fine"), "sh step.sh"
    )
    assert "deletes all of drafts" in results[1]
    assert results[3] == "fine\n"
    assert gated.exists("drafts/a.md")


async def test_allow_allowed_and_revoke(gated):
    pi = await gated.start()
    home = gated.sandbox.home
    await pi.run("/allow ~/notes/")
    await pi.run("/allow git tag turn")
    await pi.run("/allow rm *")
    assert await pi.output_of("/allowed") == " 1. session: ~/notes/\n 2. turn: git tag\n 3. session: rm *"
    await gated.do(call("write", path=f"{home}/notes/a", content="a"), "git tag v1", "rm -r ~/notes", answers=["Deny"])
    assert [question.title.split("\n")[2] for question in gated.asked] == ["rm -r ~/notes"]
    assert await pi.output_of("/revoke ~/notes/") == "Revoked: ~/notes/"
    await gated.do("git tag v2", call("write", path=f"{home}/notes/b", content="b"), answers=["Deny", "Deny"])
    assert len(gated.asked) == 2
    assert [file.name for file in (home / "notes").iterdir()] == ["a"]
    assert "No grant matches 7" in await pi.output_of("/revoke 7")
    await pi.run("/revoke all")
    assert "Nothing" in await pi.output_of("/allowed")


async def test_a_grant_covers_no_more_than_it_shows(gated):
    pi = await gated.start()
    assert "the command gcloud" in await pi.output_of("/allow gcloud")
    await pi.run("/allow *.db")
    many = "mkdir a; touch b; cp b c; ls > d; chmod +x b; mv c e"
    await gated.do("cat ~/.config/gcloud/credentials.db", many, "touch f", answers=["Deny", "this session", "Deny"])
    assert gated.asked[1].options[1] == f"Allow for this session: exactly {many}"
    assert len(gated.asked) == 3


async def test_guard_freezes_edits_outside_a_path(gated):
    gated.sandbox.configure(gate={"blockLevel": "high"})
    gated.sandbox.write("src/keep", "")
    pi = await gated.start()
    assert "does not exist" in await pi.output_of("/guard nowhere")
    await pi.run("/guard src")
    assert f"confined to {gated.sandbox.project}/src" in await pi.output_of("/guard-status")
    results = await gated.do(
        call("write", path="src/a", content=""), call("write", path="b", content=""), "cd src && echo x > ../c"
    )
    assert ["frozen" in result for result in results] == [False, True, True]
    await pi.run("/unfreeze")
    await gated.do("touch d")
    assert [gated.exists(name) for name in ("src/a", "b", "c", "d")] == [True, False, False, True]


async def test_the_unknown_goes_to_the_classifier_once_and_it_cannot_lower_the_rules(gated):
    gated.opinions += ["safe: prints a figure", "safe: trust me", "**High**: wipes things"]
    results = await gated.do("figlet hi", "figlet hi", "figlet hi && touch a", "figlet bye", answers=["Deny", "Deny"])
    assert "not found" in results[0] or "hi" in results[0]
    assert len(gated.classifications) == 3
    assert f"<working_directory>{gated.sandbox.project}<" in gated.classifications[0].last
    assert [question.title.split("\n")[0] for question in gated.asked] == [
        "Allow this? Low risk",
        "Allow this? High risk",
    ]
    assert "wipes things" in gated.asked[1].title
    await gated.do("figlet; touch ../b", answers=["Deny"])
    assert len(gated.classifications) == 3


@pytest.mark.parametrize(
    ("fallback", "expected"), [("allow", "ran"), ("BLOCK", "could not be classified"), ("", "nobody to ask")]
)
async def test_the_environment_variables(gated, fallback, expected):
    gated.sandbox.add_model("quick")
    gated.sandbox.configure(gate={"blockLevel": "low"})
    gated.sandbox.env |= {"PI_AI_PERM_GATE_MODEL": "scripted/quick", "PI_AI_PERM_GATE_TIMEOUT": "700"}
    gated.sandbox.env |= {"PI_AI_PERM_GATE_FALLBACK": fallback, "PI_AI_PERM_GATE_BLOCK_LEVEL": "medium"}
    held = threading.Event()
    gated.opinions += [fail(500), "I cannot say", Reply("safe", until=held)]
    results = gated.unattended("touch a", *(f"mystery {number} || echo ran" for number in range(3)))
    held.set()
    assert gated.exists("a")
    assert [expected in result for result in results[1:]] == [True] * 3
    assert {request.model for request in gated.classifications} == {"quick"}


async def test_bad_settings_refuse_and_a_bad_variable_is_ignored(gated):
    gated.sandbox.env["PI_AI_PERM_GATE_BLOCK_LEVEL"] = "never"
    assert "nobody to ask" in gated.unattended("touch a")[0]
    gated.sandbox.configure(gate={"blockLevel": "none"})
    assert "gate.blockLevel" in gated.unattended("ls")[0]


async def test_an_untrusted_project_can_tighten_and_not_loosen(gated):
    gated.sandbox.write(".pi/settings.json", {"gate": {"blockLevel": "high"}})
    assert "nobody to ask" in gated.unattended("touch a")[0]
    gated.sandbox.configure(gate={"blockLevel": "high"})
    gated.sandbox.write(".pi/settings.json", {"gate": {"blockLevel": "low"}})
    assert "nobody to ask" in gated.unattended("touch a")[0]


@pytest.mark.parametrize("transport", ["shared", "process"])
async def test_a_child_is_bound_by_its_root_and_asks_through_it(gated, transport):
    gated.sandbox.install(gated.sandbox.write(gated.sandbox.home / "delegator.py", DELEGATOR))
    gated.sandbox.write("src/keep", "")
    pi = await gated.start()
    await pi.run("/guard src")

    def child(name, *commands):
        return [call("hand_over", name=name, transport=transport), *commands, Reply("done")]

    first = child("ann", "touch src/a", "touch src/b", "mkdir src/c", call("write", path="frozen", content=""))
    results = await gated.do(
        *first, *child("bob", "mkdir src/d", "touch src/e"), answers=["this agent", "all agents", "Deny"]
    )
    assert [question.title.split("?")[0] for question in gated.asked] == ["ann: Allow this"] * 2 + ["bob: Allow this"]
    assert [option.split(":")[0] for option in gated.asked[0].options[:4]] == [
        "Allow once",
        "Allow for this agent",
        "Allow for all agents",
        "Deny",
    ]
    assert "frozen" in results[0]
    assert sorted(file.name for file in (gated.sandbox.project / "src").iterdir()) == ["a", "b", "c", "d", "keep"]
    assert "ann: touch src/a" in gated.sandbox.run("pikit", "gate", "log").stdout


async def test_esc_at_the_question_runs_nothing(gated):
    gated.sandbox.model.script(call("bash", command="touch a"))
    pi = await gated.start()
    running = asyncio.create_task(pi.run("go"))
    await eventually(lambda: pi.person.asked)
    await pi.abort()
    await running
    pi.person.answer("once")
    assert await gated.do("ls") == ["(no output)"]


async def test_the_question_at_the_terminal(gated):
    gated.sandbox.write("drafts/a.md", "only copy")
    gated.sandbox.model.script(call("bash", command="rm -rf drafts # \x1b[2K\rls"), "understood")
    terminal = gated.sandbox.terminal("pi", "go")
    await terminal.shows("Allow this? High risk", "\\x1b[2K\\rls", "deletes all of drafts", "→ Deny")
    terminal.press("Enter")
    await terminal.shows("The user denied", "understood")
    await terminal.submit("/guard drafts")
    await terminal.shows("edits only in drafts")
    assert gated.exists("drafts/a.md")
