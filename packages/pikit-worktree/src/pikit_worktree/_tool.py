"""The `worktree` tool, which prepares a move and leaves it for `/worktree` to make."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from pikit_core import PikitError, ToolOutput

from ._settings import WorktreeSession

if TYPE_CHECKING:
    from ._create import Destination


@dataclass
class QueuedMove:
    """What the tool has prepared. Only a command can switch sessions, and only once the run has ended."""

    session: WorktreeSession
    token: str = ""
    destination: "Destination | None" = None
    continuation: str = ""

    def take(self, token: str) -> "Destination":
        if not self.destination or token != self.token:
            raise PikitError("That move is no longer waiting.")
        destination, self.destination = self.destination, None
        return destination


async def worktree(
    session: WorktreeSession,
    continuation: Annotated[str, Field(min_length=1, description="What you will do next, once there")],
    name: Annotated[str | None, Field(description="Its directory's name; or a pull request's URL or #number")] = None,
    repository: str | None = None,
    branch: Annotated[str | None, Field(description="Default: the name")] = None,
    startPoint: Annotated[str | None, Field(description="For a new branch; default: the default branch")] = None,  # noqa: N803
    existing: Annotated[str | None, Field(description="The path of a worktree to enter, instead of a name")] = None,
) -> ToolOutput:
    """Move this conversation into a git worktree, making it if need be. Call it alone: it ends this run.

    To make one without entering it, use git.
    """
    from . import _create
    from ._destinations import obtain
    from ._moving import check_movable, interrupted_by_a_move, is_there

    check_movable(session)
    queued = session.state(QueuedMove)
    if bool(name) == bool(existing) or (existing and (branch or startPoint)):
        raise PikitError("Give either name, or existing alone.")
    if names := interrupted_by_a_move(session):
        raise PikitError(f"A move would interrupt {names}. Call this again once they have ended, or stop them first.")
    if existing:
        destination = await _create.existing(session.cwd / os.path.expanduser(existing))
    else:
        place = session.cwd / os.path.expanduser(repository or "")
        destination = await obtain(session, place, _create.Wish(name or "", branch, startPoint), in_tool=True)
    path = destination.worktree.path
    if is_there(session, destination):
        return ToolOutput(f"This conversation is in {path} already.")
    if queued.destination:
        await destination.roll_back()
        raise PikitError(f"This conversation is about to move to {queued.destination.worktree.path}.")
    queued.token, queued.destination, queued.continuation = os.urandom(8).hex(), destination, continuation
    return ToolOutput(" ".join([f"Moving to {path}.", *destination.notes]), stop=True)
