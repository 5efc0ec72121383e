"""A stand-in for a web service on loopback, for real clients such as gh to talk to."""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ._sandbox import Sandbox


@dataclass(frozen=True)
class Visit:
    method: str
    path: str
    """Percent-encoded, as it was sent."""
    query: Mapping[str, str]
    headers: Mapping[str, str]
    """Names are lower case."""
    body: bytes


@dataclass(frozen=True)
class Page:
    body: Any
    """Bytes, or else what is to be sent as JSON."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


class Site:
    """Answers until the sandbox is closed."""

    GITHUB = "http://github.localhost"
    """The one host to which gh speaks plain HTTP."""

    def __init__(self, sandbox: Sandbox, answer: Callable[[Visit], Page]) -> None:
        class Handler(BaseHTTPRequestHandler):
            def log_message(self, format: str, *args: Any) -> None:
                pass

            def do_GET(self) -> None:
                url, headers = urlsplit(self.path), {name.lower(): value for name, value in self.headers.items()}
                content = self.rfile.read(int(headers.get("content-length", 0)))
                page = answer(Visit(self.command, url.path, dict(parse_qsl(url.query)), headers, content))
                kind = "application/octet-stream" if isinstance(page.body, bytes) else "application/json"
                body = page.body if isinstance(page.body, bytes) else json.dumps(page.body).encode()
                with suppress(ConnectionError):
                    self.send_response(page.status)
                    for name, value in {"content-type": kind, "content-length": len(body), **page.headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(body)

            def do_POST(self) -> None:
                self.do_GET()

            def do_PUT(self) -> None:
                self.do_GET()

        self._sandbox = sandbox
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        sandbox.on_close(server.server_close)
        sandbox.on_close(server.shutdown)

    def as_proxy(self) -> None:
        """Take all that the sandbox's programs would send to another host. HTTPS is refused."""
        proxy = f"http://{self.address}"
        self._sandbox.env |= {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1"}

    def as_github(self) -> None:
        """Be `GITHUB`, for git and for a gh that is logged in there."""
        self.as_proxy()
        self._sandbox.env |= {"GH_HOST": "github.localhost", "GH_TOKEN": "none", "GH_TELEMETRY": "false"}
