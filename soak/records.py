"""What is on the disk, read with none of the product's code."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Said:
    role: str
    """Pi's; `custom` for a message from an extension."""
    text: str
    stamp: float = 0
    finished: bool = False
    tool: str = ""
    """Of a result that is no error."""
    arguments: str = ""


def conversation(file: Path) -> list[Said]:
    """What Pi would have if it resumed the file: the line of descent of its last entry."""
    entries: dict[str, dict[str, Any]] = {}
    for line in file.read_bytes().splitlines():
        with suppress(ValueError):
            entry = json.loads(line)
            entries[entry["id"]] = entry
    branch, entry = [], next(reversed(entries.values()), None)
    while entry:
        branch.append(entry)
        entry = entries.get(entry.get("parentId") or "")
    return [*_messages(branch[::-1])]


def _messages(branch: list[dict[str, Any]]) -> Iterator[Said]:
    calls: dict[str, str] = {}
    for entry in branch:
        if entry["type"] not in ("message", "custom_message"):
            continue
        message = entry.get("message", entry)
        content = message.get("content") or []
        blocks = [{"text": content}] if isinstance(content, str) else content
        calls |= {each["id"]: json.dumps(each["arguments"]) for each in blocks if "arguments" in each}
        yield Said(
            message.get("role", "custom"),
            "".join(each.get("text", "") for each in blocks),
            message.get("timestamp", 0),
            message.get("stopReason") == "stop",
            "" if message.get("isError") else message.get("toolName", ""),
            calls.get(message.get("toolCallId", ""), ""),
        )


def rows(database: Path, query: str) -> list[Any]:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=30)) as connection:
        return connection.execute(query).fetchall()
