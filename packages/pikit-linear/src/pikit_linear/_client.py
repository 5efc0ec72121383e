"""Linear's GraphQL API under pikit's HTTP policy. Its failures are in the body, whatever the status."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import httpx

from pikit_core import SettingsError
from pikit_core.http import Client, HttpError, Listing, collect, is_loopback

from ._kinds import Json

_VARIABLE = "LINEAR_GRAPHQL_URL"
_PAGE_SIZE = 100
"""Keeps the costliest listing, of issues with their labels, well within the complexity that one query may have."""
_MAX_COMPLEXITY = 10_000
_CLEAN_REFUSALS = ("invalid input", "user error", "feature not accessible", "usage limit exceeded")
_IN_DOUBT = "It may or may not have been done: look before you try again."


@dataclass
class Linear(Client):
    endpoint: str = ""

    @classmethod
    def with_key(cls, key: str, if_refused: str) -> Self:
        # From the environment alone, so that no project's file decides who gets the key.
        endpoint = os.environ.get(_VARIABLE, "").strip() or "https://api.linear.app/graphql"
        if not is_confidential(endpoint):
            raise SettingsError(f"{_VARIABLE} must be an https URL, or an http one on this machine. Correct it.")
        credentials = {"authorization": f"Bearer {key}" if key.startswith("lin_oauth_") else key}
        advice = {401: if_refused, 403: "The key needs access to that team, and Write access to change anything."}
        return cls("Linear", endpoint, credentials, advice, endpoint=endpoint)

    async def query(self, document: str, /, **variables: Any) -> Json:
        """The value of the document's one top field."""
        writes = document.startswith("mutation")
        try:
            body = {"query": document, "variables": variables}
            response = await self.request("POST", self.endpoint, writes=writes, json=body)
        except HttpError as error:
            if error.response and error.status == httpx.codes.BAD_REQUEST and not self.is_throttled(error.response):
                raise self._failure(error.response, writes) from error
            raise
        value, errors = _parts(response)
        # Where a read has errors, its nulls would pass for facts. A write that succeeded must not be sent again.
        if value is None or (not value.get("success") if writes else errors):
            raise self._failure(response, writes)
        return value

    async def edges(
        self,
        document: str,
        limit: int,
        after: str | None = None,
        /,
        *,
        within: Callable[[Json], Json] = lambda value: value,
        **variables: Any,
    ) -> Listing[Json]:
        """Page through a connection, which is the top field or lies `within` it."""

        async def fetch(cursor: str | None, wanted: int) -> Listing[Json]:
            page = within(await self.query(document, first=min(wanted, _PAGE_SIZE), after=cursor, **variables))
            return Listing(page["edges"], page["pageInfo"]["endCursor"] if page["pageInfo"]["hasNextPage"] else None)

        return await collect(fetch, limit, after or None)

    def is_throttled(self, response: httpx.Response) -> bool:
        if super().is_throttled(response):
            return True
        if b"RATELIMITED" not in response.content:
            return False
        value, errors = _parts(response)
        return value is None and any(_extensions(each).get("code") == "RATELIMITED" for each in errors)

    def wait_asked_by(self, response: httpx.Response) -> float | None:
        if (seconds := super().wait_asked_by(response)) is not None:
            return seconds
        for budget, needed in (("requests", 1), ("complexity", _MAX_COMPLEXITY)):
            with suppress(KeyError, ValueError):
                if int(response.headers[f"x-ratelimit-{budget}-remaining"]) < needed:
                    return max(0, int(response.headers[f"x-ratelimit-{budget}-reset"]) / 1000 - time.time())
        return None

    def words_of(self, response: httpx.Response) -> str:
        said = [
            str(words).rstrip(".")
            for error in _parts(response)[1]
            for words in (error.get("message"), _extensions(error).get("userPresentableMessage"))
            if words
        ]
        return ". ".join(dict.fromkeys(said))

    def _failure(self, response: httpx.Response, writes: bool) -> HttpError:
        words = self.quote(self.words_of(response))
        kinds = {str(_extensions(each).get("type")) for each in _parts(response)[1]}
        if "authentication error" in kinds:
            remedy = self.advice[401]
        elif "forbidden" in kinds:
            remedy = self.advice[403]
        elif "Entity not found" in words:
            remedy = "Check the id, and that the key has access to its team."
        elif kinds and kinds.issubset(_CLEAN_REFUSALS):
            remedy = "Nothing was changed." if writes else "Check the arguments."
        else:
            remedy = _IN_DOUBT if writes else "Try again later."
        return HttpError(f"Linear {f'answered: {words}' if words else 'gave no result'}. {remedy}", response)


def is_confidential(address: str) -> bool:
    """Whether nobody on the way could read a request to it."""
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        return False
    return (url.scheme == "https" and bool(url.host)) or (url.scheme == "http" and is_loopback(url.host))


def _parts(response: httpx.Response) -> tuple[Json | None, list[Json]]:
    """The top field's value, and the errors. A proxy's page has neither."""
    try:
        body = response.json()
        value = next(iter((body.get("data") or {}).values()), None)
        errors = [each for each in body.get("errors") or () if isinstance(each, dict)]
    except (ValueError, AttributeError, TypeError):
        return None, []
    return value if isinstance(value, dict) else None, errors


def _extensions(error: Json) -> Json:
    return error.get("extensions") or {}
