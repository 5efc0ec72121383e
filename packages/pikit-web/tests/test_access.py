import asyncio
import json
import re

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from pikit_core import Peer, PiError
from pikit_core.testing import eventually
from pikit_web._daemon import access
from pikit_web._daemon.app import create_app
from pikit_web._daemon.errors import RefusedError
from pikit_web._daemon.site import Site
from pikit_web._daemon.store import Store
from pikit_web._discovery import socket_file

pytestmark = pytest.mark.alone


async def test_a_stranger_gets_only_the_shell_pairing_and_a_little_health(web):
    await web.start()
    paths = create_app(Site(0)).openapi()["paths"]
    assert len(paths) > 20
    async with httpx.AsyncClient(base_url=web.address, trust_env=False) as stranger:
        answers = {
            path: (await stranger.request(method, re.sub(r"{\w+}", "1", path))).status_code
            for path, methods in paths.items()
            for method in methods
        }
        assert {path for path, status in answers.items() if status != 401} == {"/api/health", "/api/pair"}
        assert (await stranger.get("/api/health")).json().keys() == {"ok", "pid", "port", "assets", "outdated"}
        assert (await stranger.get("/%61pi/sessions")).status_code == 401
        assert (await stranger.post("/api/pair", json={"secret": "x" * 5000})).status_code == 413
        assert "default-src 'none'" in (await stranger.get("/")).headers["content-security-policy"]
    with pytest.raises(InvalidStatus):
        await web.socket(additional_headers={})
    key, web.key = web.key, "another"
    assert (await web.http.get("/sessions")).status_code == 401
    with pytest.raises(InvalidStatus):
        await web.socket()
    web.key = key
    assert (await web.get("/health"))["stateFile"] == str(web.state_file)
    assert web.state_file.stat().st_mode & 0o777 == 0o600

    peer = Peer(*await asyncio.open_unix_connection(socket_file()))
    reading = asyncio.create_task(peer.run(lambda *_: None))
    with pytest.raises(PiError, match="key"):
        await peer.request("link", {"key": "a guess"})
    reading.cancel()


async def test_host_and_origin_are_checked_in_every_mode(web):
    for auth in (" None", "pair"):
        web.configure(auth=auth)
        await web.start()
        assert bool(web.http.cookies) == (auth == "pair")
        for headers in (
            {"host": "rebound.example"},
            {"host": f"localhost.example:{web.port}"},
            {"origin": "http://127.0.0.1:3000"},
            {"origin": "null"},
            {"sec-fetch-site": "same-site"},
            {"tailscale-funnel-request": "?1"},
        ):
            assert (await web.http.get("/sessions", headers=headers)).status_code == 403, headers
        assert (await web.http.get("/sessions", headers={"origin": web.address})).status_code == 200
        for origin in (None, "http://127.0.0.1:3000"):
            with pytest.raises(InvalidStatus):
                await web.socket(origin=origin)
        async with web.socket() as socket:
            assert json.loads(await socket.recv())["overview"]["inbox"] == []

    web.sandbox.write(".pi/settings.json", {"web": {"auth": "none"}})
    web.sandbox.configure(defaultProjectTrust="always", web={"auth": "none", "prot": 1})
    web.http.cookies.clear()
    assert (await web.http.get("/sessions")).status_code == 401


async def test_a_code_pairs_once_and_a_revoked_device_is_cut_off(web):
    await web.start()
    shown = await web.cli("pair")
    assert "▄" in shown
    code = re.search(r"code (\S+)", shown)[1]
    response = await web.pair(f" {code.lower()} ", name="Phone\x1b[2J")
    assert {"HttpOnly", "SameSite=strict", "Path=/api"} <= {*response.headers["set-cookie"].split("; ")}
    stored = b"".join(file.read_bytes() for file in web.sandbox.agent_dir.rglob("web*") if file.is_file())
    assert not any(half.encode() in stored for half in (*web.http.cookies.values(), web.key))
    watcher = await web.watch("anything")

    device = re.search(r"(\w+) .* Phone\\x1b", await web.cli("devices"))[1]
    await web.cli("revoke", device)
    await eventually(watcher.reading.done)
    assert (await web.http.get("/sessions")).status_code == 401
    assert "used" in await web.refusal("/pair", secret=code)


def test_codes_expire_and_guesses_are_limited_without_locking_links_out(sandbox, monkeypatch):
    gate = access.Access(Store())
    code, token, late = gate.code(), gate.token(), gate.token()
    statuses = []
    for guess in ["AAAA-AAAA"] * 5 + [code]:
        with pytest.raises(RefusedError) as refusal:
            gate.pair(guess, "")
        statuses.append(refusal.value.status)
    assert statuses == [403] * 5 + [429]
    assert gate.admits(gate.pair(token, ""))
    later = access.time.time() + 601
    monkeypatch.setattr(access.time, "time", lambda: later)
    with pytest.raises(RefusedError, match="expired"):
        gate.pair(late, "")
