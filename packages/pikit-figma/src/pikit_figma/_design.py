"""One version of a file, or of a part of it, as the indexer stored it. Only the layers asked for are loaded."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pikit_core import ToolError, one_line

Json = dict[str, Any]

_MAX_LAYERS = 1500
"""In one outline. Each becomes a line, so this is several replies' worth."""


def _without_nulls(body: bytes) -> Json:
    return dict(json.loads(body, object_pairs_hook=lambda pairs: {k: v for k, v in pairs if v is not None}))


@dataclass(eq=False)
class Layer:
    design: "Design"
    seq: int
    last: int
    parent_seq: int
    depth: int
    veil: int
    id: str
    type: str
    name: str
    text: str | None
    component: str | None
    art: bool
    """An icon or illustration: better exported than rebuilt."""
    pictured: bool
    children: list["Layer"] = field(default_factory=list)
    """Those that `Design.grow` has loaded."""
    left_out: int = 0
    """The layers inside that it had no depth or room for."""

    @cached_property
    def data(self) -> Json:
        (body,) = self.design.query("SELECT body FROM bodies WHERE seq = ?", self.seq).fetchone()
        return _without_nulls(body)

    @cached_property
    def parent(self) -> "Layer | None":
        return next(self.design.layers("seq = ?", self.parent_seq), None)

    @cached_property
    def first_floating(self) -> "Layer | None":
        """The lowest of the loaded children that no auto layout places."""
        return next((child for child in self.children if child.flow == "NONE"), None)

    @property
    def flow(self) -> str:
        """How its parent lays it out."""
        if not self.parent or self.data.get("layoutPositioning") == "ABSOLUTE":
            return "NONE"
        return str(self.parent.data.get("layoutMode", "NONE"))

    @property
    def inside(self) -> int:
        return self.last - self.seq

    @property
    def box(self) -> Json:
        return self.data.get("absoluteBoundingBox") or {}

    @property
    def label(self) -> str:
        return f"{one_line(self.name, 80)} [{self.type} {self.id}]"

    @property
    def ancestors(self) -> Iterator["Layer"]:
        """Nearest first, up to the page."""
        layer = self.parent
        while layer and layer.depth:
            yield layer
            layer = layer.parent

    @property
    def path(self) -> str:
        names = [one_line(each.name, 40) for each in self.ancestors][::-1]
        return " > ".join(names if len(names) <= 6 else [*names[:3], "…", *names[-2:]])

    def walk(self) -> Iterator["Layer"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Reach:
    """How far into a layer to look."""

    depth: int
    hidden: bool = False
    vectors: bool = False
    internals: bool = False


class Design:
    def __init__(self, path: Path) -> None:
        self.path = path
        uri = f"{path.as_uri()}?mode=ro&immutable=1"
        self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        try:
            facts = json.loads(self.query("SELECT body FROM facts").fetchone()[0])
        except sqlite3.Error:
            self.close()
            raise
        self.file: Json = facts["file"]
        """The answer's own fields: name, version and so on."""
        self.stamp: str = facts["stamp"] or str(self.file.get("version"))
        """What Figma's metadata said of the version just before."""
        self.fetched: float = facts["fetched"]
        self.roots: list[str] | None = facts["roots"]
        """None for the whole file; empty for only its pages and their frames."""

    def close(self) -> None:
        self._database.close()

    def __del__(self) -> None:
        if hasattr(self, "_database"):
            self.close()

    def query(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(sql, values)

    def layers(self, condition: str, *values: object) -> Iterator[Layer]:
        return (Layer(self, *row) for row in self.query(f"SELECT * FROM layers WHERE {condition}", *values))

    def find(self, node: str) -> Layer | None:
        return next(self.layers("id = ?", node), None)

    def layer(self, node: str | None = None) -> Layer:
        """With None, the document."""
        if found := self.find(node) if node else next(self.layers("seq = 0")):
            return found
        raise ToolError(f"This version of the file has no node {node}. figma_find_nodes_by_name finds ids.")

    def covers(self, ids: Sequence[str]) -> bool:
        """A part also holds its roots' ancestors and components, but not all that is in them."""
        if self.roots is None:
            return True
        if not ids:
            return not self.roots
        roots = [*filter(None, map(self.find, self.roots))]
        return all(
            each in self.roots
            or ((layer := self.find(each)) and any(root.seq <= layer.seq <= root.last for root in roots))
            for each in ids
        )

    def within(self, root: Layer, condition: str = "1", *values: object, hidden: bool = False) -> Iterator[Layer]:
        """The root and its descendants, in document order. The root counts as visible."""
        veil = root.last if hidden else root.seq
        where = f"seq BETWEEN ? AND ? AND veil <= ? AND {condition} ORDER BY seq"
        return self.layers(where, root.seq, root.last, veil, *values)

    def instances(self, root: Layer) -> dict[str, int]:
        """How many visible ones of each component it holds."""
        where = "seq BETWEEN ? AND ? AND veil <= ? AND component NOT NULL"
        sql = f"SELECT component, count(*) FROM layers WHERE {where} GROUP BY component ORDER BY min(seq)"
        return dict(self.query(sql, root.seq, root.last, root.seq).fetchall())

    def children(self, layer: Layer, *, hidden: bool = False) -> Iterator[Layer]:
        for child in self.layers("parent = ? AND (? OR veil != seq) ORDER BY seq", layer.seq, hidden):
            child.parent = layer
            yield child

    def grow(self, root: Layer, reach: Reach) -> Layer:
        """Load descendants level by level, so that a huge layer loses its detail and not its second half."""
        level, room = [root], _MAX_LAYERS
        for depth in range(reach.depth + 1):
            for layer in level:
                closed = (layer.art and not reach.vectors) or (layer.type == "INSTANCE" and not reach.internals)
                if not layer.inside or (closed and layer is not root):
                    continue
                for child in self.children(layer, hidden=reach.hidden):
                    if depth == reach.depth or not room:
                        layer.left_out = layer.last - child.seq + 1
                        break
                    layer.children.append(child)
                    room -= 1
            level = [child for layer in level for child in layer.children]
            if not level:
                break
        return root

    def entries(self, kind: str) -> Iterator[tuple[str, Json]]:
        """Of the file's `components`, `componentSets` or `styles`."""
        rows = self.query("SELECT id, body FROM library WHERE kind = ? ORDER BY rowid", kind)
        return ((key, json.loads(body)) for key, body in rows)

    def entry(self, kind: str, key: str | None) -> Json:
        row = self.query("SELECT body FROM library WHERE kind = ? AND id = ?", kind, key).fetchone()
        return json.loads(row[0]) if row else {}

    def family(self, component: str) -> tuple[str, Json]:
        """The id and entry of a component's set of variants, or its own if it is in none."""
        entry = self.entry("components", component) or self.entry("componentSets", component)
        if group := self.entry("componentSets", entry.get("componentSetId")):
            return entry["componentSetId"], group
        return component, entry
