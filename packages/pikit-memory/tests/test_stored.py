"""What each release stored still opens, whole."""

import json

import pytest

from pikit_core import StorageError, edit_json
from pikit_core.testing import restore_stored
from pikit_memory._handoff.artifacts import Artifacts
from pikit_memory._notes.candidates import Queue
from pikit_memory._notes.memory import Draft
from pikit_memory._workspace.bucket import bucket_of, follow_move
from pikit_memory._workspace.identity import workspace_of

pytestmark = pytest.mark.alone


def test_notes_candidates_handoffs_and_sessions(project, stored):
    restore_stored(project.sandbox, stored)
    (note,) = project.memory.search("migrations")
    assert (note.type, note.scope, note.tags, [*note.files]) == ("pitfall", "project", ["db"], ["db/migrate.py"])
    assert "Step one makes the tables" in note.body
    assert note.title not in project.cli("stale")
    assert [(each.scope, each.title) for each in project.memory.search("british")] == [
        ("global", "Answer in British English")
    ]
    project.cli("undo")
    project.cli("undo")
    assert project.memory.search("postgres")[0].title == "We keep Postgres"
    assert project.memory.search("migrations")[0].body == "Migrations must run in order"

    queue = Queue(project.memory)
    assert [(each.number, each.text) for each in queue.pending()] == [(1, "From now on, always sign commits.")]
    assert queue.offer([Draft("preference", "Never push to main directly.")], "again") == 0

    # The copy in git's directory stands in for the id's file.
    (project.root / ".pi/workspace-id").unlink()
    moved = project.root.rename(project.root.with_name("moved"))
    artifacts = Artifacts.existing(moved)
    assert artifacts.read(*artifacts.matching("login")).endswith("Check the cookie\n")
    workspace = workspace_of(moved)
    assert follow_move(workspace, bucket_of(workspace)) == 1
    header, _, conversation = next(bucket_of(workspace).glob("*.jsonl")).read_text().partition("\n")
    assert (json.loads(header)["cwd"], "quince" in conversation) == (str(moved), True)


def test_what_a_newer_release_wrote_is_left_as_it_is(project, stored):
    restore_stored(project.sandbox, stored)
    home, workspace = project.sandbox.home, workspace_of(project.root)
    (note,) = project.memory.search("migrations")
    note.path.write_text(note.path.read_text().replace("---\n", "---\nformat_version: 99\n", 1))
    for pattern in (".undo/*.json", "roots.json", "workspace.json"):
        for file in home.rglob(pattern):
            with edit_json(file) as values:
                values["version"] = 99
    before = {file: file.read_bytes() for file in home.rglob("*") if file.is_file() and file.suffix in (".md", ".json")}
    for attempt in (
        lambda: project.memory.merge(note.id, "More"),
        lambda: project.cli("undo"),
        lambda: follow_move(workspace, bucket_of(workspace)),
        lambda: Artifacts.prepared(project.root),
        lambda: Artifacts(workspace).archive("login"),
    ):
        with pytest.raises(StorageError, match="newer pikit"):
            attempt()
    assert {file: file.read_bytes() for file in before} == before
