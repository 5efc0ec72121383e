"""Each worktree's state, and whether it is safe to remove."""

import asyncio
import time
from dataclasses import dataclass, field
from pathlib import Path

from pikit_core import PikitError, checkout_of, one_line, open_sessions, plural

from ._commits import NOBODY
from ._github import PullRequest, glance
from ._presence import saved_sessions, users_of
from ._removal import managed, recover, remove
from ._repository import Repository, Worktree, short_ref
from ._saves import Saves
from ._status import Changes, is_unfinished, own_ignored, read_changes

_AT_ONCE = 8
_SAVES_LISTED = 10


@dataclass
class Overview:
    name: str
    path: Path
    branch: str
    managed: bool
    changed: int = 0
    untracked: int = 0
    ahead: int = 0
    behind: int = 0
    pull_request: str = ""
    sessions: int = 0
    open_sessions: int = 0
    safe_to_remove: bool = False
    why: list[str] = field(default_factory=list)


async def survey(repository: Repository, only: Worktree | None = None) -> list[Overview]:
    await recover(repository)
    worktrees = await repository.worktrees()
    default = await repository.default_branch()
    # What `/worktree finish` has merged is in the main checkout's branch before it is anywhere else.
    local = short_ref(default).removeprefix("origin/")
    mains = [each.branch for each in worktrees if each.path == repository.main and each.branch]
    targets = [
        default,
        *[f"refs/heads/{each}" for each in dict.fromkeys([local, *mains]) if await repository.tip(each)],
    ]
    worktrees = [only] if only else worktrees
    users = await asyncio.to_thread(users_of, [each.path for each in worktrees])
    sessions = {} if only else await asyncio.to_thread(saved_sessions, repository.main, [*users])
    has_remote, places = bool(await repository.git("remote")), asyncio.Semaphore(_AT_ONCE)

    async def inspect(worktree: Worktree) -> Overview:
        async with places:
            request = await glance(worktree.path) if has_remote and worktree.present and worktree.branch else None
            view = await _inspect(repository, worktree, targets, users[worktree.path], request)
        view.sessions = sessions.get(worktree.path, 0)
        return view

    return await asyncio.gather(*map(inspect, worktrees))


async def _inspect(
    repository: Repository, worktree: Worktree, targets: list[str], users: list[str], request: PullRequest | None
) -> Overview:
    path, is_managed = worktree.path, repository.manages(worktree)
    changes = await read_changes(path) if worktree.present else Changes()
    counts = await repository.git.maybe("rev-list", "--left-right", "--count", f"{worktree.head}...{targets[0]}")
    ahead, behind = map(int, (counts or "0 0").split())
    view = Overview(worktree.name, path, worktree.position, is_managed, len(changes.changed), len(changes.untracked))
    view.ahead, view.behind = ahead, behind
    view.open_sessions = sum(checkout_of(each.cwd).root == path for each in open_sessions())
    view.pull_request = " ".join(filter(None, (request.label, request.checks))) if request else ""
    if not is_managed:
        view.why = ["the main checkout" if path == repository.main else "not made by pikit"]
        return view
    ignored = await own_ignored(path, repository.main, changes)
    merged = await _merged(repository, worktree, targets, request)
    risks = {
        f"in use by {', '.join(dict.fromkeys(users[:3]))}": bool(users),
        "locked": worktree.locked,
        "a merge or rebase is under way": worktree.present and await is_unfinished(path),
        "its directory has files but no .git": path.exists() and not worktree.present,
        plural(changes.unsaved, "uncommitted file"): bool(changes.unsaved),
        f"ignored files of its own ({one_line(', '.join(ignored), 60)})": bool(ignored),
        plural(ahead, "unmerged commit"): not merged,
    }
    view.safe_to_remove = not any(risks.values())
    view.why = [risk for risk, holds in risks.items() if holds] or [merged or ""]
    return view


async def _merged(
    repository: Repository, worktree: Worktree, targets: list[str], request: PullRequest | None
) -> str | None:
    """How, if it is."""
    git, head = repository.git, worktree.head
    for target in targets:
        if await git.is_ancestor(head, target):
            return f"all of it is in {short_ref(target)}"
    if request and request.state == "MERGED" and await git.is_ancestor(head, request.head_ref_oid):
        return f"#{request.number} was merged"
    for target in targets:
        if await _is_squashed(repository, head, target):
            return f"squashed into {short_ref(target)}"
    return None


async def _is_squashed(repository: Repository, head: str, target: str) -> bool:
    """Merging it would change nothing; or one commit there makes the same change, whatever came after."""
    git = repository.git
    if await git.maybe("merge-tree", "--write-tree", target, head) == await git("rev-parse", f"{target}^{{tree}}"):
        return True
    if not (base := await git.maybe("merge-base", target, head)):
        return False
    squashed = await git.using(**NOBODY)("commit-tree", "-p", base, "-m", "squashed", f"{head}^{{tree}}")
    return (await git("cherry", target, squashed)).startswith("-")


async def listing(repository: Repository) -> str:
    lines = []
    for view in await survey(repository):
        facts = {
            view.branch: True,
            f"{view.changed} changed": view.changed,
            f"{view.untracked} untracked": view.untracked,
            f"{view.ahead} ahead": view.ahead,
            f"{view.behind} behind": view.behind,
            view.pull_request: view.pull_request,
            plural(view.sessions, "session"): view.sessions,
            f"{view.open_sessions} open": view.open_sessions,
        }
        verdict = f"{'safe to remove' if view.safe_to_remove else 'keep'}: {'; '.join(view.why)}"
        title = view.name if view.managed else str(view.path)
        lines += [one_line(f"{title}: {', '.join(fact for fact, holds in facts.items() if holds)}", 500)]
        lines += [f"  {one_line(verdict, 500)}"]
    return "\n".join([*lines, *await asyncio.to_thread(_saves_kept, repository, listed=True)])


def _saves_kept(repository: Repository, *, listed: bool) -> list[str]:
    """A save may hold the only copy of some work, so none expires, and the user is shown what they take up."""
    saves = Saves(repository)
    if not (sizes := [(each, saves.size(each) / 2**20) for each in saves.all()]):
        return []
    rows = [
        f"  {each.id}  {time.strftime('%b %d %H:%M', time.localtime(each.removed))}  {size:,.1f} MiB"
        for each, size in sizes[-_SAVES_LISTED:]
    ]
    rows += [f"  and {len(sizes) - len(rows)} older"] * (len(sizes) > len(rows))
    total = f"Saves do not expire: {len(sizes):,} kept, {sum(size for _, size in sizes):,.1f} MiB in all."
    advice = f"{total} `pikit worktree forget NAME` or `forget --older-than DAYS` deletes them."
    return ["", "Removed, and can be restored:", *rows, advice] if listed else [advice]


async def discard(repository: Repository, name: str, *, force: bool) -> str:
    await recover(repository)
    worktree = await managed(repository, name)
    if not force and not (view := (await survey(repository, worktree))[0]).safe_to_remove:
        raise PikitError(f"{name} is kept: {'; '.join(view.why)}. With --force it is saved and then removed.")
    await remove(repository, name)
    return f"Removed {name}. To bring it back: pikit worktree restore {name}"


async def prune(repository: Repository, *, dry_run: bool = False) -> str:
    lines = []
    for view in (each for each in await survey(repository) if each.managed):
        verb = "Kept" if not view.safe_to_remove else "Would remove" if dry_run else "Removed"
        try:
            if verb == "Removed":
                await remove(repository, view.name)
        except PikitError as error:
            verb, view.why = "Kept", [str(error)]
        lines.append(one_line(f"{verb} {view.name}: {'; '.join(view.why)}", 500))
    kept = await asyncio.to_thread(_saves_kept, repository, listed=False)
    return "\n".join([*(lines or ["There is no worktree to prune."]), *kept])
