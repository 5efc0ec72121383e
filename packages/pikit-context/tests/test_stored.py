"""What each release stored still opens, whole."""

import pytest

from pikit_core.testing import restore_stored

pytestmark = pytest.mark.alone


async def test_a_compacted_session_goes_on_without_compacting_again(desk, stored):
    restore_stored(desk.sandbox, stored)
    pi = await desk.start("--continue")
    await pi.run("And then?")
    (request,) = desk.model.requests
    context = "\n".join(request.texts())
    assert ("SUMMARY" in context, "The build is done" in context, context.count("your note")) == (True, False, 1)
    assert not pi.notices
