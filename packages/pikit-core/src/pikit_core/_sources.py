"""Finding features, and importing them."""

import hashlib
import importlib.util
import os
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import FeatureError, describe
from ._feature import Feature

CORE = "core"


@dataclass(frozen=True)
class Source:
    """Where a feature is: `module:attribute`, or the absolute path of a file that defines `feature`."""

    target: str

    def load(self) -> Feature[Any]:
        try:
            feature = self._run_file() if os.path.isabs(self.target) else pkgutil.resolve_name(self.target)
        except (Exception, SystemExit) as error:
            raise FeatureError(f"{self.target} could not be loaded: {describe(error)}") from error
        if not isinstance(feature, Feature):
            raise FeatureError(f'{self.target} is not a feature. Define one: feature = Feature("name")')
        return feature

    @property
    def origin(self) -> str:
        """The file of a feature that has been loaded."""
        return self.target if os.path.isabs(self.target) else str(sys.modules[self.target.partition(":")[0]].__file__)

    def fingerprint(self, core: Sequence[str] = ()) -> str:
        """Changes with the interpreter, the feature's code or core's, and is found without importing the feature.

        `core` is what `core_stamps` gave, where several are wanted at once.
        """
        stamps = [*(core or core_stamps())]
        for root in self._roots():
            stamps += sorted(_stamps(root))
        return hashlib.sha256(os.fsencode("\n".join(stamps))).hexdigest()[:16]

    def _roots(self) -> list[str]:
        if os.path.isabs(self.target):
            return [self.target]
        spec = importlib.util.find_spec(self.target.partition(":")[0].partition(".")[0])
        return list(spec.submodule_search_locations or [spec.origin or ""]) if spec else []

    def _run_file(self) -> object:
        name = f"pikit_file_{hashlib.sha256(os.fsencode(self.target)).hexdigest()[:8]}"
        module = sys.modules[name] = type(sys)(name)
        module.__file__ = self.target
        # Not imported: that would leave __pycache__ in the user's project, and could run stale bytecode.
        exec(compile(Path(self.target).read_bytes(), self.target, "exec"), module.__dict__)
        return getattr(module, "feature", None)


def core_stamps() -> list[str]:
    return [sys.executable, *sorted(_stamps(os.path.dirname(__file__)))]


def _stamps(root: str) -> Iterator[str]:
    if os.path.isfile(root):
        yield _stamp(root)
    elif os.path.isdir(root):
        for entry in os.scandir(root):
            if entry.name.endswith((".py", ".ts")) and entry.is_file():
                yield _stamp(entry.path)
            elif entry.name.isidentifier() and entry.name != "__pycache__" and entry.is_dir():
                yield from _stamps(entry.path)


def _stamp(file: str) -> str:
    status = os.stat(file)
    return f"{file} {status.st_mtime_ns} {status.st_size}"


def installed_sources() -> dict[str, Source]:
    """The features of this Python environment, by name, core first."""
    from importlib.metadata import entry_points

    found = sorted(entry_points(group="pikit.features"), key=lambda point: (point.name != CORE, point.name))
    return {point.name: Source(point.value) for point in found}


def resolve_sources(names: list[str]) -> list[Source]:
    """Core and the features named, by name or by file; with no names, all that are installed."""
    installed = installed_sources()
    sources = [installed[CORE]]
    for name in names or installed:
        if name.endswith(".py"):
            sources.append(Source(str(Path(name).expanduser().absolute())))
        elif source := installed.get(feature_name(name)):
            sources.append(source)
        else:
            raise FeatureError(
                f"No feature called {name} is installed in {sys.prefix}. It has: {', '.join(installed)}. "
                "Install the feature's Python package there, or name a .py file."
            )
    return list(dict.fromkeys(sources))


def feature_name(given: str) -> str:
    """People also call a feature by its package's name."""
    return given.lower().removeprefix("pikit-")
