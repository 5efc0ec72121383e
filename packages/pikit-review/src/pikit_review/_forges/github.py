"""A pull request, through gh."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel

from pikit_core import plural
from pikit_core.git import gh

from .._diff import FileDiff, State, parse_hunks
from .base import SECONDS, Comment, Forge, Revision

_STATES: dict[str, State] = {"added": "added", "copied": "added", "removed": "deleted", "renamed": "renamed"}
_RULE = "\n\n---\n\n"
# GitHub refuses more than 65,536.
_MAX_BODY_CHARS = 60_000


class _Commit(BaseModel):
    sha: str


class _Pull(BaseModel):
    title: str
    body: str | None = None
    head: _Commit
    base: _Commit
    changed_files: int


class _Comparison(BaseModel):
    merge_base_commit: _Commit


class _File(BaseModel):
    filename: str
    previous_filename: str | None = None
    status: str
    changes: int
    patch: str | None = None


class _Said(BaseModel):
    body: str | None = None


class _Link(BaseModel):
    url: str


class GitHub(Forge):
    program, sign, route = "gh", "#", "pull"

    @classmethod
    async def url_of(cls, number: str, cwd: Path) -> str:
        """In the repository that gh takes this checkout for."""
        return cls._checked(_Link, await gh("pr", "view", number, "--json", "url", cwd=cwd)).url

    @property
    def _path(self) -> str:
        return f"repos/{self.project}/pulls/{self.number}"

    async def revision(self) -> Revision:
        pull = await self._get(_Pull, self._path)
        about = f"{pull.title}\n\n{pull.body or ''}"
        return Revision(about, pull.head.sha, pull.base.sha, pull.base.sha, pull.changed_files)

    async def content(self, path: str, commit: str) -> str:
        address = f"repos/{self.project}/contents/{quote(path)}?ref={commit}"
        return (await self._api(address, "-H", "Accept: application/vnd.github.raw")).body

    async def said(self) -> str:
        lists = [await self._list(_Said, f"{self._path}/{kind}?per_page=100") for kind in ("reviews", "comments")]
        return "\n".join(each.body or "" for listed in lists for each in listed)

    def batches(self, comments: Sequence[Comment]) -> list[list[Comment]]:
        """One review, and so one notification for its author, unless its body cannot hold those without a line."""
        batches: list[list[Comment]] = []
        room = 0
        for comment in comments:
            size = 0 if comment.span else len(comment.text) + len(_RULE)
            if not batches or size > room:
                batches.append([])
                room = _MAX_BODY_CHARS
            batches[-1].append(comment)
            room -= size
        return batches

    async def post(self, revision: Revision, batch: Sequence[Comment]) -> None:
        summary = [f"Review: {plural(len(batch), 'finding')}.", *(each.text for each in batch if not each.span)]
        review = {"commit_id": revision.head, "event": "COMMENT", "body": _RULE.join(summary)}
        await self._post(
            f"{self._path}/reviews", {**review, "comments": [_inline(each) for each in batch if each.span]}
        )

    async def _files(self) -> list[FileDiff]:
        return [
            FileDiff(
                each.filename,
                each.previous_filename or each.filename,
                _STATES.get(each.status, "changed"),
                parse_hunks(each.patch or ""),
                inline=bool(each.patch) or (each.status == "renamed" and not each.changes),
            )
            for each in await self._list(_File, f"{self._path}/files?per_page=100")
        ]

    async def _fork(self, revision: Revision) -> str:
        path = f"repos/{self.project}/compare/{revision.base}...{revision.head}?per_page=1"
        return (await self._get(_Comparison, path)).merge_base_commit.sha

    @staticmethod
    async def _run(*arguments: str, cwd: Path | None = None) -> str:
        return await gh(*arguments, cwd=cwd, timeout=SECONDS)


def _inline(comment: Comment) -> dict[str, Any]:
    assert comment.span
    lines = comment.file.lines_of(comment.span)
    # An unchanged line is addressed on the right, whichever side it was counted on.
    ends = [(line.old, "LEFT") if line.sign == "-" else (line.new, "RIGHT") for line in (lines[0], lines[-1])]
    fields = {"path": comment.file.path, "body": comment.text, "line": ends[1][0], "side": ends[1][1]}
    one_sided = len(lines) > 1 and ends[0][1] == ends[1][1]
    return fields | ({"start_line": ends[0][0], "start_side": ends[0][1]} if one_sided else {})
