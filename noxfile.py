"""`nox` lints, tests each package alone from its wheel, then tests all together. `nox -s bench` measures."""

import functools
import os
import shutil
import tomllib
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv"
nox.options.sessions = ["lint", "alone", "together"]

ROOT = Path(__file__).parent
PACKAGES = sorted(path.parent.name for path in ROOT.glob("packages/*/pyproject.toml"))
FEATURES = [package for package in PACKAGES if package != "pikit-core"]
GROUPS = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]
PINS = ("--constraint", str(ROOT / "constraints.txt"))
SCRIPTS = sorted(path.name for path in ROOT.glob("*.py"))
OLDEST_PYTHON, NEWEST_PYTHON = "3.11", "3.15"
WHEELS = ROOT / ".nox" / "wheels"


@nox.session
def lint(session: nox.Session) -> None:
    """ruff, strict mypy, the import contract, deptry, tsc and Biome."""
    session.install(*PINS, "--editable", ".", *GROUPS["test"], *GROUPS["lint"], *GROUPS["release"])
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy", *(f"packages/{package}/src" for package in PACKAGES), "src", "bench", "soak", *SCRIPTS)
    contract = Path(session.create_tmp()) / "imports.ini"
    contract.write_text(_import_contract())
    session.run("lint-imports", "--no-cache", "--no-logo", str(contract))
    for package in PACKAGES:
        session.run("deptry", f"packages/{package}/src", "--config", f"packages/{package}/pyproject.toml", silent=True)
    found = session.run(
        "python", "-c", "import pikit_core._pi as pi; print(*pi.npm_command(), sep='\\n')", silent=True, stderr=None
    )
    node, npm = str(found).splitlines()
    path = {"PATH": f"{Path(node).parent}{os.pathsep}{session.bin}{os.pathsep}{os.environ['PATH']}"}
    session.run(node, npm, "install", "--loglevel=error", env=path, external=True)
    types = ROOT / "packages/pikit-web/client/src/api-types.ts"
    before = types.read_text()
    session.run(node, npm, "run", "types", env=path, external=True)
    if types.read_text() != before:
        session.error(f"{types.name} was out of date, and has been generated again.")
    session.run(node, npm, "run", "check", env=path, external=True)


@nox.session
@nox.parametrize("package", PACKAGES, ids=PACKAGES)
def alone(session: nox.Session, package: str) -> None:
    """One package's tests, with only its wheel, core's and what they declare."""
    session.install(*PINS, *{_wheel(session, each) for each in ("pikit-core", package)}, *GROUPS["test"])
    _pytest(session, f"packages/{package}/tests")


@nox.session
def together(session: nox.Session) -> None:
    """The tests of the whole kit, and each feature's with all the others registered."""
    _install_all(session)
    session.install(*PINS, *GROUPS["release"])
    _pytest(
        session, "-m", "not alone and not installs", "tests", *(f"packages/{package}/tests" for package in FEATURES)
    )


@nox.session(python=OLDEST_PYTHON)
def oldest(session: nox.Session) -> None:
    """Every package's tests on the oldest Python, and the oldest dependencies that the packages declare."""
    session.install("--resolution", "lowest-direct", *(f"packages/{package}" for package in PACKAGES))
    session.install(*GROUPS["test"])
    _pytest(session, "packages")


@nox.session(python=NEWEST_PYTHON)
def newest(session: nox.Session) -> None:
    """Every package's tests on the newest Python, and the newest dependencies that there are."""
    session.install("--upgrade", *(_wheel(session, package) for package in PACKAGES), *GROUPS["test"])
    _pytest(session, "packages")


@nox.session
def installs(session: nox.Session) -> None:
    """Each package alone, with pip from the wheels and with uv from git: install, use and remove."""
    _install_all(session)
    _pytest(session, "-m", "installs", "tests/test_distribution.py")


@nox.session
def build(session: nox.Session) -> None:
    """Every wheel and source distribution, checked, in dist/."""
    session.install(*PINS, *GROUPS["release"])
    session.run("uv", "build", "--quiet", "--all-packages", "--out-dir", "dist", "--clear")
    session.run("twine", "check", "--strict", "dist/*")


@nox.session
def release(session: nox.Session) -> None:
    """Bump, build and tag one package: `-- PACKAGE [major|minor|patch|VERSION]`."""
    session.install(*PINS, *GROUPS["release"])
    session.run("python", "release.py", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Timings beside bare Pi, with every package installed. Arguments pick rows by name."""
    _install_all(session)
    session.run("python", "-m", "bench", *session.posargs)


@nox.session
def soak(session: nox.Session) -> None:
    """A thousand turns with every package, while things are killed and fail: `-- [--seed N] [--turns N]`."""
    _install_all(session)
    session.run("python", "-m", "soak", *session.posargs)


@nox.session(venv_backend="none")
def pin(session: nox.Session) -> None:
    """Rewrite constraints.txt with the newest versions that fit."""
    skipped = [word for package in PACKAGES for word in ("--no-emit-package", package)]
    options = [
        "--quiet",
        "--universal",
        f"--python-version={OLDEST_PYTHON}",
        "--no-header",
        "--no-annotate",
        "--upgrade",
    ]
    groups = [word for group in GROUPS for word in ("--group", group)]
    session.run("uv", "pip", "compile", "pyproject.toml", *options, *groups, *skipped, "-o", "constraints.txt")


def _install_all(session: nox.Session) -> None:
    wheels = [_wheel(session, package) for package in (*PACKAGES, "pikit-all")]
    session.install("--compile-bytecode", *PINS, *wheels, *GROUPS["test"])


def _pytest(session: nox.Session, *paths: str) -> None:
    # Most of a test's time is spent waiting for Pi.
    session.run("pytest", "--quiet", "--numprocesses", str(min((os.cpu_count() or 1) + 1, 8)), *paths, *session.posargs)


def _wheel(session: nox.Session, package: str) -> str:
    directory = _fresh_wheels() / package
    if not any(directory.glob("*.whl")):
        # By way of the source distribution, so that it is tested too.
        session.run("uv", "build", "--quiet", "--package", package, "--out-dir", str(directory))
    return str(next(directory.glob("*.whl")))


@functools.cache
def _fresh_wheels() -> Path:
    shutil.rmtree(WHEELS, ignore_errors=True)
    return WHEELS


def _import_contract() -> str:
    core, *features = (package.replace("-", "_") for package in ("pikit-core", *FEATURES))
    roots = "".join(f"\n    {module}" for module in (core, *features))
    return f"""
[importlinter]
root_packages = {roots}

[importlinter:contract:apart]
name = Features import core and never each other
type = layers
layers =
    {" | ".join(features)}
    {core}

[importlinter:contract:public]
name = Features use only what core offers to anyone
type = forbidden
source_modules = {roots.replace(core, "")}
forbidden_modules = {"".join(f"{os.linesep}    {core}.{name}" for name in _private_modules())}
allow_indirect_imports = true
"""


def _private_modules() -> list[str]:
    source = ROOT / "packages/pikit-core/src/pikit_core"
    return sorted(path.stem for path in source.glob("_[a-z]*"))
