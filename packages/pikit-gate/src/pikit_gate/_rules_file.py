"""damage-control-rules.yaml: the user's own patterns and protected paths."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError, field_validator

from pikit_core import Settings, SettingsError

from ._effects import ANY, Access, Bar, Finding, Level, Touch
from ._names import expand_home, is_template, within
from ._places import Places

_MAX_BYTES = 1024 * 1024
_MAX_SEARCHED = 2000


# Rules are pasted from web pages, and a no-break space would quietly keep one from ever matching.
_PlainSpaces = BeforeValidator(lambda text: text.replace("\xa0", " ") if isinstance(text, str) else text)
_Entry = Annotated[str, _PlainSpaces]


class BashPattern(Settings):
    pattern: Annotated[re.Pattern[str], _PlainSpaces]
    reason: str = "it matches a forbidden pattern"
    ask: bool = False


class RulesFile(Settings):
    bash_tool_patterns: list[BashPattern] = []
    zero_access_paths: list[_Entry] = []
    read_only_paths: list[_Entry] = []
    no_delete_paths: list[_Entry] = []

    @field_validator("*", mode="before")
    @classmethod
    def _empty_key_is_empty_list(cls, value: Any) -> Any:
        return value or []


@dataclass(frozen=True)
class PathPattern:
    """An entry of a path list, or the pattern of an `/allow`."""

    entry: str
    regex: re.Pattern[str]
    anchor: str
    """Where it is, taken as a path from the project."""
    anchored: bool

    @classmethod
    def of(cls, entry: str, cwd: str, home: str) -> "PathPattern":
        path = expand_home(entry.strip(), home)
        anchored = path.startswith(("/", "./", "../")) or (path.endswith("/") and "*" not in path)
        path = os.path.realpath(os.path.join(cwd, path)) if anchored else path.rstrip("/")
        body = re.sub(r"(\\\*)+", ".*", re.escape(path.rstrip("/")).replace(r"\*\*/", r"\*"))
        # `.env` also stands for `.env.local`.
        variant = r"|(?P<variant>\.)" * path.startswith(".")
        regex = f"^{body}(/|$)" if anchored else f"/{body}(/|${variant})"
        return cls(entry, re.compile(regex, re.IGNORECASE), os.path.join(cwd, path), anchored)

    @property
    def stem(self) -> str:
        """An expression that is quick to search for, and is found in every path that matches."""
        return re.escape(max(os.path.basename(self.anchor).split("*"), key=len))

    def matches(self, path: str, project: str) -> bool:
        """The directories above the project are no part of its files' names."""
        name = path if self.anchored or not within(path, project) else path.removeprefix(project)
        found = self.regex.search(name.replace(ANY, "*"))
        return bool(found) and not (found and found.groupdict().get("variant") and is_template(path))

    def lies_beneath(self, directory: str) -> bool:
        places = (self.anchor, os.path.join(directory, self.entry))
        return any(within(place, directory) and os.path.lexists(place) for place in places)

    def is_among(self, path: str) -> bool:
        """Whether a search such as find's, which `path` stands for, would turn up a file of this entry."""
        root, searched, name = path.partition(f"/{ANY}")
        if not searched or not within(self.anchor, root) or not os.path.lexists(self.anchor):
            return False
        files = (file for _, _, files in os.walk(self.anchor) for file in files)
        wanted = os.path.basename(name) or "*"
        return any(fnmatchcase(file, wanted) for file in (os.path.basename(self.anchor), *islice(files, _MAX_SEARCHED)))


class Rules:
    def __init__(self, file: Path, content: RulesFile, cwd: str, home: str) -> None:
        self.file = file
        self._patterns = content.bash_tool_patterns
        self._lists = {
            kind: [PathPattern.of(entry, cwd, home) for entry in entries if entry.strip()]
            for kind, entries in (
                ("zeroAccessPaths", content.zero_access_paths),
                ("readOnlyPaths", content.read_only_paths),
                ("noDeletePaths", content.no_delete_paths),
            )
        }

    @property
    def zero_access(self) -> list[PathPattern]:
        return self._lists["zeroAccessPaths"]

    def judge_command(self, command: str) -> Iterator[Finding]:
        for rule in self._patterns:
            if found := rule.pattern.search(command):
                bar = Bar.ASK_EACH_TIME if rule.ask else Bar.REFUSE
                yield Finding(
                    Level.HIGH,
                    f"breaks a rule of {self.file.name}: {rule.reason}",
                    found[0],
                    bar=bar,
                    from_rules_file=True,
                )
                return

    def judge_path(self, touch: Touch, path: str, places: Places, *, mystery: bool) -> Iterator[Finding]:
        """`mystery` says that the program is unknown, so that naming a path may be changing it."""
        access = touch.access
        removes = access.destroys or access is Access.MOVE
        applies = {
            "zeroAccessPaths": access is not Access.WORK,
            "readOnlyPaths": access.changes or (mystery and access is Access.USE),
            "noDeletePaths": removes,
        }
        for kind, patterns in self._lists.items():
            for pattern in patterns if applies[kind] else ():
                whole = access in (Access.PURGE, Access.MOVE) and pattern.lies_beneath(path)
                if whole or pattern.matches(path, places.project) or (access.changes and pattern.is_among(path)):
                    reason = (
                        f"{access.value} {places.describe(path)}, against {pattern.entry} in {kind} of {self.file.name}"
                    )
                    yield Finding(Level.HIGH, reason, touch.part, "", path, removes, Bar.ASK, from_rules_file=True)
                    return


def load_rules(file: Path, cwd: str, home: str) -> Rules | None:
    try:
        status = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return _load(file, cwd, home, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=8)
def _load(file: Path, cwd: str, home: str, stamp: tuple[int, int, int]) -> Rules:
    import yaml

    remedy = "Until it is mended, the gate refuses every tool call."
    if stamp[2] > _MAX_BYTES:
        raise SettingsError(f"{file} is over the limit of 1 MiB. {remedy}")

    def broken(line: int, problem: object) -> SettingsError:
        return SettingsError(f"{file}, line {line + 1}: {problem}. {remedy}")

    try:
        content = file.read_bytes()
        root = yaml.compose(content, yaml.SafeLoader)
        if repeated := _repeated_key(root):
            raise broken(repeated.start_mark.line, f"{repeated.value} is given twice. Join the two lists")
        return Rules(file, RulesFile.model_validate(yaml.safe_load(content) or {}), cwd, home)
    except yaml.MarkedYAMLError as error:
        hint = "; put an entry that begins with * in quotes" if "alias" in f"{error.context} {error.problem}" else ""
        hint += "; replace its no-break spaces with plain ones" * ("\xa0".encode() in content)
        raise broken(error.problem_mark.line if error.problem_mark else 0, f"{error.problem}{hint}") from error
    except (yaml.YAMLError, OSError, RecursionError) as error:
        raise SettingsError(f"{file} cannot be read as UTF-8 text: {error}. {remedy}") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = [*first["loc"], *re.findall(r'"(.*?)"', first["msg"])[:1]]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise broken(_line_of(root, place), f"{where}: {first['msg'].removeprefix('Value error, ')}") from error


def _repeated_key(root: Any) -> Any:
    """YAML keeps only the last, which would drop rules without a word."""
    keys = [key for key, _ in root.value] if root and root.id == "mapping" else []
    return next((key for index, key in enumerate(keys) if key.value in [each.value for each in keys[:index]]), None)


def _line_of(node: Any, place: list[int | str]) -> int:
    line = node.start_mark.line
    for step in place:
        if node.id == "sequence" and isinstance(step, int):
            start = node = node.value[step]
        elif node.id == "mapping" and (
            pair := next((each for each in node.value if str(each[0].value).lower() == str(step).lower()), None)
        ):
            start, node = pair
        else:
            break
        line = start.start_mark.line
    return int(line)
