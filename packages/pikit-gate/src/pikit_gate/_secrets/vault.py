"""Secrets that commands use by name: one owner-only file each."""

import re
import shlex
from pathlib import Path

from pikit_core import PikitError, agent_dir, check_version, read_json, replace_file, state_dir

VARIABLE = re.compile(r"\bTOKEN_[A-Za-z0-9_]+")
INDEX = "vault.txt"
"""Tells the model the names."""
MIN_CHARS, MAX_CHARS = 4, 65_536


def directory() -> Path:
    return agent_dir() / "pikit" / "vault"


def _check_format() -> None:
    """A secret's file has no room for a version, so a later layout states it in a file beside them."""
    check_version(read_json(directory() / "format.json"), directory())


def variables() -> list[str]:
    return sorted(file.name for file in directory().glob("TOKEN_*"))


def variable_for(name: str) -> str:
    variable = f"TOKEN_{name.removeprefix('$').removeprefix('TOKEN_')}"
    if not VARIABLE.fullmatch(variable) or len(variable) > 100:
        raise PikitError(f"{name!r} cannot be part of a shell variable's name. Use letters, digits and _.")
    return variable


def store(variable: str, value: str) -> None:
    if not MIN_CHARS <= len(value) <= MAX_CHARS or "\0" in value:
        raise PikitError(f"A secret is text of {MIN_CHARS} to {MAX_CHARS:,} characters. Nothing was stored.")
    _check_format()
    (state_dir() / "vault").mkdir(mode=0o700, exist_ok=True)
    replace_file(directory() / variable, value.encode(), mode=0o600)
    _write_index()


def remove(variable: str) -> None:
    _check_format()
    if variable not in variables():
        raise PikitError(f"The vault has no ${variable}. See `pikit gate secret list`.")
    (directory() / variable).unlink()
    _write_index()


def _write_index() -> None:
    names = ", ".join(f"${name}" for name in variables())
    replace_file(state_dir() / INDEX, f"In bash you can use these secrets: {names}.".encode() * bool(names))


def preamble(command: str) -> str:
    """Shell code that sets the variables which a command names. The values stay off its command line."""
    files = [directory() / name for name in sorted(set(VARIABLE.findall(command)))]
    if files:
        _check_format()
    return "".join(
        f'export {file.name}="$(<{shlex.quote(str(file))})"; '
        for file in files
        if len(file.name) <= 100 and file.exists()
    )
