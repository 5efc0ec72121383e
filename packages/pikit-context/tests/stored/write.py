"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

from pikit_core.testing import call, eventually, save_stored, say


async def test_write(desk):
    await desk.do(call("bash", command="echo built"), say("The build is done. " * 20))
    request = call("request_compaction", continuationPrompt="Now do step two")
    desk.model.script(call("tool_search", query="request_compaction", limit=1), say("more " * 50) + request)
    await desk.pi.run("Go on")
    await eventually(lambda: len(desk.pi.seen("agent_settled")) == 3)
    await desk.pi.close()
    save_stored(desk.sandbox, __file__, ".pi/agent/sessions")
