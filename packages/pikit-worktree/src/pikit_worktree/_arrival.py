"""What happens when a session opens in a repository."""

import asyncio
import json
import os
from contextlib import suppress
from pathlib import Path

from pikit_core import PikitError, checkout_of

from ._records import PLACE, Record, Records, place_of
from ._settings import WorktreeSession

# How the TypeScript kit that first had /worktree noted ownership in a session.
_OWNERSHIP = "vessup-managed-worktree"


class Arrival:
    def __init__(self, session: WorktreeSession) -> None:
        self._session = session
        self._place = place_of(session.cwd.resolve())
        self._checkout = checkout_of(session.cwd)
        self._records = Records(self._checkout.repository)
        self._main = self._place.parents[2] if self._place else self._checkout.repository.parent
        # Through a symlink, the worktrees may be anywhere.
        if not self._place and self._checkout.root.parent == (self._main / PLACE).resolve():
            self._place = self._checkout.root
        self.done = session.spawn(self._settle())

    @property
    def problem(self) -> str | None:
        """Without its .git, git there would act on the main checkout."""
        if not self._place or (self._place / ".git").exists():
            return None
        return (
            f"The worktree {self._place} is gone, so no tool can run here. The user can type "
            f"/worktree restore {self._place.name}, or /worktree --existing {self._main}"
        )

    async def _settle(self) -> None:
        session, place = self._session, self._place
        if problem := self.problem:
            session.notify(problem, "warning")
        elif place and (record := self._records.get(place.name) or await self._adopt(place)):
            from ._prepare import variables_of

            await session.set_environment(variables_of(record, self._main))
            if record.owners and session.file and session.file not in record.owners and not session.agent_name:
                self._records.update(record.name, owners=[*record.owners, session.file])
        if not session.agent_name:
            await self._tell_if_displaced()
            if self._records.directory.exists():
                session.spawn(self._clean_up())

    async def _adopt(self, place: Path) -> Record | None:
        file = self._session.file
        data = await asyncio.to_thread(_ownership, file) if file and file.exists() else {}
        if not file or Path(str(data.get("path"))).resolve() != place:
            return None
        branch = str(data.get("branch", place.name))
        created = bool(data.get("branchCreated", branch == place.name))
        self._records.put(record := Record(name=place.name, branch=branch, branch_created=created, owners=[file]))
        return record

    async def _tell_if_displaced(self) -> None:
        """Pi offers to go on elsewhere when a session's directory is gone. The model must know, too."""
        session = self._session
        header = await session.call("ctx.sessionManager.getHeader") or {}
        was = place_of(Path(header.get("cwd", "")))
        if was and was != self._place and not was.exists():
            news = f"This conversation's worktree, {was}, is gone, and it now runs in {session.cwd}."
            session.notify(f"{news} To go back: /worktree restore {was.name}", "warning")
            warning = f"{news} Its changes may not be here. Check with the user before you change files."
            session.spawn(session.deliver(warning, receipt=os.urandom(8).hex(), wake=False))

    async def _clean_up(self) -> None:
        """A worktree goes with its last session."""
        for record in self._records.all():
            if record.owners and not any(file.exists() or not file.parent.exists() for file in record.owners):
                from ._presence import saved_sessions
                from ._removal import remove
                from ._repository import Repository

                with suppress(PikitError):
                    repository = await Repository.at(self._session.cwd)
                    path = repository.path_of(record.name)
                    if not (await asyncio.to_thread(saved_sessions, self._session.cwd, [path]))[path]:
                        await remove(repository, record.name)
                        self._session.notify(
                            f"Removed the worktree {record.name}, whose last session was deleted. "
                            f"To bring it back: /worktree restore {record.name}"
                        )


def _ownership(file: Path) -> dict[str, object]:
    newest = {}
    with file.open("rb") as lines:
        for line in (each for each in lines if _OWNERSHIP.encode() in each):
            with suppress(ValueError, KeyError, TypeError):
                if (entry := json.loads(line))["customType"] == _OWNERSHIP:
                    newest = dict(entry["data"])
    return newest
