"""Calling git, and the GitHub CLI."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ._errors import PikitError, ProgramError
from ._programs import run_program

_SECONDS = 600
# Inherited from a hook or an alias, these would aim every command at some other repository.
_LOCATORS = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCATORS}


def nul_joined(paths: Iterable[str]) -> str:
    return "".join(f"{path}\0" for path in paths)


async def gh(*arguments: str, cwd: Path | None = None, timeout: float = 30) -> str:
    """Its output, without colours, questions or notices."""
    if not shutil.which("gh"):
        raise PikitError("Pull requests need the GitHub CLI. Install gh, and run `gh auth login`.")
    plain = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": ""}
    return await run_program(["gh", *arguments], cwd=cwd, timeout=timeout, env=environment() | plain)


@dataclass(frozen=True)
class Git:
    cwd: Path
    variables: Mapping[str, str] = field(default_factory=dict)

    def using(self, **variables: str | Path) -> "Git":
        return replace(self, variables={**self.variables, **{name: str(each) for name, each in variables.items()}})

    async def __call__(self, *arguments: str | Path, stdin: str = "", codes: Sequence[int] = (0,)) -> str:
        """Its output, without the last line feed."""
        # Taking no optional lock leaves the agent's own git undisturbed; a repository's fsmonitor is a program.
        command = ["git", "--no-optional-locks", "-C", self.cwd, "-c", "core.fsmonitor=false", *arguments]
        env = {**environment(), "GIT_TERMINAL_PROMPT": "0", **self.variables}
        output = await run_program([*map(str, command)], stdin=stdin, env=env, codes=codes, timeout=_SECONDS)
        return output.removesuffix("\n")

    async def fields(self, *arguments: str | Path, stdin: str = "", codes: Sequence[int] = (0,)) -> list[str]:
        """For output that `-z` has separated."""
        return (await self(*arguments, stdin=stdin, codes=codes)).split("\0")[:-1]

    async def maybe(self, *arguments: str | Path) -> str | None:
        """None if it fails."""
        try:
            return await self(*arguments)
        except ProgramError:
            return None

    async def commit_of(self, name: str) -> str | None:
        return await self.maybe("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    async def default_branch(self) -> str | None:
        """In full: the remote's default, else local main or master."""
        remotes = await self.maybe("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
        for candidate in filter(None, (remotes, "refs/heads/main", "refs/heads/master")):
            if await self.commit_of(candidate):
                return candidate
        return None

    async def is_ancestor(self, older: str, newer: str) -> bool:
        return await self.maybe("merge-base", "--is-ancestor", older, newer) is not None

    async def ignored(self, paths: Iterable[str]) -> set[str]:
        # The prefix keeps a name that begins with a colon from being read as a pathspec's magic.
        asked = nul_joined(f"./{path}" for path in paths)
        found = await self.fields("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, codes=(0, 1))
        return {path.removeprefix("./") for path in found}
