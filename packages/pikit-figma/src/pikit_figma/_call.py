"""What every tool does around its own work: open the file, work in a thread, and make the reply fit."""

import asyncio
import importlib
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pikit_core import PikitError, Session, ToolError, one_line, tool_path

from ._design import Design, Layer, Reach
from ._library import variable_names
from ._links import target
from ._outline import aliases
from ._reply import page, whole_or_file
from ._settings import FigmaSettings

if TYPE_CHECKING:
    from ._pictures import Pictures
    from ._source import Source

T = TypeVar("T")

Figma = Session[FigmaSettings]

_USUAL_CHARS = 20_000


def _scratch(_session: Figma) -> Path:
    """It outlives the session, whose transcript names the files in it."""
    return Path(tempfile.mkdtemp(prefix="pikit-figma-"))


class Call:
    def __init__(self, source: "Source", ids: list[str]) -> None:
        self.source, self.session, self.key, self.ids = source, source.session, source.key, ids
        self.design: Design | None = None

    @classmethod
    async def begin(
        cls, session: Figma, file: str, nodes: Iterable[str | None] = (), *, required: bool = False
    ) -> "Call":
        # httpx is slow to import: `pikit` imports every feature, and the loop is judging other tools' calls.
        await asyncio.to_thread(importlib.import_module, "._pictures", __package__)
        from ._source import Source

        key, ids = target(file, nodes, required=required)
        return cls(Source(session, key), ids)

    async def open(self, *, refresh: bool = False) -> Design:
        self.design = await self.source.design(self.ids, refresh=refresh)
        return self.design

    async def layer(self, reach: Reach | None = None) -> Layer:
        """The node, or the document if none was named."""
        design = await self.open()
        root = await self.work(lambda: design.layer(*self.ids[:1]))
        return await self.work(lambda: design.grow(root, reach)) if reach else root

    async def saved_layer(self) -> Layer | None:
        """The node, for a tool that is not worth a tier 1 call."""
        self.design = await self.source.saved(self.ids)
        return self.design.layer(self.ids[0]) if self.design else None

    async def work(self, job: Callable[[], T]) -> T:
        try:
            return await asyncio.to_thread(job)
        except sqlite3.DatabaseError as error:
            if self.design:
                self.design.path.unlink(missing_ok=True)
            raise ToolError(f"The saved copy was damaged ({error}), and has been dropped. Try again.") from error

    async def variables(self, root: Layer) -> dict[str, str]:
        """Their names by id. Figma is asked only if a layer uses one, and the reply can do without."""
        if not await self.work(lambda: any(any(aliases(each.data.get("boundVariables"))) for each in root.walk())):
            return {}
        try:
            found = await self.source.variables()
        except PikitError as error:
            found = {"refused": str(error)}
        if "refused" in found:
            self.source.warnings.append(f"Variables are shown by id; the CSS has their values. {found['refused']}")
        return await self.work(lambda: variable_names(found))

    @property
    def scratch(self) -> Path:
        (directory := self.session.state(_scratch, lasting=True)).mkdir(mode=0o700, exist_ok=True)
        return directory

    def pictures(self, directory: str | None = None, *, download: bool = True) -> "Pictures":
        from ._pictures import Pictures

        if not download:
            return Pictures(self.source, None)
        return Pictures(self.source, tool_path(directory, self.session.cwd) if directory else self.scratch)

    async def picture_of(self, layer: Layer) -> list[str]:
        """For a reply that is worth having without it."""
        try:
            return [f"Picture: {(await self.pictures().renders({layer.id: layer.name}, 'png', 2))[layer.id]}"]
        except PikitError as error:
            return [f"No picture: {error}"]

    @property
    def head(self) -> Sequence[str]:
        if not self.design:
            return self.source.warnings
        file = self.design.file
        lines = [f"File: {one_line(file.get('name') or '')}, changed {file.get('lastModified')}"]
        if self.design.roots is not None:
            held = "the nodes asked for" if self.design.roots else "its pages and their frames: give nodeId for more"
            lines.append(f"The file is too large to fetch whole. This covers only {held}.")
        return [*self.source.warnings, *lines]

    async def reply(self, lines: Iterable[str], chars: int | None, offset: int | None) -> str:
        """Give a generator, so that its work is done in the thread."""
        return await self.work(lambda: page(self.head, lines, chars or _USUAL_CHARS, offset or 0))

    async def raw_reply(self, pieces: Iterator[str], chars: int | None) -> str:
        """Nothing but JSON, unless there is something to beware of."""
        partial = self.design and self.design.roots == []
        head, directory = self.head if partial else self.source.warnings, self.scratch
        return await self.work(lambda: whole_or_file(head, pieces, chars or _USUAL_CHARS, directory))
