"""Getting a file for as few tier 1 calls as possible.

One call fetches all of it. After that the file's metadata, which is in a cheaper tier, says whether the copy still
holds. A copy that is, or may be, out of date is used only with a warning in the reply.
"""

import asyncio
import json
import os
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Coroutine, Hashable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pikit_core import ProgramError, Session, ToolError, one_line, run_program
from pikit_core.http import HttpError

from ._api import Figma, in_batches, is_too_much
from ._cache import Folder, digest, trim
from ._design import Design, Json
from ._settings import TOKEN, FigmaSettings

T = TypeVar("T")

_GATHERING_SECONDS = 0.1
"""For the other tool calls of the same message to say what they want."""
_HOW_TO_REFRESH = "figma_get_design_context with refresh=true fetches the file again, for one rate-limited call."
_LARGE_SECONDS = 30 * 86400
"""How long a file that could not be had whole is fetched in parts."""


@dataclass
class _Traffic:
    """What the sessions of one Pi are fetching."""

    wanted: defaultdict[Hashable, list[Sequence[str]]] = field(default_factory=lambda: defaultdict(list))
    tasks: set[asyncio.Task[Any]] = field(default_factory=set)

    def forget(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        if not task.cancelled():
            task.exception()


class Source:
    """A file, for the length of one tool call."""

    def __init__(self, session: Session[FigmaSettings], key: str) -> None:
        TOKEN.read()
        self.session = session
        self.key = key
        self.folder = Folder(key)
        self.warnings: list[str] = []
        self.stamp: str | None = None
        """The version that this call works with."""
        self.pinned: str | None = None
        """Its id, when it is known not to be the newest."""
        self._doubt = ""
        self._traffic = session.shared(_Traffic)
        # Some disks keep whole seconds.
        self._began = time.time() // 1

    async def finish(self, work: Coroutine[Any, Any, T]) -> T:
        """Esc ends the wait but not the work: the call has been counted, so its answer is worth keeping."""
        task = asyncio.create_task(work)
        self._traffic.tasks.add(task)
        task.add_done_callback(self._traffic.forget)
        return await asyncio.shield(task)

    @asynccontextmanager
    async def turn(self, purpose: Hashable = None, ids: Sequence[str] = ()) -> AsyncIterator[None]:
        """The folder is this call's, and `stamp` is set. While it waits, another may fetch `ids` along with its own."""
        waiting = self._traffic.wanted[self.key, purpose]
        waiting.append(ids)
        try:
            async with self.folder.turn():
                self.folder.remove("*.draft")
                if self.stamp is None:
                    await self._check()
                yield
        except OSError as error:
            raise ToolError(f"{self.folder.path} cannot be used: {error.strerror}. Make room, or delete it.") from error
        finally:
            waiting.remove(ids)
        await asyncio.to_thread(trim, self.session.settings.cache_megabytes * 2**20, self._began)

    async def with_others(self, purpose: Hashable, ids: Sequence[str]) -> list[str]:
        """`ids`, and then those that waiting calls want for the same purpose."""
        await asyncio.sleep(_GATHERING_SECONDS)
        return [*dict.fromkeys([*ids, *(each for some in self._traffic.wanted[self.key, purpose] for each in some)])]

    def warn_if_unconfirmed(self) -> None:
        if self._doubt:
            self.warnings.append(
                f"MAY BE OUT OF DATE: this is a saved copy, and its version could not be checked. {self._doubt} "
                f"Checking takes the scope file_metadata:read. {_HOW_TO_REFRESH}"
            )
            self._doubt = ""

    async def design(self, ids: Sequence[str], *, refresh: bool = False) -> Design:
        """One that holds these nodes; with none, at least the pages and their frames."""
        return await self.finish(self._design(ids, refresh))

    async def saved(self, ids: Sequence[str]) -> Design | None:
        """The same, of whatever version is at hand."""
        if not (saved := next((each for each in self.folder.designs() if each.covers(ids)), None)):
            return None
        async with self.turn():
            self.warn_if_unconfirmed()
            if self.stamp not in ("", saved.stamp, saved.file.get("version")):
                self._settle_for(saved, _HOW_TO_REFRESH)
        return saved

    async def variables(self) -> Json:
        """`variables` and `variableCollections`, or else why Figma has `refused` them."""
        name = f"extra-{digest('variables', TOKEN.read())}"
        async with self.turn():
            kept = await asyncio.to_thread(self.folder.recall, name)
            if kept.get("stamp") == self.stamp:
                self.warn_if_unconfirmed()
                return kept
            async with Figma.connect() as figma:
                figma.advice = {
                    **figma.advice,
                    403: "Variables need an Enterprise seat, and the scope file_variables:read.",
                }
                try:
                    found = await figma.get(f"/v1/files/{self.key}/variables/local", "meta")
                except HttpError as error:
                    if error.status != 403:
                        raise
                    found = {"refused": str(error)}
            await asyncio.to_thread(self.folder.remember, name, found | {"stamp": self.stamp})
            return found

    async def _check(self) -> None:
        seen = self.folder.recall("version")
        if 0 <= time.time() - seen.get("at", 0) < self.session.settings.recheck_seconds:
            self.stamp = seen["stamp"]
            return
        try:
            async with Figma.connect() as figma:
                figma.advice = {404: figma.advice[404]}
                facts = await figma.get(f"/v1/files/{self.key}/meta", "file")
            if not (stamp := facts.get("version") or facts.get("last_touched_at")):
                raise HttpError("Figma did not name one.")
        except HttpError as error:
            if error.status == 404:
                raise
            self.stamp, self._doubt = seen.get("stamp", ""), str(error)
            return
        self.stamp = str(stamp)
        self.folder.remember("version", {"stamp": self.stamp, "at": time.time()})

    async def _design(self, ids: Sequence[str], refresh: bool) -> Design:
        if refresh:
            self.folder.remove("version.json")
        async with self.turn("design", ids):
            saved = next((each for each in self.folder.designs() if each.covers(ids)), None)
            if saved:
                os.utime(saved.path)
            if saved and self._doubt and not refresh and self.stamp in ("", saved.stamp):
                self.warn_if_unconfirmed()
            elif saved and not self._doubt and self.stamp in (saved.stamp, saved.file.get("version")):
                pass
            elif saved and not (refresh or self.session.settings.refetch):
                self._settle_for(saved, _HOW_TO_REFRESH)
            else:
                try:
                    saved = await self._fetch(ids)
                except HttpError as error:
                    if not saved or refresh or error.status in (401, 403, 404):
                        raise
                    self._settle_for(saved, str(error))
            return saved

    def _settle_for(self, saved: Design, reason: str) -> None:
        self.stamp, self.pinned = saved.stamp, saved.file.get("version")
        self.warnings.append(f"OUT OF DATE: the file has changed since this copy was saved. {reason} Tell the user.")

    async def _fetch(self, ids: Sequence[str]) -> Design:
        if time.time() > self.folder.recall("size").get("largeUntil", 0):
            try:
                return await self._download(None)
            except HttpError as error:
                if not is_too_much(error):
                    raise
                self.folder.remember("size", {"largeUntil": time.time() + _LARGE_SECONDS})
        roots = next(in_batches(await self.with_others("design", ids))) if ids else []
        if not {*ids} <= {*roots}:
            raise ToolError("That is too many nodes for one request to so large a file. Ask for their parent.")
        try:
            return await self._download(roots)
        except HttpError as error:
            if not is_too_much(error):
                raise
            # If a part fails too, the trouble may have been Figma's and not the size.
            if not any(each.roots is not None for each in self.folder.designs()):
                self.folder.remove("size.json")
            raise HttpError(f"{error} If the node is large, ask for a smaller one.", error.response) from error

    async def _download(self, roots: list[str] | None) -> Design:
        query = {} if roots is None else {"ids": ",".join(roots)} if roots else {"depth": "2"}
        self.session.progress("Fetching the file from Figma…")
        try:
            with (answer := self.folder.write("answer.draft", b"")).open("wb") as sink:
                async with Figma.connect(slow=True) as figma:
                    figma.sink = sink
                    await figma.request("GET", f"/v1/files/{self.key}", params=query)
            facts = json.dumps({"stamp": None if self._doubt else self.stamp, "fetched": time.time(), "roots": roots})
            draft = self.folder.write("index.draft", b"")
            indexer = Path(__file__).with_name("_indexer.py")
            await run_program([sys.executable, "-E", "-P", str(indexer), str(answer), str(draft), facts], timeout=300)
            design = Design(draft.replace(self.folder.path / f"{digest(roots)}.sqlite"))
        except ProgramError as error:
            raise HttpError(f"Figma's file was not read: {one_line(str(error).split(': ', 1)[-1])}.") from error
        finally:
            self.folder.remove("*.draft")
        if self._doubt:
            self.folder.remember("version", {"stamp": design.stamp, "at": time.time()})
        self.stamp, self._doubt = design.stamp, ""
        for other in self.folder.designs():
            if other.path != design.path and (roots is None or other.stamp != design.stamp):
                other.path.unlink()
        return design
