"""Turns Figma's answer into a database with a row for each layer: `python _indexer.py ANSWER DATABASE FACTS`.

It runs as a process of its own, so that the host neither stalls nor grows, and it imports nothing of pikit's.
Layers are numbered in document order, so a layer's descendants are the rows from `seq` to `last`.
"""

import re
import sqlite3
import sys
from pathlib import Path
from typing import Any

import msgspec

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA page_size = 16384;
CREATE TABLE layers (
    seq INTEGER PRIMARY KEY, last, parent, depth,
    veil, -- The nearest hidden layer at or above this one, or -1.
    id, type, name, text, component, art, pictured
);
CREATE TABLE bodies (seq INTEGER PRIMARY KEY, body, branches);
CREATE TABLE library (kind, id, body, PRIMARY KEY (kind, id));
CREATE TABLE style_uses (id PRIMARY KEY, slot, seq);
CREATE TABLE facts (body);
"""
_INDEXES = "CREATE INDEX by_id ON layers (id); CREATE INDEX by_parent ON layers (parent)"
_MAX_DEPTH = 200
_AT_ONCE_BYTES = 2**20
"""A larger subtree is taken apart child by child, which keeps memory near the size of the answer."""
_DRAWN = {"VECTOR", "BOOLEAN_OPERATION", "STAR", "REGULAR_POLYGON"}
_PLAIN = {"RECTANGLE", "ELLIPSE", "LINE"}
_HOLDERS = {"FRAME", "GROUP", "INSTANCE", "COMPONENT"}
# A name that was cut short can end in half an emoji, which strict JSON forbids.
_ESCAPES = re.compile(rb"\\(?:\\|u[dD](?:[89abAB]\w\w\\u[dD][c-fC-F]\w\w|([89a-fA-F]\w\w)))")

Fields = dict[str, msgspec.Raw]


class Indexer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._count = 0
        self._styles: set[str] = set()

    def add(self, source: msgspec.Raw | dict[str, Any], parent: int, depth: int, veil: int) -> str:
        """Returns what the layer is to a drawing that holds it: `drawn`, `plain`, or `other`, which rules one out."""
        if depth > _MAX_DEPTH:
            raise ValueError(f"its layers are nested more than {_MAX_DEPTH} deep")
        node = source if isinstance(source, dict) else _opened(source)
        seq, kind, children = self._count, node["type"], node.pop("children", None)
        self._count += 1
        hidden = node.get("visible") is False
        veil = seq if hidden else veil
        parts = {self.add(child, seq, depth + 1, veil) for child in children or ()}
        paints = [*(node.get("fills") or ()), *(node.get("strokes") or ())]
        pictured = any(paint.get("imageRef") for paint in paints)
        free = kind in _HOLDERS and node.get("layoutMode", "NONE") == "NONE"
        art = not pictured and (kind in _DRAWN or (free and "drawn" in parts and "other" not in parts))
        facts = (node["id"], kind, node.get("name") or "", node.get("characters"), node.get("componentId"))
        row = (seq, self._count - 1, parent, depth, veil, *facts, art, pictured)
        self._database.execute("INSERT INTO layers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        body = msgspec.json.encode(node)
        self._database.execute("INSERT INTO bodies VALUES (?, ?, ?)", (seq, body, children is not None))
        for slot, style in (node.get("styles") or {}).items():
            if style not in self._styles:
                self._styles.add(style)
                self._database.execute("INSERT INTO style_uses VALUES (?, ?, ?)", (style, slot, seq))
        if hidden or (not pictured and (kind in _PLAIN or (kind == "GROUP" and parts == {"plain"}))):
            return "plain"
        return "drawn" if art and kind not in ("INSTANCE", "COMPONENT") else "other"


def _opened(raw: msgspec.Raw) -> dict[str, Any]:
    if len(raw) <= _AT_ONCE_BYTES:
        return msgspec.json.decode(raw, type=dict[str, Any])
    return {
        name: msgspec.json.decode(value, type=list[msgspec.Raw] if name == "children" else Any)
        for name, value in msgspec.json.decode(raw, type=Fields).items()
    }


def build(answer: Path, path: Path, facts: dict[str, Any]) -> None:
    content = answer.read_bytes()
    if any(found[1] for found in _ESCAPES.finditer(content)):
        content = _ESCAPES.sub(lambda found: rb"\ufffd" if found[1] else found[0], content)
    fields = msgspec.json.decode(content, type=Fields)
    database = sqlite3.connect(path)
    database.executescript(_SCHEMA)
    Indexer(database).add(fields.pop("document"), -1, 0, -1)
    for kind in ("components", "componentSets", "styles"):
        entries = msgspec.json.decode(fields.pop(kind, b"null"), type=Fields | None) or {}
        rows = ((kind, key, msgspec.json.format(value, indent=-1)) for key, value in entries.items())
        database.executemany("INSERT INTO library VALUES (?, ?, ?)", rows)
    database.execute("INSERT INTO facts VALUES (?)", (msgspec.json.encode(facts | {"file": fields}),))
    database.executescript(_INDEXES)
    database.close()


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]), Path(sys.argv[2]), msgspec.json.decode(sys.argv[3]))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, msgspec.DecodeError) as error:
        sys.exit(f"the answer is not a design ({type(error).__name__}: {error})")
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"it could not be stored ({error})")
