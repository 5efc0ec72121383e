"""What pikit knows of the worktrees that it made. It is kept in git's directory, and so moves with the repository."""

import json
import re
from contextlib import suppress
from pathlib import Path

from pikit_core import PikitError, Wire, check_version, one_line, replace_file

PLACE = Path(".pi", "worktrees")
SETUP = "setup.sh"
_MAX_NAME = 64


class Record(Wire):
    version: int = 1
    name: str
    branch: str
    branch_created: bool = False
    start: str = ""
    """The commit that it began at."""
    port: int | None = None
    ready: bool = True
    """False until git has checked it out."""
    set_up: bool = True
    owners: list[Path] = []
    """Session files. If there are some and all have been deleted, the worktree goes too."""


class Records:
    def __init__(self, common: Path) -> None:
        self.directory = common / "pikit" / "worktrees"

    def get(self, name: str) -> Record | None:
        """A damaged record counts as none: its worktree is then never removed unasked, and its branch is kept."""
        file = self.directory / f"{name}.json"
        with suppress(FileNotFoundError, ValueError):
            check_version(values := json.loads(file.read_bytes()), file)
            return Record.model_validate(values)
        return None

    def all(self) -> list[Record]:
        return [record for file in sorted(self.directory.glob("*.json")) if (record := self.get(file.stem))]

    def put(self, record: Record) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        replace_file(self.directory / f"{record.name}.json", record.model_dump_json().encode())

    def update(self, name: str, **changes: object) -> None:
        if record := self.get(name):
            self.put(record.model_copy(update=changes))

    def log(self, name: str) -> Path:
        return self.directory / f"{name}.log"

    def delete(self, name: str) -> None:
        (self.directory / f"{name}.json").unlink(missing_ok=True)
        self.log(name).unlink(missing_ok=True)


def slug(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-")[: _MAX_NAME - 8] or "work"


def check_name(name: str) -> None:
    """It is both a directory's name and, by default, a branch's."""
    barred = re.search(r"\.\.|\.(lock)?$|^HEAD$", name) or name.lower() == SETUP
    if not barred and re.fullmatch(rf"\w[\w.-]{{0,{_MAX_NAME - 1}}}", name):
        return
    instead = f"{slug(name)} --branch {name}" if re.fullmatch(r"\w[\w-]*(/\w[\w-]*)+", name) else slug(name)
    raise PikitError(
        f"{one_line(name)!r} cannot name a worktree. Use up to {_MAX_NAME} letters, digits, - and _, with single dots "
        f"between them and no - at the start, such as: {instead}"
    )


def place_of(directory: Path) -> Path | None:
    """The top of the managed worktree that a path is in, going by the path alone."""
    return next((each for each in (directory, *directory.parents) if each.parent.parts[-2:] == PLACE.parts), None)
