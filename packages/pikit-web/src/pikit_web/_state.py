"""This feature's line in /pikit."""

from ._discovery import probe
from ._settings import WebSession


async def status(_session: WebSession) -> str:
    if not (daemon := await probe()):
        return "Not running. /web starts it, and gives the link."
    return f"Serving on port {daemon.port}. /web gives the link."
