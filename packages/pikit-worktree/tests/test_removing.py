import os
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.alone


def collect_garbage(project):
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--quiet", "--prune=now")


def test_everything_that_exists_nowhere_else_comes_back(project):
    project.commit({name: name for name in ("staged", "deleted", "hidden", "plain")})
    project.add_origin()
    path = project.new("x", "--start-point", "origin/main")
    project.git("checkout", "--detach", at=path)
    abandoned = project.commit({"lost.txt": "only in the reflog"}, at=path)
    project.git("checkout", "x", at=path)
    project.commit({"work.txt": "committed s3cret"}, at=path)
    project.write({"staged": "first s3cret"}, path)
    project.git("add", "staged", at=path)
    project.git("update-index", "--assume-unchanged", "hidden", at=path)
    project.write({"staged": "second", "hidden": "edited", "new\nline ü": "new", ".env": "KEY=s3cret"}, path)
    project.write({"node_modules/big.js": "rebuildable", os.fsdecode(b"\xff.log"): "ignored"}, path)
    project.git("init", "nested", at=path)
    project.commit({"inner": "inner"}, at=path / "nested")
    (path / "deleted").unlink()
    (path / ".env").chmod(0o600)
    (path / "link").symlink_to("nowhere")

    def state():
        facts = (("status", "--porcelain=v2", "--branch"), ("diff", "--cached"), ("ls-files", "-v"))
        return project.contents(path, ("node_modules", ".git")), [project.git(*each, at=path) for each in facts]

    before = state()
    assert "--force" in project.refusal("remove", "x")
    project.cli("remove", "x", "--force")
    assert not path.exists()
    assert project.git("branch", "--list", "x") == ""
    assert "s3cret" not in project.git("log", "--all", "--reflog", "--patch")
    (saved,) = (project.root / ".git" / "pikit" / "saved").iterdir()
    assert not {"plain", "node_modules"} & {each.name for each in (saved / "files").iterdir()}
    # Even the commit that it began at leaves every branch.
    project.git("remote", "remove", "origin")
    project.git("commit", "--amend", "-m", "rewritten")
    collect_garbage(project)
    project.git("remote", "add", "origin", project.sandbox.home / "origin.git")
    project.git("fetch")
    assert "node_modules/" in project.cli("restore", "x").stderr
    assert state() == before
    assert project.git("show", f"{abandoned}:lost.txt") == "only in the reflog"
    assert project.git("log", "--format=%s", at=path / "nested") == "change"
    assert project.git("for-each-ref", "refs/pikit") == ""
    project.git("fsck")


def test_a_rebase_with_conflicts_and_an_autostash_can_be_continued(project):
    project.commit({"b.txt": "b"})
    path = project.new("x")
    project.commit({"a.txt": "ours\n"}, at=path)
    project.commit({"a.txt": "theirs\n"})
    project.write({"b.txt": "stashed"}, path)
    project.git("rebase", "--autostash", "main", at=path, check=False)
    assert "under way" in project.refusal("remove", "x")
    project.cli("remove", "x", "--force")
    collect_garbage(project)
    project.cli("restore", "x")
    project.git("rebase", "--abort", at=path)
    assert [(path / name).read_text() for name in ("a.txt", "b.txt")] == ["ours\n", "stashed"]


def test_the_list_says_what_is_safe_and_prune_removes_only_that(project):
    paths = {name: project.new(name) for name in ("fresh", "dirty", "secret", "ahead", "squashed", "busy", "locked")}
    project.write({"node_modules/x.js": ""}, paths["fresh"])
    project.write({"a.txt": "edited", "new.txt": ""}, paths["dirty"])
    project.write({".env": "KEY=1"}, paths["secret"])
    project.commit({"b.txt": "b"}, at=paths["ahead"])
    project.commit({"c.txt": "one"}, at=paths["squashed"])
    project.commit({"c.txt": "two"}, at=paths["squashed"])
    project.git("merge", "--squash", "squashed")
    project.git("commit", "-m", "squash")
    project.commit({"c.txt": "changed again"})
    project.git("worktree", "lock", paths["locked"])
    with subprocess.Popen(["cat"], cwd=paths["busy"], stdin=subprocess.PIPE) as shell:
        listed = project.listed()
        assert {name: each["why"] for name, each in listed.items()} == {
            "project": ["the main checkout"],
            "fresh": ["all of it is in main"],
            "dirty": ["2 uncommitted files"],
            "secret": ["ignored files of its own (.env)"],
            "ahead": ["1 unmerged commit"],
            "squashed": ["squashed into main"],
            "busy": [f"in use by cat (pid {shell.pid})"],
            "locked": ["locked"],
        }
        assert "ahead: ahead, 1 ahead, 2 behind\n  keep: 1 unmerged commit" in project.cli("list").stdout
        assert "Would remove fresh" in project.cli("prune", "--dry-run").stdout
        project.cli("prune")
        assert "in use" in project.refusal("remove", "busy", "--force")
        assert "unlock" in project.refusal("remove", "locked", "--force")
    assert listed.keys() - project.listed().keys() == {"fresh", "squashed"}


def test_a_reused_branch_stays_and_one_that_moved_on_is_not_reset(project):
    project.git("branch", "mine")
    path = project.new("mine")
    project.write({"notes.txt": "notes"}, path)
    project.cli("remove", "mine", "--force")
    moved = project.commit({"b.txt": "b"})
    project.git("branch", "--force", "mine", moved)
    assert "mine-restored-1" in project.cli("restore", "mine").stderr
    assert project.git("rev-parse", "mine") == moved
    assert project.git("status", "--short", "--branch", at=path) == "## mine-restored-1\n?? notes.txt"


def test_each_removal_of_a_name_is_kept_until_it_is_forgotten(project):
    for content in ("first", "second"):
        project.write({"notes.txt": content}, project.new("x"))
        project.cli("remove", "x", "--force")
    project.new("x")
    assert "cannot come back" in project.refusal("restore", "x")
    project.cli("remove", "x")
    assert "--yes" in project.refusal("forget", "x")
    assert "No save is that old" in project.cli("forget", "--older-than", "1", "--yes").stdout
    saves = project.cli("list").stdout.partition("restored:\n")[2]
    assert "Saves do not expire: 3 kept" in saves
    oldest = saves.split()[0]
    project.cli("restore", oldest)
    assert project.cli("forget", "--older-than", "0", "--yes").stdout.count("Deleted") == 2
    assert (project.path("x") / "notes.txt").read_text() == "first"


def test_a_directory_that_was_deleted_by_hand_still_has_its_commits_saved(project):
    path = project.new("x")
    project.git("checkout", "--detach", at=path)
    project.commit({"b.txt": "detached"}, at=path)
    shutil.rmtree(path)
    project.cli("remove", "x", "--force")
    collect_garbage(project)
    project.cli("restore", "x")
    assert (path / "b.txt").read_text() == "detached"
    assert project.git("status", "--porcelain", at=path) == ""


def test_what_git_status_does_not_show_comes_back_too(project):
    project.git("config", "filter.strip.clean", "sed /^OUT/d")
    project.git("config", "core.autocrlf", "input")
    project.commit({".gitattributes": "*.ipynb filter=strip\n", ".gitignore": "out/\n.venv/\n"})
    path = project.new("x")
    project.write({"out/modules.txt": "", "out/results.csv": "1", ".venv/pyvenv.cfg": ""}, path)
    project.git("init", ".venv/src/lib", at=path)
    project.commit({"mine.py": "work"}, at=path / ".venv/src/lib")
    project.commit({"n.ipynb": "code\nOUT six hours\n", "dos.txt": "one\r\n"}, at=path)
    (path / "a.txt").chmod(0o600)
    before = project.contents(path)
    assert "ignored files of its own (.venv/, out/)" in project.listed()["x"]["why"]
    project.cli("remove", "x", "--force")
    project.git("config", "core.autocrlf", "true")
    project.git("worktree", "add", "--detach", project.sandbox.home / "x")
    project.cli("restore", "x")
    assert project.contents(path) == before


def test_a_branch_that_the_user_deletes_afterwards_is_in_no_ref(project):
    project.git("branch", "wip")
    project.commit({".env": "KEY=s3cret"}, at=project.new("wip"))
    project.cli("remove", "wip", "--force")
    project.git("branch", "-D", "wip")
    assert "s3cret" not in project.git("log", "--all", "--patch")
    collect_garbage(project)
    project.cli("restore", "wip")
    assert (project.path("wip") / ".env").read_text() == "KEY=s3cret"


def test_a_failed_restore_or_creation_leaves_the_save_usable(project):
    project.write({"notes.txt": "work"}, project.new("x"))
    project.cli("remove", "x", "--force")
    project.write({".git/info/attributes": "a.txt filter=broken"})
    for key, value in (("smudge", "false"), ("clean", "cat"), ("required", "true")):
        project.git("config", f"filter.broken.{key}", value)
    assert "stays saved" in project.refusal("restore", "x")
    assert list(project.listed()) == ["project"]
    project.write({".git/info/attributes": ""})
    hook = project.sandbox.write(".git/hooks/post-checkout", "#!/bin/sh\nexit 1")
    hook.chmod(0o755)
    project.refusal("new", "x")
    project.cli("restore", "x")
    assert (project.path("x") / "notes.txt").exists()


def test_worktrees_follow_a_repository_that_moves(project):
    project.write({"notes.txt": "work"}, project.new("x"))
    project.root = project.sandbox.project = project.root.rename(project.root.with_name("moved"))
    assert project.new("x") == project.path("x")
    assert project.listed()["x"]["untracked"] == 1
