"""A vendor's npm package, for a test to check against."""

import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import platformdirs

from .._paths import replace_file
from .._pi import npm_command

# Found before any test has a scratch home.
_CACHE = platformdirs.user_cache_path("pikit") / "npm"


def from_npm(package: str, extract: Callable[[tarfile.TarFile], bytes]) -> str:
    """What `extract` takes from the archive of `name@version`. It is fetched once on each machine."""
    file = _CACHE / quote(f"{package}-{extract.__name__}", safe="@")
    if not file.exists():
        _CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run([*npm_command(), "pack", "--loglevel=error", package], cwd=scratch, check=True)
            with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
                replace_file(file, extract(archive))
    return file.read_text()
