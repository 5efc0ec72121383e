"""A session that is open in a terminal while no host is attached for it. It must not be taken for closed."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from pikit_core import PikitError, open_sessions

_STARTING_SECONDS = 10
_HOSTLESS_SECONDS = 15


async def wait_for_host(file: Path, attached: Callable[[], object]) -> None:
    """For as long as a Pi that has this file may yet attach: its host is young, or is being replaced."""
    file, deadline = file.resolve(), time.monotonic() + _HOSTLESS_SECONDS
    while not attached():
        hosts = [each.host for each in open_sessions() if each.file == file]
        if None in hosts and time.monotonic() > deadline:
            raise PikitError("This session is open in a terminal where pikit has stopped. Type /reload there.")
        if not any(host is None or _is_young(host) for host in hosts):
            return
        await asyncio.sleep(0.05)


def _is_young(host: int) -> bool:
    with suppress(psutil.Error):
        return time.time() - psutil.Process(host).create_time() < _STARTING_SECONDS
    return False
