"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

from pikit_core.testing import call, save_stored

FEATURE = '''
from pikit_core import Feature, ModelRef, approve_project_file
from pikit_core.events import Refuse

feature = Feature("keeper")


@feature.tool()
def shout(text: str) -> str:
    """Say it louder."""
    return text.upper()


@feature.guard(only=["bash"])
def no_shell(session, call):
    return Refuse("The keeper allows no shell.")


@feature.command("keep")
async def keep(session, text):
    """Store something of every kind"""
    await approve_project_file(session, session.cwd / "setup.sh", "echo ready", "would run")
    await session.record("word", {"text": text})
    await session.deliver(f"Kept: {text}", receipt="first", wake=False)
    tokens = {"input": 7, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 7}
    session.add_spend(ModelRef(provider="scripted", id="default"), tokens | {"cost": {"total": 1.5}})
    return f"{await session.records('word')} for ${await session.spent()}"
'''


async def test_write(sandbox):
    sandbox.install(sandbox.write(sandbox.home / "keeper.py", FEATURE))
    pi = await sandbox.rpc("--session-dir", sandbox.home / "elsewhere")
    sandbox.model.script(call("shout", text="hello"))
    await pi.run("Greet me")
    pi.person.answer(True)
    await pi.run("/keep quince")
    await pi.run("/footer expert")
    await pi.run("Thanks")
    await pi.close()
    terminal = sandbox.terminal("pi", "--session-dir", sandbox.home / "elsewhere", "--continue")
    await terminal.shows("Thanks")
    await terminal.submit("/keep plum")
    await terminal.shows("for $3")
    own = [f".pi/agent/pikit/{name}" for name in ("packages", "approvals.sqlite", "session-places.jsonl")]
    save_stored(sandbox, __file__, *own, ".pi/agent/status-line.json", "elsewhere", "keeper.py")
