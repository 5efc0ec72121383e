import gzip
import json
import socket
import stat
import time
from email.utils import formatdate

import pytest

from pikit_core import ApiKey, SettingsError
from pikit_core.http import Client, HttpError, Listing, ThrottledError, TooLargeError, collect
from pikit_core.testing import Page, Site


@pytest.fixture
def serve(sandbox):
    """A site that gives these pages in turn, and the last one from then on."""

    def start(*pages):
        visits = []

        def answer(visit):
            visits.append(visit)
            page = pages[min(len(visits), len(pages)) - 1]
            return page() if callable(page) else page

        return f"http://{Site(sandbox, answer).address}", visits

    return start


async def fetch(base, method="GET", url="/", **options):
    async with Client("Acme", base, {"x-key": "Bearer s3cret"}, **options) as client:
        return await client.request(method, url)


async def test_a_read_outlasts_throttling_and_a_bad_gateway(serve):
    base, visits = serve(Page({}, 429, {"retry-after": "0"}), Page({}, 503, {"retry-after": "0.01"}), Page("yes"))
    assert (await fetch(base)).json() == "yes"
    assert len(visits) == 3


async def test_a_write_is_repeated_only_when_throttled(serve):
    base, visits = serve(Page({}, 429, {"retry-after": "0"}), Page({}, 503))
    with pytest.raises(HttpError, match="may or may not have been done"):
        await fetch(base, "POST")
    assert len(visits) == 2


async def test_a_long_wait_is_reported_instead(serve):
    base, visits = serve(Page({}, 429, {"retry-after": formatdate(time.time() + 3 * 86400, usegmt=True)}))
    with pytest.raises(ThrottledError, match="in 3 days"):
        await fetch(base)
    assert len(visits) == 1


async def test_a_credential_goes_to_one_origin_and_follows_no_redirect(serve):
    other, strangers = serve(Page("there"))
    base, visits = serve(Page({}, 302, {"location": "/next"}), Page({}, 307, {"location": other}))
    assert (await fetch(base)).json() == "there"
    await fetch(base, url=other)
    assert ["x-key" in each.headers for each in visits + strangers] == [True, False, False, False]
    with pytest.raises(HttpError, match="HTTP 307"):
        await fetch(base, "POST")
    assert len(strangers) == 2


@pytest.mark.parametrize(
    ("page", "kind", "said"),
    [
        (Page({"error": "bad s3cret\x1b"}, 401), HttpError, r'HTTP 401: \{"error": "bad …\\u001b"\}\. Log in\.$'),
        (Page({}, 302, {"location": "/"}), HttpError, "more than 5 redirects"),
        (Page({}, 302, {"location": "file:///etc/hosts"}), HttpError, "not a valid http"),
        (Page(gzip.compress(bytes(2**21)), 200, {"content-encoding": "gzip"}), TooLargeError, "over 1 MiB"),
        (Page(b"", 200, {"content-encoding": "gzip, gzip"}), HttpError, "not asked for"),
    ],
)
async def test_a_failure_says_what_happened(serve, page, kind, said):
    with pytest.raises(kind, match=said):
        await fetch(serve(page)[0], max_bytes=2**20, advice={401: "Log in."})


async def test_a_silent_service_is_given_up(serve):
    with pytest.raises(HttpError, match=r"did not answer in 0\.05 s"):
        await fetch(serve(lambda: time.sleep(5) or Page({}))[0], timeout=0.05)


async def test_only_the_proxy_that_a_request_needs_must_be_usable(serve, sandbox, monkeypatch):
    proxy, visits = serve(Page("by proxy"))
    near, _ = serve(Page("direct"))
    # Should a proxy be missed, the name is still never looked up.
    real = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _host, *rest, **more: real("127.0.0.1", *rest, **more))
    far = near.replace("127.0.0.1", "far.test")
    sandbox.env |= {"all_proxy": "socks9://127.0.0.1:1", "no_proxy": "fd00::/8,[::1],inside.test"}
    with sandbox.environment():
        assert (await fetch(near)).json() == (await fetch(far.replace("far", "a.inside"))).json() == "direct"
        with pytest.raises(HttpError, match="Set HTTPS_PROXY"):
            await fetch(far)
        sandbox.configure(httpProxy=proxy)
        assert (await fetch(far)).json() == "by proxy"
    sandbox.env["http_proxy"] = near
    with sandbox.environment():
        assert (await fetch(far)).json() == "direct"
    assert len(visits) == 1


async def test_paging_stops_at_the_limit_the_end_or_a_loop():
    async def pages(cursor, wanted):
        start = int(cursor or 0)
        end = min(start + min(wanted, 4), 10)
        return Listing([*range(start, end)], str(end) if end < 10 else None)

    async def stuck(cursor, wanted):
        return Listing([1], "same")

    assert await collect(pages, 6) == Listing([0, 1, 2, 3, 4, 5], "6")
    assert await collect(pages, 50, "6") == Listing([6, 7, 8, 9])
    with pytest.raises(HttpError, match="same page twice"):
        await collect(stuck, 50)


FEATURE = """
    from pikit_core import ApiKey, Feature

    feature = Feature("acme")

    @feature.command("acme-auth")
    async def auth(session, text):
        "Enter a key."
        async def owner(key):
            return "Ada"
        return await ApiKey("Acme", "ACME_KEY", "token", "your account").configure(session, owner, force=False)
"""


async def test_a_typed_key_is_saved_and_seen_nowhere(sandbox):
    sandbox.install(sandbox.write("acme.py", FEATURE))
    assert "Only Pi's terminal" in await (await sandbox.rpc()).output_of("/acme-auth")
    terminal = sandbox.terminal()
    await terminal.shows("default")
    terminal.record(recording := sandbox.home / "recording")
    await terminal.submit("/acme-auth ")
    await terminal.shows("Acme key")
    terminal.type("hunter2-")
    await terminal.shows("•" * 8)
    terminal.type("hunter2\r")
    await terminal.shows("Acme is ready, as Ada")
    auth = sandbox.agent_dir / "auth.json"
    assert json.loads(auth.read_text()) == {"acme": {"type": "api_key", "token": "hunter2-hunter2"}}
    assert stat.S_IMODE(auth.stat().st_mode) == 0o600
    assert recording.stat().st_size
    assert [file for file in sandbox.home.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()] == [auth]


async def test_a_key_comes_from_the_environment_or_else_the_file(sandbox, monkeypatch):
    key, file = ApiKey("Acme", "ACME_KEY", "token", ""), sandbox.agent_dir / "auth.json"
    with pytest.raises(SettingsError, match="/acme-auth in Pi, or export ACME_KEY"):
        key.read()
    for values, said in [
        ({"acme": "k"}, "an object"),
        ({"Acme": {}}, "as acme"),
        ({"acme": {"token": 7}}, "quotes"),
        ({"acme": {"token": "!pass show acme"}}, "the key itself"),
    ]:
        sandbox.write(file, values)
        with pytest.raises(SettingsError, match=said):
            key.read()
    file.write_bytes(b'\xef\xbb\xbf{"acme": {"token": " saved "}}\r\n')
    assert key.read() == "saved"
    monkeypatch.setenv("ACME_KEY", "exported\r")
    assert key.read() == "exported"
