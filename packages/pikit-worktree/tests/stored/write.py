"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

import shutil

from pikit_core.testing import call, save_stored
from pikit_worktree._children import ChildCheckouts


async def test_write(project):
    project.new("kept")
    gone = project.new("gone")
    project.commit({"b.txt": "committed\n"}, gone, "Add b")
    project.write({"staged.txt": "staged\n", "loose.txt": "untracked\n"}, gone)
    project.git("add", "staged.txt", at=gone)
    project.cli("remove", "gone", "--force")
    await ChildCheckouts(None).open("child", project.root, project.root / "children")
    project.commit({"c.txt": "by a child\n"}, project.root / "children" / "child-1")
    pi = await project.start()
    for text in ("two", "three"):
        project.model.script(call("write", path="a.txt", content=f"{text}\n"))
        await pi.run(f"Write {text}")
    await pi.run("/rewind 1 both")
    await pi.close()
    shutil.rmtree(project.root / ".git" / "hooks")
    (project.root / ".git" / "description").unlink()
    own = [f".pi/agent/pikit/{name}" for name in ("checkpoints.sqlite", "checkpoints")]
    save_stored(project.sandbox, __file__, *own, ".pi/agent/sessions", "project")
