"""What has been fetched: a folder for each file, which processes use in turn. Whatever is lost is fetched again."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from typing import Any

from pikit_core import locked, replace_file, state_dir, try_lock

from ._design import Design

_FORMAT = 1
_LOCK = "lock"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]


def _root() -> Path:
    (root := state_dir() / f"figma-{_FORMAT}").mkdir(mode=0o700, exist_ok=True)
    return root


class Folder:
    def __init__(self, key: str) -> None:
        # Keys differ by letter case, and some disks do not.
        self.path = _root() / digest(key)
        self.path.mkdir(mode=0o700, exist_ok=True)

    def turn(self) -> AbstractAsyncContextManager[None]:
        return locked(self.path / _LOCK)

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            os.utime(self.path / name)
            return (self.path / name).read_bytes()
        return None

    def write(self, name: str, content: bytes) -> Path:
        replace_file(self.path / name, content, mode=0o600)
        return self.path / name

    def recall(self, name: str) -> dict[str, Any]:
        with suppress(ValueError):
            return dict(json.loads(self.read(f"{name}.json") or b"{}"))
        return {}

    def remember(self, name: str, values: dict[str, Any]) -> None:
        self.write(f"{name}.json", json.dumps(values).encode())

    def designs(self) -> list[Design]:
        """Newest first."""
        return sorted(self._readable(), key=lambda design: -design.fetched)

    def remove(self, pattern: str) -> None:
        for file in self.path.glob(pattern):
            file.unlink(missing_ok=True)

    def _readable(self) -> Iterator[Design]:
        for file in self.path.glob("*.sqlite"):
            try:
                yield Design(file)
            except sqlite3.Error:
                file.unlink(missing_ok=True)


def trim(limit: float, spared_since: float) -> None:
    """Drop what was used longest ago until `limit` bytes are left, but not what is in use."""
    files = []
    for file in _root().glob("*/*"):
        with suppress(FileNotFoundError):
            status = file.stat()
            files.append((status.st_mtime, status.st_size, file))
    excess = sum(size for _, size, _ in files) - limit
    for used, size, file in sorted(files):
        if excess <= 0 or used >= spared_since:
            return
        with (file.parent / _LOCK).open("a") as turn:
            if file.name != _LOCK and try_lock(turn):
                file.unlink(missing_ok=True)
                excess -= size
