"""Every server here is a test's own, on 127.0.0.1, and no name is ever given to DNS."""

import socket

import pytest

from pikit_core.testing import Page, Site, call

FIND = call("tool_search", query="web search")


@pytest.fixture(autouse=True)
def dns(monkeypatch, tmp_path):
    """Each name's answers in turn, of which the last one stays."""
    answers, real = {}, socket.getaddrinfo

    def look_up(host, *arguments, **options):
        if host in ("127.0.0.1", b"127.0.0.1"):
            return real(host, *arguments, **options)
        if host not in answers:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        addresses = answers[host].pop(0) if len(answers[host]) > 1 else answers[host][0]
        return [(0, socket.SOCK_STREAM, 0, "", (each, 0)) for each in addresses.split()]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # Pi's settings can name a proxy too.
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(tmp_path))
    return answers


class Web:
    """One site. A path has a page, or a list of pages that it gives in turn."""

    def __init__(self, sandbox):
        self.pages, self.visits = {}, []
        self.site = Site(sandbox, self._answer)
        self.origin = f"http://{self.site.address}"
        self.port = int(self.site.address.partition(":")[2])

    def _answer(self, visit):
        self.visits.append(visit)
        page = self.pages.get(visit.path, Page(b"", 404))
        page = page.pop(0) if isinstance(page, list) else page
        return Page(page.encode(), headers={"content-type": "text/html"}) if isinstance(page, str) else page

    def redirect(self, path, target):
        self.pages[path] = Page(b"", 302, {"location": target})

    @property
    def paths(self):
        return [visit.path for visit in self.visits]


@pytest.fixture
def web(sandbox, monkeypatch):
    """It also stands in for both engines."""
    web = Web(sandbox)
    for name in ("PIKIT_DUCKDUCKGO_URL", "PIKIT_TAVILY_URL"):
        sandbox.env[name] = web.origin
        monkeypatch.setenv(name, web.origin)
    return web


@pytest.fixture
def other(sandbox):
    return Web(sandbox)


@pytest.fixture
def start(sandbox, web):
    """Pi with the tools loaded. `pi.use(*calls)` gives their results."""

    async def start():
        sandbox.install()
        pi = await sandbox.rpc()

        async def use(*calls):
            before = len(pi.tool_results)
            sandbox.model.script(*calls)
            await pi.run("go")
            return pi.tool_results[before:]

        pi.use = use
        await use(FIND)
        return pi

    return start


@pytest.fixture
def duckduckgo():
    """A page of results, marked up as html.duckduckgo.com does it."""

    def page(*links, start=None, advert=False):
        kinds = [("result--ad", "https://duckduckgo.com/y.js?ad_domain=shop.test")] * advert
        results = "".join(
            f"""<div class="result results_links results_links_deep {kind} ">
            <div class="links_main links_deep result__body">
            <h2 class="result__title"><a rel="nofollow" class="result__a" href="{link}">Tom &amp;
              <b>Jerry</b></a></h2><a class="result__snippet" href="{link}">A <b>cat</b>&#x27;s life</a></div></div>"""
            for kind, link in [*kinds, *(("web-result", link) for link in links)]
        )
        nothing = '<div class="result result--no-result"><span class="no-results">No  results.</span></div>'
        button = f"""<div class="nav-link"><form action="/html/" method="post"><input type="submit" value="Next">
            <input type="hidden" name="q" value="cats"><input type="hidden" name="s" value="{start}">
            <input type="hidden" name="vqd" value="4-12"></form></div>"""
        return f'<div id="links" class="results">{results or nothing}{button * (start is not None)}</div>'

    return page
