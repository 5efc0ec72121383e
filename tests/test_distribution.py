"""The kit as people get it: built or cloned, and installed far from this checkout."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from pikit_core.testing import fail

ROOT = Path(__file__).parents[1]
PACKAGES = sorted(path.parent for path in ROOT.glob("packages/*/pyproject.toml"))


def run(*command, cwd=ROOT):
    """With the real environment, which knows the package index."""
    result = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that changes not yet committed are tested too."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Snapshot"]):
        run("git", *identity, *command, cwd=copy)
    return copy


@pytest.fixture(params=["git", "git-subdirectory"])
def pikit(request, repository, tmp_path):
    source = f"git+{repository.as_uri()}" + "#subdirectory=packages/pikit-router" * (request.param != "git")
    run("uv", "venv", "--python", sys.executable, "a venv", cwd=tmp_path)
    run("uv", "pip", "install", "--python", "a venv", "-c", ROOT / "constraints.txt", source, cwd=tmp_path)
    return tmp_path / "a venv" / "bin" / "pikit"


@pytest.fixture(scope="module")
def wheels(repository):
    run("uv", "build", "--all-packages", "--out-dir", "dist", cwd=repository)
    return repository / "dist"


@pytest.fixture(params=[(way, each.name) for each in PACKAGES for way in ("pip", "uv")], ids=" ".join)
def lone(request, repository, tmp_path):
    """One package in a new virtualenv, and the command that removes it."""
    (way, name), python = request.param, tmp_path / "venv" / "bin" / "python"
    run("uv", "venv", "--python", sys.executable, *["--seed"] * (way == "pip"), "venv", cwd=tmp_path)
    if way == "pip":
        files = [
            next(request.getfixturevalue("wheels").glob(f"{each.replace('-', '_')}-*.whl"))
            for each in {"pikit-core", name}
        ]
        run(python, "-m", "pip", "install", "--no-compile", *files, cwd=tmp_path)
        return name, python.parent, [python, "-m", "pip", "uninstall", "--yes"]
    run("uv", "pip", "install", "-p", python, f"git+{repository.as_uri()}#subdirectory=packages/{name}", cwd=tmp_path)
    return name, python.parent, ["uv", "pip", "uninstall", "-p", python]


@pytest.mark.installs
@pytest.mark.timeout(600)
async def test_a_package_installs_works_and_leaves_alone(lone, sandbox):
    name, programs, uninstall = lone
    before = sandbox.settings
    sandbox.run(programs / "pikit", "install")
    assert set(sandbox.settings["packages"]) == {f"./pikit/packages/{each}" for each in ("pikit-core", name)}
    assert "FAIL" not in sandbox.run(programs / "pikit", "doctor").stdout
    result = sandbox.run("pi", "-p", "hello")
    assert (result.stdout, result.stderr, sandbox.host_log) == ("ok\n", "", "")
    sandbox.run(programs / "pikit", "demo", "--tour", timeout=300)

    sandbox.run(programs / "pikit", "uninstall")
    assert sandbox.settings == before
    assert not [*sandbox.agent_dir.glob("pikit/packages/*")]
    run(*uninstall, *{"pikit-core", name})
    assert not [each for each in programs.parent.rglob("pikit*") if each.is_file() or any(each.rglob("*.py"))]
    assert sandbox.run("pi", "-p", "hello").stderr == ""


def test_a_release_bumps_builds_and_tags_one_package(repository, tmp_path):
    run("git", "clone", repository, tmp_path)
    for setting in ("user.name=Test", "user.email=test@example.com", "commit.gpgsign=false", "tag.gpgsign=false"):
        run("git", "config", *setting.split("="), cwd=tmp_path)

    def release(*words):
        result = subprocess.run(
            [sys.executable, tmp_path / "release.py", *words], capture_output=True, text=True, check=False
        )
        assert not run("git", "status", "--porcelain", cwd=tmp_path)
        return result.stdout + result.stderr

    assert "Tagged pikit-voice-v" in release("voice")
    assert "nothing under `## Unreleased`" in release("voice")
    (changelog := tmp_path / "packages/pikit-core/CHANGELOG.md").write_text("# Changelog\n\n## Unreleased\n\nNews.\n")
    run("git", "commit", "--all", "--message", "Note", cwd=tmp_path)
    assert "each needs a release: pikit-all, " in release("pikit-core", "90.0.0")
    assert "## 90.0.0\n\nNews." in changelog.read_text()
    assert '"pikit-core>=90.0.0,<91"' in (tmp_path / "packages/pikit-gate/pyproject.toml").read_text()
    assert run("git", "describe", cwd=tmp_path) == "pikit-core-v90.0.0\n"
    built = {each.name for each in (tmp_path / "dist/pikit-core-v90.0.0").glob("pikit*")}
    assert built == {"pikit_core-90.0.0.tar.gz", "pikit_core-90.0.0-py3-none-any.whl"}


async def test_an_installed_kit_routes_a_turn(pikit, sandbox):
    sandbox.configure(autoRouter={"efforts": {"medium": {"models": [sandbox.add_model(name) for name in "ab"]}}})
    sandbox.model.script(fail(429), "from the second model")
    sandbox.run(pikit, "install")
    assert str(ROOT) not in (sandbox.agent_dir / "pikit/packages/pikit-router/manifest.json").read_text()
    assert sandbox.run("pi", "--model", "auto/auto", "-p", "work").stdout == "from the second model\n"

    shutil.rmtree(pikit.parents[1])
    result = sandbox.run("pi", "-p", "work")
    assert (result.stdout, result.stderr.count("pikit is off")) == ("ok\n", 1)


def test_the_meta_package_has_every_package_and_each_has_the_same_layout():
    def needs(directory):
        dependencies = tomllib.loads((directory / "pyproject.toml").read_text())["project"]["dependencies"]
        return {each.partition(">")[0] for each in dependencies if each.startswith("pikit")}

    assert needs(ROOT) == {package.name for package in PACKAGES}
    for package in PACKAGES:
        assert needs(package) == {"pikit-core"} - {package.name}
        for name in ("README.md", "CHANGELOG.md", "LICENSE", f"src/{package.name.replace('-', '_')}/py.typed"):
            assert (package / name).is_file()


async def test_all_features_load_together_without_a_word(sandbox):
    sandbox.run("pikit", "install")
    assert "FAIL" not in sandbox.run("pikit", "doctor").stdout
    pi = await sandbox.rpc()
    await pi.run("hello")
    assert not [each["name"] for each in (await pi.command("get_commands"))["commands"] if each["name"].endswith(":1")]
    assert (pi.notices, sandbox.host_log) == ([], "")
