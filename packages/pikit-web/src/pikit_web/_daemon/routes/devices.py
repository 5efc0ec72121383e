"""Health, pairing, devices and their notifications."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response

from ..._discovery import STATIC, state_file
from ..errors import MissingError
from ..site import Site
from ..views import Device, Invitation, Pairing, Subscription, Text, Viewer
from . import TheSite

router = APIRouter()
# The longest that browsers allow. It is renewed on every visit.
_COOKIE_SECONDS = 400 * 86400


@router.get("/health")
async def health(site: TheSite, request: Request) -> dict[str, Any]:
    reply = site.health.model_dump()
    if site.access.admits(site.credential_of(request)):
        reply |= {"root": STATIC.parent, "stateFile": state_file(), "tailscale": site.tailnet.state}
    return reply


@router.post("/pair")
async def pair(site: TheSite, pairing: Pairing, request: Request, response: Response) -> Text:
    """Returns the device's key."""
    if not site.access.device(credential := site.credential_of(request)):
        credential = site.access.pair(pairing.secret, pairing.name)
        _set_cookie(site, request, response, credential.cookie)
    return Text(text=credential.key)


@router.get("/viewer")
async def viewer(site: TheSite, request: Request, response: Response) -> Viewer:
    if device := site.access.device(site.credential_of(request)):
        site.store.mark_seen(device)
        _set_cookie(site, request, response, request.cookies[site.cookie])
    return Viewer(device=device, home=str(Path.home()))


@router.post("/invitations")
async def invite(site: TheSite) -> Invitation:
    return site.invitation()


@router.get("/devices")
async def devices(site: TheSite) -> list[Device]:
    return site.store.devices()


@router.delete("/devices/{device}")
async def revoke(site: TheSite, device: str) -> None:
    if not site.store.revoke(device):
        raise MissingError("device")
    site.hub.changed()


@router.get("/push")
async def push_key(site: TheSite) -> Text:
    return Text(text=site.push.public_key)


@router.post("/push")
async def subscribe(site: TheSite, subscription: Subscription, request: Request) -> None:
    site.push.subscribe(subscription, site.access.device(site.credential_of(request)) or "")


@router.delete("/push")
async def unsubscribe(site: TheSite, endpoint: str) -> None:
    site.store.unsubscribe(endpoint)


def _set_cookie(site: Site, request: Request, response: Response, value: str) -> None:
    secure = request.url.hostname not in ("127.0.0.1", "localhost")
    response.set_cookie(
        site.cookie, value, _COOKIE_SECONDS, path="/api", secure=secure, httponly=True, samesite="strict"
    )
