"""A browser for Playwright to drive."""

import os
import shutil
import subprocess
import sys


def find_chromium() -> str | None:
    """The `executable_path` to launch: the one on the path, or else Playwright's own, fetched if need be.

    Call it before a test changes HOME.
    """
    if not (found := shutil.which("chromium")):
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
        cache = "~/Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME", "~/.cache")
        os.environ.setdefault("PLAYWRIGHT_BROWSERS_PATH", os.path.expanduser(f"{cache}/ms-playwright"))
    return found
