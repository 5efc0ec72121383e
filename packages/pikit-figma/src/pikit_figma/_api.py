"""Figma's REST API. Files and renders are its tier 1, of which some seats get six calls a month."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import httpx

from pikit_core import SettingsError, ToolError
from pikit_core.http import Client, HttpError, TooLargeError, is_loopback

from ._settings import TOKEN

MAX_FILE_BYTES = 200 * 2**20
_MAX_PICTURE_BYTES = 64 * 2**20
_SLOW_SECONDS = 180
_MAX_IDS_LENGTH = 6000
"""Once encoded, so that the address stays under the usual limit of 8 KiB."""


class Figma(Client):
    @classmethod
    def connect(cls, token: str | None = None, *, slow: bool = False) -> "Figma":
        """`slow` is for tier 1: Figma builds those answers on demand, and they can be huge."""
        refused = f"Check that the token's owner can open the file, and its scopes. If it expired: {TOKEN.if_refused}"
        advice = {
            401: TOKEN.if_refused,
            403: refused,
            404: "Check the link, and that the token's owner can open it.",
            429: "View and Collab seats, and files in a Starter plan, get six file or picture calls a month.",
        }
        client = cls("Figma", _address(), {"x-figma-token": token or TOKEN.read()}, advice)
        if slow:
            client.timeout, client.max_bytes = _SLOW_SECONDS, MAX_FILE_BYTES
        else:
            client.max_bytes = 32 * 2**20
        return client

    def words_of(self, response: httpx.Response) -> str:
        with suppress(ValueError, AttributeError):
            body = response.json()
            return str(body.get("err") or body.get("message") or "")
        return super().words_of(response)

    async def get(self, path: str, *within: str, **query: Any) -> dict[str, Any]:
        """The object that lies under the keys `within` in the answer."""
        response = await self.request("GET", path, params={k: v for k, v in query.items() if v is not None})
        with suppress(ValueError, LookupError, TypeError):
            found = await asyncio.to_thread(response.json)
            for key in within:
                found = found[key]
            if isinstance(found, dict):
                return found
        raise HttpError(f"Figma's answer was not understood: {self.quote(self.words_of(response))} Try again later.")


async def owner_of(token: str) -> str:
    async with Figma.connect(token) as figma:
        figma.advice = {403: "Nothing was saved. Check that it is whole and has not expired."}
        try:
            return figma.quote(str((await figma.get("/v1/me")).get("handle")))
        except HttpError as error:
            # Only a token that Figma knows can lack a scope, and reading files does not need this one.
            if error.status == 403 and "scope" in str(error).lower():
                return "its owner"
            raise


def is_too_much(error: HttpError) -> bool:
    """Whether a smaller request might do. Figma gives up on a large one with 400 or 500."""
    timed_out = isinstance(error.__cause__, TimeoutError | httpx.ReadTimeout)
    return isinstance(error, TooLargeError) or error.status in (400, 500, 504) or timed_out


def in_batches(ids: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    length = 0
    for each in ids:
        cost = len(each) + 2 * (each.count(":") + each.count(";")) + 3
        if length + cost > _MAX_IDS_LENGTH:
            yield batch
            batch, length = [], 0
        batch.append(each)
        length += cost
    if batch:
        yield batch


class PictureStore(Client):
    """Where Figma leaves pictures. It gets no token."""

    @classmethod
    def connect(cls) -> "PictureStore":
        return cls("Figma's picture store", timeout=120, max_bytes=_MAX_PICTURE_BYTES)

    async def approve(self, url: httpx.URL) -> None:
        if url.scheme != "https" and not (is_loopback(url.host) and is_loopback(httpx.URL(_address()).host)):
            raise ToolError("Figma named a picture's address that is not https, so it was not fetched.")


def _address() -> str:
    """A stand-in may take Figma's place, but only on this machine: the token goes to no other."""
    if not (address := os.environ.get("PIKIT_FIGMA_URL")):
        return "https://api.figma.com"
    with suppress(httpx.InvalidURL):
        if is_loopback(httpx.URL(address).host):
            return address
    raise SettingsError("PIKIT_FIGMA_URL must be an address on this machine. Unset it to reach Figma.")
