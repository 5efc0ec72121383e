"""Replies that fit Pi's limit of 50 KB and 2,000 lines, and say how to get the rest."""

import itertools
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pikit_core import printable
from pikit_core.replies import REPLY

_LONGEST_LINE = 4000


def page(head: Sequence[str], lines: Iterable[str], chars: int, offset: int = 0) -> str:
    """`lines` from `offset` on. Those after the cut are never computed."""
    kept, size, room = [*map(printable, head)], sum(map(len, head)), REPLY.less("\n".join(head))
    for at, line in enumerate(itertools.islice(_wrapped(lines), min(offset, sys.maxsize), None)):
        size, room = size + len(line) + 1, room.less(line)
        if at and (size > chars or room.overfull):
            return "\n".join([*kept, f"[Cut here. For the rest, repeat the call with offset={offset + at}.]"])
        kept.append(line)
    return "\n".join(kept if len(kept) > len(head) else [*kept, "There is no more." if offset else "There are none."])


def _wrapped(lines: Iterable[str]) -> Iterator[str]:
    for line in map(printable, lines):
        yield from (line[at : at + _LONGEST_LINE] for at in range(0, len(line) or 1, _LONGEST_LINE))


def whole_or_file(head: Sequence[str], pieces: Iterator[str], chars: int, directory: Path) -> str:
    """JSON cannot be read in pages, so what does not fit goes to a file."""
    start = bytearray()
    limit = min(chars, REPLY.size)
    for piece in pieces:
        start += piece.encode()
        if len(start) > limit:
            break
    else:
        return "\n".join([*head, start.decode()])
    with tempfile.NamedTemporaryFile("wb", suffix=".json", dir=directory, delete=False) as file:
        file.write(start)
        file.writelines(piece.encode() for piece in pieces)
        size = file.tell()
    note = f"[Cut here. All {size:,} bytes are in {file.name}, one layer to a line. Or give a smaller depth.]"
    return "\n".join([*head, start[: min(limit, 4000)].decode(errors="ignore"), note])
