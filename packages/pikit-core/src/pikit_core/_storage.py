"""State that Pi processes share: SQLite files in pikit's own directory."""

import asyncio
import errno
import fcntl
import inspect
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from ._errors import NewerFormatError, StorageError
from ._paths import state_dir

RETRY_SECONDS = 1
_PASSING_IN_SQLITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)
_PASSING_IN_FILES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def open_database(name: str, migrations: Sequence[str]) -> sqlite3.Connection:
    """Open `<agent dir>/pikit/NAME.sqlite`, in autocommit mode, at the latest schema.

    `migrations` are SQL scripts, oldest first. Append to them and never edit one that was released: the schema
    version is the number that have been applied. It covers the JSON in columns too.
    """
    path = state_dir() / f"{name}.sqlite"
    try:
        # Switching to WAL ignores the busy timeout, so processes take turns to open.
        with path.with_suffix(".lock").open("w") as turn, ExitStack() as on_failure:
            fcntl.flock(turn, fcntl.LOCK_EX)
            if not path.exists():
                path.touch(mode=0o600)
            database = sqlite3.connect(path, timeout=5, isolation_level=None, check_same_thread=False)
            # Closing takes back a migration that failed half way, and lets go of its lock.
            on_failure.callback(database.close)
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > len(migrations):
                raise NewerFormatError(path)
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            for number, script in enumerate(migrations[version:], version + 1):
                database.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT")
            on_failure.pop_all()
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"{path} cannot be opened: {error}. If it is damaged, move it away.") from error
    database.row_factory = sqlite3.Row
    return database


def may_pass(error: BaseException | None) -> bool:
    """Whether a write failed for a reason that may go away, such as a full disk or another process's lock."""
    if isinstance(error, StorageError):
        return may_pass(error.__cause__)
    if isinstance(error, OSError):
        return error.errno in _PASSING_IN_FILES
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _PASSING_IN_SQLITE


async def persistently(work: Callable[[], object]) -> None:
    """For a write that nobody else would try again. `work` may be async, and must be safe to repeat."""
    while True:
        try:
            if inspect.isawaitable(result := work()):
                await result
            return
        except Exception as error:
            if not may_pass(error):
                raise
        await asyncio.sleep(RETRY_SECONDS)
