"""The decision as a function; and its enforcement, where every address is a way to write the test's own server."""

import random
import ssl
import subprocess
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from ipaddress import IPv4Address, ip_address, ip_network

import httpx
import pytest

from pikit_core import PikitError
from pikit_core.testing import Page
from pikit_search import _transport
from pikit_search._addresses import address_in, is_plainly_private, is_public
from pikit_search._allowlist import Allowlist
from pikit_search._fetching import Policy, fetch
from pikit_search._rules import Rule
from pikit_search._transport import JudgingTransport, PrivateAddressError

pytestmark = pytest.mark.alone

PRIVATE = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16"
RESERVED = "198.18.0.0/15 224.0.0.0/4 240.0.0.0/4 168.63.129.16/32"


def spellings(address):
    number, (a, b, c, d) = int(address), address.packed
    return [
        *(str(address), f"{address}.", str(number), hex(number), f"0{number:o}", f"{a}.{number % 2**24}"),
        *(f"0{a:o}.0x{b:X}.{c}.{d}", f"::ffff:{address}", f"64:ff9b::{address}", f"2002:{a:x}{b:02x}:{c:x}{d:02x}::1"),
    ]


def test_no_spelling_makes_a_private_address_public():
    chance = random.Random(1)
    for network in map(ip_network, f"{PRIVATE} {RESERVED}".split()):
        for index in (0, -1, *(chance.randrange(network.num_addresses) for _ in range(20))):
            for host in spellings(network[index]):
                assert not is_public(address_in(host)), host
    for host in "::1 :: fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 ::7f00:1 2001::1 64:ff9b:1::1".split():
        assert not is_public(address_in(host)), host


def test_public_addresses_and_names():
    for address in ("1.1.1.1", "172.32.0.1", "100.128.0.1", "169.255.0.1"):
        assert not any(map(is_plainly_private, spellings(IPv4Address(address))))
    assert not any(map(is_plainly_private, ["2606:4700::1111", "example.com", "cafe.de", "10.example.com"]))
    assert all(map(is_plainly_private, ["LOCALHOST.", "a.localhost", "wiki", "nas.local", "metadata.google.internal"]))


async def test_loopback_is_refused_however_it_is_named(web, dns):
    dns |= {"plain.test": ["127.0.0.1"], "mapped.test": ["::ffff:127.0.0.1"]}
    for host in ("127.0.0.1", "127.1", "2130706433", "0x7f000001", "[::ffff:127.0.0.1]", *dns):
        with pytest.raises(PrivateAddressError, match=r"search\.allowPrivate"):
            await fetch(httpx.URL(f"http://{host}:{web.port}/"), Policy())
    assert not web.visits


async def test_an_allowed_origin_cannot_redirect_to_another_private_one(web, other):
    web.redirect("/out", other.origin)
    web.redirect("/in", "/page")
    web.pages["/page"] = "here"
    policy = Policy(private=[Rule.parse(web.origin)])
    assert (await fetch(httpx.URL(f"{web.origin}/in"), policy)).text == "here"
    with pytest.raises(PrivateAddressError):
        await fetch(httpx.URL(f"{web.origin}/out"), policy)
    assert not other.visits


async def test_the_address_that_was_judged_is_the_one_connected_to(web, dns, monkeypatch):
    """One spelling of the server's address plays a public one."""
    monkeypatch.setattr(_transport, "is_public", lambda address: address == ip_address("127.0.0.1"))
    url, public, private = httpx.URL(f"http://shifty.test:{web.port}/"), "127.0.0.1", "::ffff:127.0.0.1"
    web.redirect("/", "/secret")
    dns["shifty.test"] = [public, private, private]
    with pytest.raises(PrivateAddressError):
        await fetch(url, Policy())
    assert len(dns["shifty.test"]) == 1, "one look-up for the request, and one for the redirect"
    dns["shifty.test"] = [f"{public} {private}"]
    with pytest.raises(PrivateAddressError):
        await fetch(url, Policy())
    assert [(visit.path, visit.headers["host"]) for visit in web.visits] == [("/", f"shifty.test:{web.port}")]


async def test_the_other_family_is_tried_next(dns, monkeypatch):
    def answer(request):
        tried.append(request.url.host)
        if len(tried) == 1:
            raise httpx.ConnectError("no route")
        return httpx.Response(200)

    tried, dns["two.test"] = [], ["::ffff:127.0.0.1 ::1 127.0.0.1"]
    monkeypatch.setattr(JudgingTransport, "_open", lambda *_: httpx.MockTransport(answer))
    await fetch(httpx.URL("http://two.test/"), Policy(private=[Rule.parse("http://two.test")]))
    assert [ip_address(each).version for each in tried] == [6, 4]


async def test_the_certificate_is_checked_against_the_name(tmp_path, dns, monkeypatch):
    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_response(204)
            self.end_headers()

    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=right.test -addext subjectAltName=DNS:right.test"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)  # noqa: ASYNC221
    serving, trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    serving.load_cert_chain(certificate, key)
    trusting.load_verify_locations(certificate)
    monkeypatch.setattr("pikit_core.http._tls_context", lambda: trusting)
    dns |= {"right.test": ["127.0.0.1"], "wrong.test": ["127.0.0.1"]}
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = serving.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        policy = Policy(private=[Rule.parse("*.test")])
        try:
            assert (await fetch(httpx.URL(f"https://right.test:{server.server_port}"), policy)).status_code == 204
            with pytest.raises(PikitError, match="certificate was not accepted"):
                await fetch(httpx.URL(f"https://wrong.test:{server.server_port}"), policy)
        finally:
            server.shutdown()


async def test_a_proxy_gets_only_what_is_not_known_to_be_private(web, other, dns, monkeypatch):
    with pytest.raises(PikitError, match=r"far\.test was not found"):
        await fetch(httpx.URL("http://far.test/"), Policy())
    monkeypatch.setenv("http_proxy", web.origin)
    web.pages["/"], dns["near.test"] = "by proxy", ["127.0.0.1"]
    assert (await fetch(httpx.URL("http://far.test/"), Policy())).text == "by proxy"
    for host in ("near.test", "2130706433", "intranet"):
        with pytest.raises(PrivateAddressError):
            await fetch(httpx.URL(f"http://{host}:{other.port}/"), Policy())
    assert [visit.headers["host"] for visit in web.visits] == ["far.test"]


async def test_the_limits_of_the_file_hold(web):
    def policy(**limits):
        return Policy(Allowlist(allowed=[web.origin], allowHttp=True, allowPrivateNetworks=True, **limits))

    web.redirect("/loop", "/loop")
    web.redirect("/file", "file:///nothing")
    web.pages["/big"] = Page(b"x" * 2000)
    for path, limits, said in [
        ("/loop", {"maxRedirects": 2}, "more than 2 redirects"),
        ("/loop", {"maxRedirects": 0}, "redirects to /loop"),
        ("/file", {}, "not an http or https URL"),
        ("/big", {"maxResponseBytes": 1024}, "1,024 bytes, which is maxResponseBytes"),
    ]:
        with pytest.raises(PikitError, match=said):
            await fetch(httpx.URL(web.origin + path), policy(**limits))
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as silent:
        web.origin = f"http://127.0.0.1:{silent.server_port}"
        with pytest.raises(PikitError, match=r"did not answer in 0\.1 s"):
            await fetch(httpx.URL(web.origin), policy(timeoutMs=100))
