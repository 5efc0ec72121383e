"""A feature's key in Pi's settings.json, as a pydantic model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, Generic, Self

from pydantic import ConfigDict, ValidationError, model_validator
from typing_extensions import TypeVar

from ._errors import SettingsError
from ._json_file import edit_json, read_json
from ._paths import agent_dir
from ._text import one_line
from ._versions import check_version
from ._wire import Wire

_COMMENT_PREFIXES = ("//", "$", "_")
_MAX_PROBLEMS_SHOWN = 5


def fold(key: str) -> str:
    """What keys have in common when they differ only in letter case, `_` or `-`."""
    return re.sub(r"(?<=\w)[_-]", "", key.strip()).casefold()


def spelling(values: Mapping[str, Any], key: str) -> str:
    """`key` as `values` spells it."""
    return key if key in values else next((each for each in values if fold(each) == fold(key)), key)


class Settings(Wire):
    """Base of a feature's settings and of the objects nested in them.

    Keys are camelCase in the file and match in any letter case. An unknown key is an error, since it is most
    often a misspelt one; keys that begin with `//`, `$` or `_` are comments.
    """

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        known = {fold(field.alias or name): field.alias or name for name, field in cls.model_fields.items()}
        matched: dict[str, Any] = {}
        for key, value in values.items():
            if key.startswith(_COMMENT_PREFIXES):
                continue
            if fold(key) not in known:
                raise ValueError(f'"{key}" is not a setting here. Use one of: {", ".join(known.values())}')
            if known[fold(key)] in matched:
                raise ValueError(f'"{key}" is given twice, in different spellings. Keep one')
            matched[known[fold(key)]] = value
        return matched

    @classmethod
    def load(cls, values: dict[str, Any], source: str | Path) -> Self:
        """For a file other than settings.json. An error names `source` and the key."""
        return SettingsKey("", cls).validate({Path(source): values})


S = TypeVar("S", bound=Settings, default=Any)


def settings_file(project: Path | None = None) -> Path:
    """The user's settings.json, or a project's."""
    return (project / ".pi" if project else agent_dir()) / "settings.json"


def is_trusted(project: Path) -> bool:
    """Pi's saved decision about a directory. Inside Pi, ask the session: a run can override it."""
    decisions = read_json(agent_dir() / "trust.json")
    project = project.resolve()
    saved = (decisions.get(str(directory)) for directory in (project, *project.parents))
    default = read_json(settings_file()).get("defaultProjectTrust") == "always"
    return next((decision for decision in saved if isinstance(decision, bool)), default)


def files_in_effect(project: Path, *, trusted: bool) -> tuple[Path, ...]:
    return (settings_file(), settings_file(project)) if trusted else (settings_file(),)


class SettingsKey(Generic[S]):
    """Reads and changes one top-level key."""

    def __init__(self, name: str, model: type[S]) -> None:
        self.name = name
        self.model = model

    def read(self, *files: Path) -> S:
        """Later files win; objects merge and lists replace, as in Pi."""
        return self.validate({file: self._section(file, read_json(file)) for file in files})

    @contextmanager
    def edit(self, file: Path) -> Iterator[dict[str, Any]]:
        """Change this key's raw object in one file. Nothing is written unless the result is valid."""
        with edit_json(file) as values:
            section = self._section(file, values)
            yield section
            self.validate({file: section})
            if section:
                values[spelling(values, self.name)] = section
            else:
                values.pop(spelling(values, self.name), None)

    def _section(self, file: Path, values: dict[str, Any]) -> dict[str, Any]:
        keys = [key for key in values if fold(key) == fold(self.name)]
        if len(keys) > 1:
            raise SettingsError(f"{file}: {' and '.join(keys)} are the same key. Keep one.")
        section = values[keys[0]] if keys else None
        if section is not None and not isinstance(section, dict):
            raise SettingsError(f"{file}: {self.name} must be an object. Put its keys between {{ and }}.")
        return section or {}

    def validate(self, sections: dict[Path, dict[str, Any]]) -> S:
        if "version" not in self.model.model_fields:
            sections = {file: _unversioned(file, section) for file, section in sections.items()}
        try:
            return self.model.model_validate(reduce(_merge, sections.values()))
        except ValidationError as error:
            problems = [self._explain(sections, each["loc"], each["msg"], each["input"]) for each in error.errors()]
            raise SettingsError("\n".join(problems[:_MAX_PROBLEMS_SHOWN])) from error

    def _explain(
        self, sections: dict[Path, dict[str, Any]], path: Sequence[int | str], message: str, found: Any
    ) -> str:
        # The culprit is the last file that reaches furthest along the path, or that has the key which is quoted.
        quoted = re.findall(r'"(.*?)"', message)[:1]
        file = max(reversed(sections), key=lambda each: _depth(sections[each], [*path, *quoted]))
        key = self.name + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
        message = message.removeprefix("Value error, ").replace("Field required", "This key is missing. Add it")
        message = re.sub(r"a valid dictionary( or instance of \w+)?", "an object", message)
        value = "" if isinstance(found, dict | list) else f", not {found!r}"
        return f"{file}: {key.lstrip('.')}{': ' * bool(key)}{one_line(message + value, 400)}."


def _unversioned(file: Path, section: dict[str, Any]) -> dict[str, Any]:
    check_version(section, file)
    return {key: value for key, value in section.items() if fold(key) != "version"}


def _merge(base: Any, override: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {spelling(base, key): _merge(base.get(spelling(base, key)), each) for key, each in override.items()}


def _depth(value: Any, path: Sequence[int | str]) -> int:
    for depth, part in enumerate(path):
        try:
            value = value[spelling(value, part) if isinstance(part, str) and isinstance(value, dict) else part]
        except (LookupError, TypeError):
            return depth
    return len(path)
