"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

from pikit_core.testing import call, save_stored


async def test_write(shop):
    await shop.work("Hello")
    for command in ("/autoplan on", "/tasks add Lay the bricks", "/tasks add Paint", "/tasks done 1"):
        await shop.pi.run(command)
    await shop.work("/loop 2h Check the mortar")
    await shop.work("/goal Build the wall", call("update_goal", status="blocked", note="No bricks are left"))
    await shop.pi.close()
    save_stored(shop.sandbox, __file__, ".pi/agent/sessions")
