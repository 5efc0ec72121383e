import json
from urllib.parse import parse_qsl, quote

import pytest

from pikit_core import PikitError
from pikit_core.testing import Page, call
from pikit_search import _duckduckgo, _tavily
from pikit_search._allowlist import Allowlist
from pikit_search._results import Result, Results
from pikit_search._searching import render

CHALLENGE = """<form id="challenge-form" action="//duckduckgo.com/anomaly.js?sv=html&amp;cc=botnet">
<div class="anomaly-modal__title">Unfortunately, bots use DuckDuckGo too.</div></form>"""
KEY = "tvly-made-up"
SLOW_DOWN = Page(b"", 429, {"retry-after": "0"})


async def test_duckduckgo_in_pi(sandbox, web, start, duckduckgo):
    wrapped = f"//duckduckgo.com/l/?uddg={quote('https://a.test/?x=1&y=%20', safe='')}&amp;rut=1f"
    web.pages["/html/"] = [
        SLOW_DOWN,
        duckduckgo(wrapped, "javascript:void(0)", "https://b.test/", start=10, advert=True),
        duckduckgo("https://b.test/", "https://c.test/", "https://d.test/", start=25),
        duckduckgo(),
        Page(CHALLENGE.encode(), 202),
    ]
    pi = await start()
    first, loaded = sandbox.model.requests[:2]
    assert "web_search and web_read" in first.system
    assert not {"web_search", "web_read"} & {*first.tools}
    assert {"web_search", "web_read"} <= {*loaded.tools}
    search = call("web_search", query="css !important", maxResults=3, timeRange="week")
    found, nothing, blocked, empty = await pi.use(search, search, search, call("web_search", query=" "))
    assert "1. Tom & Jerry\nhttps://a.test/?x=1&y=%20\nA cat's life\n\n2." in found
    assert found.endswith("3. Tom & Jerry\nhttps://c.test/\nA cat's life")
    forms = [dict(parse_qsl(visit.body.decode())) for visit in web.visits]
    assert forms[1:3] == [{"q": "css '!important'", "kl": "wt-wt", "df": "w"}, {"q": "cats", "s": "10", "vqd": "4-12"}]
    assert ("found nothing" in nothing, "bot challenge" in blocked, "is empty" in empty) == (True, True, True)
    assert [each["isError"] for each in pi.seen("tool_execution_end")[1:]] == [False, False, True, True]

    # Whichever words a model searches for, both tools are loaded.
    for query in ("web_search", "web_read", "fetch a URL", "search the internet", "online documentation"):
        await pi.command("new_session")
        sandbox.model.script(call("tool_search", query=query))
        await pi.run("go")
        assert {"web_search", "web_read"} <= {*sandbox.model.requests[-1].tools}, query


@pytest.mark.alone
@pytest.mark.parametrize(
    ("page", "said"),
    [
        (CHALLENGE, "bot challenge"),
        (Page(b"", 403), "turning this address away"),
        (Page(b"", 429, {"retry-after": "600"}), "in 10 minutes"),
        (Page(b"", 303, {"location": "/"}), "HTTP 303"),
        ("<h1>A new design</h1>", "not a list of results"),
        ("", "not a list of results"),
    ],
)
async def test_a_blocked_search_is_never_an_empty_list(web, duckduckgo, page, said):
    web.pages["/html/"] = [page, duckduckgo("https://a.test/", start=10), page]
    with pytest.raises(PikitError, match=said):
        await _duckduckgo.search("cats", 5, None)
    partial = render(await _duckduckgo.search("cats", 5, None), None)
    assert "https://a.test/" in partial
    assert said in partial


@pytest.mark.alone
async def test_tavily_in_pi_through_pis_proxy(sandbox, web, other, start):
    # To the choice of a proxy this is a name like any other. Without one, it would still be the test's own server.
    sandbox.env |= {"TAVILY_API_KEY": KEY, "PIKIT_TAVILY_URL": f"http://127.1:{other.port}"}
    sandbox.configure(httpProxy=web.origin)
    sandbox.env["NO_PROXY"] = "127.0.0.1"
    hits = [{"title": "T", "url": "https://a.test", "content": "words", "score": 0.8}, {"url": "https://b.test"}]
    hits[1] |= dict.fromkeys(["title", "content", "raw_content"])
    web.pages["/search"] = [
        SLOW_DOWN,
        Page({"query": "q", "answer": None, "results": hits}),
        Page({"results": []}),
        Page({"detail": {"error": f"Unauthorized: {KEY}"}}, 401),
    ]
    pi = await start()
    found, nothing, refused = await pi.use(*[call("web_search", query="cats site:a.test -site:c.test")] * 3)
    assert found.endswith("1. T\nhttps://a.test\nwords\n\n2. No title\nhttps://b.test")
    assert "Tavily found nothing" in nothing
    assert "TAVILY_API_KEY was refused" in refused
    assert web.visits[0].headers["authorization"] == f"Bearer {KEY}"
    sent = {"query": "cats", "max_results": 5, "include_domains": ["a.test"], "exclude_domains": ["c.test"]}
    assert json.loads(web.visits[0].body) == sent
    assert not other.visits
    assert KEY not in json.dumps(pi.log) + sandbox.host_log


@pytest.mark.alone
async def test_tavilys_failures(web, other):
    for page, said in [
        (Page({"detail": {"error": "Over the limit"}}, 432), "Over the limit. Check the plan"),
        (Page({"detail": [{"msg": "bad"}]}, 400), "HTTP 400.*bad"),
        (Page({"results": None}), "not a list of results"),
        ("<p>A portal", "not a list of results"),
        (Page(b"", 307, {"location": other.origin}), "HTTP 307"),
    ]:
        web.pages["/search"] = page
        with pytest.raises(PikitError, match=said):
            await _tavily.search(KEY, "cats", 5, None)
    assert not other.visits


@pytest.mark.alone
def test_the_reply_is_bounded_and_marks_what_is_not_listed():
    found = [Result("\x1b[2J" + "題" * 999, f"https://{name}.test/{'x' * 1900}", "字\n" * 999) for name in "ab" * 10]
    reply = render(Results("Tavily", found), Allowlist(allowed=["a.test"]))
    assert len(reply.encode()) < 50_000
    assert "do not fit" in reply
    assert "\x1b" not in reply
    assert ["not on the allowlist" in each for each in reply.split("\n\n")[1:3]] == [False, True]
