"""Which notes and sessions belong to a project, wherever it goes."""

import json
import shutil

import pytest

from pikit_core import PikitError
from pikit_memory._notes.memory import Draft, Memory
from pikit_memory._workspace.bucket import bucket_of, follow_move
from pikit_memory._workspace.identity import declare, workspace_of

pytestmark = pytest.mark.alone


def titles(directory):
    return sorted(note.title for note in Memory(directory).search("zebra"))


def test_worktrees_share_notes_and_check_their_own_files(project):
    project.git("worktree", "add", "../elsewhere")
    worktree = project.root.parent / "elsewhere"
    note = Memory(worktree / "db").add(Draft("learning", "Zebras are in migrate.py"))
    assert (titles(project.root), note.files.keys()) == ([note.title], {"db/migrate.py"})
    project.sandbox.write(worktree / "db/migrate.py", "step = 2\n")
    assert (project.memory.drift(note), Memory(worktree).drift(note)) == ([], ["db/migrate.py has changed"])
    assert declare(worktree).id_file == project.root / ".pi" / "workspace-id"
    assert titles(worktree) == titles(project.root) == [note.title]
    assert titles(project.sandbox.home) == []


def test_worktrees_of_bare_repositories_and_submodules_share_too(project):
    home = project.sandbox.home
    project.git("clone", "--bare", ".", home / "bare.git")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", home / "bare.git", "part")
    for repository, name in ((home / "bare.git", "a"), (home / "bare.git", "b"), (project.root / "part", "c")):
        project.git("-C", repository, "worktree", "add", home / name)
    a, b, c, part, whole = (
        workspace_of(each).id for each in (home / "a", home / "b", home / "c", project.root / "part", project.root)
    )
    assert (a == b, c == part, len({a, c, whole})) == (True, True, 3)


def test_notes_survive_getting_an_id_git_clean_and_a_move(project):
    note, gone = project.add("Zebra one"), project.add("Zebra two")
    project.cli("delete", gone.id)
    identity = declare(project.root).id
    project.cli("merge", note.path, "By the path that it had.")
    project.git("clean", "-fdx")
    moved = project.root.rename(project.root.with_name("moved"))
    Memory(moved).undo(gone.id)
    assert titles(moved) == ["Zebra one", "Zebra two"]
    assert declare(moved).id_file.read_text() == f"{identity}\n"
    project.root.mkdir()
    assert titles(project.root) == []
    assert declare(moved, new=True).id != identity


def test_notes_move_with_a_project_that_is_not_opened_in_between(project):
    project.add("Zebra one")
    project.piw("init")
    assert titles(project.root.rename(project.root.with_name("moved"))) == ["Zebra one"]


def test_an_enclosing_workspace_is_read_but_not_written(project):
    outer = project.sandbox.home / "work"
    outer.mkdir()
    declare(outer)
    declare(project.sandbox.home)
    Memory(outer).add(Draft("learning", "Zebra of all"))
    Memory(project.sandbox.home).add(Draft("learning", "Zebra at home"))
    inner = shutil.copytree(project.root, outer / "inner")
    Memory(inner).add(Draft("learning", "Zebra within"))
    assert (titles(inner), titles(outer), titles(project.root)) == (
        ["Zebra of all", "Zebra within"],
        ["Zebra of all"],
        [],
    )


def test_an_id_file_is_read_as_saved_and_is_never_a_path(project):
    file = project.sandbox.write(".pi/workspace-id", "")
    file.write_bytes(b"\xef\xbb\xbf\r\n 0B9F6C1E-1111-2222-3333-444455556666 \r\n")
    assert workspace_of(project.root / "db").id == "0B9F6C1E-1111-2222-3333-444455556666"
    for content in ("../../elsewhere", "a\nb", "0123456789abcdef"):
        file.write_text(content)
        with pytest.raises(PikitError, match="workspace-id must hold one UUID"):
            declare(project.root)
        assert file.read_text() == content


def test_only_sessions_of_a_place_that_was_left_are_changed(project):
    workspace, home = declare(project.root), project.sandbox.home
    bucket = bucket_of(workspace)

    def session(name, cwd):
        return project.sandbox.write(
            bucket / f"{name}.jsonl", f"{json.dumps({'type': 'session', 'cwd': str(cwd)})}\nrest\n"
        )

    def places():
        return {each.stem: json.loads(each.read_text().split("\n")[0])["cwd"] for each in bucket.glob("[a-z].jsonl")}

    old = session("a", home / "old")
    session("b", home / "old" / "db")
    session("c", project.root / ".pi/worktrees/removed")
    project.sandbox.write(bucket / "broken.jsonl", "{")
    modified = old.stat().st_mtime_ns
    assert follow_move(workspace, bucket) == 2
    expected = {"a": str(project.root), "b": str(project.root / "db"), "c": str(project.root / ".pi/worktrees/removed")}
    assert (places(), old.stat().st_mtime_ns, old.read_text().endswith("}\nrest\n")) == (expected, modified, True)
    session("d", home / "removed-worktree")
    assert follow_move(workspace_of(shutil.copytree(project.root, home / "copy")), bucket) == 0
    moved = project.root.rename(home / "moved")
    project.root.symlink_to(moved)
    assert follow_move(workspace_of(moved), bucket) == 3
    assert (places()["b"], places()["d"]) == (str(moved / "db"), str(home / "removed-worktree"))


def test_piw_continues_a_session_after_a_move(project):
    sandbox = project.sandbox
    sandbox.install("memory")
    assert "pikit-memory" in project.piw("list").stdout
    assert not (project.root / ".pi").exists()
    assert project.piw("-p", "The word is quince").stderr == ""
    identity = project.piw("id").stdout.strip()
    assert len([*sandbox.agent_dir.glob(f"workspaces/{identity}/*.jsonl")]) == 1
    sandbox.project = project.root.rename(sandbox.home / "new place")
    told = project.piw("-c", "-p", "Which word?", "/workspace-id-status").stderr
    assert "1 session followed" in told
    assert "is in the workspace's bucket" in told
    assert project.model.requests[-1].texts("user") == ["The word is quince", "Which word?"]
    assert "new place" in project.model.requests[-1].system
    assert project.piw("handoff-dir").stdout == f"{sandbox.home}/.agent-handoff/workspaces/{identity}\n"


async def test_pi_outside_the_bucket_warns_once(project):
    assert "has no .pi/workspace-id" in await project.type("/workspace-id-status")
    declare(project.root)
    for _ in range(2):
        await project.pi.command("new_session")
    await project.pi.notice("outside its bucket")
    assert "outside the workspace's bucket" in await project.type("/workspace-id-status")
    assert len([each for each in project.pi.notices if "outside its bucket" in each]) == 1
    project.sandbox.write(".pi/workspace-id", "pulled")
    await project.pi.command("new_session")
    await project.pi.notice("to pulled. Earlier notes still apply")


def test_a_new_id_replaces_only_that_of_the_directory_that_is_named(project):
    identity = declare(project.root).id
    project.git("worktree", "add", "../elsewhere")
    for part in (project.root / "db", project.root.parent / "elsewhere"):
        with pytest.raises(PikitError, match="is part of the workspace"):
            declare(part, new=True)
    project.sandbox.write("db/.pi/workspace-id", "own")
    assert "stay under the id own" in project.piw("init", "--new", "db").stdout
    assert workspace_of(project.root).id == identity


def test_notes_still_apply_after_the_id_is_changed_from_outside(project):
    for number in range(3):
        project.sandbox.write(".pi/workspace-id", f"id-{number}")
        assert workspace_of(project.root).replaced == (f"id-{number - 1}" if number else None)
        assert len(titles(project.root)) == number
        project.add(f"Zebra {number}")
    project.sandbox.write(".pi/workspace-id", "pulled")
    assert "has changed from id-2 to pulled" in project.piw("init").stderr
    assert (len(titles(project.root)), workspace_of(project.root).news) == (3, "")
    assert (declare(project.root, new=True).news, titles(project.root)) == ("", [])
