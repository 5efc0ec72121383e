"""The key, and a client that carries it. httpx is imported only when a request is about to be made."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from pikit_core import ApiKey, one_line

if TYPE_CHECKING:
    from ._client import Linear

KEY = ApiKey("Linear", variable="LINEAR_API_KEY", field="key", where="https://linear.app/settings/account/security")
status = KEY.status


@asynccontextmanager
async def connect(key: str | None = None) -> AsyncIterator["Linear"]:
    """With the saved key, unless another is to be tried."""
    if_refused = "The key was refused, and has not been saved." if key else KEY.if_refused
    key = key or KEY.read()
    await asyncio.to_thread(importlib.import_module, "._client", __package__)
    from ._client import Linear

    async with Linear.with_key(key, if_refused) as linear:
        yield linear


async def owner_of(key: str) -> str:
    async with connect(key) as linear:
        viewer = await linear.query("{ viewer { name organization { name } } }")
    return one_line(f"{viewer['name']} of {viewer['organization']['name']}")
