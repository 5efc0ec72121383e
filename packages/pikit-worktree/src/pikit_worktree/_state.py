"""This feature's line in /pikit."""

from ._arrival import Arrival
from ._records import place_of
from ._rewind.turns import Turns
from ._settings import WorktreeSession


async def status(session: WorktreeSession) -> str:
    place = place_of(session.cwd.resolve())
    if place and session.state(Arrival).problem:
        return f"This worktree is gone. Try /worktree restore {place.name}."
    if not session.state(Turns).store:
        return "Not in a git project, so /rewind saves no files."
    where = f"In the worktree {place.name}." if place else "/worktree NAME moves to one."
    return f"{where} {'Each turn has a checkpoint' if session.settings.checkpoints else 'Checkpoints are off'}."
