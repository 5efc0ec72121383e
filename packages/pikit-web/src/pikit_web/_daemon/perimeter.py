"""What every request and WebSocket must pass, and the headers that every response gets."""

from urllib.parse import urlsplit

from fastapi.requests import HTTPConnection
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .errors import RefusedError
from .site import Site

_PUBLIC = ("/api/health", "/api/pair")
_MAX_BODY_BYTES, _MAX_PUBLIC_BODY_BYTES = 32 * 2**20, 2**12
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}


class Perimeter:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._site = site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", _caching(scope["path"], message["status"]))
            await send(message)

        try:
            self._check(HTTPConnection(scope))
        except RefusedError as error:
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            return await JSONResponse({"detail": str(error)}, error.status)(scope, receive, with_headers)
        return await self._app(scope, receive, with_headers)

    def _check(self, request: HTTPConnection) -> None:
        headers, path = request.headers, request.scope["path"]
        own_origin = self._origin_of(headers.get("host", "").lower())
        if "tailscale-funnel-request" in headers:
            raise RefusedError(403, "This app is never served through Funnel.")
        # A browser names the origin of every WebSocket and of every request that can change something.
        if headers.get("origin", own_origin if request.scope["type"] == "http" else None) != own_origin:
            raise RefusedError(403, "Requests from other origins are refused.")
        if path.startswith("/api"):
            # Pages on other ports of this machine are the same site, so their requests carry the cookie.
            if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
                raise RefusedError(403, "Requests from other origins are refused.")
            if path not in _PUBLIC and not self._site.access.admits(self._site.credential_of(request)):
                raise RefusedError(401, "This device is not paired.")
        limit = _MAX_PUBLIC_BODY_BYTES if path in _PUBLIC else _MAX_BODY_BYTES
        if "transfer-encoding" in headers:
            raise RefusedError(411, "Send a Content-Length.")
        if int(headers.get("content-length", 0)) > limit:
            raise RefusedError(413, f"That is over the limit of {limit // 2**10:,} KiB.")

    def _origin_of(self, host: str) -> str:
        """Any port will do on loopback, since a tunnel may use another. A stranger's name for it will not."""
        name, _, port = host.rpartition(":")
        if host in ("127.0.0.1", "localhost") or (name in ("127.0.0.1", "localhost") and port.isdecimal()):
            return f"http://{host}"
        if (url := self._site.tailnet.address) and host == urlsplit(url).netloc:
            return f"https://{host}"
        raise RefusedError(403, "This app answers only on 127.0.0.1, and at its own tailnet address.")


def _caching(path: str, status: int) -> str:
    if path.startswith("/api") or status >= 400:
        return "no-store"
    # Their names have a digest of their content.
    return "max-age=31536000, immutable" if path.startswith("/assets/") else "no-cache"
