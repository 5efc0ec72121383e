"""What a release stored, as text in a repository, and back into a sandbox.

A fixture mirrors the home directory, with `dot-` for a leading dot. A database is its SQL, git's loose objects are one
JSON file, and any other binary file is base64. What depends on the machine is a name between @ signs.
"""

import base64
import hashlib
import itertools
import json
import os
import re
import shutil
import sqlite3
import sys
import time
import tomllib
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ._sandbox import Sandbox

_ABOUT = "about.json"
_CODE = (".js", ".py", ".ts")
_LOOSE_OBJECT = re.compile(r"(.*/objects)/([0-9a-f]{2}/[0-9a-f]{38})")
# In seconds, milliseconds or nanoseconds.
_INSTANT = re.compile(r"(?<![\w.])\d{10}(?=(?:\d{3}|\d{9})?\b)")
_YEAR = 365 * 86400


def releases_beside(test: Path) -> list[Path]:
    return sorted(test.parent.glob("stored/[0-9]*"))


def save_stored(sandbox: Sandbox, script: str, *patterns: str, **aliases: str) -> None:
    """Keep the files that match, below the home, as the fixture of the package's version. Close Pi first.

    `script` is the `__file__` of a module in `tests/stored`. Each of `aliases` is a text to keep out, such as a key.
    """
    stored = Path(script).parent
    version = tomllib.loads((stored.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    release = stored / ".".join(version.split(".")[:2])
    paths = sorted({path for pattern in patterns for path in _matching(sandbox.home, pattern)})
    named = {str(path.relative_to(sandbox.home)): path for path in paths}
    links = {name: os.readlink(path) for name, path in named.items() if path.is_symlink()}
    empty = [name for name, path in named.items() if path.is_dir() and not any(path.iterdir())]
    files = dict(_as_text({name: path for name, path in named.items() if path.is_file() and name not in links}))
    files[_ABOUT] = json.dumps({"written": int(time.time()), "links": links, "empty": empty}, indent=1) + "\n"
    shutil.rmtree(release, ignore_errors=True)
    for name, text in files.items():
        for alias, value in _places(sandbox, aliases).items():
            name, text = name.replace(value, alias), text.replace(value, alias)
        for place in (sandbox.home.parent, sys.prefix, stored.parents[1], "/node_modules/"):
            assert str(place) not in text, f"{name} holds {place}. Give that an alias."
        file = release / re.sub(r"(^|/)\.", r"\1dot-", name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")


def restore_stored(sandbox: Sandbox, release: Path, **aliases: str) -> None:
    """Put a fixture into the sandbox. Its times are moved up to now, so that nothing in it has expired."""
    written = json.loads((release / _ABOUT).read_text())["written"]
    # Some seconds short, so that all of it is in the past.
    age, places = int(time.time()) - written - 10, _places(sandbox, aliases)

    def here(text: str) -> str:
        text = _INSTANT.sub(lambda at: str(int(at[0]) + age) if abs(int(at[0]) - written) < _YEAR else at[0], text)
        return re.sub(r"@[A-Z_]+@", lambda alias: places.get(alias[0], alias[0]), text)

    def offset(found: re.Match[str]) -> str:
        return str(_line_ends(sandbox.home / found[1])[int(found[2]) - 1])

    # Databases last, since they hold offsets into other files.
    for file in sorted(filter(Path.is_file, release.rglob("*")), key=lambda each: each.suffix == ".sql"):
        path = sandbox.home / here(re.sub(r"(^|/)dot-", r"\1.", str(file.relative_to(release))))
        path.parent.mkdir(parents=True, exist_ok=True)
        text = file.read_text("utf-8")
        if file.suffix == ".sql":
            with closing(sqlite3.connect(path.with_suffix(".sqlite"))) as database:
                script = re.sub(r"@END (\S+):(\d+)@", offset, here(text))
                database.executescript(f"PRAGMA synchronous = OFF; {script}")
        elif file.name == "objects.json":
            for name, content in json.loads(text).items():
                (loose := path.with_suffix("") / name).parent.mkdir(parents=True, exist_ok=True)
                loose.write_bytes(zlib.compress(content.encode("latin-1")))
        elif file.suffix == ".base64":
            path.with_suffix("").write_bytes(base64.b64decode(text))
        elif file != release / _ABOUT:
            path.with_name(path.name.removesuffix(".code")).write_text(here(text), "utf-8")
    about = json.loads(here((release / _ABOUT).read_text()))
    for name in about["empty"]:
        (sandbox.home / name).mkdir(parents=True, exist_ok=True)
    for name, target in about["links"].items():
        (sandbox.home / name).symlink_to(target)


def _places(sandbox: Sandbox, aliases: Mapping[str, str]) -> dict[str, str]:
    places = {
        **aliases,
        "core": str(Path(__file__).parents[1]),
        "python": sys.executable,
        "home": str(sandbox.home),
        # How Pi names a directory of sessions, and how features name a directory for a project.
        "home_slug": re.sub(r"[/\\:]", "-", str(sandbox.home).lstrip("/")),
        "project_hash": hashlib.sha256(os.fsencode(sandbox.project)).hexdigest()[:16],
    }
    return {f"@{name.upper()}@": value for name, value in places.items()}


def _matching(home: Path, pattern: str) -> list[Path]:
    found = [*home.glob(pattern)]
    assert found, f"Nothing was stored at {pattern}."
    return [path for top in found for path in (top, *top.rglob("*")) if not path.name.endswith(".lock")]


def _as_text(files: Mapping[str, Path]) -> Iterator[tuple[str, str]]:
    objects: dict[str, dict[str, str]] = {}
    # An offset into a transcript changes with the length of the paths in it.
    offsets = {
        end: f"@END {name}:{line}@"
        for name, path in files.items()
        if path.suffix == ".jsonl"
        for line, end in enumerate(_line_ends(path), 1)
    }
    for name, path in files.items():
        content = path.read_bytes()
        if loose := _LOOSE_OBJECT.fullmatch(name):
            objects.setdefault(loose[1], {})[loose[2]] = zlib.decompress(content).decode("latin-1")
        elif path.suffix == ".sqlite":
            yield name.removesuffix("ite"), "".join(f"{each};\n" for each in _statements(path, offsets))
        elif b"\0" in content:
            yield f"{name}.base64", base64.encodebytes(content).decode()
        elif path.suffix == ".jsonl":
            yield name, "".join(f"{_without_prompt(line)}\n" for line in content.decode().split("\n") if line)
        else:
            # Or linters would hold old code to today's rules.
            yield name + ".code" * (path.suffix in _CODE), content.decode()
    for name, contents in objects.items():
        yield f"{name}.json", json.dumps(contents, indent=1) + "\n"


def _line_ends(path: Path) -> list[int]:
    return [*itertools.accumulate(map(len, path.read_bytes().splitlines(keepends=True)))]


def _without_prompt(line: str) -> str:
    """Pi's system prompt is long, is Pi's own, and names where Pi is installed. The names of its tools stay."""

    def emptied(values: dict[str, Any]) -> dict[str, Any]:
        if values.get("role") != "system":
            return values
        blank = {"description": "", "parameters": {"type": "object", "properties": {}}}
        tools = [{"name": each["name"], **blank} for each in values.get("toolsAdded", ())]
        return values | {"content": "", "sections": {}, "toolsAdded": tools}

    if '"role":"system"' not in line:
        return line
    return json.dumps(json.loads(line, object_hook=emptied), separators=(",", ":"), ensure_ascii=False)


def _statements(path: Path, offsets: Mapping[int, str]) -> Iterator[str]:
    def literal(value: object) -> str:
        if isinstance(value, str):
            return "'{}'".format(value.replace("'", "''"))
        if isinstance(value, bytes):
            return f"X'{value.hex()}'"
        return offsets.get(value, str(value)) if isinstance(value, int) else "NULL" if value is None else repr(value)

    with closing(sqlite3.connect(path)) as database:
        yield f"PRAGMA user_version = {database.execute('PRAGMA user_version').fetchone()[0]}"
        schema = database.execute("SELECT type, name, sql FROM sqlite_schema WHERE sql NOTNULL").fetchall()
        yield from (sql for _, name, sql in schema if name != "sqlite_sequence")
        for table in sorted((name for kind, name, _ in schema if kind == "table"), key="sqlite_sequence".__eq__):
            if table == "sqlite_sequence":
                yield "DELETE FROM sqlite_sequence"
            for row in database.execute(f"SELECT * FROM {table}"):
                yield f"INSERT INTO {table} VALUES ({', '.join(map(literal, row))})"
