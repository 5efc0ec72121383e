"""Figma, read-only. Its tools are deferred, and only a session that looks for them loads it."""

from pathlib import Path

from pikit_core import Feature
from pikit_core.deferred import load_together

from ._settings import TOKEN, FigmaSettings
from ._tools import exporting, finding, reading

__all__ = ["feature"]

feature = Feature(
    "figma",
    settings=FigmaSettings,
    resources=Path(__file__).parent / "resources",
    demo="pikit_figma._demo:step",
    status="pikit_figma._settings:status",
)

for _module in (finding, reading, exporting):
    for _name, _function in vars(_module).items():
        if _name.startswith("figma_"):
            feature.tool(exposure="deferred", read_only=_module is not exporting)(_function)


async def _owner_of(token: str) -> str:
    from ._api import owner_of

    return await owner_of(token)


TOKEN.offer(feature, _owner_of)
load_together(feature)
