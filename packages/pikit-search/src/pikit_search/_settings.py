"""The `search` key of settings.json, and the variable that chooses the engine."""

import os

from pydantic import field_validator

from pikit_core import Session, Settings


class SearchSettings(Settings):
    allow_private: list[str] = []
    """Origins that may be read although their addresses are private."""
    chrome_devtools: bool = False
    chrome_devtools_args: list[str] = []

    @field_validator("allow_private")
    @classmethod
    def _are_origins(cls, entries: list[str]) -> list[str]:
        for entry in entries:
            from ._rules import Rule

            if "://" not in entry:
                raise ValueError(f"{entry!r} has no scheme. Write it like http://localhost:3000")
            Rule.parse(entry)
        return entries


SearchSession = Session[SearchSettings]


def tavily_key() -> str:
    return os.environ.get("TAVILY_API_KEY", "").strip()
