"""The web as a source: search, readable pages, an allowlist, and browsers."""

import asyncio
import importlib
from typing import Annotated, Literal

from pydantic import Field

from pikit_core import Feature, When
from pikit_core.events import SessionStart

from ._devtools import register_server
from ._settings import SearchSession, SearchSettings

__all__ = ["feature"]

feature = Feature(
    "search",
    settings=SearchSettings,
    cli="pikit_search._cli:app",
    demo="pikit_search._demo:step",
    check="pikit_search._cli:problems",
    status="pikit_search._status:status",
)
feature.instruct("tool_search finds web_search and web_read.", children=False)
feature.intercept(SessionStart, children=True, when=When(setting=["chromeDevtools"]))(register_server)


async def _import(module: str) -> None:
    """In a thread, since the loop is also judging other tools' calls."""
    await asyncio.to_thread(importlib.import_module, module, __name__)


# The two descriptions share their main words, so that one `tool_search` loads both.
@feature.tool(exposure="deferred", read_only=True)
async def web_search(
    session: SearchSession,
    query: Annotated[str, Field(max_length=400)],
    maxResults: Annotated[int, Field(ge=1, le=20)] = 5,  # noqa: N803
    timeRange: Literal["day", "week", "month", "year"] | None = None,  # noqa: N803
) -> str:
    """Search the internet: online documentation, news, any website. Gives each page's title, URL and snippet.

    `site:example.com` narrows it. To fetch a link, use web_read.
    """
    await _import("._searching")
    from ._searching import search

    return await search(session, query, maxResults, timeRange)


@feature.tool(exposure="deferred", read_only=True)
async def web_read(
    session: SearchSession,
    url: Annotated[str, Field(max_length=8000)],
    offset: Annotated[int, Field(ge=0, description="Where the previous chunk said to go on")] = 0,
    raw: Annotated[bool, Field(description="The HTML source instead")] = False,
) -> str:
    """Fetch a URL from the internet as Markdown: a website's page, online documentation, news, JSON or a PDF.

    Long ones come in chunks. No JavaScript is run. To find a link, use web_search.
    """
    await _import("._reading")
    from ._reading import Reader

    return await session.state(Reader).read(url, offset, raw=raw)


@feature.command("web-allowlist")
def show_allowlist(_session: SearchSession, text: str) -> str:
    """Show the sites that web_read may read, or check a URL"""
    from ._allowlist import describe

    return describe(text.strip())


@feature.command("web-allowlist-add")
async def add_to_allowlist(session: SearchSession, text: str) -> str:
    """Allow a site, or a path on one"""
    await _import("._consent")
    from ._consent import add_by_command

    return await add_by_command(session, text.strip())
