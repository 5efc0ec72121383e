import json
import shutil
import sys
from pathlib import Path

import pytest

from pikit_core.testing import call
from pikit_edit._autofix.fixers import jobs_for
from pikit_edit._settings import OwnFixer


@pytest.fixture
def kit(sandbox):
    sandbox.install()
    return sandbox


def read(sandbox, *names):
    return [(sandbox.project / name).read_text() for name in names]


async def test_every_form_of_call_and_its_order_in_a_reply(kit):
    kit.write("a", "one two three four\n")
    (kit.project / "loop").symlink_to("loop")
    kit.model.script(
        call("edit", multi=[{"path": name, "oldText": "one", "newText": "never"} for name in ("a", "loop", "x" * 300)]),
        call("edit", path="a", edits=[{"oldText": "one", "newText": "1"}]),
        call("edit", path="a", oldText="two", newText="2"),
        call("edit", path="a", edits=json.dumps([{"oldText": "three", "newText": "3"}])),
        call("write", path="b", content="b")
        + call(
            "edit", path="a", multi=[{"oldText": "four", "newText": "4"}, {"path": "b", "oldText": "b", "newText": "B"}]
        )
        + call("write", path="b", content="last"),
        call("edit", patch="*** Begin Patch\n*** Add File: ~/project/c\n+c\n"),
        call("edit", patch="*** Begin Patch\n*** Add File: ~/project/c\n+c\n*** End Patch"),
    )
    pi = await kit.rpc()
    await pi.run("go")
    assert read(kit, "a", "b", "c") == ["1 2 3 4\n", "last", "c\n"]
    assert "Send all of it" in pi.tool_results[-2]
    assert "- edit: " in kit.model.requests[0].system


@pytest.mark.alone
async def test_it_is_offered_only_where_pis_own_would_be(kit):
    kit.run("pi", "-p", "--tools", "read", "go")
    kit.run("pi", "-p", "--no-builtin-tools", "go")
    kit.configure(defaultTools=["read"])
    kit.run("pi", "-p", "go")
    assert not [each for each in kit.model.requests if "edit" in each.tools]


@pytest.mark.alone
async def test_the_terminal_shows_each_files_diff(kit):
    kit.write("a.txt", "old a\n")
    kit.write("b.txt", "old b\n")
    kit.model.script(
        call("edit", multi=[{"path": f"{name}.txt", "oldText": "old", "newText": "new"} for name in "ab"]), "Done"
    )
    screen = await kit.terminal("pi", "go").shows("Changed a.txt", "-1 old a", "+1 new a", "Changed b.txt", "Done")
    print(screen)


@pytest.fixture
def ruff(kit):
    """Real ruff, where the project would have it."""
    (kit.project / ".venv/bin").mkdir(parents=True)
    (kit.project / ".venv/bin/ruff").symlink_to(shutil.which("ruff", path=Path(sys.executable).parent))
    kit.write("pyproject.toml", "[tool.ruff]\nextend-exclude = ['made.py']\n[tool.ruff.format]\n")
    return kit


async def test_auto_fix_runs_once_on_what_was_written_and_tells_the_model(ruff):
    ruff.write("untouched.py", "x=1")
    ruff.write("b.py", "y=1")
    writes = [call("write", path=name, content="import os\nx=1") for name in ("a.py", "made.py", "../outside.py")]
    edit = call("edit", patch="*** Begin Patch\n*** Update File: b.py\n-y=1\n+y=2\n*** End Patch")
    ruff.model.script(*writes[:2], edit, call("write", path="fine.py", content="z = 1\n"))
    pi = await ruff.rpc()
    pi.person.answer(True)
    await pi.run("go")
    assert read(ruff, "a.py", "b.py", "made.py", "untouched.py") == ["x = 1\n", "y = 2\n", "import os\nx=1", "x=1"]
    assert len(ruff.model.requests) == 5
    ruff.model.script(writes[0])
    await pi.run("again")
    assert "Auto-fix (ruff) changed 2 files: a.py, b.py." in "".join(ruff.model.requests[5].texts())
    assert (len(pi.person.asked), read(ruff, "a.py")) == (1, ["x = 1\n"])

    ruff.write("pyproject.toml", "[tool.ruff]\nline-length = 100\n")
    pi.person.answer(False)
    for _ in range(2):
        ruff.model.script(writes[0])
        await pi.run("again")
    assert (len(pi.person.asked), read(ruff, "a.py")) == (2, ["import os\nx=1"])


@pytest.mark.alone
async def test_print_mode_keeps_its_answer_and_needs_approval(ruff):
    for options, said in (([], "needs the user's approval"), (["--approve"], "changed 1 file: a.py")):
        ruff.model.script(call("write", path="a.py", content="x=1"), "the answer")
        result = ruff.run("pi", *options, "-p", "go")
        assert (result.stdout, said in result.stderr) == ("the answer\n", True)


@pytest.mark.alone
def test_which_fixers_a_file_gets(sandbox):
    for name in ("node_modules/.bin/prettier", "web/node_modules/.bin/eslint", ".venv/bin/ruff", ".venv/bin/black"):
        sandbox.write(name, "").chmod(0o755)
    sandbox.write("package.json", '\ufeff{"prettier": {}}')
    sandbox.write("pyproject.toml", "[tool.ruff]\r\n[tool.black]\r\n")
    sandbox.write("web/eslint.config.mjs", "")
    sandbox.write("web/biome.json", "{}")
    sandbox.write(sandbox.home / ".clang-format", "")
    files = [sandbox.project / name for name in ("web/src/a.TS", "b.js", "c.py", "d.md", "e.c")]
    jobs = jobs_for(files, sandbox.project, [OwnFixer(command=["mdformat"], extensions=["*.MD"])])
    assert [(job.name, len(job.commands), [each.name for each in own]) for job, own in jobs.items()] == [
        ("mdformat", 1, ["d.md"]),
        ("eslint", 1, ["a.TS"]),
        ("prettier", 1, ["a.TS", "b.js"]),
        ("ruff", 1, ["c.py"]),
        ("black", 1, ["c.py"]),
    ]
    sandbox.write(".prettierignore", "web/src")
    sandbox.write("web/.prettierrc", "{}")
    assert [job.cwd for job in jobs_for(files[:1], sandbox.project, [])] == [sandbox.project / "web", sandbox.project]
    sandbox.write("package.json", '{"prettier": {},}')
    warnings = []
    assert [job.name for job in jobs_for(files[1:3], sandbox.project, [], warnings.append)] == ["ruff", "black"]
    assert "package.json cannot be read" in warnings[0]


@pytest.mark.alone
def test_ruff_formats_only_where_the_project_has_it_format(sandbox):
    sandbox.write(".venv/bin/ruff", "").chmod(0o755)
    sandbox.write("pyproject.toml", "[tool.ruff]\nline-length = 100\n[tool.ruff.lint]\nselect = ['E']\n")
    for name, text, formats in (
        ("Makefile", "lint:\n\truff check .\n#\truff format .\n", False),
        ("src/ruff.toml", "[lint]\n", False),
        ("src/ruff.toml", "\ufeff[format]\r\n", True),
        (".pre-commit-config.yaml", "hooks:\r\n  - id: ruff-format\r\n", True),
        (".github/workflows/ci.yml", "- run: uvx ruff format --check\n", True),
        ("noxfile.py", 'session.run("ruff", "format")\n', True),
    ):
        file = sandbox.write(name, text)
        (job,) = jobs_for([sandbox.project / "src/a.py"], sandbox.project, [])
        assert [command[1] for command in job.commands] == ["check", *["format"] * formats], text
        file.unlink()
