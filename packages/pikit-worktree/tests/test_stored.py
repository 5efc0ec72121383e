"""What each release stored still opens, whole."""

import pytest

from pikit_core import StorageError, edit_json
from pikit_core.testing import restore_stored
from pikit_worktree._children import ChildCheckouts
from pikit_worktree._records import Records
from pikit_worktree._removal import restore
from pikit_worktree._repository import Repository
from pikit_worktree._saves import Saves

pytestmark = pytest.mark.alone


async def test_worktrees_saves_and_checkpoints(sandbox, stored):
    def git(*arguments):
        return sandbox.run("git", "-C", root / ".pi/worktrees/gone", *arguments).stdout

    restore_stored(sandbox, stored)
    root = sandbox.project
    kept = Records(root / ".git").get("kept")
    assert (kept.branch, kept.branch_created, kept.ready, bool(kept.port)) == ("kept", True, True, True)
    assert "c.txt | 1 +" in await ChildCheckouts(None).hand_back(root / "children/child-1")
    sandbox.install()
    pi = await sandbox.rpc("--continue")
    await pi.run("/rewind undo")
    assert (root / "a.txt").read_text() == "three\n"
    assert "Write three" in [each.text for each in await pi.messages()]
    await pi.run("/rewind 4 files")
    assert (root / "a.txt").read_text() == "one\n"

    await restore(await Repository.at(root), "gone")
    assert git("status", "--short", "--branch") == "## gone\nA  staged.txt\n?? loose.txt\n"
    assert git("show", "HEAD:b.txt", ":staged.txt") == "committed\nstaged\n"


async def test_a_newer_record_or_save_is_left_as_it_is(sandbox, stored):
    restore_stored(sandbox, stored)
    repository = await Repository.at(sandbox.project)
    files = [*sandbox.project.glob(".git/pikit/**/*.json")]
    for file in files:
        with edit_json(file) as values:
            values["version"] = 99
    before = [file.read_bytes() for file in files]
    for attempt in (lambda: repository.records.update("kept", port=1), Saves(repository).all):
        with pytest.raises(StorageError, match="newer pikit"):
            attempt()
    assert [file.read_bytes() for file in files] == before
