"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

from pikit_core.testing import save_stored


async def test_write(gated):
    sandbox = gated.sandbox
    sandbox.run("pikit", "gate", "secret", "set", "DOOR", stdin="open sesame")
    sandbox.write("drafts/idea.md", "An idea")
    sandbox.write("src/main.py", "")
    await gated.do("rm -rf drafts", answers=["in this repository"])
    gated.opinions.append("safe: it only prints")
    await gated.do("frobnicate --list")
    assert "sesame" not in (await gated.do('echo "$TOKEN_DOOR"', answers=["Allow once"]))[0]
    await gated.pi.run("/allow git push")
    await gated.pi.run("/guard src")
    await gated.pi.close()
    own = [f".pi/agent/pikit/{name}" for name in ("gate.sqlite", "vault", "vault.txt")]
    save_stored(sandbox, __file__, *own, ".pi/agent/sessions")
