"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

import time

from pikit_core.testing import fail, save_stored
from pikit_router._quota.providers import PROVIDERS
from pikit_router._quota.windows import Quota
from pikit_router._store import Store


async def test_write(sandbox, stage):
    sandbox.configure(enabledModels=["scripted/*"])
    stage.tiers(medium=["plain"], high=["tired", "backup"])
    stage.levels.append("high")
    sandbox.install()
    stage.model.script(fail(429, "slow down", {"retry-after": "3600"}), model="tired")
    pi = await sandbox.rpc()
    await pi.run("Redesign the storage")
    await pi.run("/fast on")
    await pi.close()
    limit = {"type": "TOKENS_LIMIT", "unit": 3, "number": 5, "percentage": 100}
    reply = {"success": True, "data": {"limits": [limit | {"nextResetTime": (int(time.time()) + 3600) * 1000}]}}
    Store().save_quota(Quota("zai", time.time(), [*PROVIDERS["zai"].read(reply, time.time())]))
    save_stored(
        sandbox, __file__, ".pi/agent/pikit/router.sqlite", ".pi/agent/pikit/router-scoped", ".pi/agent/sessions"
    )
