"""What each release stored still opens, whole."""

import json
import sqlite3
from contextlib import closing

import pytest

from pikit_core import (
    Feature,
    Settings,
    SettingsError,
    StorageError,
    check_version,
    open_database,
    read_json,
    state_dir,
)
from pikit_core._footer.mode import read_mode, save_mode
from pikit_core.sessions import SessionIndex
from pikit_core.testing import call, eventually, restore_stored


async def test_old_packages_and_sessions_work_with_this_bridge(sandbox, stored):
    restore_stored(sandbox, stored)
    sandbox.configure(packages=[f"./pikit/packages/pikit-{name}" for name in ("core", "keeper")])
    manifest = state_dir() / "packages/pikit-keeper/manifest.json"
    old = read_json(manifest)["fingerprint"]
    assert read_mode(pytest.fail) == "expert"
    index = SessionIndex(sandbox.project)
    index.refresh()
    (saved,) = index.sessions()

    pi = await sandbox.rpc("--session", saved.path)
    sandbox.model.script(call("shout", text="again"), call("bash", command="true"))
    await pi.run("Once more")
    assert pi.tool_results == ["AGAIN", "The keeper allows no shell."]
    # The file is not asked about again, and the message is not delivered again.
    assert await pi.output_of("/keep fig") == "[{'text': 'quince'}, {'text': 'plum'}, {'text': 'fig'}] for $4.5"
    await pi.run("Done")
    assert [each for each in sandbox.model.requests[-1].texts() if "Kept" in each] == ["Kept: quince"]
    assert len(pi.notices) == 1
    await eventually(lambda: read_json(manifest)["fingerprint"] != old)
    await pi.close()
    await sandbox.terminal("pi", "--session", saved.path, size=(100, 100)).shows("{'text': 'plum'}] for $3")


def test_no_version_means_one_and_a_higher_one_is_refused():
    for values in (None, [2], {}, {"version": 1}, {"version": None}, {"version": "3.11"}):
        assert check_version(values, "x.json") == 1
    assert check_version({"version": 2}, "x.json", 3) == 2
    for values in ({"version": 2}, {"Version": "2"}):
        with pytest.raises(StorageError, match=r"x\.json has a format version from a newer pikit"):
            check_version(values, "x.json")


def test_newer_settings_are_left_as_they_are(sandbox):
    class Colours(Settings):
        colour: str = "red"

    feature = Feature("paint", settings=Colours)
    sandbox.configure(paint={"version": 1, "colour": "blue"})
    assert feature.read_settings().colour == "blue"
    sandbox.configure(paint={"version": 2, "colour": "blue"})
    footer = sandbox.write(sandbox.agent_dir / "status-line.json", {"version": 2, "mode": "expert"})
    before = sandbox.settings_file.read_bytes(), footer.read_bytes()
    with pytest.raises(SettingsError, match="newer pikit"), feature.settings.edit(sandbox.settings_file) as values:
        values["colour"] = "green"
    with pytest.raises(SettingsError, match="newer pikit"):
        save_mode("basic")
    assert (sandbox.settings_file.read_bytes(), footer.read_bytes()) == before


def test_a_migration_that_fails_changes_nothing_and_a_newer_database_is_untouched(sandbox):
    first = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')"
    open_database("notes", [first]).close()
    with pytest.raises(StorageError, match="no such table"):
        open_database("notes", [first, "DELETE FROM notes; DROP TABLE missing"])
    with closing(open_database("notes", [first, "ALTER TABLE notes ADD tag DEFAULT 'new'"])) as database:
        assert [*map(tuple, database.execute("SELECT * FROM notes"))] == [("kept", "new")]
    with closing(sqlite3.connect(file := state_dir() / "notes.sqlite")) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    before = file.read_bytes()
    with pytest.raises(StorageError, match="newer pikit"):
        open_database("notes", [first])
    assert file.read_bytes() == before


async def test_a_newer_record_is_not_read_and_does_not_bring_back_what_it_replaced(sandbox, add_feature):
    body = """
        @feature.command("try")
        async def attempt(session, _text):
            for data in ("old", {"version": 2}, "new"):
                await session.record("state", data)
            return json.dumps([await session.records("state"), await session.records("state", version=2)])
        import json
    """
    add_feature("later", body)
    pi = await sandbox.rpc()
    warning, records = (await pi.output_of("/try")).splitlines()
    assert "saved state (later) has a format version from a newer pikit" in warning
    assert json.loads(records) == [["new"], ["old", {"version": 2}, "new"]]
