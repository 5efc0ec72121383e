"""Which repository a directory belongs to, found without starting git."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Checkout:
    root: Path
    """The top of the working tree; outside a repository, the directory itself."""
    repository: Path
    """What all worktrees of one repository share: git's common directory. Key things by it."""


def checkout_of(directory: str | Path) -> Checkout:
    # With strings, which are several times quicker than paths: every child agent's start waits for this.
    start = root = os.path.realpath(directory)
    while True:
        with suppress(OSError):
            if os.path.exists(git := os.path.join(root, ".git")) and (repository := _common_directory(Path(git))):
                return Checkout(Path(root), repository)
        if root == (root := os.path.dirname(root)):
            return Checkout(Path(start), Path(start))


def _common_directory(git: Path) -> Path | None:
    if git.is_file():
        git = git.parent / git.read_text(errors="replace").removeprefix("gitdir:").strip()
    if (git / "commondir").is_file():
        return (git / (git / "commondir").read_text(errors="replace").strip()).resolve()
    return git.resolve() if (git / "HEAD").exists() else None
