"""Tools that put a local file into Linear's storage."""

import asyncio
import mimetypes
import os
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from pikit_core import PikitError, Session, ToolError, agent_dir, one_line, tool_path

from ._access import connect
from ._comments import post_comment
from ._issues import find_issue
from ._parameters import IssueId

if TYPE_CHECKING:
    from ._client import Linear

FilePath = Annotated[str, Field(alias="filePath")]
ContentType = Annotated[str, Field(alias="contentType")]
MaxBytes = Annotated[int, Field(alias="maxBytes", ge=1, lt=2**31)]
MakePublic = Annotated[bool, Field(alias="makePublic", description="Readable by anyone, without logging in")]

_MAX_BYTES = 50 * 2**20
_PIECE_BYTES = 2**18
_SLOWEST_BYTES_A_SECOND = 50_000
_PREPARE = """mutation($name: String!, $type: String!, $size: Int!, $public: Boolean) {
    fileUpload(filename: $name, contentType: $type, size: $size, makePublic: $public) {
        success uploadFile { uploadUrl assetUrl headers { key value } } } }"""


async def linear_upload_file(
    session: Session,
    path: FilePath,
    filename: str = "",
    content_type: ContentType = "",
    max_bytes: MaxBytes = _MAX_BYTES,
    public: MakePublic = False,
) -> str:
    """Upload a local file to Linear, and get Markdown that embeds it in a description or comment."""
    file = await asyncio.to_thread(_File.at, path, session.cwd, filename, content_type, max_bytes)
    async with connect() as linear:
        return f"Uploaded {file.size:,} bytes: {file.markdown(await _upload(linear, file, public))}"


async def linear_upload_file_to_issue_comment(
    session: Session,
    issue: IssueId,
    path: FilePath,
    body: Annotated[str, Field(alias="commentBody", description="The file goes at {markdown} or {url}, or last")] = "",
    words: Annotated[str, Field(alias="altText")] = "",
    filename: str = "",
    content_type: ContentType = "",
    max_bytes: MaxBytes = _MAX_BYTES,
    public: MakePublic = False,
) -> str:
    """Attach a local file (screenshot, video, log) to a Linear issue, in a new comment."""
    file = await asyncio.to_thread(_File.at, path, session.cwd, filename, content_type, max_bytes)
    async with connect() as linear:
        name = (await find_issue(linear, issue))["identifier"]
        address = await _upload(linear, file, public)
        link = file.markdown(address, words)
        text, placed = re.subn(r"\{(markdown|url)\}", lambda found: address if found[1] == "url" else link, body)
        try:
            done = await post_comment(linear, name, text if placed else f"{body.rstrip()}\n\n{link}".lstrip("\n"))
        except PikitError as error:
            raise ToolError(f"The file is uploaded, as {link}, but the comment failed. {error}") from error
    return f"Uploaded {file.size:,} bytes: {link}\n{done}"


@dataclass(frozen=True)
class _File:
    path: Path
    name: str
    type: str
    size: int

    @classmethod
    def at(cls, given: str, cwd: Path, name: str, content_type: str, max_bytes: int) -> "_File":
        if re.search(r"[\n\0]|^(?!file:)\w+://", given):
            raise ToolError("filePath must be the path of a local file, on one line.")
        path = tool_path(given, cwd)
        if not os.path.isfile(path):
            other = tool_path(given, cwd, existing=True)
            raise ToolError(f"{path} is not a file." + f" Is it {str(other)!a}?" * os.path.isfile(other))
        credentials = [agent_dir() / each for each in ("auth.json", "mcp-auth.json")]
        if any(each.exists() and each.samefile(path) for each in credentials):
            raise ToolError(f"{path} holds Pi's credentials, and is never uploaded.")
        if not os.access(path, os.R_OK):
            raise ToolError(f"{path} cannot be read. Check its permissions.")
        if not (size := path.stat().st_size):
            raise ToolError(f"{path} is empty.")
        if size > max_bytes:
            raise ToolError(f"{path} has {size:,} bytes, and maxBytes is {max_bytes:,}. Raise that, or send less.")
        if content_type and not re.fullmatch(r"[\w.+-]+/[\w.+-]+(;[ -~]*)?", content_type, re.ASCII):
            raise ToolError("contentType must be a media type, such as image/png.")
        guessed, packing = mimetypes.guess_type(path)
        kind = content_type or (None if packing else guessed) or "application/octet-stream"
        return cls(path, one_line(name or path.name, 255), kind, size)

    def markdown(self, address: str, words: str = "") -> str:
        label = re.sub(r"[\\\[\]`<*]", r"\\\g<0>", one_line(words or self.name, 255))
        return f"{'!' * self.type.startswith('image/')}[{label}]({address})"

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Exactly the size that was announced, though a log may have grown since."""
        with await asyncio.to_thread(self.path.open, "rb") as source:
            left = self.size
            while left:
                if not (piece := await asyncio.to_thread(source.read, min(left, _PIECE_BYTES))):
                    raise ToolError(f"{self.path} shrank while it was being sent. Try again.")
                left -= len(piece)
                yield piece


async def _upload(linear: "Linear", file: _File, public: bool) -> str:
    """Returns the file's lasting address. The signed one, to which it is sent, stays out of replies and errors."""
    from pikit_core.http import Client, HttpError

    from ._client import is_confidential

    prepared = await linear.query(_PREPARE, name=file.name, type=file.type, size=file.size, public=public)
    if not (place := prepared["uploadFile"]) or not is_confidential(place["uploadUrl"]):
        raise ToolError("Linear named no safe place for the file, and nothing was sent. Try again later.")
    headers = {"content-type": file.type, **{each["key"].lower(): each["value"] for each in place["headers"]}}
    headers["content-length"] = str(file.size)
    try:
        async with Client("Linear's storage", timeout=30 + file.size // _SLOWEST_BYTES_A_SECOND) as storage:
            await storage.request("PUT", place["uploadUrl"], headers=headers, content=file)
    except HttpError as error:
        cause = f"HTTP {error.status}" if error.status else "no answer"
        raise ToolError(
            f"The file did not reach Linear's storage ({cause}), and nothing was posted. Try again."
        ) from None
    return str(place["assetUrl"])
