"""Moving the conversation to another checkout."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from pikit_core import PikitError, checkout_of, from_home, is_open_elsewhere, one_line
from pikit_core.supervision import Supervisor

from ._create import Destination
from ._records import Records, place_of
from ._settings import WorktreeSession


def check_movable(session: WorktreeSession) -> Path:
    """Returns the session's file."""
    if session.agent_name:
        raise PikitError("A child agent cannot move. Its parent can give it a worktree when it starts it.")
    if not session.file:
        raise PikitError("A session that is not saved cannot move. Use `pikit worktree new NAME`, and start Pi there.")
    return session.file


def interrupted_by_a_move(session: WorktreeSession) -> str:
    return one_line(", ".join(Supervisor.of(session).at_work()))


def is_there(session: WorktreeSession, destination: Destination) -> bool:
    path, cwd = destination.worktree.path, session.cwd.resolve()
    return checkout_of(cwd).root == path and place_of(cwd) == place_of(path)


async def move(session: WorktreeSession, destination: Destination) -> WorktreeSession:
    """Call from a command. If it fails, the conversation is where it was, and a new worktree is taken back."""
    source, worktree = check_movable(session), destination.worktree
    if is_there(session, destination):
        return session
    here = checkout_of(session.cwd)
    cwd = worktree.path / session.cwd.resolve().relative_to(here.root)
    if here.repository != destination.repository.common or place_of(cwd) != place_of(worktree.path) or not cwd.is_dir():
        cwd = worktree.path
    shared = source.exists() and await asyncio.to_thread(is_open_elsewhere, source)
    copy, model, level = None, session.model, await session.call("pi.getThinkingLevel")
    try:
        await _verify(destination, cwd)
        # With its id it keeps its children and its grants; but two sessions must not have one id.
        copy = await session.duplicate(cwd, same_id=not shared)
        arrived = await session.switch(copy)
        # A model that was named on Pi's command line would otherwise come back.
        if model:
            with suppress(PikitError):
                await arrived.select(model, level)
        try:
            await _verify(destination, arrived.cwd.resolve())
        except PikitError:
            await arrived.switch(source)
            raise
    except PikitError as error:
        if copy:
            copy.unlink()
        # A session that was opened there and left again takes a moment to say so.
        await asyncio.sleep(0.1)
        await destination.roll_back()
        raise PikitError(f"The conversation was not moved. {error}") from error
    _hand_over(session, source, destination, copy)
    if shared or await asyncio.to_thread(is_open_elsewhere, source):
        destination.notes.append("The earlier session is kept, because another process has it open.")
    else:
        source.unlink(missing_ok=True)
    news = f"This conversation has moved from {session.cwd} to {cwd} ({worktree.position}). Work here now."
    shown = f"Moved to {from_home(cwd)} ({worktree.position})."
    with suppress(PikitError):
        await arrived.deliver(news, receipt=os.urandom(8).hex(), wake=False, shown=shown)
    return arrived


async def _verify(destination: Destination, cwd: Path) -> None:
    wanted = destination.worktree
    found = await destination.repository.worktree_at(cwd)
    if not found or not found.present or found.path != wanted.path:
        raise PikitError(f"{cwd} is not in the worktree {wanted.path}.")
    if found.position != wanted.position:
        raise PikitError(f"{cwd} has {found.position}, and not {wanted.position}.")


def _hand_over(session: WorktreeSession, source: Path, destination: Destination, copy: Path) -> None:
    """A session that has moved was not deleted, so the worktrees that it leaves behind stay."""
    left = Records(checkout_of(session.cwd).repository)
    for record in left.all():
        if source in record.owners:
            left.update(record.name, owners=[])
    if destination.created:
        destination.repository.records.update(destination.worktree.name, owners=[copy])
