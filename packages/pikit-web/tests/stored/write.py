"""Writes the fixture of this release. It runs only when named: see docs/formats.md."""

import json

from playwright.async_api import expect

from pikit_core.testing import eventually, save_stored
from pikit_web._daemon.access import Credential
from pikit_web._daemon.store import Store

EVERY_ITEM = """Object.fromEntries(
    Array.from({ length: localStorage.length }, (_, n) => localStorage.key(n)).map((k) => [k, localStorage.getItem(k)])
)"""


async def test_write(web, tailscale):
    sandbox = web.sandbox
    for number, name in enumerate(("first", "second", "third"), 1):
        web.save(name, f"The {name} talk", "ok", created=f"2026-01-0{number}T00:00:00.000Z")
    web.configure(tailscale={"enabled": True})
    await web.start()
    await eventually(lambda: web.state["tailscale"].get("published"))
    await web.post("/sessions/first/move", target="third", after=False, sort="custom")
    await web.get("/push")
    await web.post("/push", endpoint="http://127.0.0.1:9/device", keys={"auth": "a", "p256dh": "p"})
    await web.prompt("first", "Hello", id="sent-once")
    page = await web.page()
    await page.goto("/#/s/second")
    await page.get_by_label("Message", exact=True).fill("Half a thought")
    await expect(page.get_by_label("Message", exact=True)).to_have_value("Half a thought")
    sandbox.write(sandbox.home / "local-storage.json", await page.evaluate(EVERY_ITEM))
    (cookie,) = web.http.cookies.values()
    private, public, for_browsers = (json.dumps(each)[1:-1] for each in json.loads(Store().fact("vapid")))
    keys = {
        "key": web.key,
        "digest": Credential(cookie, web.key).digest,
    }
    keys |= {"private": private, "public": public, "for_browsers": for_browsers}
    save_stored(
        sandbox,
        __file__,
        ".pi/agent/pikit/web.sqlite",
        ".pi/agent/sessions",
        "local-storage.json",
        "tailscale.json",
        **keys,
    )
