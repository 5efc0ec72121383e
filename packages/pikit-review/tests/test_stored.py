"""What each release stored still opens, whole."""

import pytest

from pikit_core.testing import restore_stored

pytestmark = pytest.mark.alone


async def test_findings_decisions_and_a_sessions_last_review(project, stored):
    restore_stored(project.sandbox, stored)
    project.write({"cart.py": project.cart()})
    assert {title: (each.place, each.status, each.body, each.code) for title, each in project.findings().items()} == {
        "The price is not checked": ("cart.py:10", "dismissed", "It goes wrong.", ["total = price(a)"]),
        "The tax is doubled": ("cart.py:11", "open", "My words.", ["tax = total * 2"]),
    }
    pi = await project.start("--continue")
    await project.type("/review-tui", None)
    assert "The tax is doubled" in pi.person.asked[0].title
    assert "My words." in pi.person.asked[0].title
