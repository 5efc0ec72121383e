import asyncio
import json
import shutil

import pytest

from pikit_core.testing import call, eventually


async def test_bash_runs_in_the_new_checkout_with_the_conversation_intact(project):
    pi = await project.start()
    await pi.run("remember the walrus")
    before = await pi.state()
    assert "x is new, from main" in await project.type("/worktree x")
    assert await project.bash("pwd; git branch --show-current") == f"{project.path('x')}\nx"
    assert project.model.requests[-1].texts("user")[0] == "remember the walrus"
    after = await pi.state()
    assert project.sessions() == [after.session_file]
    assert after.session_id == before.session_id
    assert "parentSession" not in after.session_file.read_text().partition("\n")[0]
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("mode", ["print", "rpc"])
async def test_the_tool_ends_the_run_and_continues_there(project, find, mode):
    moving = call("worktree", name="x", branch="feature/x", continuation="fix the parser")
    project.model.script(find, moving, call("bash", command="pwd; git branch --show-current"), "all done")
    if mode == "print":
        assert project.sandbox.run("pi", "-p", "go").stdout == "all done\n"
    else:
        await (await project.start()).run("go")
        await eventually(lambda: len(project.model.requests) == 4)
    assert "fix the parser" in project.model.requests[2].last
    assert project.model.requests[3].last == f"{project.path('x')}\nfeature/x\n"


async def test_nothing_more_runs_in_the_old_checkout_once_a_move_is_queued(project, find):
    batch = call("worktree", name="x", continuation="go on") + call("read", path="a.txt")
    project.model.script(find, batch, call("write", path="new.txt", content="early"), "done")
    project.sandbox.run("pi", "-p", "go")
    assert not (project.root / "new.txt").exists()
    assert "go on" in project.model.requests[-1].last


async def test_the_source_is_kept_while_another_pi_has_it_open(project):
    pi = await project.start()
    await pi.run("hello")
    before = await pi.state()
    other = await project.sandbox.rpc("--continue")
    await other.run("/worktree")
    assert "another process has it open" in await project.type("/worktree x")
    assert before.session_file.exists()
    assert (await pi.state()).session_id != before.session_id


async def test_entering_never_makes_or_removes_a_checkout(project):
    elsewhere = project.sandbox.home / "else where"
    project.git("worktree", "add", "-b", "side", elsewhere)
    await project.type("/worktree other-name --branch side")
    assert await project.bash("pwd") == str(elsewhere)
    assert not project.path("other-name").exists()
    await project.type("/worktree main")
    assert await project.bash("pwd") == str(project.root)
    project.git("checkout", "--detach", at=elsewhere)
    assert "detached at" in await project.type(f"/worktree --existing '{elsewhere}'")
    assert "not the top of a worktree" in await project.type(f"/worktree --existing {project.root}/.git")
    await project.type("/worktree finish")
    assert await project.bash("pwd") == str(project.root)
    assert (elsewhere / "a.txt").exists()


async def test_a_move_that_is_cancelled_is_rolled_back_unless_something_was_written(project):
    veto = 'export default (pi) => pi.on("session_before_switch", () => ({ cancel: true }));'
    project.git("branch", "old")
    await project.start("--approve", "-e", project.sandbox.write(project.sandbox.home / "veto.js", veto))
    await project.pi.run("hello")
    for name in ("new", "old"):
        assert "not moved" in await project.type(f"/worktree {name}")
        assert not project.path(name).exists()
    assert project.git("branch", "--format=%(refname:short)").split() == ["main", "old"]
    project.write({".pi/worktrees/setup.sh": "echo mine > notes.txt"})
    await project.type("/worktree dirty")
    assert (project.path("dirty") / "notes.txt").exists()
    assert len(project.sessions()) == 1
    assert await project.bash("pwd") == str(project.root)


async def test_a_move_is_undone_if_the_branch_is_not_the_one_asked_for(project):
    meddle = """
        import { execSync } from "node:child_process";
        export default (pi) => pi.on("session_start", (_event, { cwd }) => {
          if (cwd.endsWith("/x")) execSync("git checkout -q --detach", { cwd });
        });
    """
    await project.start("-e", project.sandbox.write(project.sandbox.home / "meddle.js", meddle))
    await project.pi.run("hello")
    assert "has detached at" in await project.type("/worktree x")
    assert await project.bash("pwd") == str(project.root)
    assert project.model.requests[-1].texts("user")[0] == "hello"
    assert len(project.sessions()) == 1


async def test_a_move_that_would_lose_a_feature_is_undone(project):
    guard = project.sandbox.write(
        project.sandbox.home / "mine.py", "from pikit_core import *\nfeature = Feature('mine')"
    )
    project.sandbox.run("pikit", "install", "--local", guard)
    await (await project.start("--approve")).run("hello")
    assert "mine would not be loaded there" in await project.type("/worktree x")
    assert await project.bash("pwd") == str(project.root)
    project.commit({".gitignore": ".pi/settings.json\n.pi/pikit/\n"})
    await project.type("/worktree y")
    assert await project.bash("pwd") == str(project.path("y"))


async def test_setup_is_approved_once_shows_its_output_and_shares_the_port(project):
    project.write({".pi/worktrees/setup.sh": "echo installing; echo $PORT $PIKIT_WORKTREE > setup.log"})
    pi = await project.start()
    pi.person.answer(True)
    await project.type("/worktree x")
    assert any("installing" in str(each.get("widgetLines")) for each in pi.seen("extension_ui_request"))
    port, name = (project.path("x") / "setup.log").read_text().split()
    assert (await project.bash("echo $PORT"), name) == (port, "x")
    await project.type("/worktree y")
    assert await project.bash("echo $PORT") not in (port, "")
    assert len(pi.person.asked) == 1
    project.write({".pi/worktrees/setup.sh": "touch changed.log"})
    pi.person.answer(False)
    assert "setup.sh was not run" in await project.type("/worktree z")
    assert not (project.path("z") / "changed.log").exists()
    await project.type("/worktree main")
    assert await project.bash("echo [$PORT]") == "[]"


async def test_two_sessions_that_create_one_name_share_it(project):
    project.write({".pi/worktrees/setup.sh": "sleep 0.3; echo ran >> setup.log"})
    pis = [await project.sandbox.rpc("--approve") for _ in range(2)]
    outputs = await asyncio.gather(*(pi.output_of("/worktree x") for pi in pis))
    assert all(f"is in {project.path('x')}" in each for each in outputs)
    assert (project.path("x") / "setup.log").read_text() == "ran\n"
    assert project.listed()["x"]["open_sessions"] == 2
    assert "in use by a Pi session" in project.refusal("remove", "x", "--force")


async def test_a_worktree_goes_with_its_last_session_and_not_when_that_moves_on(project):
    await project.type("/worktree left")
    await project.type("/worktree last")
    await project.bash("echo precious > notes.txt")
    await project.pi.close()
    await eventually(lambda: not project.listed()["last"]["open_sessions"])
    (session,) = project.sessions()
    session.unlink()
    await (await project.start()).notice("Removed the worktree last")
    assert [each.name for each in project.path("").iterdir()] == ["left"]
    await project.type("/worktree restore last")
    assert await project.bash("cat notes.txt") == "precious"


async def test_ownership_that_an_older_kit_recorded_is_honoured(project):
    project.git("worktree", "add", project.path("x"))
    data = {"path": str(project.path("x")), "repoRoot": str(project.root), "branch": "x"}
    entries = [
        {"type": "session", "version": 3, "id": "old", "cwd": str(project.path("x"))},
        {"type": "custom", "customType": "vessup-managed-worktree", "data": data, "id": "1", "parentId": None},
    ]
    file = project.sandbox.write(
        project.sandbox.home / "old.jsonl", "".join(f"{json.dumps(each)}\n" for each in entries)
    )
    await project.start("--session", file)
    await project.bash("true")
    assert "Removed the worktree" in await project.type("/worktree finish")
    assert project.git("branch", "--list", "x") == ""


async def test_a_session_whose_worktree_is_gone_does_not_work_on_the_main_checkout(project):
    await project.type("/worktree x")
    await project.pi.run("hello")
    await project.pi.close()
    await eventually(lambda: not project.listed()["x"]["open_sessions"])
    project.cli("remove", "x")
    (session,) = project.sessions()
    assert project.sandbox.run("pi", "--session", session, "-p", "go", check=False).returncode
    terminal = project.sandbox.terminal("pi", "--session", session, size=(200, 30))
    await terminal.shows("Continue in")
    terminal.press("Enter")
    await terminal.shows("/worktree restore x", "Check with the user")
    terminal.press("C-d")
    # A server that still writes there brings the bare directory back.
    project.path("x").mkdir()
    await project.start("--session", session)
    assert "is gone" in await project.bash("git commit --allow-empty -m oops")
    await project.type("/worktree restore x")
    assert await project.bash("git branch --show-current") == "x"


async def test_the_terminal_shows_setup_live_and_esc_ends_it(project):
    project.write({".pi/worktrees/setup.sh": "echo step one; sleep 314"})
    terminal = project.sandbox.terminal("pi", "--approve", "hello")
    await terminal.shows("ok")
    await terminal.submit("/worktree x")
    await terminal.shows("step one")
    terminal.press("Escape")
    await terminal.hides("step one")
    await eventually(lambda: not project.listed()["x"]["why"][0].startswith("in use"))
    project.write({".pi/worktrees/setup.sh": "true"})
    await terminal.submit("/worktree x ")
    await terminal.shows(".pi/worktrees/x (x)", "hello")


async def test_bad_commands_say_why(project):
    for text, part in {
        "-x": "Unrecognized",
        "'open": "quotation",
        "a b": "such as: a-b",
        "x --repo /": "not in a git repository",
        "x --existing y": "no name",
        "finish": "main checkout",
        "--queued 123": "no longer waiting",
        "restore x": "can be restored: none",
    }.items():
        assert part in await project.type(f"/worktree {text}")
    await project.start("--no-session")
    assert "not saved" in await project.type("/worktree x")
    shutil.rmtree(project.root / ".git")
    project.git("init")
    await project.start()
    assert "no commit" in await project.type("/worktree x")
    assert not project.path("").exists()
