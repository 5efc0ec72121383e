"""How every feature speaks HTTP.

A request has one deadline and its reply a size limit. Only what is safe to repeat is repeated, credentials go to
one origin and never follow a redirect, and an error says what to do.
"""

import asyncio
import functools
import ipaddress
import itertools
import os
import ssl
import time
import urllib.request
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import IO, Any, Generic, Self, TypeVar

import httpx

from ._errors import PikitError, SettingsError
from ._json_file import read_json
from ._paths import agent_dir
from ._text import one_line, plural
from ._waits import seconds_until

__all__ = [
    "Client",
    "HttpError",
    "Listing",
    "Routes",
    "ThrottledError",
    "TooLargeError",
    "collect",
    "is_loopback",
    "proxy_for",
]

T = TypeVar("T")

_MIB = 2**20
_PAUSES = (0.25, 1.0)
"""Before the second attempt and the third, if the service names no time."""
_PASSING = (502, 503, 504)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
# One layer of these cannot unpack a network read to more than about 64 MiB; others, or several, have no such bound.
_ENCODINGS = ("", "identity", "gzip", "deflate")
_QUOTED_BYTES = 4096
_MAY_HAVE_HAPPENED = "It may or may not have been done: look before you try again."


class HttpError(PikitError):
    def __init__(self, message: str, response: httpx.Response | None = None) -> None:
        super().__init__(message)
        self.response = response
        """The service's refusal, if it sent one."""
        self.status = response.status_code if response else None


class ThrottledError(HttpError):
    def __init__(self, message: str, response: httpx.Response, seconds: float | None) -> None:
        super().__init__(message, response)
        self.seconds = seconds
        """How long the service asked to be left alone."""


class TooLargeError(HttpError):
    """The reply passed `max_bytes`."""


class Routes(httpx.AsyncBaseTransport):
    """Chooses the proxy for each request. httpx would fail over one that is not needed, or a range in NO_PROXY."""

    def __init__(self, **options: Any) -> None:
        self._options = options
        self._routes: dict[str | None, httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        return await self.send(request, await asyncio.to_thread(proxy_for, request.url))

    async def send(self, request: httpx.Request, proxy: str | None) -> httpx.Response:
        if proxy not in self._routes:
            # Reading the certificates takes long enough to hold up a turn.
            self._routes.setdefault(proxy, await asyncio.to_thread(self._open, proxy))
        return await self._routes[proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for route in self._routes.values():
            await route.aclose()

    def _open(self, proxy: str | None) -> httpx.AsyncHTTPTransport:
        try:
            return httpx.AsyncHTTPTransport(verify=_tls_context(), proxy=proxy, **self._options)
        except OSError as error:
            raise HttpError("The certificates cannot be read. Check SSL_CERT_FILE and SSL_CERT_DIR.") from error
        except (httpx.InvalidURL, ValueError, ImportError) as error:
            raise HttpError("The proxy cannot be used. Set HTTPS_PROXY and HTTP_PROXY to an http one.") from error


@dataclass
class Client:
    """Use it with `async with`. Subclass it where a service says "slow down", or what went wrong, in its own way."""

    service: str
    """What errors call it."""
    base_url: str = ""
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Headers that are sent only to the origin of `base_url`."""
    advice: Mapping[int, str] = field(default_factory=dict)
    """What to do about each status."""
    timeout: float = 30
    """For one attempt, with its redirects, to the last byte."""
    max_bytes: int = 8 * _MIB
    max_redirects: int = 5
    patience: float = 10
    """The longest wait before another attempt. With 0 there is only one."""
    transport: httpx.AsyncBaseTransport | None = None
    """In place of `Routes`."""
    sink: IO[bytes] | None = None
    """Given one, a successful reply's body is written there and not kept in memory."""

    async def __aenter__(self) -> Self:
        if not all(value.isascii() and value.isprintable() for value in self.credentials.values()):
            raise HttpError(f"The key for {self.service} has characters that no key has. Set it again.")
        try:
            self._http = httpx.AsyncClient(
                base_url=self.base_url,
                timeout=self.timeout,
                headers={"accept-encoding": "gzip", "user-agent": "pikit"},
                transport=self.transport or Routes(),
            )
        except (httpx.InvalidURL, ValueError) as error:
            raise self._bad_address() from error
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def request(self, method: str, url: str, *, writes: bool | None = None, **options: Any) -> httpx.Response:
        """The whole of a successful reply. `options` are those of httpx's `build_request`.

        All but a GET counts as a write, unless `writes=False`. A write is sent again only after "slow down".
        """
        writes = method != "GET" if writes is None else writes
        for attempt in itertools.count():
            try:
                return await self._attempt(method, url, writes, options)
            except HttpError as error:
                pause = self._pause(error, attempt, writes)
                if pause is None or pause > self.patience or not self.patience:
                    raise
            await asyncio.sleep(pause)
        raise AssertionError

    async def approve(self, url: httpx.URL) -> None:
        """Raise to refuse an address. Called before each request, and for each redirect."""

    def is_throttled(self, response: httpx.Response) -> bool:
        return response.status_code == 429

    def wait_asked_by(self, response: httpx.Response) -> float | None:
        return seconds_until(response.headers.get("retry-after", ""), time.time())

    def words_of(self, response: httpx.Response) -> str:
        """What a refusal says. A web page says nothing worth the space."""
        return "" if "html" in response.headers.get("content-type", "") else response.text[:_QUOTED_BYTES]

    def quote(self, words: str) -> str:
        """A service's words, on one line and without the credentials that it may have echoed."""
        for value in filter(str.strip, self.credentials.values()):
            words = words.replace(value.split()[-1], "…")
        return one_line(words, 400)

    def _bad_address(self) -> HttpError:
        return HttpError(f"The address of {self.service} is not a valid http or https URL. Correct it.")

    def _pause(self, error: HttpError, attempt: int, writes: bool) -> float | None:
        if attempt >= len(_PAUSES):
            return None
        if isinstance(error, ThrottledError):
            return _PAUSES[attempt] if error.seconds is None else error.seconds
        if error.response and error.status in _PASSING and not writes:
            return self.wait_asked_by(error.response) or _PAUSES[attempt]
        dropped = isinstance(error.__cause__, httpx.ReadError | httpx.RemoteProtocolError)
        return _PAUSES[attempt] if dropped and not writes else None

    async def _attempt(self, method: str, url: str, writes: bool, options: dict[str, Any]) -> httpx.Response:
        doubt = _MAY_HAVE_HAPPENED if writes else "Try again later."
        # The errors' own text is left out: it can quote a header.
        try:
            async with asyncio.timeout(self.timeout):
                response = await self._follow(self._http.build_request(method, url, **options), writes)
        except _NEVER_SENT as error:
            cause = "its certificate was not accepted" if "CERTIFICATE" in str(error) else type(error).__name__
            raise HttpError(f"{self.service} could not be reached ({cause}). Check the address and network.") from error
        except (TimeoutError, httpx.TimeoutException) as error:
            raise HttpError(f"{self.service} did not answer in {self.timeout:g} s. {doubt}") from error
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError) as error:
            raise self._bad_address() from error
        except (httpx.HTTPError, ssl.SSLError) as error:
            raise HttpError(f"The connection to {self.service} broke ({type(error).__name__}). {doubt}") from error
        if self.is_throttled(response):
            seconds = self.wait_asked_by(response)
            when = "later" if seconds is None else f"in {_spoken(seconds)}"
            said = f"{self.service} is being asked too often. Try again {when}. {self.advice.get(429, '')}"
            raise ThrottledError(said.strip(), response, seconds)
        if not response.is_success:
            status, words = response.status_code, self.quote(self.words_of(response)).rstrip(".")
            remedy = self.advice.get(status, doubt if response.is_server_error else "")
            said = f"{self.service} answered HTTP {status}{f': {words}' if words else ''}. {remedy}"
            raise HttpError(said.strip(), response)
        return response

    async def _follow(self, request: httpx.Request, writes: bool) -> httpx.Response:
        home = self._http.base_url
        if (request.url.scheme, request.url.netloc) == (home.scheme, home.netloc):
            request.headers.update(self.credentials)
        for redirects in itertools.count():
            await self.approve(request.url)
            async with aclosing(await self._http.send(request, stream=True)) as response:
                # A body is private too, so only a GET moves on.
                if not response.next_request or request.method != "GET" or not self.max_redirects:
                    return await self._read(response, writes)
            if redirects == self.max_redirects:
                break
            request = response.next_request
            for name in self.credentials:
                request.headers.pop(name, None)
        raise HttpError(f"{self.service} sent more than {plural(self.max_redirects, 'redirect')}. Use another address.")

    async def _read(self, response: httpx.Response, writes: bool) -> httpx.Response:
        headers, content = response.headers.copy(), bytearray()
        if headers.pop("content-encoding", "").lower() not in _ENCODINGS:
            raise HttpError(f"{self.service} packed its answer in a way that was not asked for. Use another address.")
        if sink := self.sink if response.is_success else None:
            sink.seek(0)
            sink.truncate()
        size, keep = 0, sink.write if sink else content.extend
        async for piece in response.aiter_bytes():
            keep(piece)
            if (size := size + len(piece)) > self.max_bytes:
                limit = f"{self.max_bytes // _MIB} MiB" if self.max_bytes % _MIB == 0 else f"{self.max_bytes:,} bytes"
                remedy = _MAY_HAVE_HAPPENED if writes else "Ask for less."
                raise TooLargeError(f"The answer from {self.service} is over {limit}. {remedy}")
        return httpx.Response(response.status_code, headers=headers, content=bytes(content), request=response.request)


@dataclass(frozen=True)
class Listing(Generic[T]):
    items: list[T]
    cursor: str | None = None
    """Where the rest begins, if there is more."""


async def collect(
    fetch: Callable[[str | None, int], Awaitable[Listing[T]]], limit: int, cursor: str | None = None
) -> Listing[T]:
    """Up to `limit` items, page by page. `fetch` is given a cursor and how many more are wanted."""
    items: list[T] = []
    seen = {cursor}
    for _ in range(limit):
        page = await fetch(cursor, limit - len(items))
        items += page.items
        if (cursor := page.cursor) is None or len(items) >= limit:
            break
        if cursor in seen:
            raise HttpError("The service sent the same page twice. Try again later.")
        seen.add(cursor)
    return Listing(items, cursor)


def proxy_for(url: httpx.URL) -> str | None:
    """Call this in a thread: it reads Pi's settings, and on macOS the system's."""
    if is_loopback(url.host):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or _pis_proxy(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _pis_proxy(scheme: str) -> str:
    """Pi exports it unless the variable is set, even to nothing. A `pikit` command is not started by Pi."""
    with suppress(SettingsError):
        if f"{scheme.upper()}_PROXY" not in os.environ:
            return str(read_json(agent_dir() / "settings.json").get("httpProxy") or "").strip()
    return ""


@functools.cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _spoken(seconds: float) -> str:
    for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * size:
            return plural(round(seconds / size), unit)
    return plural(max(1, round(seconds)), "second")
