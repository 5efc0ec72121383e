"""`pikit worktree`."""

import asyncio
import sys
import time
from pathlib import Path
from typing import Annotated

import typer
from pydantic_core import to_json

from pikit_core import Answer, PikitError, printable

from . import _create, _overview, _pull_requests, _removal, feature
from ._repository import Repository
from ._saves import Saves
from ._user import User

app = typer.Typer(help="Make, list, remove and restore worktrees.", no_args_is_help=True)

Repo = Annotated[Path, typer.Option(help="A directory of the repository.", show_default=False)]


def _open(directory: Path) -> Repository:
    return asyncio.run(Repository.at(directory.absolute()))


def _arrived(path: Path, notes: list[str]) -> None:
    """The path alone goes to standard output, for `cd "$(pikit worktree new NAME)"`."""
    for note in notes:
        print(printable(note), file=sys.stderr)
    print(printable(str(path)))


async def _confirm(title: str, detail: str) -> Answer:
    if not sys.stdin.isatty():
        return Answer("nobody")
    return Answer("answered", typer.confirm(printable(f"{detail}\n\n{title}"), err=True))


async def _show(output: str) -> None:
    print(printable(output.replace("\r\n", "\n").replace("\r", "\n")), end="", file=sys.stderr, flush=True)


@app.command("list")
def list_worktrees(
    repo: Repo = Path(), as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
) -> None:
    """Each worktree, and whether it is safe to remove."""
    if as_json:
        print(to_json(asyncio.run(_overview.survey(_open(repo))), ensure_ascii=True).decode())
    else:
        print(asyncio.run(_overview.listing(_open(repo))))


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="A name, or a pull request's URL or #number.")],
    branch: Annotated[str | None, typer.Option(help="By default, the name.")] = None,
    start_point: Annotated[str | None, typer.Option(help="For a new branch; by default, the default branch.")] = None,
    approve: Annotated[bool, typer.Option("--approve", help="Run setup.sh, and take a fork, without asking.")] = False,
    repo: Repo = Path(),
) -> None:
    """Make a worktree, and print its path."""
    repository = _open(repo)
    user = User(feature.read_settings(repository.main), _confirm, _show, approve)
    wish = asyncio.run(_pull_requests.resolve(repository, _create.Wish(name, branch, start_point), user))
    destination = asyncio.run(_create.obtain(repository, wish, user))
    _arrived(destination.worktree.path, destination.notes)


@app.command()
def remove(
    name: str,
    force: Annotated[bool, typer.Option("--force", help="Even with work that is nowhere else.")] = False,
    repo: Repo = Path(),
) -> None:
    """Save a worktree, and remove it."""
    print(asyncio.run(_overview.discard(_open(repo), name, force=force)))


@app.command()
def prune(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False, repo: Repo = Path()
) -> None:
    """Remove all that are safe to remove."""
    print(asyncio.run(_overview.prune(_open(repo), dry_run=dry_run)))


@app.command()
def restore(
    name: Annotated[str, typer.Argument(help="A name, or the id of an older save.")], repo: Repo = Path()
) -> None:
    """Bring a removed worktree back, and print its path."""
    _arrived(*asyncio.run(_removal.restore(_open(repo), name)))


@app.command()
def forget(
    name: Annotated[str | None, typer.Argument(help="A name, or the id of an older save.")] = None,
    older_than: Annotated[
        float | None, typer.Option(min=0, metavar="DAYS", help="Only saves of that age; without a name, all of them.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    repo: Repo = Path(),
) -> None:
    """Delete what was saved of a removed worktree, for good."""
    repository = _open(repo)
    asyncio.run(_removal.recover(repository))
    saves = Saves(repository)
    if name is not None:
        saves.latest(name)
    elif older_than is None:
        raise PikitError("Give a worktree's name, or --older-than DAYS.")
    doomed = [each for each in saves.all() if name in (None, each.record.name, each.id)]
    if older_than is not None:
        doomed = [each for each in doomed if each.removed < time.time() - older_than * 86400]
    if not doomed:
        print("No save is that old.")
        return
    if not yes and not asyncio.run(_confirm("Delete for good?", "\n".join(each.id for each in doomed))):
        raise PikitError(f"{doomed[-1].id} is kept. With --yes it is deleted without a question.")
    for each in doomed:
        asyncio.run(saves.delete(each))
        print(f"Deleted {each.id}.")
