"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

from pikit_core.testing import eventually, save_stored


async def test_write(family, create):
    family.task("Find the parser", "It is in parse.py")
    await family.do(create("Find the parser", name="finder", model="dollar", tools=["read"]))
    await family.hears(1)
    await family.idle()
    await family.pi.run("/btw Which file was it?")
    family.task("Count the lines", family.hold())
    await family.do(create("Count the lines", name="counter"))
    await eventually(lambda: family.children("Count the lines"))
    await family.pi.close()
    await eventually(lambda: family.runs()["counter"]["state"] == "interrupted")
    save_stored(
        family.sandbox, __file__, ".pi/agent/pikit/agents.sqlite", ".pi/agent/pikit/agents", ".pi/agent/sessions"
    )
