"""What each release stored still opens, whole."""

import hashlib
import json

import pytest
from playwright.async_api import expect
from webpush.vapid import VAPID

from pikit_core.testing import eventually, restore_stored
from pikit_web._daemon.store import Store

pytestmark = pytest.mark.alone


async def test_a_paired_browser_finds_everything_as_it_left_it(web, tailscale, stored):
    private, public, for_browsers = VAPID.generate_keys()
    keys = {name: json.dumps(pem.decode())[1:-1] for name, pem in (("private", private), ("public", public))}
    digest = hashlib.sha256(b"its-cookie its-key").hexdigest()
    restore_stored(web.sandbox, stored, key="its-key", digest=digest, for_browsers=for_browsers, **keys)
    assert [each["endpoint"] for each in Store().subscriptions()] == ["http://127.0.0.1:9/device"]
    assert "Proxy" in tailscale.read_text()
    web.http.cookies.set("paired", "already")
    await web.start()
    web.http.cookies, web.key = {f"pikit-{web.state['port']}": "its-cookie"}, "its-key"
    assert [each["name"] for each in await web.get("/devices")] == ["A browser"]
    assert (await web.get("/push"))["text"] == for_browsers
    listed = (await web.get("/sessions", sort="custom"))["sessions"]
    assert [each["id"] for each in listed] == ["first", "third", "second"]
    await web.prompt("first", "Hello", id="sent-once")
    assert not web.model.requests
    # Tailscale is off in the settings, so the route that is known to be pikit's is taken back.
    await eventually(lambda: "Proxy" not in tailscale.read_text())

    web.key = "not from the storage"
    page = await web.page()
    items = (web.sandbox.home / "local-storage.json").read_text()
    await page.add_init_script(f"for (const each of Object.entries({items})) localStorage.setItem(...each)")
    await page.goto("/#/s/second")
    await expect(page.get_by_label("Message", exact=True)).to_have_value("Half a thought")
