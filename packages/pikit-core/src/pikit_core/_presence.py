"""Which sessions are open. Pi keeps no session file open, so the host holds a lock for each to say so."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ._locks import try_lock
from ._paths import state_dir

# The system reckons a process's age from a boot time in whole seconds.
_CLOCK_SLACK_SECONDS = 2


class Presence(NamedTuple):
    cwd: Path
    file: Path | None
    host: int | None
    """The process id of its Python host. None if that was killed, and its Pi runs on."""


@contextmanager
def present(cwd: Path, file: Path | None) -> Iterator[None]:
    pi = os.getppid()
    path = _directory() / f"{pi}-{os.urandom(8).hex()}.json"
    # Locked before it has its name, or a reader could take it for one that was left behind.
    with path.with_suffix(".new").open("w") as handle:
        try_lock(handle)
        handle.write(json.dumps([os.path.realpath(cwd), file and os.path.realpath(file), os.getpid(), pi]))
        handle.flush()
        path.with_suffix(".new").rename(path)
        try:
            _forget_earlier_hosts(pi)
            yield
        finally:
            path.unlink(missing_ok=True)


def open_sessions() -> Iterator[Presence]:
    """In every Pi that has a pikit feature, children included."""
    for path in _directory().glob("*.json"):
        with suppress(FileNotFoundError), path.open() as handle:
            # A newer pikit may add to the list.
            try:
                cwd, file, host, pi, *_ = json.load(handle)
            except ValueError:
                # A power cut can leave it empty.
                path.unlink()
                continue
            hostless = try_lock(handle, fcntl.LOCK_SH)
            if hostless and not _has_run_since(pi, path.stat().st_mtime):
                path.unlink()
            else:
                yield Presence(Path(cwd), file and Path(file), None if hostless else host)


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


@cache
def _forget_earlier_hosts(pi: int) -> None:
    """This one says for itself which sessions that Pi has."""
    for path in _directory().glob(f"{pi}-*.json"):
        with suppress(FileNotFoundError), path.open() as handle:
            if try_lock(handle, fcntl.LOCK_SH):
                path.unlink()


def _has_run_since(pid: int, moment: float) -> bool:
    """A younger process has only been given the same number."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() < moment + _CLOCK_SLACK_SECONDS
    return False


def _directory() -> Path:
    directory = state_dir() / "open-sessions"
    directory.mkdir(exist_ok=True)
    return directory
