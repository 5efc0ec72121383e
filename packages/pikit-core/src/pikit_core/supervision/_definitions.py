"""Agents defined in Markdown with front matter, in the places and dialects that people already use."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from .._checkout import checkout_of
from .._errors import SettingsError
from .._paths import agent_dir
from .._settings import fold
from .._wire import THINKING_LEVELS, ThinkingLevel
from ._front_matter import entries_of, fields_of, items_of

READING_TOOLS = ("read", "grep", "find", "ls")
DELEGATING_TOOL = "subagent_create"
STARTING_TOOLS = (DELEGATING_TOOL, "workflow", "fusion")
_MEMORY_TOOLS = ("memory_search", "memory_capture", "memory_merge")
_MAX_BYTES = 256 * 1024
_PROJECT_PLACES = ("agents", ".claude/agents", ".pi/agents", ".pi/teammates", ".claude/teammates", ".pi/team")
_USER_PLACES = ("agents", "team")
# In this dialect an agent that lists no tools may only read; in the others it has them all.
_READING_PLACES = ("agents", ".claude/agents")
_READING_KEYS = {"kind", "color", "models", "delegatedepth", "subagents"}
_OTHER_TOOL_NAMES = {"glob": "find", "multiedit": "edit", "websearch": "web_search", "webfetch": "web_read"}
_TIERS = {"xs": "minimal", "sm": "low", "md": "medium", "lg": "high", "xl": "xhigh"}
_TIERS |= {"cheap": "low", "mid": "medium", "deep": "xhigh"}
_EFFORT = re.compile(f":({'|'.join(THINKING_LEVELS)})$")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_REMEMBERING = (
    "Begin by looking with memory_search for what is known of your task, if you have that tool. Before you finish, "
    "save with memory_capture what whoever has your role next should know."
)
_HELPING = "You are the {} helper of another agent. Do only what you are asked, and report what you found."


@dataclass(frozen=True)
class Definition:
    name: str
    description: str
    prompt: str
    tools: list[str] | None
    """None for all."""
    without_tools: list[str]
    models: list[str]
    """The first that Pi has is used; with none, the parent's."""
    thinking_level: ThinkingLevel | None
    isolated: bool
    read_only: bool
    fields: dict[str, str]
    """All of its front matter, by key in lower case without `_` or `-`."""
    file: Path
    content: str
    from_project: bool
    extra_tools: list[str] = field(default_factory=list)
    """Other packages' tools that its keys call for, besides `tools`."""
    helpers: dict[str, "Definition"] = field(default_factory=dict)
    """Those under its `subagents`, by their full names, such as `planner/scout`."""


def find_definitions(cwd: Path, bundled: Sequence[Path] = ()) -> dict[str, Definition | SettingsError]:
    """By name, of which the first found counts: the project's, then the user's, then the bundled ones.

    A file with a mistake stands as its error, which matters only to whoever asks for it.
    """
    found: dict[str, Definition | SettingsError] = {}
    for directory, place in _places(cwd, bundled):
        for file in sorted(
            each
            for each in directory.glob("**/*" if place == ".claude/agents" else "*")
            if each.suffix.lower() == ".md" and each.is_file()
        ):
            try:
                if definition := _read(file, place):
                    found.setdefault(definition.name, definition)
            except SettingsError as error:
                found.setdefault(_intended_name(file), error)
    return found


def models_of_tier(size: str) -> list[str]:
    """`xs` to `xl` stand for Auto's tiers, where there are any."""
    tier = _TIERS.get(size.strip().lower())
    return [f"auto/{tier}", "inherit"] if tier else []


def _intended_name(file: Path) -> str:
    """Or another agent of that name would run in a broken one's place."""
    with suppress(OSError), file.open(errors="replace") as text:
        if named := re.search(r"""(?im)^\s*name\s*:\s*["']?([\w.-]+)""", text.read(4096)):
            return named[1].lower()
    return file.stem.lower()


def _places(cwd: Path, bundled: Sequence[Path]) -> Iterator[tuple[Path, str | None]]:
    for root in dict.fromkeys((cwd, checkout_of(cwd).root)):
        yield from ((root / place, place) for place in _PROJECT_PLACES)
    yield from ((directory, None) for directory in (*(agent_dir() / place for place in _USER_PLACES), *bundled))


def _read(file: Path, place: str | None) -> Definition | None:
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise SettingsError(f"{file} is over the limit of 256 KiB. Shorten it.")
        content = file.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise SettingsError(f"{file} cannot be read as UTF-8 text: {error}. Save it as UTF-8.") from error
    parts = _FRONT_MATTER.match(content)
    if not parts and content.lstrip().startswith("---"):
        raise SettingsError(f"{file}: its front matter does not end. Add a line of --- after it.")
    fields = fields_of(parts[1]) if parts else {}
    # A README is no agent, and `agents/` may hold any sort of document.
    if not (parts or "teammates" in (place or "")) or (place == "agents" and "name" not in fields):
        return None
    models, level = _models(file, fields)
    reads = place in _READING_PLACES or (place == ".pi/agents" and bool(_READING_KEYS & fields.keys()))
    read_only = _flag(file, fields, "readOnly")
    tools: list[str] | None = [*READING_TOOLS, "bash"] if read_only else [*READING_TOOLS] if reads else None
    if listed := fields.get("tools"):
        if "(" in listed:
            raise SettingsError(f"{file}: tools cannot be limited by a pattern. Name whole tools, or set readOnly.")
        tools = None if {"*", "all"} & {*_tools(listed)} else _tools(listed)
    role = Definition(
        name=(fields.get("name") or file.stem).lower(),
        description=fields.get("description", ""),
        prompt=(parts[2] if parts else content).strip(),
        tools=tools,
        without_tools=_tools(re.sub(r"\(.*?\)", "", fields.get("disallowedtools", ""))),
        models=models,
        thinking_level=level,
        isolated=_flag(file, fields, "needsWorktree"),
        read_only=read_only,
        fields=fields,
        file=file,
        content=content,
        from_project=place is not None,
    )
    return _with_delegation(_with_memory(role))


def _with_memory(role: Definition) -> Definition:
    return _given(role, _MEMORY_TOOLS, _REMEMBERING) if _flag(role.file, role.fields, "hasMemory") else role


def _with_delegation(role: Definition) -> Definition:
    depth, listed = role.fields.get("delegatedepth", ""), role.fields.get("subagents", "")
    if depth and not depth.isdecimal():
        raise SettingsError(f"{role.file}: delegate_depth must be 0 or 1, not {depth!r}.")
    if depth and not int(depth):
        return replace(role, without_tools=[*role.without_tools, *STARTING_TOOLS])
    if listed.startswith("{") and listed != "{}":
        raise SettingsError(f"{role.file}: under subagents, give each role an indented line of its own.")
    helpers = {each.name: each for each in (_helper(role, *entry) for entry in entries_of(listed).items())}
    if not (depth or helpers):
        return role
    offer = f"If you have {DELEGATING_TOOL}, delegate with it. As its agent, your helpers are: {', '.join(helpers)}."
    return replace(_given(role, [DELEGATING_TOOL], offer * bool(helpers)), helpers=helpers)


def _helper(role: Definition, name: str, value: str) -> Definition:
    """From `MODEL`, `{model: MODEL, tools: A, B}`, or the same two keys on lines of their own."""
    lines = re.sub(r",\s*(?=(model|tools)\s*:)", "\n", value.strip("{} "), flags=re.IGNORECASE)
    fields = fields_of(lines) if re.match(r"(?i)(model|tools)\s*:", lines) else {"model": value}
    models, level = _models(role.file, fields)
    return replace(
        role,
        name=f"{role.name}/{name.lower()}",
        description=f"A helper of {role.name}",
        prompt=_HELPING.format(name),
        tools=_tools(fields.get("tools", "")) or [*READING_TOOLS],
        models=models,
        thinking_level=level,
        isolated=False,
        extra_tools=[],
        fields=fields,
    )


def _given(role: Definition, tools: Sequence[str], advice: str) -> Definition:
    return replace(role, extra_tools=[*role.extra_tools, *tools], prompt=f"{role.prompt}\n\n{advice}".strip())


def _models(file: Path, fields: dict[str, str]) -> tuple[list[str], ThinkingLevel | None]:
    models = [_EFFORT.split(each) for each in items_of(f"{fields.get('model', '')},{fields.get('models', '')}")]
    suffixes = [each[1] for each in models[:1] if len(each) > 1]
    thinking = (fields.get("thinkinglevel") or fields.get("thinking") or "".join(suffixes)).lower()
    level = next((each for each in THINKING_LEVELS if each == thinking), None)
    if thinking and not level:
        raise SettingsError(f"{file}: thinking must be one of {', '.join(THINKING_LEVELS)}, not {thinking!r}.")
    return [*(each[0] for each in models), *models_of_tier(fields.get("modeltier", ""))], level


def _tools(value: str) -> list[str]:
    names = [name for item in items_of(value) for name in item.split()]
    return [_OTHER_TOOL_NAMES.get(name.lower(), name if "__" in name else name.lower()) for name in names]


def _flag(file: Path, fields: dict[str, str], key: str) -> bool:
    value = fields.get(fold(key), "").lower()
    if value not in ("true", "yes", "on", "1", "false", "no", "off", "0", ""):
        raise SettingsError(f"{file}: {key} must be true or false, not {value!r}.")
    return value in ("true", "yes", "on", "1")
