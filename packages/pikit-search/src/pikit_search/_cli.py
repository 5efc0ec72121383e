"""`pikit search`, and this feature's part of `pikit doctor`."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pikit_core import PikitError, agent_dir, printable, replace_file

from . import _devtools, feature

app = typer.Typer(help="The web's allowlist, and browsers.", no_args_is_help=True)

_NO_PLAYWRIGHT = "playwright-cli is not on the path. Run: npm install -g @playwright/cli"


@app.command()
def allowlist(url: Annotated[str, typer.Argument(help="Say only whether this is allowed.")] = "") -> None:
    """Show the sites that web_read may read."""
    from ._allowlist import describe

    print(printable(describe(url)))


@app.command()
def playwright(
    remove: Annotated[bool, typer.Option("--remove", help="Take them away again.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Even if the files there are not pikit's own.")] = False,
) -> None:
    """Add the skill and the agent `bowser`, which drive a browser with the Playwright CLI."""
    files = _bowser_files()
    try:
        changed = [str(file) for file, content in files.items() if file.exists() and file.read_bytes() != content]
        if changed and not force:
            raise PikitError(f"Nothing was changed. Add --force to lose what is in {' and '.join(changed)}.")
        for file, content in files.items():
            if not remove:
                file.parent.mkdir(parents=True, exist_ok=True)
                replace_file(file, content)
                print(f"Wrote {file}")
            elif file.exists():
                file.unlink()
                with suppress(OSError):
                    file.parent.rmdir()
                print(f"Removed {file}")
    except OSError as error:
        raise PikitError(f"{error.filename} could not be changed: {error.strerror}.") from error
    print("In a Pi that is running, type /reload.")
    if not remove and not shutil.which("playwright-cli"):
        print(_NO_PLAYWRIGHT)


def _bowser_files() -> dict[Path, bytes]:
    skill, agent = (Path(__file__).with_name("bowser").joinpath(name).read_bytes() for name in ("skill.md", "agent.md"))
    # The agent always needs the skill's text, and so is spared the turn in which it would read it.
    return {
        agent_dir() / "skills" / "bowser" / "SKILL.md": skill,
        agent_dir() / "agents" / "bowser.md": agent + skill.split(b"---\n", 2)[2],
    }


def problems() -> Iterator[str]:
    from ._allowlist import read_allowlist

    try:
        read_allowlist()
        if feature.read_settings().chrome_devtools:
            _devtools.command()
    except PikitError as error:
        yield str(error)
    if any(file.exists() for file in _bowser_files()) and not shutil.which("playwright-cli"):
        yield _NO_PLAYWRIGHT
