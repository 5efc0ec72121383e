"""Against the vendors' own packages. No browser is started."""

import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path

import platformdirs
import pytest

from pikit_core import PikitError
from pikit_core._pi import npm_command
from pikit_core.supervision import find_definitions
from pikit_core.testing import call
from pikit_search._devtools import PACKAGE, arguments, command

pytestmark = pytest.mark.alone


def install(sandbox, package):
    """Once for each machine: writing and deleting its thousands of files costs more than the test."""
    node, npm = npm_command()
    prefix = platformdirs.user_cache_path("pikit", ensure_exists=True) / re.sub(r"\W+", "-", package).strip("-")
    options = ["--prefix", prefix, "--prefer-offline", "--no-audit", "--no-update-notifier", "--ignore-scripts"]
    with prefix.with_suffix(".lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            subprocess.run([node, npm, "install", *options, package], check=True, capture_output=True)
            (prefix / "complete").touch()
    path = os.pathsep.join([str(prefix / "node_modules/.bin"), str(Path(node).parent), os.environ["PATH"]])
    sandbox.env |= {"PATH": path, "NO_UPDATE_NOTIFIER": "1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1"}


def flags(**variables):
    return arguments({f"PI_CHROME_DEVTOOLS_{name}": value for name, value in variables.items()}, Path("/p"), [])


def test_the_variables_become_flags():
    assert flags(MODE="headed")[:2] == ["--isolated", "--no-usage-statistics"]
    assert flags(MODE=" Headless", USER_DATA_DIR="my profile")[:2] == ["--user-data-dir=/p/my profile", "--headless"]
    attached = flags(BROWSER_URL="http://a.test:9222", MODE="headless", USER_DATA_DIR="x")
    assert attached[:2] == ["--browser-url=http://a.test:9222", "--no-usage-statistics"]


def test_npx_is_the_fallback_and_is_kept_out_of_the_project(sandbox):
    sandbox.env["PATH"] = str(sandbox.home)
    with sandbox.environment():
        with pytest.raises(PikitError, match="npm install -g"):
            command()
        (sandbox.home / "npx").touch(0o755)
        del os.environ["PI_OFFLINE"]
        assert command()[1:] == [f"--prefix={sandbox.agent_dir / 'pikit'}", "--yes", PACKAGE]


def test_offline_npx_asks_the_registry_nothing(sandbox, web):
    node, npm = npm_command()
    (programs := sandbox.home / "bin").mkdir()
    (programs / "node").symlink_to(node)
    (programs / "npx").symlink_to(Path(npm).resolve().with_name("npx-cli.js"))
    sandbox.env |= {"PATH": str(programs), "npm_config_registry": web.origin}
    with sandbox.environment():
        assert "ENOTCACHED" in sandbox.run(*command(), check=False).stderr
    assert not web.visits


async def test_the_preset_is_off_until_it_is_set(sandbox):
    install(sandbox, PACKAGE)
    known = sandbox.run("chrome-devtools-mcp", "--help").stdout.lower()
    for flag in {*flags(MODE="headless"), *flags(USER_DATA_DIR="x"), *flags(BROWSER_URL="x")}:
        assert f"--{re.sub(r'^--no-|-|=.*', '', flag)} " in known
    sandbox.install("search")
    pi = await sandbox.rpc()
    await pi.run("go")
    assert not re.search("chrome|bowser|playwright", sandbox.model.requests[0].system.replace(str(sandbox.home), ""))
    sandbox.configure(search={"chromeDevtools": True})
    await pi.command("new_session")
    assert "DuckDuckGo, and reads any public site. Chrome DevTools is on." in await pi.output_of("/pikit")
    sandbox.model.script(call("tool_search", query="browser console messages"))
    await pi.run("go")
    assert "chrome_devtools" in sandbox.model.requests[1].system
    assert "mcp__chrome_devtools__list_console_messages" in sandbox.model.requests[-1].tools


def test_the_playwright_skill_and_agent(sandbox):
    install(sandbox, "@playwright/cli@0.1.22")
    skill = sandbox.agent_dir / "skills/bowser/SKILL.md"
    sandbox.run("pikit", "search", "playwright")
    sandbox.run("pi", "-p", "go")
    assert str(skill) in sandbox.model.requests[0].system
    with sandbox.environment():
        agent = find_definitions(sandbox.project)["bowser"]
    assert agent.tools == ["read", "bash"]
    table = "".join(line for line in agent.prompt.splitlines() if line.startswith("|") and "-s=" not in line)
    taught = {*re.findall(r"-s=checkout (\S+)", agent.prompt), *re.findall(r"\W `([a-z-]+)", table), "install-browser"}
    assert len(taught) > 20
    assert taught <= {*re.findall(r"(?m)^ +(\S+)", sandbox.run("playwright-cli", "--help").stdout)}

    skill.write_text("My own")
    assert "--force" in sandbox.run("pikit", "search", "playwright", "--remove", check=False).stderr
    assert (skill.read_text(), agent.file.exists()) == ("My own", True)
    sandbox.run("pikit", "search", "playwright", "--remove", "--force")
    assert (skill.parent.exists(), agent.file.exists()) == (False, False)
