"""A file's styles, variables and components, and searches of its layers.

Styles and components come from the saved file. Figma's own listings of them hold only what has been published.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pikit_core import one_line, plural

from ._css import background, colour, effects, number, typography, written
from ._design import Design, Json, Layer
from ._outline import located, quoted


def styles(design: Design) -> Iterator[str]:
    """Figma gives a style's value only on the layers that use it."""
    for key, style in sorted(design.entries("styles"), key=lambda each: (each[1]["styleType"], each[1]["name"])):
        use = design.query("SELECT slot, seq FROM style_uses WHERE id = ?", key).fetchone()
        value = _style_value(use[0].removesuffix("s"), next(design.layers("seq = ?", use[1]))) if use else ""
        yield f"- {style['styleType'].lower()} {one_line(style['name'])} [{key}]{value and ' '}{value}{_about(style)}"


def _style_value(slot: str, layer: Layer) -> str:
    if slot in ("fill", "stroke"):
        return background(layer.data.get(f"{slot}s"), layer.box).get("background", "")
    if slot == "grid":
        return quoted(layer.data.get("layoutGrids"))
    css = typography(layer.data.get("style", {})) if slot == "text" else effects(layer.data.get("effects"))
    return f"{{{written(css)}}}"


def _about(entry: Json) -> str:
    description = f" · {quoted(entry['description'], 300)}" if entry.get("description") else ""
    return f"{' · from a library' * bool(entry.get('remote'))}{description}"


def components(design: Design, kinds: tuple[str, ...], query: str = "") -> Iterator[str]:
    sets = dict(design.entries("componentSets"))
    sizes = Counter(entry.get("componentSetId") for _, entry in design.entries("components"))
    for kind in kinds:
        for key, entry in design.entries(kind):
            group = sets.get(entry.get("componentSetId", ""), {}).get("name")
            name = f"{group}: {entry['name']}" if group else entry["name"]
            if query.casefold() in f"{name}\n{entry.get('description') or ''}".casefold():
                count = f" · {plural(sizes[key], 'variant')}" if kind == "componentSets" else ""
                yield f"- {one_line(name)} [{key}]{count} · key {one_line(entry['key'])}{_about(entry)}"


def variable_names(found: Json) -> dict[str, str]:
    """With the name that each has in code, where the designer gave one."""
    names = {}
    for key, variable in (found.get("variables") or {}).items():
        code = (variable.get("codeSyntax") or {}).get("WEB")
        names[key] = names[variable.get("subscribed_id", key)] = f"{variable['name']}{f' ({code})' if code else ''}"
    return names


def variables(found: Json) -> Iterator[str]:
    names, known = variable_names(found), found.get("variables") or {}

    def value_of(value: Any) -> str:
        if isinstance(value, dict) and value.get("type") == "VARIABLE_ALIAS":
            return f"→ {one_line(names.get(value['id']) or value['id'])}"
        if isinstance(value, dict) and "r" in value:
            return colour(value)
        return number(value) if type(value) in (int, float) else quoted(value, 300)

    for collection in (found.get("variableCollections") or {}).values():
        modes = {each["modeId"]: one_line(each["name"]) for each in collection["modes"]}
        yield f"## {one_line(collection['name'])} (modes: {', '.join(modes.values())})"
        for key in filter(known.__contains__, collection["variableIds"]):
            values = known[key]["valuesByMode"] | (collection.get("variableOverrides") or {}).get(key, {})
            shown = (value_of(values[mode]) if mode in values else "inherited" for mode in modes)
            yield f"- {one_line(names[key])}: {' | '.join(shown)}{_about(known[key])}"


def search(root: Layer, column: str, query: str, *, exact: bool, case: bool, hidden: bool, most: int) -> Iterator[str]:
    """Whole matches come first, and then the outermost. Any run of white space matches any other."""

    def plain(text: str) -> str:
        return " ".join((text if case else text.casefold()).split())

    wanted = plain(query)
    rows = root.design.query(
        f"SELECT {column}, depth, seq FROM layers WHERE seq BETWEEN ? AND ? AND veil <= ? AND {column} != '' AND depth",
        *(root.seq, root.last, root.last if hidden else root.seq),
    )
    candidates = ((plain(text), depth, seq) for text, depth, seq in rows)
    found = sorted(
        (text != wanted, depth, seq) for text, depth, seq in candidates if (text == wanted if exact else wanted in text)
    )
    rest = f"; these are the first {most}. Narrow the query, or give nodeId" if len(found) > most else ""
    yield f"{len(found):,} found{rest}."
    for _, _, seq in itertools.islice(found, most):
        layer = next(root.design.layers("seq = ?", seq))
        text = f" · {quoted(layer.text, 200)}" if layer.text else ""
        yield f"- {located(layer)}{f' [{layer.parent.id}]' if layer.path and layer.parent else ''}{text}"
