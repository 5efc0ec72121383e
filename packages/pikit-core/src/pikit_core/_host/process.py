"""Entry point. Descriptors 3 and 4 carry the protocol, so whatever a feature prints lands in the log."""

import asyncio
import gc
import logging
import os
import select
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

from .._jsonl import MAX_LINE_BYTES
from .._peer import Peer
from .server import Server

PROTOCOL = "1"
# One for each direction, so that failing to write to a Pi that has exited loses nothing that it said before.
_INPUT, _OUTPUT = 3, 4
_EXIT_SECONDS = 2
_MAX_THREADS = 64


def _end_with_children() -> None:
    """The bridge made this process the leader of a group."""
    os.killpg(os.getpid(), signal.SIGKILL)


def _outlive_pi_briefly(output: int) -> None:
    """Pi never writes to our output, so it turns readable when Pi is gone, even if the event loop is stuck."""
    select.select([output], [], [])
    time.sleep(_EXIT_SECONDS)
    _end_with_children()


async def _serve() -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_MAX_THREADS))
    reader, _keep_open = await asyncio.open_connection(sock=socket.socket(fileno=_INPUT), limit=MAX_LINE_BYTES)
    _, writer = await asyncio.open_connection(sock=socket.socket(fileno=_OUTPUT))
    peer = Peer(reader, writer)
    server = Server(peer)
    peer.notify("ready", {})
    try:
        await peer.run(server.serve)
        await server.close()
    except Exception:
        logging.getLogger(__name__).exception("The connection to Pi broke")
    _end_with_children()


def _skip_pydantic_plugins() -> None:
    """Looking for them is slow to import. Its own switch is a variable, which commands would inherit."""
    loader = sys.modules["pydantic.plugin._loader"] = ModuleType("pydantic.plugin._loader")
    vars(loader)["get_plugins"] = tuple


def main() -> None:
    if sys.argv[1:] != [PROTOCOL]:
        sys.exit("pikit was upgraded while this Pi was running. Restart Pi.")
    logging.basicConfig(format="%(asctime)s [%(process)d] %(levelname)s %(name)s: %(message)s")
    for descriptor in (_INPUT, _OUTPUT):
        os.set_inheritable(descriptor, False)
    threading.Thread(target=_outlive_pi_briefly, args=[os.dup(_OUTPUT)], daemon=True).start()
    _skip_pydantic_plugins()
    gc.freeze()
    gc.enable()
    asyncio.run(_serve())
