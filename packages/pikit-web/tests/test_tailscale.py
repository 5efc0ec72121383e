import json

import pytest

from pikit_core import edit_json
from pikit_core.testing import eventually
from pikit_web._daemon.store import Store
from pikit_web._daemon.tailnet import Tailnet

pytestmark = pytest.mark.alone
ADDRESS = "box.tail1.ts.net:8443"
THEIRS = {"Proxy": "http://127.0.0.1:3000"}


@pytest.fixture
def state(tailscale):
    return tailscale


def routes(state):
    config = json.loads(state.read_text()).get("serve", {})
    sites = [site for each in (config, *config.get("Services", {}).values()) for site in each.get("Web", {}).items()]
    return {address + path: each["Proxy"] for address, site in sites for path, each in site["Handlers"].items()}


def serving(handlers, address=ADDRESS):
    return {"TCP": {address.partition(":")[2]: {"HTTPS": True}}, "Web": {address: {"Handlers": handlers}}}


async def test_on_restored_and_off(web, state):
    state.write_text(json.dumps({"serve": serving({"/": THEIRS}, "box.tail1.ts.net:443")}))
    others = routes(state)
    pi = await web.sandbox.rpc()
    assert f"https://{ADDRESS}/" in await pi.output_of("/web-tailscale ON")
    published = others | {f"{ADDRESS}/": web.address}
    assert (routes(state), web.state["tailscale"]["published"]) == (published, True)
    link = await pi.output_of("/web")
    assert link.startswith(f"https://{ADDRESS}/#/s/")

    through_serve = {"host": ADDRESS, "origin": f"https://{ADDRESS}"}
    paired = await web.http.post(
        f"{web.address}/api/pair", json={"secret": link.partition("=")[2]}, headers=through_serve
    )
    assert "Secure" in paired.headers["set-cookie"]
    web.http.cookies.clear()

    with edit_json(state) as values:
        values["backend"] = "Starting"
    assert "not connected" in await pi.output_of("/web-tailscale status")
    assert (await web.http.get(f"{web.address}/", headers=through_serve)).status_code == 200
    with edit_json(state) as values:
        values["backend"] = "Running"
    await eventually(lambda: web.state["tailscale"]["published"])

    await web.cli("stop")
    assert routes(state) == others
    assert ADDRESS in await pi.output_of("/web-background")
    assert routes(state) == published

    assert "Not published" in await pi.output_of("/web-tailscale off")
    assert (routes(state), web.sandbox.settings["web"]["tailscale"]) == (others, {"enabled": False})
    assert (await web.http.get(f"{web.address}/", headers=through_serve)).status_code == 403


@pytest.mark.parametrize(
    ("given", "settings", "cause"),
    [
        ({"backend": "NeedsLogin"}, {}, "tailscale up"),
        ({"https": False}, {}, "login.tailscale.com/f/serve"),
        ({}, {"serviceName": "pi-web"}, "must be tagged nodes"),
        ({"serve": serving({"/": THEIRS})}, {}, "another program's route"),
        ({"serve": serving({"/app": THEIRS})}, {}, "another program's route"),
        ({"serve": {"TCP": {"8443": {"TCPForward": "127.0.0.1:22"}}}}, {}, "another program's route"),
        ({"serve": {"Foreground": {"x": serving({"/": THEIRS})}}}, {}, "another program's route"),
        ({"serve": {"AllowFunnel": {ADDRESS: True}}}, {}, "Funnel"),
    ],
)
async def test_what_stands_in_the_way_is_named_and_left_alone(sandbox, state, given, settings, cause):
    state.write_text(json.dumps(given))
    before, tailnet = routes(state), Tailnet(Store(), 31415)
    sandbox.configure(web={"tailscale": {"enabled": True, **settings}})
    outcome = await tailnet.apply()
    assert cause in outcome.error
    assert not outcome.published
    assert not (await tailnet.apply(leaving=True)).error
    assert routes(state) == before


async def test_the_route_follows_the_port_and_the_service_and_spares_a_newcomer(sandbox, state, monkeypatch):
    sandbox.configure(web={"tailscale": {"enabled": True}})
    await Tailnet(Store(), 1000).apply()
    monkeypatch.setenv("PI_WEB_STATE_FILE", str(sandbox.home / "apart.json"))
    assert "PI_WEB_STATE_FILE" in (await Tailnet(Store(), 3).apply()).error
    await Tailnet(Store(), 3).apply(leaving=True)
    assert routes(state) == {f"{ADDRESS}/": "http://127.0.0.1:1000"}
    monkeypatch.delenv("PI_WEB_STATE_FILE")
    await (tailnet := Tailnet(Store(), 2000)).apply()
    assert routes(state) == {f"{ADDRESS}/": "http://127.0.0.1:2000"}

    with edit_json(state) as values:
        values["serve"]["Web"][ADDRESS]["Handlers"]["/app"] = THEIRS
        values["tagged"] = True
    sandbox.configure(web={"tailscale": {"enabled": True, "serviceName": "svc:Pi-Web"}})
    assert (await tailnet.apply()).url == "https://pi-web.tail1.ts.net/"
    assert routes(state) == {f"{ADDRESS}/app": THEIRS["Proxy"], "pi-web.tail1.ts.net:443/": "http://127.0.0.1:2000"}
