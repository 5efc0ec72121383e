"""Requests and notifications in both directions: between the host and the bridge, or two Python processes."""

import asyncio
import itertools
import logging
import threading
from collections.abc import Callable, Coroutine
from typing import Any

from ._errors import PiError, PikitError, SessionEndedError, describe
from ._jsonl import encode, records

_log = logging.getLogger(__name__)
_LULL_SECONDS = 0.1
_SESSION_ENDED = "the session has ended"

Serve = Callable[[str, dict[str, Any]], Coroutine[Any, Any, Any] | None]
"""Called in the order of arrival. What it returns for a request runs as a task, and gives the reply."""


class Peer:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._loop = asyncio.get_running_loop()
        self._thread = threading.get_ident()
        self._ids = itertools.count(1)
        self._outgoing: dict[int, asyncio.Future[Any]] = {}
        self._incoming: dict[int, asyncio.Task[None]] = {}

    async def request(self, method: str, params: dict[str, Any]) -> Any:
        """Cancelling the caller cancels the work at the other end."""
        if self._writer.is_closing():
            raise SessionEndedError("Pi has exited.")
        number = next(self._ids)
        self._send({"id": number, "method": method, "params": params})
        reply = self._outgoing[number] = self._loop.create_future()
        try:
            return await reply
        except asyncio.CancelledError:
            self._send({"cancel": number})
            raise
        finally:
            del self._outgoing[number]

    def notify(self, method: str, params: dict[str, Any]) -> None:
        self._send({"method": method, "params": params})

    def close(self) -> None:
        self._writer.close()

    async def lull(self) -> None:
        """Wait until Pi is not waiting, but not for long."""
        await asyncio.sleep(0.002)
        if self._incoming:
            await asyncio.wait(self._incoming.values(), timeout=_LULL_SECONDS)

    def soon(self, callback: Callable[[], object]) -> None:
        """Run on the event loop. Plain handlers call from their threads."""
        self._loop.call_soon_threadsafe(callback)

    async def run(self, serve: Serve) -> None:
        """Serve until the other end hangs up."""
        try:
            async for frame in records(self._reader):
                self._receive(frame, serve)
        finally:
            self._writer.close()
            for task in self._incoming.values():
                task.cancel()
            for reply in self._outgoing.values():
                if not reply.done():
                    reply.set_exception(SessionEndedError("Pi has exited."))

    def _send(self, frame: dict[str, Any]) -> None:
        line = encode(frame)
        if threading.get_ident() == self._thread:
            self._write(line)
        else:
            self.soon(lambda: self._write(line))

    def _write(self, line: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(line)

    def _receive(self, frame: dict[str, Any], serve: Serve) -> None:
        number = frame.get("id")
        if "method" in frame:
            try:
                work = serve(frame["method"], frame["params"])
            except Exception as error:
                return self._fail(number, error)
            if number is not None:
                task = self._incoming[number] = asyncio.create_task(self._reply(number, work))
                task.add_done_callback(lambda _: (self._incoming.pop(number), work and work.close()))
        elif "cancel" in frame:
            if running := self._incoming.get(frame["cancel"]):
                running.cancel()
        elif number is None:
            _log.debug("Pi did not take a notification: %s", frame["error"])
        elif (reply := self._outgoing.get(number)) and not reply.done():
            if "error" in frame:
                kind = SessionEndedError if frame["error"].endswith(_SESSION_ENDED) else PiError
                reply.set_exception(kind(frame["error"]))
            else:
                reply.set_result(frame["result"])
        return None

    async def _reply(self, number: int, work: Coroutine[Any, Any, Any] | None) -> None:
        try:
            self._send({"id": number, "result": await work if work else None})
        except Exception as error:
            self._fail(number, error)
        except asyncio.CancelledError:
            # A handler can let a cancellation of its own escape, and then Pi is still waiting.
            self._send({"id": number, "error": "The call was cancelled."})
            raise

    def _fail(self, number: int | None, error: Exception) -> None:
        if not isinstance(error, PikitError) or number is None:
            _log.error("A call from Pi failed", exc_info=error)
        if number is not None:
            self._send({"id": number, "error": describe(error)})
