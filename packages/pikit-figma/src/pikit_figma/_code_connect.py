"""Where the project's code already stands for a design: Code Connect files, and other links to the file.

A match gives a place and a component's name, and never a line's text: the model may not be allowed to read the file.
"""

import asyncio
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pikit_core import ToolError, checkout_of, one_line, read_json
from pikit_core.git import Git

from ._design import Layer
from ._links import parse_link

_SUFFIXES = "ts tsx js jsx mjs cjs mts vue svelte astro html css scss swift kt dart md mdx".split()
_MOST_FILES = 5000
_LARGEST_FILE = 2**20
_LINK = re.compile(r"""https?://[\w.]{0,20}figma\.com/[^\s"'`<>)]{1,2000}""")
_CONNECTION = re.compile(r"""figma\s{0,80}\.connect\(\s{0,80}(?:(?P<name>[\w$.]{1,80})\s{0,80},\s{0,80})?["'`]$""")
_OTHER_CONNECTION = re.compile(
    r"""(?:figmaNodeUrl(?:\s*:\s*String)?\s*=\s*"|@FigmaConnect\(\s*(?:url\s*=\s*)?"|//\s*url=)$"""
)


@dataclass
class Wanted:
    key: str
    nodes: dict[str, str] = field(default_factory=dict)
    """How to speak of each. With none, any link to the file will do."""
    component_keys: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """Of library components, which are linked by ids of another file."""

    def add(self, root: Layer) -> None:
        """The layer, and the components that it is made of."""
        design = root.design
        self.nodes[root.id] = root.label
        used = design.within(root, "(component NOT NULL OR type LIKE 'COMPONENT%')")
        for component in dict.fromkeys(each.component or each.id for each in used):
            key, family = design.family(component)
            label = f"{one_line(family.get('name', ''), 80)} [{key}]"
            self.nodes |= {component: label, key: label}
            self.component_keys |= {
                e["key"]: label for e in (family, design.entry("components", component)) if e.get("key")
            }
            if family.get("remote"):
                self.names[_folded(family["name"].rpartition("/")[2])] = label


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


async def find(wanted: Wanted, cwd: Path, directory: Path, most: int) -> list[str]:
    checkout = checkout_of(cwd)
    directory = directory.resolve()
    if not directory.is_dir() or not directory.is_relative_to(checkout.root):
        raise ToolError(f"rootDir must be a directory within {checkout.root}.")
    places = [each for each in (*reversed(directory.parents), directory) if each.is_relative_to(checkout.root)]
    where = "--no-index" if checkout.root == checkout.repository else "--untracked"
    needles = "\n".join(["figma", *wanted.component_keys])
    names = await Git(directory).fields(
        *("grep", "--no-recurse-submodules", where, "--exclude-standard", "--no-full-name", "--no-color"),
        *("-lzIiF", "-f", "-", "--", *(f"*.{each}" for each in _SUFFIXES), "*figma.config.json"),
        ":(exclude,glob)**/node_modules/**",
        stdin=needles,
        codes=(0, 1),
    )
    files = [directory / name for name in names]
    configs = [*(place / "figma.config.json" for place in places), *(each for each in files if each.suffix == ".json")]
    code = [each for each in files if each.suffix != ".json"]
    found = await asyncio.to_thread(_scan, wanted, code[:_MOST_FILES], configs, cwd.resolve())
    notes = [f"and {len(found) - most:,} more: give nodeId or rootDir, or raise maxMatches"] if found[most:] else []
    if code[_MOST_FILES:]:
        notes.append(f"Only the first {_MOST_FILES:,} files that mention Figma were read. Give rootDir.")
    return [*found[:most], *notes] or ["No Code Connect mapping or link to this was found in the project."]


def _scan(wanted: Wanted, files: list[Path], configs: list[Path], cwd: Path) -> list[str]:
    aliases = {config.parent: _substitutions(config) for config in dict.fromkeys(configs)}
    found = []
    for file in files:
        with suppress(OSError):
            if file.is_symlink() or file.stat().st_size > _LARGEST_FILE:
                continue
            text = file.read_text(encoding="utf-8", errors="replace")
            for place in file.parents:
                for alias, url in aliases.get(place, {}).items():
                    text = text.replace(alias, url)
            shown = one_line(str(file.relative_to(cwd) if file.is_relative_to(cwd) else file), 300)
            line, counted = 1, 0
            for at, rank, what in sorted(_matches(wanted, text)):
                line, counted = line + text.count("\n", counted, at), at
                found.append((rank, shown, line, what))
    return [f"{shown}:{line} {what}" for _, shown, line, what in sorted({*found})]


def _substitutions(config: Path) -> Mapping[str, str]:
    section = read_json(config).get("codeConnect") or {}
    aliases = section.get("documentUrlSubstitutions") or {} if isinstance(section, dict) else None
    if not isinstance(aliases, dict) or not all(key and isinstance(url, str) for key, url in aliases.items()):
        raise ToolError(f"{config}: codeConnect.documentUrlSubstitutions must map names to links. Correct it.")
    return dict(sorted(aliases.items(), key=lambda each: -len(each[0])))


def _matches(wanted: Wanted, text: str) -> Iterator[tuple[int, int, str]]:
    """Where, how good (the lowest is best), and what."""
    for each in _LINK.finditer(text):
        with suppress(ToolError):
            link, before = parse_link(each[0]), text[max(each.start() - 400, 0) : each.start()]
            call = _CONNECTION.search(before)
            name = call and call["name"]
            connects = bool(call or _OTHER_CONNECTION.search(before))
            verb = f"Code Connect maps {name or 'this'} to" if connects else "links to"
            if link.key == wanted.key and (link.node in wanted.nodes or not wanted.nodes):
                goal = wanted.nodes.get(link.node or "") or (f"node {link.node}" if link.node else "the file")
                yield each.start(), 0 if connects else 3, f"{verb} {goal}"
            elif name and (label := wanted.names.get(_folded(name))):
                yield each.start(), 2, f"{verb} a library component, probably {label}: only the name matches"
    for key, label in wanted.component_keys.items():
        if (at := text.find(key)) >= 0:
            yield at, 1, f"has the key of {label}"
