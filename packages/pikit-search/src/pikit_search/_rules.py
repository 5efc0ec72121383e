"""URLs, and the rules that they are matched against."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote, unquote

import httpx

_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"(\*\.)?[\w-]+(\.[\w-]+)*|[0-9a-f:.]+")
# Servers differ in what they decode and what they take for a separator, so any reading of `..` counts.
_CLIMBS = re.compile(r"[/\\]\.\.(?:[/\\;\s\0]|$)")


def web_url(text: str | httpx.URL) -> httpx.URL:
    """Without a scheme it is https. The fragment is dropped. Raises `ValueError`."""
    text = str(text).strip()
    has_scheme = re.match(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", text, re.IGNORECASE)
    try:
        url = httpx.URL(text if has_scheme else f"https://{text.removeprefix('//')}")
        valid = url.scheme in _PORTS and url.host and _HOST.fullmatch(host_of(url)) and 0 < port_of(url) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        valid = False
    if not valid:
        raise ValueError(f"{text[:200]!r} is not an http or https URL. Write it like https://example.com/docs")
    if url.userinfo:
        raise ValueError(f"The URL for {host_of(url)} holds a user name or password. Leave that out")
    return url.copy_with(fragment=None)


def host_of(url: httpx.URL) -> str:
    """In ASCII, so that a name in another script cannot pass for a familiar one."""
    return url.raw_host.decode().lower().replace("%2a", "*").removesuffix(".")


def port_of(url: httpx.URL) -> int:
    return _PORTS[url.scheme] if url.port is None else url.port


def origin_of(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


@dataclass(frozen=True)
class Rule:
    host: str
    """`*.example.com` is every name below that one."""
    protocols: tuple[str, ...]
    port: int | None
    """None for any."""
    prefixes: tuple[str, ...]
    """Decoded, and with no slash at the end."""

    @classmethod
    def parse(cls, text: str, protocols: Sequence[str] = (), prefixes: Sequence[str] = ()) -> Self:
        """From an origin or a host, either with a path. Raises `ValueError`."""
        url, is_origin = web_url(text), "://" in text
        paths = [*[url.path] * (url.path != "/"), *(unquote(each.strip()) for each in prefixes)]
        if url.query or any("*" in path for path in paths):
            raise ValueError(f"{text!r} may have neither a query nor a * in its path. A path covers all below it")
        names_port = is_origin or re.match(r"[^/]*:\d+(/|$)", text.strip())
        return cls(
            host_of(url),
            tuple(protocols) or (url.scheme,),
            port_of(url) if names_port else None,
            tuple(f"/{path.strip('/')}".rstrip("/") for path in paths or ["/"]),
        )

    def matches(self, url: httpx.URL) -> bool:
        host = host_of(url)
        return (
            (host.endswith(self.host[1:]) if self.host.startswith("*.") else host == self.host)
            and url.scheme in self.protocols
            and self.port in (None, port_of(url))
            and any(_is_within(url.path, prefix) for prefix in self.prefixes)
        )

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return ", ".join(
            f"{scheme}://{host}{'' if self.port in (None, _PORTS[scheme]) else f':{self.port}'}{quote(prefix)}"
            for scheme in self.protocols
            for prefix in self.prefixes
        )


def _is_within(path: str, prefix: str) -> bool:
    return not prefix or (f"{path}/".startswith(f"{prefix}/") and not _CLIMBS.search(unquote(path)))
