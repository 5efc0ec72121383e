"""Isolated checkouts, for other packages' agents."""

import glob
import itertools
from pathlib import Path

from pikit_core import PikitError, checkout_of, clip
from pikit_core.git import Git

from ._commits import NOBODY, commit_everything
from ._create import TakenError, Wish, obtain
from ._records import slug
from ._repository import Repository
from ._settings import WorktreeSession
from ._status import is_unfinished, read_changes
from ._user import user_of

_SUMMARY_CHARS = 4000
_START = "branch.{}.pikitStart"


class ChildCheckouts:
    def __init__(self, session: WorktreeSession) -> None:
        self._session = session

    async def open(self, name: str, directory: Path, base: Path | None = None) -> Path:
        repository = await Repository.at(directory)
        if not (head := await Git(directory).commit_of("HEAD")):
            raise PikitError(f"{repository.main} has no commit to start a worktree from. Make the first one.")
        path = await (_make_in(base, repository, name, head) if base else self._make_managed(repository, name, head))
        inner = path / directory.relative_to(checkout_of(directory).root)
        return inner if inner.is_dir() else path

    async def _make_managed(self, repository: Repository, name: str, head: str) -> Path:
        async with user_of(self._session, in_tool=True) as user:
            for number in itertools.count(1):
                try:
                    wish = Wish(f"{slug(name)}-{number}", start_point=head, only_new=True)
                    path = (await obtain(repository, wish, user)).worktree.path
                    break
                except TakenError:
                    continue
        if (owner := self._session.root.file) and not self._session.root.agent_name:
            repository.records.update(path.name, owners=[owner])
        return path

    async def hand_back(self, directory: Path) -> str:
        path = checkout_of(directory).root
        repository, git = await Repository.at(directory), Git(path)
        worktree, record = await repository.worktree_at(path), repository.records.get(path.name)
        managed = worktree and repository.manages(worktree)
        start = record.start if record and managed else await git.maybe("config", _START.format(path.name))
        if not worktree or not start or worktree.path != path:
            return f"Its worktree, {directory}, is gone."
        if await is_unfinished(path):
            return f"It left a merge or rebase unfinished in {path}."
        work = worktree.head
        try:
            if (await read_changes(path)).unsaved:
                author = git if await git.maybe("var", "GIT_COMMITTER_IDENT") else git.using(**NOBODY)
                work = await commit_everything(author, work, f"Work of {path.name}")
                await git("reset", "--quiet", work)
        except PikitError as error:
            return f"Its changes are in {path}, and could not be committed: {error}"
        if not (summary := await git("diff", "--stat=100", "--no-color", start, work)):
            return f"It changed nothing in its worktree, {path}."
        source = worktree.branch or work
        return (
            f"Its changes are on {source}, checked out in {path}. To take them: git merge {source}\n"
            f"{clip(summary, _SUMMARY_CHARS)}"
        )


async def _make_in(base: Path, repository: Repository, name: str, head: str) -> Path:
    """A plain worktree of git's: pikit sets up and removes only those in its own place."""
    async with repository.lock():
        for number in itertools.count(1):
            path = base / f"{slug(name)}-{number}"
            if not (path.exists() or await repository.tip(path.name)):
                break
        await repository.git("worktree", "add", "--quiet", "-b", path.name, "--", str(path), head)
        await repository.git("config", _START.format(path.name), head)
        if path.is_relative_to(repository.main):
            repository.hide_worktrees(f"/{glob.escape(str(path.relative_to(repository.main)))}/")
    return path
