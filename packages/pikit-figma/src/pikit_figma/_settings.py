"""The `figma` key of settings.json, and the token."""

from pydantic import Field

from pikit_core import ApiKey, Settings

TOKEN = ApiKey(
    "Figma",
    variable="FIGMA_TOKEN",
    field="token",
    where="Figma's Settings > Security, with read access to file content and file metadata",
)
status = TOKEN.status


class FigmaSettings(Settings):
    refetch: bool = True
    """Whether a file that has changed is fetched again without being asked for."""
    recheck_seconds: float = Field(10, ge=0, le=3600)
    """How long one look at a file's version holds. The poorest seats may look only a few times a minute."""
    cache_megabytes: float = Field(500, ge=0)
