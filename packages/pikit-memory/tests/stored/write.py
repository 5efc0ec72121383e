"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

from pikit_core.testing import save_stored


async def test_write(project):
    project.piw("init")
    project.piw("-p", "The word is quince")
    told = project.cli("add", "pitfall", "Migrations must run in order", "--tag", "db", "--file", "db/migrate.py")
    project.cli("merge", project.id_in(told), "Step one makes the tables")
    project.cli("add", "preference", "Answer in British English", "--global")
    project.cli("delete", project.id_in(project.cli("add", "decision", "We keep Postgres")))
    pi = await project.start()
    for prompt in ("From now on, always sign commits.", "Never push to main directly."):
        await pi.run(prompt)
        await pi.run("/memory harvest")
    project.cli("reject", 2)
    for text in ("First draft", "Check the cookie"):
        await project.use("handoff", action="write", kind="plan", slug="login", content=text)
    await pi.close()
    own = [f".pi/agent/{name}" for name in ("memory", "workspaces", "pikit/memory-candidates.sqlite")]
    save_stored(project.sandbox, __file__, *own, ".agent-handoff", "project/.pi/workspace-id", "project/.git/pikit")
