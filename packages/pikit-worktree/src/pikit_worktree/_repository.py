"""A repository and its worktrees, as git sees them."""

import os
import shutil
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path

from pikit_core import PikitError, ProgramError, checkout_of, locked
from pikit_core.git import Git

from ._records import PLACE, Records, place_of

_EXCLUDE = f"/{PLACE}/*/"


@dataclass(frozen=True)
class Worktree:
    path: Path
    head: str
    branch: str | None
    """None if HEAD is detached."""
    locked: bool

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def position(self) -> str:
        return self.branch or f"detached at {self.head[:8]}"

    @property
    def present(self) -> bool:
        return (self.path / ".git").exists()


class Repository:
    def __init__(self, common: Path, main: Path) -> None:
        self.common = common
        self.main = main
        """The main checkout; of a bare repository, its directory."""
        self.git = Git(main)
        self.records = Records(common)

    @classmethod
    async def at(cls, directory: Path) -> "Repository":
        if not shutil.which("git"):
            raise PikitError("Worktrees need git. Install it.")
        git = Git(directory)
        try:
            found = await git("rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir")
        except ProgramError as error:
            if "not a git repository (or any" in str(error):
                raise PikitError(f"{directory} is not in a git repository. `git init` makes one.") from error
            raise PikitError(f"{directory} is not in a repository that git can use. {error}") from error
        common, own = (Path(line).resolve() for line in found.split("\n"))
        # A submodule's directory names its checkout in core.worktree, which `git worktree list` does not read.
        top = await (git if own == common else Git(common)).maybe("rev-parse", "--show-toplevel")
        if top:
            return cls(common, Path(top).resolve())
        # git itself does not know where the checkout of a separate git directory is.
        place = place_of(directory.resolve())
        around = [common.parent] * (common.name == ".git") + ([place.parents[2]] if place else [])
        bare = await Git(common)("config", "--bool", "--default=false", "core.bare") == "true"
        return cls(
            common, next((each for each in around if not bare and checkout_of(each).repository == common), common)
        )

    async def repair_after_move(self) -> None:
        """git keeps absolute paths both ways. A copy of a repository still points at the original, and is left."""
        for record in self.records.all():
            pointer = self.path_of(record.name) / ".git"
            admin = pointer.is_file() and os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()
            if admin and not (pointer.parent / admin).exists():
                await self.git.maybe("worktree", "repair", pointer.parent)

    def path_of(self, name: str) -> Path:
        return (self.main / PLACE).resolve() / name

    def manages(self, worktree: Worktree) -> bool:
        return worktree.path == self.path_of(worktree.name)

    def lock(self, name: str = "") -> AbstractAsyncContextManager[None]:
        """On one worktree's name; or, taken second and briefly, on git's list of worktrees and its configuration."""
        return locked(self.common / "pikit" / "locks" / f"{name}.lock")

    async def worktrees(self) -> list[Worktree]:
        """The main checkout comes first, unless the repository is bare."""
        found = []
        for index, block in enumerate((await self.git("worktree", "list", "--porcelain", "-z")).split("\0\0")[:-1]):
            facts = {key: value for key, _, value in (line.partition(" ") for line in block.split("\0"))}
            if "bare" not in facts:
                path = Path(facts["worktree"]).resolve() if index else self.main
                branch = facts.get("branch", "").removeprefix("refs/heads/") or None
                found.append(Worktree(path, facts.get("HEAD", ""), branch, "locked" in facts))
        return found

    async def worktree_at(self, path: Path) -> Worktree | None:
        """The one that has this path in it."""
        around = [each for each in await self.worktrees() if path.is_relative_to(each.path)]
        return max(around, key=lambda each: len(each.path.parts), default=None)

    async def named(self, name: str) -> Worktree | None:
        return next((each for each in await self.worktrees() if each.path == self.path_of(name)), None)

    async def tip(self, branch: str) -> str | None:
        return await self.git.maybe("show-ref", "--verify", "--hash", f"refs/heads/{branch}")

    async def default_branch(self) -> str:
        """In full: the remote's default, else local main or master, else whatever the main checkout has."""
        if found := await self.git.default_branch() or await self.git.commit_of("HEAD"):
            return found
        raise PikitError(f"{self.main} has no commit to start a worktree from. Make the first one.")

    def admin_of(self, worktree: Worktree) -> Path | None:
        """git's own directory for a linked worktree, found even if the worktree's is gone."""
        for pointer in self.common.glob("worktrees/*/gitdir"):
            if (pointer.parent / os.fsdecode(pointer.read_bytes()).strip("\n")).resolve().parent == worktree.path:
                return pointer.parent
        return None

    def hide_worktrees(self, pattern: str = _EXCLUDE) -> None:
        """From the main checkout's `git status`, with no change to a tracked file. setup.sh stays in view."""
        file = self.common / "info" / "exclude"
        file.parent.mkdir(exist_ok=True)
        with file.open("a+", errors="replace") as patterns:
            patterns.seek(0)
            if pattern not in patterns.read().splitlines():
                patterns.write(f"\n{pattern}\n")


def short_ref(name: str) -> str:
    return name.split("/", 2)[2] if name.startswith("refs/") else name[:8]
