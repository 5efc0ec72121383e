"""Which sessions are open. Pi keeps no session file open, so the host holds a lock for each to say so."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ._locks import try_lock
from ._paths import state_dir


class Presence(NamedTuple):
    cwd: Path
    file: Path | None
    host: int
    """The process id of its Python host."""


@contextmanager
def present(cwd: Path, file: Path | None) -> Iterator[None]:
    path = _directory() / f"{os.urandom(8).hex()}.json"
    # Locked before it has its name, or a reader could take it for one that was left behind.
    with path.with_suffix(".new").open("w") as handle:
        try_lock(handle)
        handle.write(json.dumps([os.path.realpath(cwd), file and os.path.realpath(file), os.getpid()]))
        handle.flush()
        path.with_suffix(".new").rename(path)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def open_sessions() -> Iterator[Presence]:
    """In every Pi that has a pikit feature, children included."""
    for path in _directory().glob("*.json"):
        with suppress(FileNotFoundError), path.open() as handle:
            if try_lock(handle, fcntl.LOCK_SH):
                path.unlink()
            else:
                # A newer pikit may add to the list.
                cwd, file, host, *_ = json.load(handle)
                yield Presence(Path(cwd), file and Path(file), host)


def is_open_elsewhere(file: Path) -> bool:
    """In any process but this one and its ancestors. It blocks, so call it in a thread."""
    import psutil

    file = file.resolve()
    if any(each.file == file and each.host != os.getpid() for each in open_sessions()):
        return True
    ours = {os.getpid(), *(each.pid for each in psutil.Process().parents())}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid not in ours and str(file) in (*process.cmdline(), *(f.path for f in process.open_files())):
                return True
    return False


def _directory() -> Path:
    directory = state_dir() / "open-sessions"
    directory.mkdir(exist_ok=True)
    return directory
