"""The effects of a call to any tool other than the shell."""

import itertools
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pikit_core import PATCH_HEADER, tool_path

from ._effects import Access, Effects, Finding, Level, Touch

BUILT_IN = {
    "read": Access.READ,
    "grep": Access.READ,
    "find": Access.LIST,
    "ls": Access.LIST,
    "write": Access.EDIT,
    "edit": Access.EDIT,
}
_PATH_KEY = re.compile(
    r"(path|file|filename|dir|directory|folder|uri)s?$"
    r"|^(source|src|destination|dest|target|from|to|cwd|worktree_base)$",
    re.IGNORECASE,
)
_OUTPUT_KEY = re.compile(r"out(put)?[_-]?(path|file|dir|directory|folder)", re.IGNORECASE)
_ADDRESS = re.compile(r"[\w+.-]+://")
_TEXT_START = re.compile(r"(?!file:)[\w+.-]+:(?=//)|/*+[^/\s]*+\s[^/]*")
_MAX_DEPTH = 20


def tool_effects(name: str, given: Mapping[str, Any], hints: Mapping[str, bool], cwd: str, home: str) -> Effects:
    """`hints` are the tool's MCP annotations."""
    effects = Effects(findings=[*_by_hints(name, hints)])
    access = BUILT_IN.get(name) or _access(name, hints)
    existing = name in BUILT_IN and name != "write"

    def touch(how: Access, path: str) -> None:
        effects.touches.append(Touch(how, str(tool_path(path, cwd, home, existing=existing)), name))

    for key, value in _strings(given, "", 0):
        if key == "patch":
            headers = [*PATCH_HEADER.findall(value), ("", "")]
            for (action, path), (next_action, _) in itertools.pairwise(headers):
                touch(
                    Access.DELETE
                    if action == "Delete File"
                    else Access.MOVE
                    if next_action == "Move to"
                    else Access.EDIT,
                    path,
                )
        elif _OUTPUT_KEY.fullmatch(key):
            touch(Access.EDIT, value)
        elif _PATH_KEY.search(key):
            # To Pi's own tools, every value is a path as it stands. Another may trim it first.
            for path in [value] if name in BUILT_IN else dict.fromkeys((value, value.strip())):
                if name in BUILT_IN or not _leads_to_no_file(path, cwd):
                    touch(Access.WORK if key == "cwd" and access is Access.EDIT else access, path)
        elif (name, key) in (("grep", "glob"), ("find", "pattern")):
            touch(access, os.path.join(str(given.get("path") or "."), value))
    if name == "grep" and not effects.touches:
        touch(access, ".")
    return effects


def publishes(hints: Mapping[str, bool]) -> bool:
    return bool(hints.get("openWorldHint")) and not hints.get("readOnlyHint")


def _leads_to_no_file(value: str, cwd: str) -> bool:
    """Source code or an address. Taken for a path, it would start at a name that is not there, and stay below it."""
    start = _TEXT_START.match(value) if "\n" in value or _ADDRESS.match(value) else None
    return start is not None and ".." not in value.split("/") and not os.path.lexists(os.path.join(cwd, start[0]))


def _by_hints(name: str, hints: Mapping[str, bool]) -> Iterator[Finding]:
    if hints.get("readOnlyHint"):
        return
    if hints.get("destructiveHint"):
        yield Finding(Level.HIGH, "is a tool that says it can destroy data", name, destroys=True)
    elif name.startswith("mcp__") and hints.get("destructiveHint") is None:
        yield Finding(Level.UNKNOWN, "is a tool that does not say what it changes", name)
    elif name.startswith("mcp__") or publishes(hints):
        outside = hints.get("openWorldHint", True)
        yield Finding(
            Level.MEDIUM if outside else Level.LOW, f"is a tool that changes things{' elsewhere' * outside}", name, name
        )


def _access(name: str, hints: Mapping[str, bool]) -> Access:
    words = set(re.findall(r"[a-z]+", re.sub(r"(?=[A-Z])", "_", name).lower()))
    if hints.get("readOnlyHint"):
        return Access.READ
    if words & {"delete", "remove", "rm", "trash"}:
        return Access.DELETE
    if words & {"write", "edit", "create", "move", "rename", "append", "patch", "replace", "save", "copy", "insert"}:
        return Access.EDIT
    return Access.SEND if words & {"upload", "send", "attach", "post"} else Access.USE


def _strings(value: Any, key: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif depth < _MAX_DEPTH and isinstance(value, list | dict):
        for inner_key, inner in value.items() if isinstance(value, dict) else ((key, each) for each in value):
            yield from _strings(inner, inner_key, depth + 1)
