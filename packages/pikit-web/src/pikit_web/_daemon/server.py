"""Becoming the one daemon, serving, and leaving."""

import asyncio
import gc
import logging
import os
import secrets
import signal
import socket
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import IO

import uvicorn

from pikit_core import MAX_LINE_BYTES, Peer, PikitError, open_sessions, replace_file, try_lock

from .._discovery import private_file, probe, socket_file, state_file
from .._launch import end_owner, require_assets
from .._protocol import Health
from .access import own_settings
from .announcer import announce
from .app import create_app
from .hosts import Caller
from .site import Site

_PATIENCE_SECONDS = 5
_PORTS_TRIED = 20
_LEAVING_SECONDS = 5


def serve(port: int | None) -> None:
    """Until a signal. If a healthy daemon runs already, it is left to it."""
    logging.basicConfig(format="%(asctime)s [%(process)d] %(levelname)s %(name)s: %(message)s")
    require_assets()
    first = own_settings().port
    with private_file("owner").open("a") as ownership:
        if other := asyncio.run(_become_owner(ownership)):
            print(f"The web daemon is running already, at http://127.0.0.1:{other.port}/ (process {other.pid}).")
            return
        with _listen([port] if port is not None else [*range(first, first + _PORTS_TRIED)]) as listener:
            asyncio.run(_serve(listener))


async def _become_owner(ownership: IO[str]) -> Health | None:
    """The lock ends with its holder. One that cannot serve the app, or does not answer, is ended."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not try_lock(ownership):
        if (health := await probe()) and health.fit:
            return health
        if health or time.monotonic() > deadline:
            await end_owner()
            deadline = time.monotonic() + _PATIENCE_SECONDS
        await asyncio.sleep(0.05)
    ownership.truncate(0)
    print(os.getpid(), file=ownership, flush=True)
    return None


def _listen(ports: list[int]) -> socket.socket:
    for port in ports:
        with suppress(OSError):
            listener = socket.create_server(("127.0.0.1", port))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            return listener
    raise PikitError(f"Port {ports[0]} cannot be used. Choose another with --port, or the setting web.port.")


class _Server(uvicorn.Server):
    """uvicorn's own loop wakes ten times a second, and raises the signal again before anything is tidied."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.stopping = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(each, self.stopping.set)
        yield

    async def main_loop(self) -> None:
        await self.stopping.wait()


async def _serve(listener: socket.socket) -> None:
    site = Site(listener.getsockname()[1])
    config = uvicorn.Config(
        create_app(site),
        log_config=None,
        access_log=False,
        lifespan="off",
        proxy_headers=False,
        ws_max_size=2**16,
        timeout_graceful_shutdown=1,
    )
    config.load()
    gc.freeze()
    chores = [asyncio.create_task(site.keep_published()), asyncio.create_task(announce(site))]
    site.write_state_file()
    try:
        async with _hosts_attached(site):
            print(f"Serving at {site.local_address} `pikit web open` pairs a browser.", flush=True)
            await _Server(config).serve([listener])
    finally:
        for chore in chores:
            chore.cancel()
        # A route that is left would lead to whatever takes the port next.
        leaving = [site.tailnet.apply(leaving=True), *(pi.close() for pi in site.pis.all)]
        await asyncio.wait(map(asyncio.ensure_future, leaving), timeout=_LEAVING_SECONDS)
        state_file().unlink(missing_ok=True)


@asynccontextmanager
async def _hosts_attached(site: Site) -> AsyncIterator[None]:
    key, callers = secrets.token_hex(16), set[Caller]()

    async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        callers.add(caller := Caller(site, key, Peer(reader, writer)))
        try:
            await caller.run()
        finally:
            callers.remove(caller)

    replace_file(private_file("key"), key.encode(), mode=0o600)
    server = await asyncio.start_unix_server(accept, socket_file(), limit=MAX_LINE_BYTES)
    for host in {each.host for each in open_sessions() if each.host}:
        with suppress(OSError):
            os.kill(host, signal.SIGURG)
    try:
        yield
    finally:
        server.close()
        socket_file().unlink(missing_ok=True)
        for caller in callers:
            # So that none of them starts another.
            caller.peer.notify("bye", {})
            caller.peer.close()
