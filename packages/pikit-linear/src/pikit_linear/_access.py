"""The key, and a client that carries it. httpx is imported only when a request is about to be made."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from pikit_core import ApiKey, PikitError, Session, one_line

if TYPE_CHECKING:
    from ._client import Linear

KEY = ApiKey("Linear", variable="LINEAR_API_KEY", field="key", where="https://linear.app/settings/account/security")
_FORCE = "--force"


@asynccontextmanager
async def connect(key: str | None = None) -> AsyncIterator["Linear"]:
    """With the saved key, unless another is to be tried."""
    if_refused = "The key was refused, and has not been saved." if key else KEY.if_refused
    key = key or KEY.read()
    await asyncio.to_thread(importlib.import_module, "._client", __package__)
    from ._client import Linear

    async with Linear.with_key(key, if_refused) as linear:
        yield linear


async def linear_configure_auth(session: Session, force: bool = False) -> str:
    """Have the user enter a Linear API key in a masked prompt, when it is missing or, with force, to replace it.

    Never ask for a key in the conversation.
    """
    return await KEY.configure(session, _owner, force=force)


async def command(session: Session, text: str) -> str:
    """Enter a Linear API key, unseen by the model; --force replaces it"""
    if text.strip() not in ("", _FORCE):
        # What was typed may be a key, so it is not repeated.
        raise PikitError(f"Type {KEY.command} or {KEY.command} {_FORCE}, and then the key at the masked prompt.")
    return await linear_configure_auth(session, force=bool(text.strip()))


async def complete(_session: Session, text: str) -> list[str]:
    # Offered before anything is typed, it would be taken by the Enter that was meant to run the command.
    return [_FORCE] if text and text != _FORCE and _FORCE.startswith(text) else []


def status(_session: Session) -> str:
    try:
        KEY.read()
    except PikitError as error:
        return str(error)
    return "It has a key."


async def _owner(key: str) -> str:
    async with connect(key) as linear:
        viewer = await linear.query("{ viewer { name organization { name } } }")
    return one_line(f"{viewer['name']} of {viewer['organization']['name']}")
