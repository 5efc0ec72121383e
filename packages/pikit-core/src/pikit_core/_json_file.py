"""JSON files that people edit and that Pi also writes, under Pi's own lock."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from ._errors import SettingsError
from ._paths import replace_file

MAX_BYTES = 8 * 1024 * 1024
# Pi's lock is proper-lockfile's: a directory beside the file, abandoned once it is this old.
_STALE_SECONDS = 10
_POLL_SECONDS = 0.003
_READ_PATIENCE_SECONDS = 0.2


def read_json(path: Path) -> dict[str, Any]:
    """The object in a file. A missing or blank file is an empty one."""
    return _parse(path, _read_settled(path))


@contextmanager
def edit_json(path: Path, *, mode: int = 0o666) -> Iterator[dict[str, Any]]:
    """Lock, read, let the caller change the object, and write it back if it changed.

    Keep the block short: Pi gives up on a lock after 200 ms. `mode` is for a new file.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _locked(path):
            content = _read(path)
            values = _parse(path, content)
            before = _dump(values)
            yield values
            if (after := _dump(values)) != before:
                if path.exists() and not os.access(path, os.W_OK):
                    raise SettingsError(f"{path} is read-only. Make it writable, or edit it yourself.")
                replace_file(path, after + b"\n" * (not content or content.endswith(b"\n")), mode=mode)
    except OSError as error:
        raise SettingsError(f"{path} could not be changed: {error.strerror}.") from error


def _dump(values: dict[str, Any]) -> bytes:
    return json.dumps(values, indent=2, ensure_ascii=False).encode(errors="backslashreplace")


def _lock_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.lock")


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock = _lock_of(path)
    deadline = time.monotonic() + _STALE_SECONDS + 2
    while True:
        with suppress(FileExistsError):
            lock.mkdir()
            break
        if time.monotonic() > deadline:
            raise SettingsError(f"{path} stays locked by another program. If none is running, remove {lock}.")
        with suppress(FileNotFoundError):
            if time.time() - lock.stat().st_mtime > _STALE_SECONDS:
                lock.rmdir()
        time.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            lock.rmdir()


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise SettingsError(f"{path} is over the limit of 8 MiB. Move what does not belong there out of it.")
    return content


def _read_settled(path: Path) -> bytes:
    """Pi empties the file and then fills it, so a read counts only if no write was under way."""
    deadline = time.monotonic() + _READ_PATIENCE_SECONDS
    while True:
        content = _read(path)
        settled = not _lock_of(path).exists() and (not path.exists() or path.stat().st_size == len(content))
        if settled or time.monotonic() > deadline:
            return content
        time.sleep(_POLL_SECONDS)


def _parse(path: Path, content: bytes) -> dict[str, Any]:
    def refuse(word: str) -> NoReturn:
        raise SettingsError(f"{path} holds {word}, which is not JSON. Write a number.")

    try:
        values = json.loads(content.decode("utf-8-sig").rstrip() or "{}", parse_constant=refuse)
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path} is not UTF-8, the only encoding that Pi reads. Save it as UTF-8.") from error
    except json.JSONDecodeError as error:
        raise SettingsError(
            f"{path}, line {error.lineno}, column {error.colno}: {error.msg}. Correct it there; "
            "JSON has no comments or trailing commas, and its quotes are straight double ones."
        ) from error
    except (RecursionError, ValueError) as error:
        raise SettingsError(f"{path} is nested too deeply or holds a huge number. Simplify it.") from error
    if not isinstance(values, dict):
        raise SettingsError(f"{path} must hold one JSON object. Put its keys between {{ and }}.")
    return values
