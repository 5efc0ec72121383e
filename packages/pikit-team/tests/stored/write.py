"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

from pikit_core.testing import call, eventually, save_stored


async def test_write(stage, spawn):
    stage.repository()
    stage.sandbox.write("agents/builder.md", "---\nname: builder\ndescription: Builds\n---\nYou build.")
    stage.sandbox.write(".pi/agents/teams.yaml", "build:\n  - builder\n")
    await stage.start("--approve", "--hub", "build")
    claim = {"id": "A1", "tag": "test", "text": "The app exists", "check": "test -f app.py"}
    stage.pi.person.answer("Allow")
    await stage.do(call("set_assertions", assertions=[claim]), call("update_assertion", id="A1"))
    await stage.pi.close()

    await stage.start()
    stage.script("planner", "1. Write greeting.txt.")
    await stage.pi.prompt("/team init Add a greeting")
    await eventually(lambda: "plan-review" in str(stage.team().fact("workflow")), lambda: stage.pi.notices)
    await eventually(lambda: {*stage.states().values()} == {"idle"}, stage.states)
    await stage.pi.close()

    await stage.start("--coms-name", "kim", "--coms-room", "den")
    stage.script("ann", call("task_update", task_id=1, status="completed", result="42"), "The answer is 42")
    await stage.do(call("tool_search", query="team_create", limit=1), call("team_create", name="crew"))
    await stage.do(call("task_create", subject="Count"), call("task_create", subject="Sum", blockedBy=["1"]))
    await stage.do(call("task_create", subject="Tell", blockedBy=["2"]), spawn("ann", "Count the sheep"))
    await stage.hears("lead", "The answer is 42")
    await stage.idle()
    await stage.pi.close()
    stage.cli("send", "lead", "Lunch is at one", "--team", "crew")
    own = [f".pi/agent/pikit/{name}" for name in ("team.sqlite", "agents.sqlite", "agents")]
    save_stored(stage.sandbox, __file__, *own, ".pi/agent/sessions")
