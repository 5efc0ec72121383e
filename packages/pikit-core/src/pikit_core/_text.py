"""Text from users, models and repositories, made fit to show."""

import re
from pathlib import Path

# Control characters other than tab and line feed, direction overrides, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def uncoloured(text: str) -> str:
    """A program's output without its codes for colours and the cursor."""
    return _COLOURS.sub("", text)


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey instead of showing."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    """Printable, on one line, and cut to `limit` characters."""
    line = printable(" ".join(text.split(maxsplit=limit)[:limit]))
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def clip(text: str, limit: int) -> str:
    """Keep about `limit` characters, from both ends."""
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}\n[…]\n{text[-half:]}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def short_count(count: float) -> str:
    """A token count as Pi's footer writes it: 950, 1.2k, 34k, 1.5M."""
    if count < 1000:
        return f"{count:.0f}"
    scaled, suffix = (count / 1000, "k") if count < 1_000_000 else (count / 1_000_000, "M")
    return f"{scaled:.1f}{suffix}" if scaled < 10 else f"{int(scaled + 0.5)}{suffix}"


def from_home(path: Path) -> str:
    """With `~` for the home directory."""
    home = Path.home()
    return str(Path("~", path.relative_to(home)) if path.is_relative_to(home) else path)
