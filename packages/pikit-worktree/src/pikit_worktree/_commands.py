"""`/worktree`."""

import argparse
import asyncio
import os
import shlex
from contextlib import suppress
from typing import NoReturn

from pikit_core import PiError, PikitError, checkout_of, one_line, settings_file

from . import _create, _finish, _overview, _removal
from ._create import Destination, Wish
from ._destinations import obtain, repository_of
from ._moving import check_movable, interrupted_by_a_move, move
from ._records import Records
from ._repository import Repository
from ._settings import WorktreeSession
from ._status import own_ignored, read_changes
from ._tool import QueuedMove
from ._user import user_of

USAGE = """\
/worktree                        list them
/worktree NAME [--branch B] [--start-point S] [--repo DIR]
/worktree #123 | PR-URL
/worktree --existing PATH
/worktree finish [--squash | --merge] [-m MESSAGE]
/worktree remove NAME [--force] | restore NAME | prune"""
_VERBS = ("finish", "list", "prune", "remove", "restore")


class _Parser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        self.add_argument("words", nargs="*")
        for option in ("--repo", "--branch", "--start-point", "--existing", "--queued"):
            self.add_argument(option)
        self.add_argument("--message", "-m", default="")
        for flag in ("--force", "--squash", "--merge", "--help"):
            self.add_argument(flag, action="store_true")

    def error(self, message: str) -> NoReturn:
        raise PikitError(f"{message[:1].upper()}{message[1:]}.\n{USAGE}")

    def read(self, text: str) -> argparse.Namespace:
        try:
            return self.parse_intermixed_args(shlex.split(text.replace("\\\n", " ")))
        except ValueError as error:
            self.error(str(error))


def complete(session: WorktreeSession, prefix: str) -> list[str]:
    names = [each.name for each in Records(checkout_of(session.cwd).repository).all()]
    # Enter takes a completion, so a new name must not be offered an older one that begins the same.
    if not prefix:
        return [*names, *_VERBS]
    return [*(f"remove {name}" for name in names), "finish --squash", "finish --merge"] if " " in prefix else []


async def command(session: WorktreeSession, text: str) -> str | None:
    given = _Parser().read(text)
    if given.help or given.words == ["help"]:
        return USAGE
    place = session.cwd / os.path.expanduser(given.repo or "")
    match given.words:
        case [] if given.queued:
            await _continue_there(session, given.queued)
        case [] if given.existing:
            await _get_ready_to_move(session)
            await _enter(session, await _create.existing(session.cwd / os.path.expanduser(given.existing)))
        case _ if given.existing:
            raise PikitError(f"--existing takes a path, and no name.\n{USAGE}")
        case [] | ["list"] if not (given.branch or given.start_point):
            return await _overview.listing(await repository_of(place))
        case ["prune"]:
            return await _overview.prune(await repository_of(place))
        case ["remove", name]:
            return await _overview.discard(await repository_of(place), name, force=given.force)
        case ["restore", name]:
            await _get_ready_to_move(session)
            path, notes = await _removal.restore(await repository_of(place), name)
            await _enter(session, await _create.existing(path), *notes)
        case ["finish"]:
            squash = given.squash or (session.settings.finish == "squash" and not given.merge)
            await _finish_here(session, squash=squash, message=given.message)
        case [] | ["remove" | "restore"] | ["finish", *_]:
            raise PikitError(f"That is not one of these:\n{USAGE}")
        case words:
            await _get_ready_to_move(session)
            wish = Wish(" ".join(words), given.branch, given.start_point)
            await _enter(session, await obtain(session, place, wish, in_tool=False))
    return None


async def _continue_there(session: WorktreeSession, token: str) -> None:
    queued = session.state(QueuedMove)
    destination = queued.take(token)
    try:
        arrived = await _enter(session, destination)
    except PikitError as error:
        with suppress(PiError):
            await session.deliver(str(error), receipt=token, wake=False)
        raise
    text = f"You are in the worktree now. You said that you would: {queued.continuation}"
    if arrived.mode in ("print", "json"):
        # This one returns when the run has ended, and until then Pi must not exit.
        await arrived.call("ctx.sendUserMessage", text)
    else:
        await arrived.send(text)


async def _get_ready_to_move(session: WorktreeSession) -> None:
    check_movable(session)
    if not await session.call("ctx.isIdle"):
        session.notify("This will happen once the agent has finished.")
        await session.call("ctx.waitForIdle")
    if names := interrupted_by_a_move(session):
        answer = await session.confirm(f"Interrupt {names} to move?", "Their work so far is kept, and they can go on.")
        if answer.declined:
            raise PikitError("Nothing was changed.")


async def _enter(session: WorktreeSession, destination: Destination, *notes: str) -> WorktreeSession:
    arrived = await move(session, destination)
    where = f"{destination.worktree.path} ({destination.worktree.position})"
    lead = [f"This conversation is in {where}."] * (arrived is session or not session.at_terminal)
    if lines := [*lead, *destination.notes, *notes]:
        arrived.show("\n".join(lines))
    return arrived


async def _finish_here(session: WorktreeSession, *, squash: bool, message: str) -> None:
    await _get_ready_to_move(session)
    repository = await Repository.at(session.cwd)
    if not (here := await repository.worktree_at(session.cwd.resolve())):
        raise PikitError("/worktree finish is for a worktree, and this is none.")
    async with user_of(session) as user:
        home = await _finish.home_of(repository, here, user)
        agreed = await _finish.agree_on_changes(here, user)
        own = session.feature.settings.read(settings_file()).check == user.settings.check
        await _finish.check(repository, here, user, None if own else settings_file(session.cwd))
    # Esc in the middle of this would leave the main checkout half updated.
    done = await asyncio.shield(_finish.merge(repository, here, home, agreed, squash=squash, message=message))
    try:
        arrived = await move(session, Destination(repository, home))
    except PikitError as error:
        raise PikitError(f"{done} {error}") from error
    try:
        if repository.manages(here):
            ignored = await own_ignored(here.path, repository.main, await read_changes(here.path))
            await _removal.remove(repository, here.name)
            done += f" Removed the worktree; /worktree restore {here.name} brings it back."
            done += f" Its ignored files were saved, and not merged: {one_line(', '.join(ignored))}" * bool(ignored)
    except PikitError as error:
        done += f" The worktree is kept: {error}"
    arrived.show(done)
