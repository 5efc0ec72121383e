"""Keeps zero-access files out of the result of a call that reads many files without naming them: a search, a diff.

A line that names its file is judged by that name. Any other is compared with the zero-access files that the call could
have read, which are looked for only then.
"""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import PurePath

from ._effects import ANY, Access, Effects, is_known
from ._names import DISPOSABLE
from ._rules_file import PathPattern
from ._secrets.redactor import read_text

MAX_ENTRIES = 100_000
MAX_CHARS = 16 * 1024 * 1024
_MAX_NAME = 500
_MIN_PIECE, _MIN_LINE = 4, 8
_AFTER_NAME = re.compile(r"[:\0]|-\d*-?")
_LINE_NUMBERS = re.compile(r"^(?:\s*\d+[\s:-])+")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_DIFF = re.compile(r'diff --(?:git "?\w/(.*?)"? "?\w/(.*?)"?|(?:cc|combined) "?(.*?)"?)$')
_IN_DIFF = re.compile(r"[-+ @\\]|index |(old|new|deleted) |(dis)?similarity |rename |copy |Binary ")
_WORKTREE = re.compile(r"/\.pi/worktrees/[^/]+")
_WITHHELD = "[The gate withheld lines from files in zeroAccessPaths.]"
_UNCHECKED = "[The gate withheld lines that name no file: too many files to check. Have the search print file names.]"


class Sieve:
    def __init__(
        self, patterns: Sequence[PathPattern], effects: Effects, cwd: str, project: str, lifted: Callable[[str], bool]
    ) -> None:
        """`lifted` says whether the user has allowed this call a path."""
        self._patterns = patterns
        self._project = project
        self._lifted = lifted
        self._effects = effects
        self._cwd = cwd
        self._is_barred = cache(self._judge)
        self._file_called = cache(self._find)
        self.sift = cache(self._sift)

    @cached_property
    def searched(self) -> set[str]:
        """The directories that the call reads as a whole."""
        read = {touch.path for touch in self._effects.touches if touch.access is Access.READ} | self._effects.searched
        stems = {path.partition(f"/{ANY}")[0] for path in read}
        paths = [each for stem in stems if is_known(stem) for each in (stem, *glob.glob(stem))]
        return {os.path.normpath(each) for each in paths if os.path.isdir(each)}

    def _sift(self, text: str) -> str:
        if not self.searched and "diff --" not in text:
            return text
        kept: list[str] = []
        for line, notice in self._sifted(text):
            if not notice or kept[-1:] != [notice]:
                kept.append(notice or line)
        return "\n".join(kept)

    def _sifted(self, text: str) -> Iterator[tuple[str, str]]:
        """Each line, with what is to stand in its place if anything is."""
        in_barred_diff = False
        for line in text.split("\n"):
            plain = _COLOUR.sub("", line)
            if header := _DIFF.match(plain):
                # The file may no longer exist, and git names it from the top of the project.
                names = [os.path.join(self._project, name) for name in header.groups() if name]
                in_barred_diff = any(map(self._is_barred, names))
                yield line, ""
            elif in_barred_diff := in_barred_diff and bool(_IN_DIFF.match(plain)):
                yield line, _WITHHELD
            else:
                yield line, self._objection(plain) if self.searched else ""

    def _objection(self, line: str) -> str:
        files: list[str] = []
        # A hyphen may be part of a longer name, and so settles nothing.
        for found in _AFTER_NAME.finditer(line, 1, _MAX_NAME):
            files += (named := self._file_called(line[: found.start()]))
            if named and found[0] == ":":
                break
        if files:
            return _WITHHELD * any(map(self._is_barred, files))
        piece = _LINE_NUMBERS.sub("", line).strip()
        if len(piece) < _MIN_PIECE or self._file_called(line):
            return ""
        if self._barred_content is None:
            return _UNCHECKED
        return _WITHHELD * (piece in self._barred_content or self._has_barred_line(line))

    def _has_barred_line(self, line: str) -> bool:
        """As in `rg --json`, or where a pipeline has put something before it."""
        starts = self._lines_by_start
        return any(
            line.startswith(each, index)
            for index in range(len(line) if starts else 0)
            for each in starts.get(line[index : index + _MIN_LINE], ())
        )

    @cached_property
    def _lines_by_start(self) -> dict[str, list[str]]:
        starts: dict[str, list[str]] = {}
        for line in {*map(str.strip, (self._barred_content or "").splitlines())}:
            if len(line) >= _MIN_LINE:
                starts.setdefault(line[:_MIN_LINE], []).append(line)
        return starts

    @cached_property
    def _bases(self) -> set[str]:
        """What a name in the output may be relative to."""
        return {self._cwd, *self.searched, *(str(up) for each in self.searched for up in PurePath(each).parents)}

    def _find(self, name: str) -> list[str]:
        return [path for path in {os.path.join(base, name) for base in self._bases} if os.path.isfile(path)]

    def _judge(self, path: str) -> bool:
        spellings = {os.path.normpath(path), os.path.realpath(path)}
        # A search of the main checkout also reaches the copies in its worktrees.
        spellings |= {_WORKTREE.sub("", each) for each in spellings}
        barred = [each for each in spellings if any(pattern.matches(each, self._project) for pattern in self._patterns)]
        return not all(map(self._lifted, barred))

    @cached_property
    def _barred_content(self) -> str | None:
        """None if there is too much to look through."""
        suspect = re.compile("|".join(each.stem for each in self._patterns), re.IGNORECASE)
        directories, texts, entries, size = [*map(os.path.realpath, self.searched)], [], 0, 0
        for directory in directories:
            with suppress(OSError):
                for entry in os.scandir(directory):
                    entries += 1
                    barred = (suspect.search(entry.path) or entry.is_symlink()) and self._is_barred(entry.path)
                    if entry.is_dir(follow_symlinks=False):
                        skipped = entry.name == ".git" or DISPOSABLE.search(f"/{entry.name}")
                        directories += [entry.path] * bool(barred or not skipped)
                    elif barred:
                        texts.append(read_text(entry.path, MAX_CHARS + 1))
                        size += len(texts[-1])
                    if entries > MAX_ENTRIES or size > MAX_CHARS:
                        return None
        return "\n".join(texts)
