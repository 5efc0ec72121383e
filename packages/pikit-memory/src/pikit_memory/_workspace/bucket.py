"""The directory of a workspace's sessions.

Pi lists only the sessions whose header names the current directory, even in a directory that it was given. So after a
move the headers are brought up to date.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pikit_core import PikitError, agent_dir, check_version, edit_json, read_json

from .._files import home_from, turn_in
from .identity import Workspace, workspace_of

_VERSION = 1
_MAX_HEADER_BYTES = 64 * 1024


def bucket_of(workspace: Workspace) -> Path:
    return home_from("PI_WORKSPACES_DIR", agent_dir() / "workspaces") / workspace.id


def follow_move(workspace: Workspace, bucket: Path) -> int:
    """Point the sessions from where the workspace was at where it is. Returns how many there were."""
    with turn_in(bucket):
        file = bucket / "roots.json"
        record = read_json(file)
        check_version(record, file, _VERSION)
        roots = [Path(each) for each in record.get("roots", ())]
        left = [root for root in roots if root != workspace.root and not _still_there(root, workspace)]
        headers = dict(_headers(bucket)) if left or not record else {}
        if not record:
            # Nothing says where it was, so the outermost directories that are gone stand for that.
            places = {Path(header["cwd"]) for header in headers.values()}
            gone = {each for each in places if not each.exists() and not each.is_relative_to(workspace.root)}
            left = [each for each in gone if not gone & {*each.parents}]
        moved, unfinished = 0, set()
        for session, header in headers.items():
            cwd = Path(header["cwd"])
            was = max((root for root in left if cwd.is_relative_to(root)), default=None)
            # A workspace may have moved to a place inside its old one, or the reverse.
            if not was or (cwd.is_relative_to(workspace.root) and workspace.root.is_relative_to(was)):
                continue
            if _replace_header(session, header | {"cwd": str(workspace.root / cwd.relative_to(was))}):
                moved += 1
            else:
                unfinished.add(was)
        with edit_json(file) as values:
            values.update(version=_VERSION, roots=sorted(map(str, {*roots} - {*left} | unfinished | {workspace.root})))
    return moved


def _still_there(root: Path, workspace: Workspace) -> bool:
    """As after a copy, or a second clone. A symlink to the new place does not count."""
    with suppress(PikitError):
        there = workspace_of(root)
        return root.is_dir() and (there.root, there.id) == (root, workspace.id)
    return True


def _headers(bucket: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    for session in bucket.glob("*.jsonl"):
        with suppress(OSError, ValueError, KeyError, TypeError), session.open("rb") as lines:
            header = json.loads(lines.readline(_MAX_HEADER_BYTES))
            if header["type"] == "session" and os.path.isabs(header["cwd"]):
                yield session, header


def _replace_header(session: Path, header: dict[str, Any]) -> bool:
    """False if a running Pi wrote to it meanwhile. Its time is kept, because `pi -c` goes by that."""
    before, draft = session.stat(), session.with_suffix(".moving")
    try:
        with session.open("rb") as source, draft.open("wb") as copy:
            source.readline()
            copy.write(f"{json.dumps(header, separators=(',', ':'))}\n".encode())
            shutil.copyfileobj(source, copy)
            copy.flush()
            os.fsync(copy.fileno())
        shutil.copystat(session, draft)
        if untouched := session.stat().st_size == before.st_size:
            draft.replace(session)
        return untouched
    finally:
        draft.unlink(missing_ok=True)
