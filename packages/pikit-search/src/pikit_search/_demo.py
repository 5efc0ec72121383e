"""The search step of `pikit demo`, against a stand-in for the web on loopback."""

from collections.abc import AsyncIterator

from pikit_core.testing import DemoStep, Page, Reply, Request, RpcPi, Sandbox, Site, Visit, call, say

_PROMPT = "Look up the tides"
_RESULTS = """<div class="result"><a class="result__a" href="{origin}/tides">Tides (a stand-in page)</a>
<a class="result__snippet">Why the sea rises twice a day.</a></div>"""
_ARTICLE = """<title>Tides</title><nav>Home, Shop, Log in</nav>
<main><h1>Two tides a day</h1><p>The <b>Moon</b> raises one bulge on each side of the Earth.</p></main>"""


def _prepare(sandbox: Sandbox) -> None:
    def answer(visit: Visit) -> Page:
        html = _ARTICLE if visit.path == "/tides" else _RESULTS.format(origin=origin)
        return Page(html.encode(), headers={"content-type": "text/html"})

    def reply(request: Request) -> Reply | None:
        if not request.tools or "tides" not in request.texts("user")[-1].lower():
            return None
        if "web_search" not in request.tools:
            return call("tool_search", query="web_search web_read", limit=2)
        if request.roles[-1] != "tool" or request.last.startswith("Loaded"):
            return call("web_search", query="tides")
        if "from DuckDuckGo" in request.last:
            return call("web_read", url=f"{origin}/tides")
        return say("[scripted] The Moon raises two bulges, so there are two tides a day.")

    origin = f"http://{Site(sandbox, answer).address}"
    sandbox.env["PIKIT_DUCKDUCKGO_URL"] = origin
    sandbox.configure(search={"allowPrivate": [origin]})
    sandbox.model.rules.append(reply)


async def _play(_sandbox: Sandbox, pi: RpcPi) -> AsyncIterator[str]:
    await pi.reply_to(_PROMPT)
    found, page = pi.tool_results[-2:]
    assert "# Two tides a day" in page, page
    yield f"> {_PROMPT}\n{found}\n\n{page}"


step = DemoStep("The web", "say “look up the tides”. The engine and the page are stand-ins.", _prepare, _play)
