"""The preset that hands chrome-devtools-mcp to Pi's own MCP support."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pikit_core import PikitError, is_offline, state_dir
from pikit_core.events import SessionStart

from ._settings import SearchSession

PROGRAM = "chrome-devtools-mcp"
PACKAGE = f"{PROGRAM}@1.17.0"
# The server reports nothing to Google, and does not show the model local files or a login's headers.
_PRIVATE = ("--no-usage-statistics", "--no-performance-crux", "--no-file-navigations", "--redact-network-headers")


def arguments(environment: Mapping[str, str], project: Path, extra: Sequence[str]) -> list[str]:
    def variable(name: str) -> str:
        return environment.get(f"PI_CHROME_DEVTOOLS_{name}", "").strip()

    if url := variable("BROWSER_URL"):
        return [f"--browser-url={url}", *_PRIVATE, *extra]
    profile = variable("USER_DATA_DIR")
    return [
        f"--user-data-dir={project / Path(profile).expanduser()}" if profile else "--isolated",
        *["--headless"] * (variable("MODE").lower() == "headless"),
        *_PRIVATE,
        *extra,
    ]


def command() -> list[str]:
    if installed := shutil.which(PROGRAM):
        return [installed]
    if npx := shutil.which("npx"):
        # Even offline, npm would look for a newer version of itself.
        offline = ["--offline", "--update-notifier=false"] * is_offline()
        # Without a prefix of its own, npx would obey the project's .npmrc and prefer its node_modules.
        return [npx, f"--prefix={state_dir()}", *offline, "--yes", PACKAGE]
    raise PikitError(f"search.chromeDevtools needs npx or {PROGRAM} on the path. Run: npm install -g {PACKAGE}")


async def register_server(session: SearchSession, _event: SessionStart) -> None:
    # A child inside this Pi has no MCP of its own.
    if session.root is not session or not session.settings.chrome_devtools:
        return
    program, *start = command()
    server: dict[str, Any] = {
        "command": program,
        "args": [*start, *arguments(os.environ, session.cwd, session.settings.chrome_devtools_args)],
        "env": {"CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1"},
        "exposure": "deferred",
        "description": "A live Chrome browser: pages, DOM, console, network, screenshots, performance",
    }
    await session.call("pi.registerMcpServer", "chrome_devtools", server)
