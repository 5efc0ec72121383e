"""DuckDuckGo's pages for browsers without JavaScript. They are not an API, so what is not recognised is an error."""

import os
import re
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pikit_core import ToolError
from pikit_core.http import Client, HttpError

from ._results import Result, Results

_ADDRESS = "https://html.duckduckgo.com"
_HEADERS = {"referer": f"{_ADDRESS}/", "user-agent": "Mozilla/5.0 (compatible; pikit)"}
_OTHER_WAY = "With TAVILY_API_KEY set, Tavily is used instead."
_BLOCKED = f"It is turning this address away for now; searching again soon prolongs that. {_OTHER_WAY}"
_MAX_PAGES = 3


@dataclass(frozen=True)
class ResultPage:
    results: list[Result]
    forms: list[dict[str, str]]
    """The fields of the buttons for other pages."""


def parse(html: str) -> ResultPage:
    page = LexborHTMLParser(html)
    if page.css_first("#challenge-form, .anomaly-modal__title"):
        raise ToolError(f"DuckDuckGo answered with a bot challenge, not with results. {_BLOCKED}")
    results = [result for node in page.css(".result:not(.result--ad)") if (result := _result(node))]
    if not results and not page.css_first(".no-results, .result--no-result"):
        raise ToolError(f"DuckDuckGo sent a page that is not a list of results. Try again later. {_OTHER_WAY}")
    forms = [
        {each.attributes["name"] or "": each.attributes.get("value") or "" for each in form.css("[type=hidden][name]")}
        for form in page.css(".nav-link form")
    ]
    return ResultPage(results, forms)


def _result(node: LexborNode) -> Result | None:
    if (link := node.css_first("a.result__a")) is None:
        return None
    url = link.attributes.get("href") or ""
    if re.match(r"(https:)?(//duckduckgo\.com)?/l/\?", url):
        url = parse_qs(urlsplit(url).query).get("uddg", [""])[0]
    if not re.match(r"https?://(?!duckduckgo\.com/y\.js|www\.google\.com/search\?)", url):
        return None
    snippet = node.css_first(".result__snippet")
    return Result(link.text(), url, snippet.text() if snippet else "")


async def search(query: str, limit: int, time_range: str | None) -> Results:
    # Unquoted, a word such as !important would be taken for a shortcut to another site.
    query = re.sub(r"(?<!\S)!\S+", r"'\g<0>'", query)
    form = {"q": query, "b": "", "kl": "wt-wt", "df": (time_range or "")[:1]}
    found: dict[str, Result] = {}
    address = os.environ.get("PIKIT_DUCKDUCKGO_URL") or _ADDRESS
    advice = {403: _BLOCKED, 418: _BLOCKED, 429: _OTHER_WAY}
    async with Client("DuckDuckGo", address, advice=advice, timeout=15, max_bytes=2**20) as client:
        for _ in range(_MAX_PAGES):
            try:
                page = await _page(client, form)
            except (ToolError, HttpError) as error:
                if not found:
                    raise
                return Results("DuckDuckGo", [*found.values()], f"The next page of results failed: {error}")
            for result in page.results:
                found.setdefault(result.url, result)
            onward = [each for each in page.forms if _start(each) > _start(form)]
            if len(found) >= limit or not onward:
                break
            form = onward[-1]
    return Results("DuckDuckGo", [*found.values()][:limit])


async def _page(client: Client, form: dict[str, str]) -> ResultPage:
    response = await client.request("POST", "/html/", writes=False, data=form, headers=_HEADERS)
    if response.status_code == 202:
        raise ToolError(f"DuckDuckGo answered with a bot challenge (HTTP 202), not with results. {_BLOCKED}")
    return parse(response.text)


def _start(form: dict[str, str]) -> int:
    return int(form["s"]) if re.fullmatch(r"\d{1,6}", form.get("s", "")) else 0
