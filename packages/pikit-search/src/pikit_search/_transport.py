"""Connections that go only to an address that has been judged.

A name is looked up once for each request, and the connection is made to the address itself. So a second answer from
DNS, which could differ, is never asked for.
"""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

import httpx

from pikit_core import ToolError
from pikit_core.http import Routes, proxy_for

from ._addresses import Address, address_in, is_public
from ._rules import origin_of

_SECONDS_BEFORE_NEXT_ADDRESS = 3
# A kept connection is known by its address, and would serve a second name without a look at the certificate.
_NO_REUSE = httpx.Limits(max_keepalive_connections=0)


class PrivateAddressError(ToolError):
    def __init__(self, url: httpx.URL) -> None:
        super().__init__(
            f"{origin_of(url)} is on this machine or a private network, so it was not read. "
            "The user can allow it by adding it to search.allowPrivate in Pi's settings."
        )


class JudgingTransport(Routes):
    def __init__(self, may_be_private: Callable[[httpx.URL], bool]) -> None:
        super().__init__(limits=_NO_REUSE)
        self._may_be_private = may_be_private

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url, host = request.url, request.url.raw_host.decode()
        only_public = not self._may_be_private(url)
        addresses = await _look_up(host)
        if only_public and not all(map(is_public, addresses)):
            raise PrivateAddressError(url)
        # A proxy is given the name, which it may filter by, and is often alone in being able to look it up.
        if not any(each.is_loopback for each in addresses) and (proxy := await asyncio.to_thread(proxy_for, url)):
            return await self.send(request, proxy)
        if not addresses:
            raise ToolError(f"The name {host} was not found. Check the URL and the network.")
        for address in addresses[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await self._send_to(address, request, connect=_SECONDS_BEFORE_NEXT_ADDRESS)
        return await self._send_to(addresses[-1], request)

    async def _send_to(self, address: Address, request: httpx.Request, **timeouts: float) -> httpx.Response:
        name = request.url.raw_host.decode().removesuffix(".")
        extensions = {"sni_hostname": name, "timeout": request.extensions["timeout"] | timeouts}
        url = request.url.copy_with(host=str(address))
        pinned = httpx.Request(request.method, url, headers=request.headers, extensions=extensions)
        return await self.send(pinned, None)


async def _look_up(host: str) -> list[Address]:
    if (address := address_in(host)) is not None:
        return [address]
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        return []
    addresses = dict.fromkeys(ip_address(each[4][0]) for each in found)
    # Where IPv6 is broken, all of its addresses are; so the other family gets the second turn.
    first, *rest = addresses
    return [first, *sorted(rest, key=lambda each: each.version == first.version)]
