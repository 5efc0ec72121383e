"""Give one package its next version, build it, and commit and tag that. Run it as `nox -s release -- PACKAGE`.

Nothing is pushed or uploaded.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import tomlkit
from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

ROOT = Path(__file__).resolve().parent
PROJECTS = {"pikit-all": ROOT} | {path.parent.name: path.parent for path in ROOT.glob("packages/*/pyproject.toml")}
_PARTS = ("major", "minor", "patch")
_UNRELEASED = re.compile(r"^## Unreleased\s*\n(?=[^#\s])", re.IGNORECASE | re.MULTILINE)


def run(*command: str) -> str:
    result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        sys.exit(f"`{' '.join(command)}` failed.")
    return result.stdout.strip()


def next_version(current: Version, wanted: str) -> Version:
    if wanted in _PARTS:
        numbers, place = (current.major, current.minor, current.micro), _PARTS.index(wanted)
        return Version(".".join(map(str, [*numbers[:place], numbers[place] + 1, 0, 0][:3])))
    try:
        version = Version(wanted)
    except InvalidVersion:
        sys.exit(f"{wanted} is not a version. Give one, or {', '.join(_PARTS)}.")
    if version <= current:
        sys.exit(f"{version} does not come after {current}.")
    return version


def bump(package: str, version: Version) -> None:
    changelog, file = PROJECTS[package] / "CHANGELOG.md", PROJECTS[package] / "pyproject.toml"
    text, found = _UNRELEASED.subn(f"## {version}\n\n", changelog.read_text("utf-8-sig"), count=1)
    if not found:
        sys.exit(f"{changelog} has nothing under `## Unreleased`. Say there what has changed for users.")
    changelog.write_text(text, "utf-8")
    project: Any = tomlkit.parse(file.read_text("utf-8"))
    project["project"]["version"] = str(version)
    file.write_text(tomlkit.dumps(project), "utf-8")


def move_ranges(package: str, version: Version) -> list[str]:
    """The packages that would no longer install beside it, and now ask for it. Each needs a release of its own."""
    ceiling = version.major + 1 if version.major else f"0.{version.minor + 1}"
    moved = []
    for name, directory in sorted(PROJECTS.items()):
        project: Any = tomlkit.parse((file := directory / "pyproject.toml").read_text("utf-8"))
        needs = project["project"]["dependencies"]
        for index, need in enumerate(map(Requirement, [*needs])):
            if need.name == package and not need.specifier.contains(version, prereleases=True):
                needs[index] = f"{package}>={version},<{ceiling}"
                file.write_text(tomlkit.dumps(project), "utf-8")
                moved.append(name)
    return moved


def release(package: str, wanted: str | None) -> None:
    if run("git", "status", "--porcelain"):
        sys.exit("The checkout has changes. Commit them first.")
    version = Version(tomlkit.parse((PROJECTS[package] / "pyproject.toml").read_text()).unwrap()["project"]["version"])
    # A package's first release keeps the version that it has.
    bumps = wanted or run("git", "tag", "--list", f"{package}-v*")
    version = next_version(version, wanted or "patch") if bumps else version
    tag, title, moved = f"{package}-v{version}", f"Release {package} {version}", []
    if run("git", "tag", "--list", tag):
        sys.exit(f"The tag {tag} exists. Give a later version.")
    try:
        if bumps:
            bump(package, version)
            moved = move_ranges(package, version)
        run("uv", "build", "--quiet", "--package", package, "--out-dir", f"dist/{tag}", "--clear")
        run(sys.executable, "-m", "twine", "check", "--strict", f"dist/{tag}/*")
        if bumps:
            run("git", "commit", "--all", "--message", title)
    except BaseException:
        # They were clean, so this takes back only the bump.
        run("git", "checkout", "--quiet", "HEAD", "--", "*pyproject.toml", "*CHANGELOG.md")
        raise
    run("git", "tag", "--annotate", "--message", title, tag)
    print(f"Tagged {tag}. To publish it: git push --follow-tags && uv publish dist/{tag}/*")
    if moved:
        print(f"These now ask for it, and each needs a release: {', '.join(moved)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("nox -s release --", description=__doc__)
    parser.add_argument("package", choices=sorted(PROJECTS), type=lambda name: f"pikit-{name.removeprefix('pikit-')}")
    parser.add_argument("version", nargs="?", help="major, minor, patch (the default) or a version")
    arguments = parser.parse_args()
    release(arguments.package, arguments.version)
