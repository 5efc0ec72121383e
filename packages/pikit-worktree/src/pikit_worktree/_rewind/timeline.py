"""The moments that a conversation can go back to, and going there."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pikit_core import Message, PikitError, checkout_of, one_line, open_sessions, plural

from .._settings import WorktreeSession
from .journal import Journal, Point
from .restoring import Restored, preview, restore, snapshot_before
from .store import Snapshot
from .turns import Turns

_LEAVING_SECONDS = 0.5

What = Literal["files", "conversation", "both"]


@dataclass(frozen=True)
class Moment:
    time: float
    title: str
    snapshot: Snapshot | None
    entry: str | None
    """What to have Pi navigate to."""
    branch: str = ""
    before_rewind: bool = False

    @property
    def choices(self) -> list[What]:
        possible: dict[What, object] = {"both": self.snapshot and self.entry, "files": self.snapshot}
        possible["conversation"] = self.entry
        return [what for what, can in possible.items() if can]

    @property
    def label(self) -> str:
        when = time.strftime("%H:%M" if time.time() - self.time < 72000 else "%b %d %H:%M", time.localtime(self.time))
        return f"{when}  {self.title}{'' if self.snapshot else '  (no files saved)'}"


class Timeline:
    def __init__(self, session: WorktreeSession) -> None:
        self._session = session
        self._turns = session.state(Turns)
        self._journal = session.shared(Journal)
        self._root = self._turns.store.root if self._turns.store else session.cwd

    async def moments(self) -> list[Moment]:
        """The latest first."""
        await self._turns.saved()
        points = self._journal.points(self._root)
        saved = {each.prompt: each for each in points}
        found = [
            Moment(each.made, f"(rewind {number})", each.snapshot, each.leaf, each.branch, before_rewind=True)
            for number, each in enumerate((each for each in points if each.session == self._session.id), 1)
        ]
        for entry in await self._session.call("ctx.sessionManager.getBranch"):
            if entry["type"] == "message" and entry["message"]["role"] == "user":
                prompt = Message.model_validate(entry["message"])
                title = one_line(prompt.text, 100) or "(an image)"
                point = saved.get(prompt.timestamp, Point(0, None))
                found.append(Moment(prompt.timestamp / 1000, title, point.snapshot, entry["id"], point.branch))
        return sorted(found, key=lambda each: -each.time)

    async def preview(self, moment: Moment) -> tuple[str, str]:
        """A summary of what restoring its files would change, and the diff."""
        if not (store := self._turns.store) or not moment.snapshot:
            return self.why_no_files(), ""
        async with store.turn():
            summary, diff = await preview(store, await snapshot_before(store, moment.snapshot), moment.snapshot)
        return summary or "No file has changed since.", diff

    def why_no_files(self) -> str:
        if not self._turns.store:
            return "Files are saved only in a project's git repository."
        if not self._session.settings.checkpoints:
            return "Files are not saved, because worktree.checkpoints is off."
        return "This turn has no checkpoint here: it has expired, or was taken in another checkout."

    async def go(self, moment: Moment, what: What, *doubts: str) -> str:
        session = self._session
        if what not in moment.choices:
            raise PikitError(self.why_no_files() if not moment.snapshot else "That rewind changed only files.")
        if not await session.call("ctx.isIdle"):
            raise PikitError("The agent is at work. Stop it with Esc, and rewind then.")
        for doubt in [*doubts, *([each async for each in self._doubts(moment)] if what != "conversation" else ())]:
            if not await session.confirm("Rewind all the same?", doubt):
                raise PikitError(f"Nothing was rewound. {doubt}")
        days = session.settings.checkpoint_days
        leaf = await self._mark() if what != "files" else None
        said = []
        if what != "conversation" and (store := self._turns.store) and moment.snapshot:
            async with store.turn():
                now = await snapshot_before(store, moment.snapshot)
                self._journal.add(
                    self._root, Point(time.time(), now, session=session.id, leaf=leaf, branch=store.branch()), days
                )
                said += _describe(await restore(store, now, moment.snapshot))
        else:
            self._journal.add(self._root, Point(time.time(), None, session=session.id, leaf=leaf), days)
        if leaf:
            moved = not (await session.call("ctx.navigateTree", moment.entry))["cancelled"]
            # Pi saves its place in the tree only with an entry.
            await self._mark()
            said.append("The conversation is back at that point." if moved else "The conversation was not moved.")
        await self._tell_model(moment, what)
        typed = leaf and session.at_terminal and await session.call("ctx.ui.getEditorText")
        return " ".join([*said, f"To take this back, {'clear the editor and ' * bool(typed)}type /rewind undo."])

    def _has_company(self) -> bool:
        return sum(checkout_of(each.cwd).root == self._root for each in open_sessions()) > 1

    async def _doubts(self, moment: Moment) -> AsyncIterator[str]:
        # One that has just ended takes a moment to say so.
        if self._has_company() and await asyncio.sleep(_LEAVING_SECONDS, True) and self._has_company():
            yield "A subagent or another Pi is working in this checkout, and its changes would go back too."
        if (store := self._turns.store) and store.branch() != moment.branch:
            yield f"Those are the files of {moment.branch or 'a detached HEAD'}, which is no longer checked out."

    async def _mark(self) -> str:
        await self._session.record("rewind", None)
        return str(await self._session.call("ctx.sessionManager.getLeafId"))

    async def _tell_model(self, moment: Moment, what: What) -> None:
        when = "their last rewind" if moment.before_rewind else f"this message: {moment.title}"
        news = {
            "files": f"The user has put the files back as they were before {when}\nRead them again before editing.",
            "conversation": "The user has rewound this conversation, but not the files, which may have later changes.",
        }.get(what)
        if news and not (moment.before_rewind and what == "conversation"):
            with suppress(PikitError):
                await self._session.deliver(
                    news, receipt=os.urandom(8).hex(), wake=False, shown="The agent has been told."
                )


def _describe(restored: Restored) -> list[str]:
    left = f"Left alone, because they or what is in their way were not saved: {one_line(', '.join(restored.left))}."
    return [
        f"Restored {plural(restored.written, 'file')}{f' and deleted {restored.deleted:,}' * bool(restored.deleted)}.",
        *[left] * bool(restored.left),
    ]
