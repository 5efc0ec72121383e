"""Whatever a package stores has a fixture, and what was released is never edited. See docs/formats.md."""

import ast
import functools
import hashlib
import importlib
import json
import re
import sqlite3
from contextlib import closing
from importlib.metadata import entry_points
from pathlib import Path

from pikit_core.testing import restore_stored

ROOT = Path(__file__).parents[1]
MIGRATIONS = Path(__file__).with_name("stored") / "migrations.txt"
PAGE = (ROOT / "docs/formats.md").read_text()
# A cache has its version in its name.
CACHE = re.compile(r".+-\d+")


@functools.cache
def calls():
    """Each call in the source that may store something: its package's name, its module's, and itself."""
    found = []
    for file in ROOT.glob("packages/*/src/**/*.py"):
        _, package, _, *parts = file.relative_to(ROOT).with_suffix("").parts
        if re.search(r"open_database\(|\.record\(|OnBranch\(", text := file.read_text()):
            module = ".".join(parts).removesuffix(".__init__")
            found += [(package, module, node) for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)]
    return found


def value_of(module, expression):
    return eval(ast.unparse(expression), vars(importlib.import_module(module)))


def databases():
    for _, module, node in calls():
        if ast.unparse(node.func).endswith("open_database"):
            name, migrations = (value_of(module, each) for each in node.args)
            yield name, [" ".join(script.split()) for script in migrations]


def kinds_of_record():
    for package, module, node in calls():
        function = ast.unparse(node.func)
        # pikit-flow writes all its records through that class.
        if function == "OnBranch":
            yield package, value_of(module, node.args[1])
        elif function.endswith("session.record") and module != "pikit_flow._conversation":
            yield package, value_of(module, node.args[0])


def schema_of(script):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        return {" ".join(sql.split()) for (sql,) in database.execute("SELECT sql FROM sqlite_schema WHERE sql NOTNULL")}


def test_each_database_has_a_fixture_with_its_schema_and_rows():
    known = dict(databases())
    assert "gate" in known
    for name, migrations in known.items():
        assert f"`{name}.sqlite`" in PAGE
        dumps = [file.read_text() for file in ROOT.glob(f"packages/*/tests/stored/*/**/{name}.sql")]
        versions = [int(re.match(r"PRAGMA user_version = (\d+)", dump)[1]) for dump in dumps]
        assert CACHE.fullmatch(name) or len(migrations) in versions, f"{name}.sqlite has no fixture of this version."
        for version, dump in zip(versions, dumps, strict=True):
            schema, _, rows = dump.partition("\nINSERT INTO ")
            assert rows, f"A fixture of {name}.sqlite is empty."
            assert schema_of(schema) == schema_of(";".join(migrations[:version])), f"{name}: a migration was edited."


def test_migrations_are_only_ever_added():
    lines = sorted(
        f"{name} {number} {hashlib.sha256(script.encode()).hexdigest()[:12]}"
        for name, migrations in databases()
        for number, script in enumerate(migrations, 1)
    )
    assert lines == MIGRATIONS.read_text().splitlines(), (
        f"Add a new migration's line to {MIGRATIONS.name}. Never change a released one: append a migration, or "
        f"rename a cache. The code has:\n{chr(10).join(lines)}"
    )


def test_each_kind_of_record_is_in_a_fixture():
    kinds = set(kinds_of_record())
    assert {("pikit-flow", "goal"), ("pikit-router", "fast")} <= kinds
    for package, kind in kinds:
        sessions = "".join(file.read_text() for file in ROOT.glob(f"packages/{package}/tests/stored/*/**/*.jsonl"))
        name = f"pikit.{package.removeprefix('pikit-')}.{kind}"
        assert f'"customType":"{name}"' in sessions, f"No fixture has a record {name}."
        assert f"`{name}`" in PAGE


def test_each_fixture_has_a_test():
    for stored in ROOT.glob("packages/*/tests/stored"):
        assert "restore_stored(" in stored.with_name("test_stored.py").read_text()


def holds(now, then):
    """Keys may have been added since."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], then[key]) for key in then)
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


def test_every_setting_keeps_its_name_and_value(sandbox, stored):
    restore_stored(sandbox, stored)
    then = json.loads((sandbox.home / "settings.json").read_text())
    sandbox.configure(**then)
    features = {each.settings.name: each for each in (point.load() for point in entry_points(group="pikit.features"))}
    for key, values in then.items():
        assert holds(features[key].read_settings(sandbox.project).model_dump(mode="json"), values), key
