"""Replies for a model: compact, within Pi's output limit, and saying how to get what was cut. No I/O."""

import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pikit_core import one_line
from pikit_core.replies import REPLY, Room

if TYPE_CHECKING:
    from pikit_core.http import Listing

    from ._kinds import Json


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


def listed(
    edges: "Listing[Json]", show: "Callable[[Json], str]", *, again: str = "Call again", room: Room = REPLY
) -> str:
    """Whole items only. Each has its own cursor, so the next call begins exactly where the room ran out."""
    shown: list[str] = []
    cursor = edges.cursor
    for edge in edges.items:
        text = show(edge["node"])
        room = room.less(text)
        if shown and room.overfull:
            cursor = edges.items[len(shown) - 1]["cursor"]
            break
        shown.append(text)
    if cursor:
        shown.append(f"[{len(shown):,} shown, and there are more. {again} with after={json.dumps(cursor)}.]")
    return "\n".join(shown) or "There are none."
