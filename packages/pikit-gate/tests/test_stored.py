"""What each release stored still opens, whole."""

import re

import pytest

from pikit_core import StorageError
from pikit_core.testing import restore_stored
from pikit_gate._secrets import vault
from pikit_gate._store import Store

pytestmark = pytest.mark.alone


async def test_grants_a_freeze_the_trail_and_the_vault(gated, stored):
    sandbox = gated.sandbox
    restore_stored(sandbox, stored)
    assert [(each.call, each.outcome) for each in Store().trail(9, everything=False)] == [
        ("rm -rf drafts", "allowed in this repository"),
        ('echo "$TOKEN_DOOR"', "allowed once"),
    ]
    sandbox.write("drafts/idea.md", "An idea")
    pi = await gated.start("--continue")
    assert "session: git push" in await pi.output_of("/allowed")
    assert f"confined to {sandbox.project / 'src'}" in await pi.output_of("/guard-status")
    await pi.run("/unfreeze")
    await gated.do("rm -rf drafts", answers=["Deny"])
    assert (gated.asked, gated.exists("drafts")) == ([], False)
    pi.person.forget()

    # A placeholder in an old conversation stands for the same secret.
    (earlier,) = re.findall(r"__SECRET_\w+", str(sandbox.model.requests[-1].texts("tool")))
    assert earlier in (await gated.do('echo "$TOKEN_DOOR" | tee said', answers=["Allow once"]))[0]
    assert (sandbox.project / "said").read_text() == "open sesame\n"
    assert "$TOKEN_DOOR" in sandbox.model.requests[-1].system


def test_a_newer_vault_is_left_as_it_is(sandbox, stored):
    restore_stored(sandbox, stored)
    sandbox.write(vault.directory() / "format.json", {"version": 99})
    for attempt in (lambda name: vault.store(name, "another"), vault.remove, vault.preamble):
        with pytest.raises(StorageError, match="newer pikit"):
            attempt("TOKEN_DOOR")
    assert (vault.directory() / "TOKEN_DOOR").read_text() == "open sesame"
