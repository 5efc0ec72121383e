"""What one host process holds for all of its sessions."""

import gc
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._errors import FeatureError, SettingsError
from ._feature import Feature
from ._peer import Peer
from ._settings import S, SettingsKey
from ._sources import Source, core_stamps

if TYPE_CHECKING:
    from ._link import Link

_log = logging.getLogger(__name__)


class Runtime:
    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.links: dict[str, Link] = {}
        self.shared: dict[Callable[[], Any], Any] = {}
        self.said: set[str] = set()
        self._core = core_stamps()
        self._fingerprints: dict[Source, str] = {}
        self._features: dict[Source, Feature[Any] | str] = {}
        self._settings: dict[tuple[SettingsKey[Any], tuple[Path, ...]], tuple[object, Any]] = {}

    def fingerprint(self, source: Source) -> str:
        """Of the code that this process runs, which is what it first saw."""
        if source not in self._fingerprints:
            self._fingerprints[source] = source.fingerprint(self._core)
        return self._fingerprints[source]

    def outdated(self) -> bool:
        failed = any(isinstance(feature, str) for feature in self._features.values())
        core = core_stamps()
        return failed or any(source.fingerprint(core) != seen for source, seen in self._fingerprints.items())

    def has_loaded(self, source: Source) -> bool:
        return source in self._features

    def feature(self, source: Source) -> Feature[Any]:
        """Import on first use. A failure is remembered, and raised at every use."""
        if source not in self._features:
            self.fingerprint(source)
            try:
                self._features[source] = source.load()
                # Modules live for good, and searching them for garbage would stall some later call.
                gc.freeze()
            except FeatureError as error:
                _log.exception("Could not load %s", source.target)
                self._features[source] = str(error)
        if isinstance(feature := self._features[source], str):
            raise FeatureError(feature)
        return feature

    def settings(self, key: SettingsKey[S], files: tuple[Path, ...], warn: Callable[[str], None]) -> S:
        """Read again only after a change. An edit that breaks a file leaves the last good values in effect."""
        stamp = [_stamp(file) for file in files]
        cached: tuple[object, S | None] = self._settings.get((key, files), (None, None))
        seen, known = cached
        if known is not None and seen == stamp:
            return known
        try:
            known = key.read(*files)
        except SettingsError as error:
            if known is None:
                raise
            warn(f"{error} Until then the earlier {key.name} settings apply.")
        self._settings[key, files] = (stamp, known)
        return known


def _stamp(file: Path) -> tuple[int, int, int] | None:
    with suppress(OSError):
        status = os.stat(file)
        return status.st_ino, status.st_mtime_ns, status.st_size
    return None
