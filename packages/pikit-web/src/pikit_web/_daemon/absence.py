"""A session that is open in a terminal while no host is attached for it. It must not be taken for closed."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

from pikit_core import open_sessions

from .._protocol import Identity

_AWAY_SECONDS = 2
_STARTING_SECONDS = 10


class Absence:
    def __init__(self, identity: Identity) -> None:
        self._until = time.monotonic() + _AWAY_SECONDS
        self._pi, self._host = _process(identity.pi), _process(identity.host)

    @property
    def may_end(self) -> bool:
        """It has only just left, or its Pi runs on without a host."""
        return time.monotonic() < self._until or (_runs(self._pi) and not _runs(self._host))

    def note_host_of(self, pi: int) -> None:
        """That Pi has a host again, which says for itself which session it has."""
        if self._pi and self._pi.pid == pi:
            self._pi = None


def is_being_opened(file: Path) -> bool:
    """By a host so young that it may be about to attach."""
    hosts = (_process(each.host) for each in open_sessions() if each.file == file.resolve())
    return any(host and time.time() - host.create_time() < _STARTING_SECONDS for host in hosts)


def _process(pid: int) -> psutil.Process | None:
    with suppress(psutil.Error):
        return psutil.Process(pid)
    return None


def _runs(process: psutil.Process | None) -> bool:
    with suppress(psutil.Error):
        return process is not None and process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
