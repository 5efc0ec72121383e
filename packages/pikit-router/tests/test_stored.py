"""What each release stored still opens, whole."""

import pytest

from pikit_core import ModelRef
from pikit_core.testing import restore_stored
from pikit_router._scope import unscope_auto
from pikit_router._store import Store

pytestmark = pytest.mark.alone


async def test_cooldowns_quota_decisions_and_a_sessions_tier(sandbox, stage, stored):
    restore_stored(sandbox, stored)
    store = Store()
    store.warn = pytest.fail
    cooling = store.cooling([ModelRef(provider="zai", id="glm")])
    assert {model: each.kind for model, each in cooling.items()} == {"scripted/tired": "rate limit", "zai/glm": "quota"}
    assert cooling["zai/glm"].error == "5h 100% used"
    last = store.decisions(1)[0]
    assert (last.prompt, last.how, last.tier) == ("Redesign the storage", "failover", "high")
    unscope_auto(settings := {"enabledModels": ["auto/*"]})
    assert settings == {"enabledModels": []}

    stage.tiers(medium=["plain"], high=["tired", "backup"])
    pi = await sandbox.rpc("--continue")
    await pi.run("yes")
    assert (stage.asked, stage.classifications) == (["backup"], [])
    await pi.comes_to_show("/fast status", "Fast mode is on")
