"""Changing files: an `edit` that takes batches and patches, and the project's fixers afterwards."""

from typing import Annotated

from pydantic import Field

from pikit_core import Feature, ToolOutput
from pikit_core.events import AgentBeforeSettle, Append

from ._arguments import Edit, FileEdit
from ._autofix import Written, Wrote
from ._settings import EditSession, EditSettings

__all__ = ["feature"]

feature = Feature("edit", settings=EditSettings, demo="pikit_edit._demo:step", status="pikit_edit._state:status")
_PATCH = (
    "Instead: *** Begin Patch, then *** Add File: / Update File: (Move to:, @@ hunks) / Delete File:, *** End Patch"
)


@feature.tool(exposure="inactive", sequential=True)
async def edit(
    session: EditSession,
    path: str | None = None,
    edits: list[Edit] | None = None,
    multi: Annotated[list[FileEdit] | None, Field(description="Edits in several files")] = None,
    patch: Annotated[str | None, Field(description=_PATCH)] = None,
) -> ToolOutput:
    """Replace text in one file (path, edits) or several (multi), or apply a patch. All files change or none.

    Each oldText must match one place in the file as it was before this call, and none may overlap.
    """
    from ._tool import run_edit

    return await run_edit(session, path, edits or [], multi or [], patch or "")


# An observer could run after `fix`, while the host is still starting.
@feature.intercept(Wrote, only=["write", "edit"], children=True)
async def note_files(session: EditSession, event: Wrote) -> None:
    session.state(Written).note(event)


@feature.intercept(AgentBeforeSettle, children=True, timeout=None)
async def fix(session: EditSession, event: AgentBeforeSettle) -> Append | None:
    return await session.state(Written).fix() if event.outcome == "completed" else None
