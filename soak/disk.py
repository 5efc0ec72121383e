"""Writes that really fail: on a small file system that is filled, or in processes that may write no byte."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

CAN_LIMIT = sys.platform == "linux"


@contextmanager
def small_disk(directory: Path, megabytes: int) -> Iterator[bool]:
    """Gives whether it could be mounted. What it holds at the end is left in the directory."""
    directory.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "pikit-soak", str(directory)]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True, check=False).returncode:
        yield False
        return
    copy = directory.with_suffix(".copy")
    try:
        yield True
    finally:
        # Named pipes are not copied.
        with suppress(shutil.Error):
            shutil.copytree(directory, copy, symlinks=True)
        subprocess.run(["umount", "--lazy", str(directory)], check=True)
        copy.replace(directory)


@contextmanager
def filled(directory: Path, spare_bytes: int) -> Iterator[None]:
    """Only for a directory that `small_disk` has mounted."""
    assert directory.is_mount()
    ballast = directory / "ballast"
    try:
        with ballast.open("wb") as file:
            while (room := shutil.disk_usage(directory).free - spare_bytes) > 0:
                # Others are writing too, so the room may have gone.
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, max(room // 2, 4096))
        yield
    finally:
        ballast.unlink()


@contextmanager
def unable_to_write(process: psutil.Process, heirs: Callable[[], list[psutil.Process]]) -> Iterator[None]:
    """What it starts meanwhile inherits the limit, so that is lifted from all `heirs`."""
    _limit(process, 0)
    try:
        yield
    finally:
        # Twice, for one that was started during the first round.
        for _ in range(2):
            for each in heirs():
                _limit(each, None)


def _limit(process: psutil.Process, size: int | None) -> None:
    if sys.platform == "linux":
        with suppress(psutil.Error, OSError):
            _, most = process.rlimit(psutil.RLIMIT_FSIZE)
            process.rlimit(psutil.RLIMIT_FSIZE, (most if size is None else size, most))
