"""The images in a description, for a model that can see them.

Anyone can write an issue, so only Linear's own storage is asked for them: no other address learns that the issue was
read, and none on the user's network is reached.
"""

import asyncio
import base64
import re

import httpx

from pikit_core import Session, one_line, plural
from pikit_core.http import Client, HttpError, TooLargeError, is_loopback

from ._client import Linear
from ._kinds import Json

_STORAGE = "https://uploads.linear.app"
_MAX_BYTES = 8 * 2**20
_AT_ONCE = 4
# Linear writes every image inline. A Markdown parser can take a minute over a description that is full of brackets.
_CODE_OR_IMAGE = re.compile(r"\\.|```.*?```|`[^`\n]++`|!\[((?:\\.|[^\[\]\\])*+)\]\(<?([^\s()<>]++)", re.DOTALL)
# A provider refuses the whole conversation over one image that is not what it claims, so the bytes decide.
_TYPES = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF.{4}WEBP)", re.S
)


class _Storage(Client):
    async def approve(self, url: httpx.URL) -> None:
        if not self.holds(str(url)) and (url.scheme != "https" or is_loopback(url.host)):
            raise HttpError("Linear's storage pointed to an address that is not safe to follow.")

    def holds(self, address: str) -> bool:
        return address.startswith(f"{self.base_url}/")

    def words_of(self, response: httpx.Response) -> str:
        return ""


async def images_of(description: str, session: Session, linear: Linear, limit: int) -> list[Json]:
    """Blocks for a tool's result: a note on each image, and the image where it could be had."""
    if not (found := [*images_in(description).items()]):
        return []
    models = await session.models([session.model]) if session.model else []
    if not any("image" in model.input for model in models):
        return [_note(f"The description has {plural(len(found), 'image')}, which this model cannot see. Tell the user")]
    endpoint, turn = httpx.URL(linear.endpoint), asyncio.Semaphore(_AT_ONCE)
    # A service on this machine that stands in for Linear stands in for its storage too.
    home = f"{endpoint.scheme}://{endpoint.netloc.decode()}" if is_loopback(endpoint.host) else _STORAGE

    async def blocks(storage: _Storage, number: int, address: str, words: str) -> list[Json]:
        name = f'Image {number} of the description, "{one_line(words, 80)}"'
        try:
            async with turn:
                return [_note(name), await _fetch(storage, address)]
        except HttpError as error:
            return [_note(f"{name}, is not shown: {one_line(str(error), 160)}")]

    async with _Storage("Linear's storage", home, linear.credentials, max_bytes=_MAX_BYTES) as storage:
        parts = await asyncio.gather(*(blocks(storage, number, *each) for number, each in enumerate(found[:limit], 1)))
    if left := len(found[limit:]):
        parts.append([_note(f"Not shown: {plural(left, 'further image')}. maxDescriptionImages goes up to 20")])
    return [block for part in parts for block in part]


def images_in(markdown: str) -> dict[str, str]:
    """Each address once, with its alternative text."""
    found: dict[str, str] = {}
    for words, address in _CODE_OR_IMAGE.findall(markdown):
        if address:
            found.setdefault(address, words)
    return found


async def _fetch(storage: _Storage, address: str) -> Json:
    if not storage.holds(address):
        raise HttpError("It is not in Linear's storage.")
    try:
        content = (await storage.request("GET", address)).content
    except TooLargeError as error:
        raise HttpError(f"It is over {_MAX_BYTES // 2**20} MiB.") from error
    if not (kind := _TYPES.match(content)):
        raise HttpError("It is no PNG, JPEG, GIF or WebP file.")
    return {"type": "image", "mimeType": f"image/{kind.lastgroup}", "data": base64.b64encode(content).decode()}


def _note(text: str) -> Json:
    return {"type": "text", "text": f"[{text}]"}
