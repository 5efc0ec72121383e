"""What merges and deletions replaced, kept in each folder's `.undo` so that they can be taken back."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from pikit_core import PikitError, StorageError, check_version, read_json

from .._files import write_private
from .note import id_of

FOLDER = ".undo"
_VERSION = 1
_KEPT_NS = 90 * 86_400 * 10**9


@dataclass(frozen=True)
class _Record:
    """Contents are bytes read as Latin-1, which JSON keeps exactly whatever they are."""

    name: str
    before: str
    after: str | None
    added: str
    version: int = _VERSION


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes
    after: bytes | None
    """None deletes it."""
    added: bytes = b""
    """What a merge appends."""


def carry_out(*changes: Change) -> None:
    """They are undone together. Each is recorded before it is made, so a crash loses nothing."""
    moment = time.time_ns()
    for number, change in enumerate(changes):
        after = None if change.after is None else change.after.decode("latin-1")
        record = _Record(change.path.name, change.before.decode("latin-1"), after, change.added.decode("latin-1"))
        folder = change.path.parent / FOLDER
        write_private(folder / f"{moment}-{number}.json", json.dumps(asdict(record)).encode())
        if change.after is None:
            change.path.unlink()
        else:
            write_private(change.path, change.after)
        for old in (each for each in _files([change.path.parent]) if _moment(each) < moment - _KEPT_NS):
            old.unlink(missing_ok=True)


def undo(folders: Sequence[Path], note: str = "") -> list[str]:
    """Take back the latest change, or the latest to one note, and say what was done."""
    files, wanted = _files(folders), {note.lower(), id_of(Path(note).name)}
    latest = next((file for file in files if not note or id_of(_read(file).name) in wanted), None)
    if not latest:
        raise PikitError(f"There is no merge or deletion {f'of {note} ' * bool(note)}to undo.")
    steps = [(file, _read(file)) for file in files if _moment(file) == _moment(latest)]
    restored = [_restored(file, record) for file, record in steps]
    for (file, record), content in zip(steps, restored, strict=True):
        write_private(file.parent.parent / record.name, content)
    for file, _ in steps:
        file.unlink()
    return [
        f"{'Restored' if record.after is None else 'Took back the merge into'} {record.name}" for _, record in steps
    ]


def _restored(file: Path, record: _Record) -> bytes:
    path = file.parent.parent / record.name
    current = path.read_bytes().decode("latin-1") if path.exists() else None
    if current in (record.after, record.before, None):
        return record.before.encode("latin-1")
    # It has been edited since, and the edit stays.
    if current and record.added and (place := current.rfind(record.added)) >= 0:
        return (current[:place] + current[place + len(record.added) :]).encode("latin-1")
    raise PikitError(
        f"{path} has been edited since, and undoing would lose that. Its earlier text is in {file}; "
        "delete that file to undo what came before."
    )


def _files(folders: Sequence[Path]) -> list[Path]:
    """Newest first."""
    found = [file for folder in folders for file in (folder / FOLDER).glob("*.json") if _moment(file)]
    return sorted(found, key=lambda file: file.name, reverse=True)


def _moment(file: Path) -> int:
    with suppress(ValueError):
        return int(file.name.partition("-")[0])
    return 0


def _read(file: Path) -> _Record:
    values = read_json(file)
    check_version(values, file, _VERSION)
    if values.keys() != _Record.__annotations__.keys():
        raise StorageError(f"{file} is damaged. Delete it to undo what came before.")
    values["name"] = Path(values["name"]).name
    return _Record(**values)
