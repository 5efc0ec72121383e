"""Basic or expert: `PI_STATUS_LINE_MODE`, then `status-line.json`, then basic."""

import os
from collections.abc import Callable
from pathlib import Path

from .._errors import SettingsError
from .._json_file import edit_json, read_json
from .._paths import agent_dir
from .._settings import spelling
from .._versions import check_version

MODES = ("basic", "expert")
_VARIABLE = "PI_STATUS_LINE_MODE"


def read_mode(warn: Callable[[str], None]) -> str:
    """A place with an invalid value is skipped."""
    for read in (_from_environment, _from_file):
        try:
            if mode := read():
                return mode
        except SettingsError as error:
            warn(str(error))
    return "basic"


def save_mode(given: str) -> str:
    mode = _checked(given, "/footer")
    with edit_json(_file()) as values:
        check_version(values, _file())
        values[spelling(values, "mode")] = mode
    return mode


def _file() -> Path:
    return agent_dir() / "status-line.json"


def _from_environment() -> str | None:
    return _checked(value, _VARIABLE) if (value := os.environ.get(_VARIABLE)) else None


def _from_file() -> str | None:
    values = read_json(_file())
    check_version(values, _file())
    return _checked(values.get(spelling(values, "mode")), f"{_file()}: mode") if values else None


def _checked(value: object, place: str) -> str:
    if (mode := str(value).strip().lower()) not in MODES:
        raise SettingsError(f"{place}: write basic or expert, not {value!r}.")
    return mode
