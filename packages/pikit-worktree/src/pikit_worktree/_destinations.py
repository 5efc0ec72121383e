"""From what the user or the model asked for to a checkout that is ready."""

from pathlib import Path

from pikit_core import from_home, plural

from . import _create, _pull_requests
from ._create import Destination, Wish
from ._repository import Repository
from ._settings import WorktreeSession
from ._status import read_changes
from ._user import user_of


async def repository_of(place: Path) -> Repository:
    """The directory may be that of a worktree that is gone."""
    gone = not place.exists() and any(each.parts[-2:] == (".pi", "worktrees") for each in place.parents)
    return await Repository.at(next(each for each in place.parents if each.exists()) if gone else place)


async def obtain(session: WorktreeSession, place: Path, wish: Wish, *, in_tool: bool) -> Destination:
    repository = await repository_of(place)
    async with user_of(session, in_tool=in_tool) as user:
        destination = await _create.obtain(repository, await _pull_requests.resolve(repository, wish, user), user)
    here = await repository.worktree_at(session.cwd.resolve())
    if destination.created and here and here.present and (unsaved := (await read_changes(here.path)).unsaved):
        destination.notes.append(f"{from_home(here.path)} keeps its {plural(unsaved, 'uncommitted file')}.")
    return destination
