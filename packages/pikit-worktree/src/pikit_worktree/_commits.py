"""Making commits off to the side, so that a failure leaves every checkout as it was."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from pikit_core import PikitError
from pikit_core.git import Git

NOBODY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "pikit"), ("EMAIL", "pikit@localhost"))
}
"""An identity, for where the user has none."""


async def commit_tree(git: Git, tree: str, message: str, *parents: str) -> str:
    signed = await git.maybe("config", "--bool", "commit.gpgSign") == "true"
    options = [*["-S"] * signed, *(word for parent in parents for word in ("-p", parent))]
    return await git("commit-tree", *options, tree, stdin=f"{message}\n")


async def commit_everything(git: Git, head: str, message: str) -> str:
    """A commit after `head` with all that `git add --all` would take. No branch has it yet."""
    with tempfile.TemporaryDirectory() as scratch:
        with suppress(FileNotFoundError):
            shutil.copy2(Path(await git("rev-parse", "--absolute-git-dir"), "index"), scratch)
        aside = git.using(GIT_INDEX_FILE=Path(scratch, "index"))
        await aside("add", "--all")
        tree = await aside("write-tree")
    return head if tree == await git("rev-parse", f"{head}^{{tree}}") else await commit_tree(git, tree, message, head)


async def merged_tree(git: Git, target: str, commit: str, onto: str) -> str:
    version = tuple(int(part) for part in (await git("version")).split()[2].split(".")[:2])
    if version < (2, 38):
        raise PikitError("Finishing needs git 2.38 or newer. Upgrade git, or merge by hand.")
    options = ["--write-tree", "--name-only", "--no-messages", "-z"]
    tree, *conflicts = await git.fields("merge-tree", *options, target, commit, codes=(0, 1))
    # A conflict of directories names no file, and shows only in the exit code.
    if conflicts or await git.maybe("merge-tree", *options, target, commit) is None:
        where = f" in {', '.join(conflicts[:20])}" * bool(conflicts)
        raise PikitError(f"It conflicts with {onto}{where}. Nothing was changed. Run `git merge {onto}` here first.")
    return tree
