"""One note as a Markdown file. Reading forgives what hand edits do; writing changes only what it must."""

import json
import os
import re
import textwrap
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pikit_core import PikitError, check_version, one_line

from .._files import encoded, now, read_text, slug_of
from .._secrets import masked
from .._vocabulary import NOTE_TYPES, NoteType, Scope

MAX_FILE_BYTES = 256 * 1024
# The YAML parser takes seconds over deep nesting.
_MAX_YAML_CHARS, _MAX_YAML_BRACKETS = 10_000, 100
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^([\w-]+)[ \t\xa0]*:(.*\n(?:(?:[ \t-].*)?\n)*)", re.MULTILINE)
_HEADING = re.compile(r"\s*#[ \t\xa0]+(.+)\n?")


@dataclass(frozen=True)
class Note:
    path: Path
    type: NoteType
    title: str
    created: float
    tags: list[str]
    files: dict[str, str]
    """The digest that each cited file had. Empty where a person listed it."""
    body: str
    problem: str = ""
    """A mistake that does not keep it from being used."""

    @property
    def id(self) -> str:
        return id_of(self.path.name)

    @property
    def scope(self) -> Scope:
        return "project" if self.path.parent.parent.name == "projects" else "global"


def id_of(name: str) -> str:
    """The six hex digits that end a generated name; else the whole name."""
    stem = name.rpartition(".")[0].lower()
    return stem[-6:] if re.search(r"-[0-9a-f]{6}$", stem) else stem


def is_note_name(name: str) -> bool:
    return name[-3:].lower() == ".md" and name[0] != "."


def title_for(text: str) -> str:
    line = text.strip().partition("\n")[0].lstrip("# ")
    return _title(re.split(r"(?<=[a-z]{3}[.!?])\s", line, maxsplit=1)[0].rstrip("."), 100) or "Untitled"


def _title(text: str, limit: int = 200) -> str:
    """A secret is masked before a cut, which would leave a part that nothing recognises."""
    return one_line(masked(text) if len(text) > limit else text, limit)


def file_name(kind: NoteType, title: str) -> str:
    return f"{now()[:10]}-{kind}-{slug_of(title) or 'note'}-{os.urandom(3).hex()}.md"


def render(fields: Mapping[str, object], title: str, body: str) -> bytes:
    lines = (
        f"{key}: {value if key in ('type', 'scope', 'created_at', 'workspace_id_source') else _json(value)}"
        for key, value in fields.items()
    )
    return encoded("\n".join(["---", *lines, "---", "", f"# {title}", "", body, ""]))


def with_files(content: bytes, files: Mapping[str, str]) -> bytes:
    """The file's content, with this as its `files` and all else as it was."""
    text = content.decode("utf-8-sig").replace("\r\n", "\n")
    line = f"files: {_json(files)}\n" * bool(files)
    if parts := _FRONT_MATTER.match(text):
        others = _ENTRY.sub(lambda entry: "" if entry[1].lower() == "files" else entry[0], textwrap.dedent(parts[1]))
        return encoded(text[: parts.start(1)] + others + line + text[parts.end(1) :], like=content)
    return encoded(f"---\n{line}---\n\n{text}", like=content)


def read_note(path: Path) -> Note:
    text = read_text(path, MAX_FILE_BYTES)
    if "\0" in text:
        raise PikitError(f"{path} holds NUL bytes. Save it as UTF-8 text.")
    parts, problem = _FRONT_MATTER.match(text), ""
    if not parts and text.lstrip().startswith("---"):
        problem = f"{path}: its front matter does not end. Add a line of --- after it."
    entries = _ENTRY.findall(textwrap.dedent(parts[1])) if parts else []
    fields = {key.lower().replace("-", "_"): _value(written) for key, written in entries}
    # Not `version`, which people write with meanings of their own.
    check_version({"version": fields.get("format_version")}, path)
    body = text[parts.end() :] if parts else text
    title = _title(_text(fields.get("title")))
    if heading := _HEADING.match(body):
        title = title or _title(heading[1])
        # A heading that someone has changed says something that the title does not.
        body = body[heading.end() :] if _spelling(_title(heading[1])) == _spelling(title) else body
    stated = _text(fields.get("type")).lower()
    kind = next((each for word in (stated, *path.stem.lower().split("-")) for each in NOTE_TYPES if each == word), None)
    if stated and stated != kind:
        problem = f"{path}: type is {one_line(stated, 40)!r}. Make it one of {', '.join(NOTE_TYPES)}."
    cited = fields.get("files")
    return Note(
        path=path,
        type=kind or "learning",
        title=title or title_for(body),
        created=_instant(_text(fields.get("created_at")) or path.name[:10], path),
        tags=_list(fields.get("tags")),
        files={str(name): _text(digest) for name, digest in cited.items()}
        if isinstance(cited, dict)
        else dict.fromkeys(_list(cited), ""),
        body=body.strip(),
        problem=problem,
    )


def _spelling(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _value(written: str) -> object:
    """Each key is read on its own, so that one which is not YAML spoils no other."""
    plain = written.strip()
    if re.fullmatch(r"[\w:.+-]*", plain):
        return plain
    with suppress(ValueError, RecursionError):
        return json.loads(plain)
    if len(plain) > _MAX_YAML_CHARS or plain.count("[") + plain.count("{") > _MAX_YAML_BRACKETS:
        return plain
    import yaml

    with suppress(yaml.YAMLError, RecursionError, ValueError):
        return yaml.load(f"key: {written}", yaml.BaseLoader)["key"]
    return plain


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _list(value: object) -> list[str]:
    items = value if isinstance(value, list) else _text(value).strip("[]").split(",")
    return [
        item for each in items if isinstance(each, str | int) and (item := one_line(str(each), 1000).strip("\"'“”"))
    ]


def _instant(written: str, path: Path) -> float:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(written)
        if 1970 < moment.year < 9000:
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    with suppress(OSError):
        return path.stat().st_mtime
    return 0
