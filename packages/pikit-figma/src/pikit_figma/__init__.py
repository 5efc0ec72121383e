"""Figma, read-only. Its tools are deferred, and only a session that looks for them loads it."""

import re
from pathlib import Path

from pikit_core import Feature, ToolError, When
from pikit_core.events import MessageEnd

from ._call import Figma
from ._settings import TOKEN, FigmaSettings
from ._tools import exporting, finding, reading

__all__ = ["feature"]

feature = Feature(
    "figma", settings=FigmaSettings, resources=Path(__file__).parent / "resources", demo="pikit_figma._demo:step"
)

for _module in (finding, reading, exporting):
    for _name, _function in vars(_module).items():
        if _name.startswith("figma_"):
            feature.tool(exposure="deferred", read_only=_module is not exporting)(_function)


@feature.tool(exposure="deferred")
async def figma_configure_auth(session: Figma, force: bool = False) -> str:
    """Have the user enter a Figma token, unseen by you. force replaces one that was refused."""
    from ._api import owner_of

    return await TOKEN.configure(session, owner_of, force=force)


@feature.command("figma-auth", complete=lambda _session, _text: ["--force"])
async def _auth(session: Figma, text: str) -> str:
    """Enter a Figma token, masked; --force replaces it"""
    if text.strip() not in ("", "--force"):
        raise ToolError("Type /figma-auth or /figma-auth --force, and the token only when you are asked for it.")
    return await figma_configure_auth(session, force=bool(text.strip()))


_FOUND_FIRST = r"^Loaded \d+ tools?\..*\n- figma_"


@feature.intercept(MessageEnd, only=["toolResult"], children=True, when=When(text=_FOUND_FIRST))
async def _load_all(session: Figma, event: MessageEnd) -> None:
    """A search gives only eight, and loading the others later would cost the prompt cache again."""
    if re.match(_FOUND_FIRST, event.message.text):
        await session.set_tools_active([*feature.tools])
