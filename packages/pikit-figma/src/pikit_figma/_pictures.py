"""Renders and image fills: fetched once for each version, and copied to where the model can read them."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import filetype

from pikit_core import PikitError, ToolError
from pikit_core.http import HttpError

from ._api import Figma, PictureStore, in_batches
from ._assets import file_stem
from ._cache import digest
from ._source import Source

_LINK_SECONDS = 13 * 86400
"""Figma's links last 30 days for a render, and at most 14 for a fill."""
_BLANK_SECONDS = 3600
"""How long "no picture" is believed. An invisible icon would otherwise cost a call each time its screen is exported."""
_AT_ONCE = 8


@dataclass
class Picture:
    url: str | None = None
    file: Path | None = None
    size: int = 0
    sha256: str = ""
    problem: str = ""

    def __str__(self) -> str:
        if self.problem:
            return f"FAILED: {self.problem}"
        return f"{self.file} ({self.size:,} bytes, sha256 {self.sha256[:12]})" if self.file else str(self.url)


class Pictures:
    """Each method takes the names to save under, by node id or image reference. With no directory it gives links."""

    def __init__(self, source: Source, directory: Path | None) -> None:
        self._source = source
        self._folder = source.folder
        self._directory = directory
        self._saved: dict[str, Path] = {}

    async def renders(self, names: dict[str, str], kind: str, scale: float) -> dict[str, Picture]:
        source = self._source
        scale = scale if kind in ("png", "jpg") else 1

        async def ask(ids: Sequence[str]) -> dict[str, str | None]:
            async with Figma.connect(slow=True) as figma:
                query = {"ids": ",".join(ids), "format": kind, "scale": f"{scale:g}", "version": source.pinned}
                return dict.fromkeys(ids) | await figma.get(f"/v1/images/{source.key}", "images", **query)

        return await source.finish(self._get(names, (kind, float(scale), source.pinned), ask, kind))

    async def fills(self, names: dict[str, str]) -> dict[str, Picture]:
        async def ask(ids: Sequence[str]) -> dict[str, str | None]:
            async with Figma.connect() as figma:
                return dict.fromkeys(ids) | await figma.get(f"/v1/files/{self._source.key}/images", "meta", "images")

        return await self._source.finish(self._get(names, ("fills",), ask, None))

    async def _get(
        self,
        names: dict[str, str],
        purpose: tuple[object, ...],
        ask: Callable[[Sequence[str]], Awaitable[dict[str, str | None]]],
        suffix: str | None,
    ) -> dict[str, Picture]:
        if not names:
            return {}
        async with self._source.turn(purpose, [*names]):
            # A fill's reference is a hash of its content, which no version changes.
            shelf = f"extra-{digest(self._source.stamp, *purpose[:2]) if suffix else 'fills'}"
            files = {each: f"{shelf}-{digest(each)}" for each in names}
            now = time.time()
            links = {
                key: (url, at)
                for key, (url, at) in self._folder.recall(shelf).items()
                if now - at < (_LINK_SECONDS if url else _BLANK_SECONDS)
            }

            def is_held(key: str) -> bool:
                return bool(self._directory) and (self._folder.path / f"{shelf}-{digest(key)}").exists()

            missing = [each for each in names if each not in links and not is_held(each)]
            if suffix and len(missing) < len(names):
                self._source.warn_if_unconfirmed()
            pictures = {each: Picture() for each in names}
            if missing:
                wanted = await self._source.with_others(purpose, missing)
                wanted = [each for each in wanted if each not in links and not is_held(each)]
                try:
                    for batch in in_batches(wanted) if suffix else [wanted]:
                        links |= {key: (url, now) for key, url in (await ask(batch)).items() if url or suffix}
                except HttpError as error:
                    if not any(each in links or is_held(each) for each in names):
                        raise
                    for each in {*missing} - links.keys():
                        pictures[each].problem = str(error)
            for each, picture in pictures.items():
                picture.url = links[each][0] if each in links else None
                if not (picture.url or picture.problem or is_held(each)):
                    picture.problem = "Figma has no picture of it. It may be empty, invisible or not in the file."
            self._folder.remember(shelf, links)
            if self._directory:
                good = [each for each in names if not pictures[each].problem]
                if dead := await self._download({each: files[each] for each in good if not is_held(each)}, pictures):
                    self._folder.remember(shelf, {key: kept for key, kept in links.items() if key not in dead})
                for each in good:
                    if not pictures[each].problem:
                        await asyncio.to_thread(self._save, pictures[each], files[each], names[each], suffix)
            return pictures

    async def _download(self, files: dict[str, str], pictures: dict[str, Picture]) -> set[str]:
        """Returns those whose links are dead. Others are kept after a failure, since a new link costs a call."""
        dead, slots = set(), asyncio.Semaphore(_AT_ONCE)

        async def fetch(store: PictureStore, key: str) -> None:
            async with slots:
                try:
                    content = (await store.request("GET", str(pictures[key].url))).content
                    await asyncio.to_thread(self._folder.write, files[key], content)
                except PikitError as error:
                    pictures[key].problem = str(error)
                    if isinstance(error, HttpError) and error.status in (403, 404, 410):
                        dead.add(key)
                        pictures[key].problem = "Its link has expired. Ask again for a new one."

        if files:
            async with PictureStore.connect() as store:
                await asyncio.gather(*(fetch(store, key) for key in files))
        return dead

    def _save(self, picture: Picture, cached: str, name: str, suffix: str | None) -> None:
        """Equal pictures share a file, and no file that is there already is changed."""
        assert self._directory
        content = self._folder.read(cached) or b""
        picture.size, picture.sha256 = len(content), hashlib.sha256(content).hexdigest()
        suffix = suffix or getattr(filetype.image_match(content), "extension", "bin")
        stem = file_stem(name)
        try:
            self._directory.mkdir(parents=True, exist_ok=True)
            for each in (stem, f"{stem}-{picture.sha256[:8]}", f"{stem}-{picture.sha256[:32]}"):
                if picture.sha256 not in self._saved and _put(file := self._directory / f"{each}.{suffix}", content):
                    self._saved[picture.sha256] = file
        except OSError as error:
            raise ToolError(
                f"{self._directory} cannot be written: {error.strerror}. Give another outputDir."
            ) from error
        picture.file = self._saved.get(picture.sha256)
        picture.problem = "" if picture.file else "Other files have its names. Give another outputDir."


def _put(file: Path, content: bytes) -> bool:
    try:
        with file.open("xb") as stream:
            stream.write(content)
    except FileExistsError:
        return file.is_file() and not file.is_symlink() and file.read_bytes() == content
    return True
