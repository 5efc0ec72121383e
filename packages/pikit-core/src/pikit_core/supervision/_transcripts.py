"""A child's transcript is a session file of Pi's."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .._text import clip, one_line, printable
from .._wire import Message
from ._ledger import Run

_SESSION_FORMAT = 3


def begin_transcript(run: Run, cwd: Path) -> None:
    """Written here, so that the session's id is the run's."""
    run.transcript.parent.mkdir(mode=0o700, exist_ok=True)
    _append(run, {"type": "session", "version": _SESSION_FORMAT, "id": run.id, "cwd": str(cwd)})


def save_message(run: Run, message: dict[str, Any], parent: str | None) -> str:
    """For an agent that runs where it cannot write the file. Returns the entry's id."""
    entry = os.urandom(4).hex()
    _append(run, {"type": "message", "id": entry, "parentId": parent, "message": message})
    return entry


def _append(run: Run, entry: dict[str, Any]) -> None:
    with run.transcript.open("a") as file:
        file.write(json.dumps({**entry, "timestamp": datetime.now(UTC).isoformat()}) + "\n")


def read_transcript(run: Run, *, last_bytes: int | None = None, inherited: bool = False) -> list[Message]:
    """Its messages, without replies that were discarded; with `inherited`, also those copied from its parent."""
    return read_session(run.transcript, start=0 if inherited else run.own_from, last_bytes=last_bytes)


def read_session(path: Path, *, start: int = 0, end: int | None = None, last_bytes: int | None = None) -> list[Message]:
    """The messages of any session file, or of the lines between two of its bytes."""
    messages: dict[str, Message] = {}
    with suppress(FileNotFoundError), path.open("rb") as file:
        end = os.fstat(file.fileno()).st_size if end is None else end
        position = file.seek(max(start, end - (last_bytes or end)))
        for line in file:
            if (position := position + len(line)) > end:
                break
            # The first line read may be the end of one, and the last may be half written.
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                if entry["type"] == "message" and entry["message"]["role"] != "system":
                    messages[entry["id"]] = Message.model_validate(entry["message"])
                elif entry["type"] == "custom_message":
                    messages[entry["id"]] = Message(role="custom", content=entry["content"])
                elif entry["type"] == "context_edit" and entry["replacement"] is None:
                    del messages[entry["targetId"]]
    return [*messages.values()]


def render_transcript(messages: Iterable[Message], *, result_chars: int = 600) -> str:
    parts = []
    for message in messages:
        if message.role == "toolResult":
            parts.append("  " + clip(message.text.strip(), result_chars).replace("\n", "\n  "))
        elif text := message.text.strip():
            parts.append(text if message.role == "assistant" else f"> {text}")
        parts += [f"● {describe_call(call['name'], call['arguments'])}" for call in message.tool_calls]
        if message.stop_reason == "error":
            parts.append(f"Error: {message.error_message}")
    return printable("\n".join(parts))


def describe_call(tool: str, arguments: dict[str, Any]) -> str:
    return one_line(
        f"{tool} {' '.join(value if isinstance(value, str) else json.dumps(value) for value in arguments.values())}",
        160,
    )
