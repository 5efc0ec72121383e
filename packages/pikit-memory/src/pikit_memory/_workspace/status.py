"""Whether this Pi keeps its sessions with the workspace."""

import os
from pathlib import Path

from .._handoff.artifacts import Artifacts
from .._settings import MemorySession
from .bucket import bucket_of
from .identity import ID_FILE, workspace_of


async def report(session: MemorySession) -> str:
    workspace = workspace_of(session.cwd)
    if not workspace.declared:
        return f"This project has no {ID_FILE}, so its sessions are tied to its path. Start Pi with `piw` to make one."
    bucket, actual = bucket_of(workspace), await _directory(session)
    if not actual:
        verdict = "This session is not saved."
    elif actual == bucket.resolve():
        verdict = "This session is in the workspace's bucket, and follows the project if it moves."
    else:
        verdict = "This session is outside the workspace's bucket. Start Pi with `piw` to use it."
    facts = {"Workspace": workspace.id, "Root": workspace.root, "Bucket": bucket, "Sessions": actual or "none"}
    return "\n".join([verdict, *(f"{name:<10} {value}" for name, value in facts.items())])


def tell_if_changed(session: MemorySession) -> None:
    workspace = workspace_of(session.cwd)
    if workspace.news:
        session.notify(workspace.news, "warning", once=True)
    workspace.keep_spare()


async def warn_if_outside(session: MemorySession) -> None:
    if os.environ.get("PIW_GUARD_DISABLE") == "1" or not session.settings.workspace_warning:
        return
    workspace, actual = workspace_of(session.cwd), await _directory(session)
    bucket = bucket_of(workspace).resolve()
    # Handoff makes the id file too, for people who may never have wanted piw.
    only_for_handoff = not bucket.exists() and Artifacts(workspace).directory.exists()
    if workspace.declared and actual and actual != bucket and not only_for_handoff:
        session.notify(
            f"This project has a {ID_FILE}, but this session is outside its bucket and will not follow it if it moves. "
            "Start Pi with `piw`, or set memory.workspaceWarning to false.",
            "warning",
            once=True,
        )


async def _directory(session: MemorySession) -> Path | None:
    return (session.cwd / await session.call("ctx.sessionManager.getSessionDir")).resolve() if session.file else None
