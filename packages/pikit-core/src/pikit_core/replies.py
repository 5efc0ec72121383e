"""Long text, cut to fit a tool's reply."""

from dataclasses import dataclass

from ._errors import ToolError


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

    def less(self, text: str) -> "Room":
        """What is left after this text and a line break."""
        return Room(self.size - len(text.encode(errors="replace")) - 1, self.lines - text.count("\n") - 1)

    @property
    def overfull(self) -> bool:
        return self.size < 0 or self.lines < 0


REPLY = Room(40_000, 1_800)
"""Pi's limit is 50 KB and 2,000 lines. The rest is for headings and notes."""


def window(text: str, offset: int = 0, *, again: str = "Call again", room: Room = REPLY) -> str:
    """The part of a long text from this character on, and how to get the rest."""
    if offset and offset >= len(text):
        raise ToolError(f"The offset is past the end: there are {len(text):,} characters.")
    part = room.part_of(text[offset:])
    if (end := offset + len(part)) == len(text):
        return part
    return f"{part}\n[Cut at character {end:,} of {len(text):,}. {again} with offset={end} for the rest.]"
