"""What every search engine gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    title: str
    url: str
    snippet: str


@dataclass(frozen=True)
class Results:
    engine: str
    found: list[Result]
    note: str = ""
    """Why there are fewer than there might be."""
