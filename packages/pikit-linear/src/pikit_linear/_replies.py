"""Replies for a model: compact, within Pi's output limit, and saying how to get what was cut. No I/O."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pikit_core import ToolError, one_line

if TYPE_CHECKING:
    from pikit_core.http import Listing

    from ._kinds import Json


@dataclass(frozen=True)
class Room:
    size: int
    """In bytes."""
    lines: int

    def part_of(self, text: str) -> str:
        """As much of the start as fits, with as many characters as it had."""
        # JSON can carry half of a surrogate pair, which UTF-8 cannot.
        start = text[: self.size].encode(errors="replace")[: self.size].decode(errors="ignore")
        return "\n".join(start.split("\n", self.lines)[: self.lines])


REPLY = Room(40_000, 1_800)
"""Pi's limit is 50 KB and 2,000 lines. The rest is for headings and notes."""


def row(*cells: object) -> str:
    return " | ".join(one_line(str(cell), 260) for cell in cells if cell)


def facts(heading: str, values: Mapping[str, object], body: str | None = None) -> str:
    lines = [f"{name}: {one_line(str(value), 2000)}" for name, value in values.items() if value]
    return "\n".join([f"# {one_line(heading, 600)}", *lines, *(["", body] if body else [])])


def name_of(thing: "Json | None", field: str = "name") -> str:
    return thing[field] or "" if thing else ""


def names_in(connection: "Json", field: str = "name") -> str:
    return ", ".join([*(each[field] for each in connection["nodes"]), *"…" * connection["pageInfo"]["hasNextPage"]])


def day(instant: str | None) -> str:
    return (instant or "")[:10]


def call_of(tool: str, **arguments: Any) -> str:
    return f"{tool} {json.dumps({name: value for name, value in arguments.items() if value})}"


def window(text: str, offset: int = 0, *, again: str = "Call again", room: Room = REPLY) -> str:
    """The part of a long text from this character on."""
    if offset and offset >= len(text):
        raise ToolError(f"The offset is past the end: there are {len(text):,} characters.")
    part = room.part_of(text[offset:])
    if (end := offset + len(part)) == len(text):
        return part
    return f"{part}\n[Cut at character {end:,} of {len(text):,}. {again} with offset={end} for the rest.]"


def listed(
    edges: "Listing[Json]", show: "Callable[[Json], str]", *, again: str = "Call again", room: Room = REPLY
) -> str:
    """Whole items only. Each has its own cursor, so the next call begins exactly where the room ran out."""
    shown: list[str] = []
    size, lines, cursor = 0, 0, edges.cursor
    for edge in edges.items:
        text = show(edge["node"])
        size, lines = size + len(text.encode()) + 1, lines + text.count("\n") + 1
        if shown and (size > room.size or lines > room.lines):
            cursor = edges.items[len(shown) - 1]["cursor"]
            break
        shown.append(text)
    if cursor:
        shown.append(f"[{len(shown):,} shown, and there are more. {again} with after={json.dumps(cursor)}.]")
    return "\n".join(shown) or "There are none."
