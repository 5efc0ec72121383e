import json
import random

import pytest

from pikit_core import SettingsError
from pikit_core.testing import call, eventually
from pikit_search._allowlist import Allowlist, add, read_allowlist
from pikit_search._consent import _entries_for
from pikit_search._rules import Rule, web_url

pytestmark = pytest.mark.alone

DOCS = {"host": "a.test", "protocols": ["HTTPS:"], "pathPrefixes": ["/docs/", "é"]}


@pytest.fixture
def file(sandbox):
    with sandbox.environment():
        yield sandbox.agent_dir / "allowlisted-web.json"


@pytest.mark.parametrize(
    ("entry", "allowed", "refused"),
    [
        ("https://A.test", "a.test/x A.TEST.:443", "http://a.test a.test:8443 b.a.test a.test.evil.test xa.test"),
        ("a.test", "a.test:8443/x", "http://a.test b.a.test"),
        ("a.test:8443", "a.test:8443", "a.test"),
        ("*.a.test", "b.a.test c.b.a.test", "a.test evila.test"),
        ({"host": "a.test", "includeSubdomains": True, "label": "x"}, "a.test b.a.test", "evila.test"),
        ("https://bücher.test", "xn--bcher-kva.test bücher.test", "bucher.test"),
        ("http://[::1]:3000/app", "http://[::1]:3000/app/x", "http://[::1]:3000/ http://[::1]/app"),
        (DOCS, "a.test/docs a.test/docs/a..b?c=/../ a.test/%C3%A9/x", "a.test/docs-private a.test/?/docs/ a.test/Docs"),
        (DOCS, "a.test/x/../docs/y", r"a.test/docs/../x a.test/docs/%2e%2E/x a.test/docs/..%2fx a.test/docs/..\x"),
        (DOCS, "a.test/docs/%41", "a.test/docs/%252e%252e/x a.test/docs/..;/x"),
    ],
)
def test_rules(entry, allowed, refused):
    allowlist = Allowlist(allowed=[entry])
    assert [each for each in f"{allowed} {refused}".split() if allowlist.lists(web_url(each))] == allowed.split()


def test_whatever_is_offered_to_the_user_covers_the_url():
    chance, valid = random.Random(2), 0
    pieces = [
        "/",
        "/",
        "a",
        ".",
        "..",
        "%2e",
        "%2F",
        "%25",
        "%",
        "*",
        "?",
        "#",
        "é",
        " ",
        "\\",
        ":",
        "@",
        "[",
        "\n",
        "80",
    ]
    for _ in range(1500):
        try:
            url = web_url(chance.choice(["", "a.test", "https://a.test/"]) + "".join(chance.choices(pieces, k=5)))
        except ValueError:
            continue
        valid += 1
        for entry in _entries_for(url):
            assert Rule.parse(entry).matches(url), url
            assert "*" not in entry
    assert valid > 250


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"allowed": ["ftp://a.test"]}, r"allowed\[0\].*not an http or https URL"),
        ({"allowed": ["https://me:pw@a.test"]}, "user name or password"),
        ({"allowed": ["a.test/docs/*"]}, "A path covers all below it"),
        ({"allowed": [{"pathPrefixes": ["/"]}]}, "either origin or host"),
        ({"allowed": [{"host": "a.test", "pathPrefix": "/a"}]}, "pathPrefixes"),
        ({"timeoutMs": 0}, "timeoutMs"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(file, values, said):
    file.write_text(json.dumps(values))
    for action in (read_allowlist, lambda: add("b.test")):
        with pytest.raises(SettingsError, match=f"allowlisted-web.json: .*{said}"):
            action()
    assert json.loads(file.read_text()) == values


def test_only_the_lack_of_a_file_turns_it_off(file, monkeypatch):
    assert read_allowlist() is None
    with monkeypatch.context() as patch:
        patch.setenv("PI_ALLOWLISTED_WEB_CONFIG", str(file.with_name("missing.json")))
        assert read_allowlist() == Allowlist()
    file.write_text("")
    assert read_allowlist() == Allowlist()
    file.write_bytes(b'\xef\xbb\xbf{\r\n"// why": 1, "Allowed": ["https://A.test/"]}\r\n')
    assert (add("https://a.test"), add("b.test")) == (False, True)
    assert json.loads(file.read_text()) == {"// why": 1, "Allowed": ["https://A.test/", "b.test"]}


async def test_the_user_is_asked_for_what_is_not_listed(sandbox, file, web, other, start):
    web.pages |= dict.fromkeys(["/docs/a", "/blog/a", "/blog/b", "/once"], "<p>words")
    web.redirect("/docs/away", f"{other.origin}/x")
    other.pages["/x"] = "<p>elsewhere"
    pi = await start()
    assert "no allowlist" in await pi.output_of("/web-allowlist")
    pi.person.answer(f"{web.origin}/docs/")
    assert "now asks before" in await pi.output_of("/web-allowlist-add")
    assert "already" in await pi.output_of(f"/web-allowlist-add {web.origin}/docs#top")

    def read(path):
        return call("web_read", url=web.origin + path)

    def set_also(**values):
        sandbox.write(file, json.loads(file.read_text()) | values)

    assert "private network" in (await pi.use(read("/docs/a")))[0]
    set_also(allowPrivateNetworks=True)
    assert "allowHttp" in (await pi.use(read("/docs/a")))[0]
    set_also(allowHttp=True)
    pi.person.asked.clear()
    pi.person.answer("Deny", None, "Allow once", "Deny", "/blog/")
    results = await pi.use(
        *map(read, ["/docs/a", "/no", "/docs/away", "/once", "/once"]), read("/blog/a") + read("/blog/b")
    )
    assert ["words" in each for each in results] == [True, False, False, True, False, True, True]
    assert "did not allow" in results[1]
    assert len(pi.person.asked) == 5
    assert ("/no" in web.paths, other.visits) == (False, [])
    pi.person.answer("Allow once")
    assert "elsewhere" in (await pi.use(read("/docs/away")))[0]
    assert json.loads(file.read_text())["allowed"] == [f"{web.origin}/docs/", f"{web.origin}/blog/"]
    assert f"{web.origin}/blog" in await pi.output_of("/web-allowlist")
    assert "allowlist of 2 rules" in await pi.output_of("/pikit")
    assert "is not on" in await pi.output_of(f"/web-allowlist {other.origin}")

    sandbox.model.script(read("/unanswered"))
    await pi.prompt("go")
    await eventually(lambda: len(pi.person.asked) == 7)
    await pi.abort()
    file.write_text("{")
    assert "line 1" in (await pi.use(read("/docs/a")))[-1]
    assert "/unanswered" not in web.paths


def test_with_nobody_to_ask_it_is_refused(sandbox, file, web):
    sandbox.write(file, {"allowHttp": True, "allowPrivateNetworks": True})
    sandbox.install("search")
    sandbox.model.script(call("tool_search", query="fetch url"), call("web_read", url=web.origin))
    sandbox.run("pi", "-p", "go")
    assert f"/web-allowlist-add {web.origin}" in sandbox.model.requests[-1].last
    assert not web.visits
