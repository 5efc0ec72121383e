"""Tavily's search API."""

import os
import re
from contextlib import suppress

import httpx
from pydantic import BaseModel, ValidationError

from pikit_core import ToolError
from pikit_core.http import Client

from ._results import Result, Results

_SITE = re.compile(r"(?<!\S)(-?)site:(\S+)")
_OVER_QUOTA = "Check the plan's limits at app.tavily.com. Without TAVILY_API_KEY, DuckDuckGo is used instead."
_ADVICE = {
    401: "The key in TAVILY_API_KEY was refused. Export another, and start Pi again.",
    **dict.fromkeys((403, 432, 433), _OVER_QUOTA),
}


class _Hit(BaseModel):
    title: str | None = None
    url: str | None = None
    content: str | None = None


class _Answer(BaseModel):
    results: list[_Hit]


class _Tavily(Client):
    def words_of(self, response: httpx.Response) -> str:
        with suppress(ValueError, LookupError, TypeError):
            return str(response.json()["detail"]["error"])
        return super().words_of(response)


async def search(key: str, query: str, limit: int, time_range: str | None) -> Results:
    sites = _SITE.findall(query)
    request = {
        "query": " ".join(_SITE.sub("", query).split()) or query,
        "max_results": limit,
        "time_range": time_range,
        "include_domains": [site for minus, site in sites if not minus],
        "exclude_domains": [site for minus, site in sites if minus],
    }
    address = os.environ.get("PIKIT_TAVILY_URL") or "https://api.tavily.com"
    async with _Tavily("Tavily", address, {"authorization": f"Bearer {key}"}, _ADVICE) as tavily:
        given = {name: value for name, value in request.items() if value}
        response = await tavily.request("POST", "/search", writes=False, json=given)
    try:
        hits = _Answer.model_validate_json(response.content).results
    except ValidationError as error:
        raise ToolError("Tavily sent an answer that is not a list of results. Try again later.") from error
    return Results("Tavily", [Result(hit.title or "", hit.url, hit.content or "") for hit in hits if hit.url][:limit])
