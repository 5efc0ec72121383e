"""A removed worktree, kept whole in git's directory.

    pikit/saved/ID/save.json    what it was, and how far its removal has got
                   files/       its directory, less what git or a package manager can make again
                   git/         git's directory for it: the index, the reflog, a rebase under way, submodules
                   pack-*       the commits and staged contents that those refs do not reach

None of this is in a ref, so no push can send it. The refs under refs/pikit/saved hold only commits that a remote had
already, or else the default branch, so that what the pack builds on is not pruned.
"""

import asyncio
import json
import os
import re
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pikit_core import PikitError, StorageError, Wire, check_version, replace_file

from ._records import Record
from ._repository import Repository

_HASH = re.compile(rb"\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b")


class Save(Wire):
    version: Literal[1] = 1
    id: str
    state: Literal["moving", "saved"]
    """One that is found moving, in either direction, was interrupted and is put back."""
    removed: float
    unwanted: bool = False
    """Its creation failed, or was taken back."""
    record: Record
    admin: str
    head: str
    branch: str | None
    branch_settings: list[str]
    """As `git config -z` lists them."""


class Saves:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._git = repository.git
        self._top = repository.common / "pikit" / "saved"

    def directory(self, save: Save) -> Path:
        return self._top / save.id

    def all(self) -> list[Save]:
        """Oldest first."""
        found = []
        for file in self._top.glob("*/save.json"):
            try:
                check_version(values := json.loads(file.read_bytes()), file)
                found.append(Save.model_validate(values))
            except FileNotFoundError:
                continue
            except ValueError as error:
                raise StorageError(f"{file} is damaged. Move its directory away.") from error
        return sorted(found, key=lambda each: each.removed)

    def latest(self, name: str) -> Save:
        """By the worktree's name, or by id."""
        saves = self.all()
        if matches := [each for each in saves if name in (each.record.name, each.id)]:
            return max(matches, key=lambda each: (not each.unwanted, each.removed))
        names = ", ".join(dict.fromkeys(each.record.name for each in saves)) or "none"
        raise PikitError(f"No removed worktree is called {name}. These can be restored: {names}.")

    def size(self, save: Save) -> int:
        """In bytes. It blocks."""
        total = 0
        for folder, _, names in os.walk(self.directory(save)):
            with suppress(OSError):
                total += sum(os.lstat(f"{folder}/{name}").st_size for name in names)
        return total

    def new_id(self, name: str) -> str:
        stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
        return next(each for number in range(10**6) if not (self._top / (each := f"{stem}-{number}")).exists())

    def put(self, save: Save) -> None:
        replace_file(self.directory(save) / "save.json", save.model_dump_json().encode())

    async def pack(self, save: Save, admin: Path, staged: Iterable[str]) -> None:
        """Keep every commit that the worktree's own files name, whatever git later prunes."""
        self._top.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.directory(save).mkdir()
        kinds = await self._kinds({save.head, *staged, *await asyncio.to_thread(_hashes_in, admin)})
        tips = [name for name, kind in kinds.items() if kind == "commit"]
        asked = "".join(f"{each}\n" for each in tips)
        published = await self._git("for-each-ref", "--count=1", "refs/remotes")
        others = ["--not", "--remotes" if published else await self._repository.default_branch()]
        listed = await self._git(
            "rev-list", "--objects", "--no-object-names", "--boundary", "--stdin", *others, stdin=asked
        )
        own = {line for line in listed.split() if not line.startswith("-")}
        shared = {line[1:] for line in listed.split() if line.startswith("-")} | ({*tips} - own)
        if own := own | {name for name, kind in kinds.items() if kind == "blob"}:
            await self._git("pack-objects", "--quiet", self.directory(save) / "pack", stdin="\n".join([*own, ""]))
        pins = (await self._git("merge-base", "--independent", *shared)).split() if shared else []
        await self._git("update-ref", "--stdin", stdin="".join(f"update {_pins(save)}{pin} {pin}\n" for pin in pins))

    def unpack(self, save: Save, common: Path) -> None:
        """The index last, since that is what makes git look at a pack."""
        for suffix in ("pack", "idx"):
            for file in self.directory(save).glob(f"pack-*.{suffix}"):
                # Copied anew, because git prunes by age.
                draft = shutil.copyfile(file, common / "objects" / "pack" / f"tmp_{file.name}")
                draft.replace(draft.with_name(file.name))

    async def delete(self, save: Save) -> None:
        (self.directory(save) / "save.json").unlink()
        deletions = await self._git("for-each-ref", "--format=delete %(refname)", _pins(save))
        await self._git("update-ref", "--stdin", stdin=deletions and f"{deletions}\n")
        await asyncio.to_thread(shutil.rmtree, self.directory(save), ignore_errors=True)

    async def _kinds(self, names: set[str]) -> dict[str, str]:
        lines = await self._git("cat-file", "--batch-check", stdin="".join(f"{each}\n" for each in names))
        return {name: kind for name, kind, *_ in map(str.split, lines.splitlines())}


def _pins(save: Save) -> str:
    return f"refs/pikit/saved/{save.id}/"


def _hashes_in(admin: Path) -> set[str]:
    """Its reflog, HEAD, and the state of a merge, rebase or bisection, an automatic stash included."""
    files = (file for top in admin.iterdir() if top.name not in ("index", "modules") for file in (top, *top.rglob("*")))
    return {found.decode() for file in files if file.is_file() for found in _HASH.findall(file.read_bytes())}
