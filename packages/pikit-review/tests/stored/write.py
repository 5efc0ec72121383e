"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

from pikit_core.testing import save_stored


async def test_write(project):
    project.write({"cart.py": project.cart()})
    project.reviewers.claim("The tax is doubled", 11, body="It should be a fifth.")
    project.reviewers.claim("The price is not checked", 10, priority="P0")
    await (await project.start()).run("Hello")
    await project.type("/review uncommitted")
    await project.type("/review-tui", "Dismiss", "Edit", "My words.", "Decide later")
    await project.pi.close()
    save_stored(project.sandbox, __file__, ".pi/agent/pikit/review.sqlite", ".pi/agent/sessions")
