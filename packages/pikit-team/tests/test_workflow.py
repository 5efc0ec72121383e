"""A planner, a coder and a reviewer, in real Pi."""

import json
import re

import psutil
import pytest

from pikit_core.testing import call, eventually, fail, say
from pikit_team._panes import Pane
from pikit_team._workflow import progress_of

PHASES = "planning plan-review planning plan-review implementing reviewing fixing final-review done".split()
FIXED = 'def greet():\n    return "Hello"\n'


def act_by_phase(stage, hold_in=None):
    """Replies follow from the conversation alone, so that they are the same after a crash."""
    held = stage.hold()

    def reply(request):
        if "a member of the team" not in request.system:
            return None
        assignment = next(text for text in reversed(request.texts("user")) if "Phase: " in text)
        phase = re.findall(r"Phase: ([\w-]+)", assignment)[-1]
        if phase == hold_in and not held.until.is_set():
            return held
        if phase == "planning":
            return say("Return Hello, and check it." if "no check" in assignment else "Return Hello.")
        if phase == "plan-review":
            return say("Good.\nVERDICT: APPROVE" if "check it" in assignment else "It has no check.\nVERDICT: REJECT")
        if request.roles[-1] != "tool" and phase in ("implementing", "fixing"):
            return call("write", path="app.py", content=FIXED if "misspelt" in assignment else FIXED.replace("ll", "l"))
        if request.roles[-1] != "tool":
            return call("read", path="app.py")
        if phase in ("implementing", "fixing"):
            return say("I wrote app.py.")
        return say("VERDICT: APPROVE" if "Hello" in request.last else "It is misspelt.\n**Verdict: reject**")

    stage.model.rules.insert(0, reply)
    return held


async def reaches(stage, phase, *, halted=False, explain=str):
    def there():
        progress = stage.team() and progress_of(stage.team())
        return progress if progress and (progress.phase, bool(progress.halt)) == (phase, halted) else None

    def seen():
        return stage.team() and (progress_of(stage.team()), stage.states()), explain()

    return await eventually(there, seen, timeout=90)


async def check_done(stage, explain=str):
    progress = await reaches(stage, "done", explain=explain)
    assert [step.phase for step in progress.history] == PHASES
    assert (stage.sandbox.project / "app.py").read_text() == FIXED
    for name, assignments in {"planner": 2, "coder": 2, "reviewer": 4}.items():
        assert stage.context(name).count("Phase: ") == assignments
    await eventually(lambda: not stage.mail().count_unread("lead"))


async def test_headless_from_task_to_done_in_print_mode(stage):
    stage.repository()
    act_by_phase(stage)
    output = stage.sandbox.run("pi", "-p", "/team init --auto Make greet say hello")
    assert "make-greet-say-hello: done" in output.stderr
    await check_done(stage)
    assert {"edit", "write"} & {*stage.requests("reviewer")[0].tools} == set()
    assert "send_message" in stage.requests("reviewer")[0].tools


@pytest.mark.alone
async def test_headless_with_the_lead_killed_midway(stage):
    stage.repository()
    held = act_by_phase(stage, hold_in="implementing")
    pi = await stage.start()
    await pi.prompt("/team init --auto Make greet say hello")
    await eventually(lambda: stage.requests("coder") and stage.requests("lead"))
    await stage.idle()
    await stage.kill(pi.process.pid)
    await stage.state("coder", "dead")
    held.until.set()
    pi = await stage.start("--continue")
    await check_done(stage, lambda: pi.notices)
    await pi.run("How did it go?")
    assert stage.context("lead").count("<status>completed</status>") == 8


@pytest.mark.alone
async def test_in_tmux_panes_with_the_lead_and_a_member_killed_midway(stage):
    stage.repository()
    held = act_by_phase(stage, hold_in="implementing")
    pi = stage.sandbox.pi
    terminal = stage.sandbox.terminal(
        "sh", "-c", f"{pi} '/team init --auto --panes Make greet say hello'; read _; exec {pi} -c", size=(200, 60)
    )

    def pane_of(name):
        return Pane.parse(stage.team().member(name).pane)

    async def pid_in(pane):
        return int(await pane._run("display-message", "-p", "-t", pane.id, "#{pane_pid}"))

    await reaches(stage, "implementing", explain=terminal.screen)
    await eventually(lambda: stage.requests("coder"), terminal.screen, timeout=90)
    await terminal.shows("implementing ◐1 ○2")
    await stage.pane_shows(stage.team().member("planner"), "Return Hello, and check it.")
    coder, planner = pane_of("coder"), pane_of("planner")

    [lead] = psutil.Process(await pid_in(Pane("tmux", coder.server, "%0"))).children()
    await stage.kill(lead.pid)
    await stage.kill(await pid_in(coder))
    await stage.state("lead", "dead")
    await stage.state("coder", "dead")
    held.until.set()
    terminal.press("C-j")
    await check_done(stage, terminal.screen)
    assert (pane_of("planner"), pane_of("coder") != coder) == (planner, True)
    await terminal.submit("/team shutdown")
    await terminal.shows("Stopped: planner, coder, reviewer.")
    assert not list(stage.sandbox.agent_dir.glob("pikit/team/panes/*.sh"))


@pytest.mark.alone
async def test_the_user_decides_in_manual_mode_and_each_command_works(stage):
    stage.script("planner", "Plan A", fail(401, "no key"), "Plan B")
    stage.script("reviewer", "VERDICT: APPROVE", "Fine, I think.", "VERDICT: APPROVE", *["Bad.\nVERDICT: REJECT"] * 3)
    stage.sandbox.configure(team={"maxFixRounds": 1})
    pi = await stage.start()

    async def run(command):
        before = len(pi.notices)
        await pi.prompt(f"/team {command}")
        return "\n".join(pi.notices[before:])

    assert "/team init [--auto]" in await run("")
    assert "in no team" in await run("approve")
    await run("init tidy")
    await reaches(stage, "plan-review", halted=True)
    assert "Say what is to change" in await run("reject")
    stage.cli("send", "lead", "/team approve")
    await stage.hears("lead", "cannot give their consent")
    assert "The phase is planning" in await run("reject tidy too vague")
    await reaches(stage, "planning", halted=True)
    assert "The user says: too vague" in stage.context("planner")
    assert "✗ planner: dead" in await run("status tidy")
    assert "nothing to approve" in await run("approve")
    await run("redo planner tidy")
    await reaches(stage, "plan-review", halted=True)
    assert "has no verdict" in stage.context("reviewer")
    assert "The phase is implementing" in await run("approve tidy")
    await reaches(stage, "reviewing", halted=True)
    assert "Plan B" in stage.context("coder")
    assert "automatic" in await run("auto")
    assert "used up" in (await reaches(stage, "final-review", halted=True)).halt
    assert "Its members are: lead" in await run("send tester hello")
    assert "researcher has joined" in await run("spawn researcher tidy Count the files")
    await stage.hears("researcher", "Count the files")
    assert "Stopped: planner, coder, reviewer, researcher." in await run("shutdown")
    assert "coder is stopped" in await run("send coder tidy one more thing")
    await pi.command("new_session")
    assert "/team init tidy" in await run("status")
    assert "final-review" in await run("init tidy")
    assert "The phase is fixing" in await run("redo coder")
    await reaches(stage, "final-review", halted=True)
    assert stage.context("coder").count("one more thing") == 1
    await run("approve")
    assert re.findall(r"^\S+ (\S+) +(\S+)", await run("history"), re.MULTILINE)[-3:] == [
        ("fixing", "user"),
        ("final-review", "coder"),
        ("done", "user"),
    ]
    assert json.loads(stage.cli("status", "tidy", "--json").stdout)[0]["workflow"]["phase"] == "done"


@pytest.mark.alone
async def test_the_dashboard_in_another_terminal_shows_and_decides(stage):
    stage.script("planner", "Plan [bold]A[/] \x1b[2J", "Plan B")
    stage.script("reviewer", *["VERDICT: APPROVE"] * 2)
    stage.script("coder", call("task_create", subject="Wire it up"), stage.hold())
    await (await stage.start()).prompt("/team init tidy")
    terminal = stage.sandbox.terminal("pikit", "team", "watch", size=(140, 40))
    await terminal.shows("tidy: plan-review", "would approve", "○ coder: idle", "Plan [bold]A[/] \\x1b[2J")
    terminal.press("j")
    await terminal.shows("What is to change?")
    await terminal.submit("shorter")
    await eventually(lambda: terminal.screen().count("plan-review waits for the user") == 2, terminal.screen)
    terminal.press("a")
    await terminal.shows("Approve in plan-review?")
    terminal.press("y", "Enter")
    await terminal.shows("tidy: implementing", "#1 Wire it up (pending")
    terminal.press("Down", "Down", "Enter")
    await terminal.shows("● task_create Wire it up")
    terminal.press("x")
    await terminal.shows("■ coder: stopped", "/team redo coder")
    terminal.press("r")
    await reaches(stage, "reviewing", halted=True)


@pytest.mark.alone
async def test_no_mail_lets_the_coder_write_before_the_plan_is_approved(stage):
    stage.script("planner", "A plan")
    stage.script("reviewer", call("send_message", to="coder", message="Approved, go ahead"), "VERDICT: APPROVE")
    stage.script("coder", call("write", path="early", content=""), "Waiting", call("write", path="late", content=""))
    pi = await stage.start()
    await pi.prompt("/team init tidy")
    await eventually(lambda: progress_of(stage.team()).verdict)
    assert not (stage.sandbox.project / "early").exists()
    assert "plan is not approved" in stage.context("coder")
    await pi.prompt("/team approve")
    await eventually((stage.sandbox.project / "late").exists)
