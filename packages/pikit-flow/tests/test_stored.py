"""What each release stored still opens, whole."""

import pytest

from pikit_core.testing import restore_stored

pytestmark = pytest.mark.alone


async def test_a_goal_a_plan_and_a_loop(shop, stored):
    restore_stored(shop.sandbox, stored)
    pi = await shop.start("--continue")
    assert "loop-1, every 2h: Check the mortar" in await pi.notice("no longer running")
    goal = await pi.output_of("/goal status")
    assert "Goal blocked (round 1 of 25" in goal
    assert "Build the wall\nNo bricks are left" in goal
    assert "is on.\nPlan: 1 of 2 done\n✓ 1. Lay the bricks\n○ 2. Paint" in await pi.output_of("/autoplan status")
