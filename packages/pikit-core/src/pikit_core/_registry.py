"""Registering features with Pi: a package directory each, and an entry in `packages` of settings.json."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ._errors import FeatureError, PikitError, SettingsError
from ._feature import Feature
from ._json_file import edit_json, read_json
from ._manifest import MANIFEST, write_package
from ._paths import state_dir
from ._pi import find_pi
from ._settings import settings_file
from ._sources import CORE, Source, resolve_sources
from .events import BeforeAgentStart


def write_packages(root: Path, sources: Iterable[Source]) -> tuple[dict[Path, Feature[Any]], list[FeatureError]]:
    """The features that load, by package directory, and the errors of those that do not."""
    written: dict[Path, Feature[Any]] = {}
    errors = []
    for source in sources:
        try:
            feature = source.load()
            if (directory := root / f"pikit-{feature.name}") in written:
                raise FeatureError(f"{source.target} is a second feature called {feature.name}. Rename it.")
            write_package(directory, source, feature)
            written[directory] = feature
        except FeatureError as error:
            errors.append(error)
    return dict(sorted(written.items(), key=lambda each: _loading_order(each[1]))), errors


def _loading_order(feature: Feature[Any]) -> tuple[bool, bool]:
    """Those for which the first request may wait come early, so that they start the host while Pi loads the rest."""
    prepares = any(hook.event is BeforeAgentStart and hook.when.files for hook in feature.hooks)
    return feature.name != CORE, not (feature.virtual_models or prepares)


def extension_options(features: list[str]) -> list[str]:
    """What makes Pi load these features, or all that are installed, without their being registered."""
    sources = resolve_sources(features)
    # Apart for each environment and choice of features: two files may both define a feature called `scratch`.
    key = hashlib.sha256(os.fsencode(repr((sys.executable, sources)))).hexdigest()[:12]
    written, errors = write_packages(state_dir() / "run" / key, sources)
    if errors:
        raise FeatureError("\n".join(map(str, errors)))
    return [word for path in written for word in ("--extension", str(path))]


def pi_with(feature: str) -> list[str]:
    """The command that starts Pi with this feature loaded, whether or not it is registered."""
    return [find_pi(), *([] if feature in Registry().registered() else extension_options([feature]))]


class Registry:
    """The user's registrations, or one project's."""

    def __init__(self, project: Path | None = None) -> None:
        self.project = project
        self.file = settings_file(project)
        self.root = self.file.parent / "pikit" / "packages"

    def registered(self) -> dict[str, Path]:
        entries = self._entries(read_json(self.file))
        return {name: self.root / f"pikit-{name}" for entry in entries if (name := self._name_of(entry))}

    def install(self, sources: Iterable[Source]) -> tuple[list[str], list[FeatureError]]:
        known = self.registered()
        if self.project:
            self.root.mkdir(parents=True, exist_ok=True)
            # Manifests name this machine's Python.
            (self.root / ".gitignore").write_text("*\n")
        else:
            state_dir()
        written, errors = write_packages(self.root, sources)
        if errors and len(written) == 1 and CORE not in known:
            # Core comes along with a feature, and none of those loaded.
            shutil.rmtree(written.popitem()[0])
        with edit_json(self.file) as values:
            entries = self._entries(values)
            present = {self._name_of(entry) for entry in entries}
            for directory, feature in written.items():
                if feature.name not in present:
                    values["packages"] = entries = [*entries, f"./{directory.relative_to(self.file.parent)}"]
                for installer in feature.installers:
                    installer(values)
        return [feature.name for feature in written.values()], errors

    def uninstall(self, names: Iterable[str]) -> list[str]:
        """Core goes with the last feature. Settings and stored state are the user's, and stay."""
        registered = self.registered()
        leaving = {name: registered[name] for name in names if name in registered}
        if leaving and registered.keys() - leaving.keys() == {CORE}:
            leaving[CORE] = registered[CORE]
        if not leaving:
            return []
        uninstallers = []
        for directory in leaving.values():
            # A feature whose code is gone or broken must still be removable.
            with suppress(PikitError, KeyError):
                uninstallers += Source(read_json(directory / MANIFEST)["target"]).load().uninstallers
        with edit_json(self.file) as values:
            values["packages"] = [entry for entry in self._entries(values) if self._name_of(entry) not in leaving]
            if not values["packages"]:
                del values["packages"]
            for uninstaller in uninstallers:
                uninstaller(values)
        for directory in leaving.values():
            shutil.rmtree(directory, ignore_errors=True)
        return [*leaving]

    def _entries(self, values: dict[str, Any]) -> list[Any]:
        entries = values.get("packages") or []
        if not isinstance(entries, list):
            raise SettingsError(f"{self.file}: packages must be a list. Put its entries between [ and ].")
        return entries

    def _name_of(self, entry: object) -> str | None:
        """`pi config` turns an entry into an object when the user toggles a part of it."""
        source = entry.get("source") if isinstance(entry, dict) else entry
        if not isinstance(source, str):
            return None
        path = Path(os.path.normpath(self.file.parent / os.path.expanduser(source)))
        return path.name.removeprefix("pikit-") if path.parent == self.root else None
