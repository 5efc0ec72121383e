"""How the user widens the allowlist: when asked, or by command."""

import asyncio

import httpx

from pikit_core import PikitError, ToolError

from ._allowlist import add, allowlist_file, http_is_off, read_allowlist
from ._rules import Rule, origin_of, web_url
from ._settings import SearchSession

_ONCE, _DENY = "Allow once", "Deny"


class _Turns(asyncio.Lock):
    """One question at a time, since an answer may also settle those that wait."""


async def ask_to_read(session: SearchSession, url: httpx.URL, wanted: httpx.URL) -> None:
    """Returns if `url` may be read. `wanted` is where the model began."""
    async with session.shared(_Turns):
        allowlist = await asyncio.to_thread(read_allowlist)
        if allowlist is None or allowlist.lists(url):
            return
        lasting = {f"Always allow {entry}": entry for entry in _entries_for(url)}
        detail = str(url) if url == wanted else f"{url}\nA redirect from {wanted} leads there."
        answer = await session.choose("Read a page that is not on the allowlist?", [_ONCE, *lasting, _DENY], detail)
        if answer.outcome == "nobody":
            remedy = f"The user can allow it with /web-allowlist-add {origin_of(url)}"
            raise ToolError(f"{url} is not on the allowlist, and there is nobody to ask. {remedy}")
        if not answer or answer.value == _DENY:
            raise ToolError(f"The user did not allow {url}. Do not fetch it in another way.")
        if entry := lasting.get(str(answer.value)):
            await asyncio.to_thread(add, entry)


def _entries_for(url: httpx.URL) -> list[str]:
    """Its directory, where a rule can name that, and its site."""
    directory = url.raw_path.decode().partition("?")[0].rpartition("/")[0]
    narrow = f"{origin_of(url)}{directory}/"
    fits = directory.strip("/") and "*" not in url.path and Rule.parse(narrow).matches(url)
    return [narrow, origin_of(url)] if fits else [origin_of(url)]


async def add_by_command(session: SearchSession, text: str) -> str:
    if not text:
        answer = await session.input("Site to allow", "Such as https://docs.python.org/3/ or *.example.com")
        if not (text := str(answer.value or "").strip()):
            return "Nothing was added. Usage: /web-allowlist-add URL"
    entry = text.partition("#")[0].partition("?")[0]
    try:
        rule = Rule.parse(entry)
    except ValueError as error:
        raise PikitError(f"{error}.") from error
    before = await asyncio.to_thread(read_allowlist)
    added = await asyncio.to_thread(add, entry)
    said = [f"Added {rule} to {allowlist_file()}." if added else f"{rule} is on the allowlist already."]
    if before is None:
        said.append("web_read now asks before it reads any other site; delete that file to end this.")
    if web_url(entry).scheme == "http" and not (before and before.allow_http):
        said.append(http_is_off())
    return " ".join(said)
