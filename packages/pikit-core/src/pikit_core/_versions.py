"""The format version of what is stored outside a database."""

from pathlib import Path

from ._errors import NewerFormatError


def check_version(values: object, source: str | Path, known: int = 1) -> int:
    """The `version` of stored JSON, or 1 if it states none. One above `known` is refused: call this before writing."""
    keys = values.items() if isinstance(values, dict) else ()
    stated = next((str(value).strip() for key, value in keys if key.strip().lower() == "version"), "")
    version = int(stated) if stated.isdecimal() and len(stated) < 10 else 1
    if version > known:
        raise NewerFormatError(source)
    return version
