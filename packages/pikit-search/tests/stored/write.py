"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

from pikit_core.testing import save_stored


async def test_write(sandbox):
    sandbox.install()
    pi = await sandbox.rpc()
    for entry in ("https://docs.example.com/guide", "*.example.org"):
        pi.person.answer(True)
        await pi.run(f"/web-allowlist-add {entry}")
    await pi.close()
    save_stored(sandbox, __file__, ".pi/agent/allowlisted-web.json")
