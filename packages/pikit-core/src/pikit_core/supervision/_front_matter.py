"""Front matter. Not YAML: existing files were written for readers that split each line at its first colon."""

import re
import textwrap

from .._settings import fold

_ENTRY = re.compile(r"^([\w-]+)[ \t\xa0]*:(.*)\n((?:(?:[ \t-].*)?\n)*)", re.MULTILINE)


def entries_of(text: str) -> dict[str, str]:
    """Each key as it is spelt, with the rest of its line and the indented lines that follow."""
    entries = {}
    for key, first, rest in _ENTRY.findall(textwrap.dedent(re.sub(r"(?m)^\s*#.*\n", "", f"{text}\n"))):
        first = first.strip()
        if quoted := re.fullmatch(r"""(["'])(.*)\1(?:\s+#.*)?""", first):
            first = quoted[2]
        elif fold(key) != "description":
            first, rest = (re.sub(r"(^|[ \t])#.*", "", each) for each in (first, rest))
        entries[key] = f"{'' if re.fullmatch('[|>][+-]?', first) else first}\n{textwrap.dedent(rest)}".strip()
    return entries


def fields_of(text: str) -> dict[str, str]:
    """By key in lower case without `_` or `-`."""
    return {fold(key): value for key, value in entries_of(text).items()}


def items_of(value: str) -> list[str]:
    """`a, b`, `[a, b]`, or one `- a` on each line."""
    return [item for each in re.split(r"[,\n]", value) if (item := each.strip().removeprefix("- ").strip("[]\"' "))]
