"""Layers as indented lines, which cost a model a fraction of what Figma's JSON does."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from pikit_core import one_line, plural

from ._css import number, runs, written
from ._design import Design, Layer, Reach
from ._layout import css_of

_OVERVIEW_FRAMES = 200
"""Shared among the pages."""
_TEXTS_INSIDE = 12
_SIBLINGS = 20


def quoted(text: object, limit: int | None = None) -> str:
    """On one line, with nothing lost, so that no text can pass for a part of the outline."""
    if isinstance(text, str) and limit and len(text) > limit:
        text = f"{text[:limit]}…"
    return json.dumps(text, ensure_ascii=False)


def headline(layer: Layer) -> str:
    size = f" {number(layer.box['width'])}×{number(layer.box['height'])}" if layer.box else ""
    return f"{layer.label}{size}{' (hidden)' * (layer.veil == layer.seq)}"


def located(layer: Layer) -> str:
    return f"{headline(layer)} in {layer.path}" if layer.path else headline(layer)


def property_name(name: str) -> str:
    return one_line(re.sub(r"#\d+:\d+$", "", name), 60)


def property_value(design: Design, kind: str, value: object) -> str:
    swapped = design.entry("components", str(value)).get("name") if kind == "INSTANCE_SWAP" else None
    return quoted(swapped or value, 120)


def instance_of(layer: Layer) -> str:
    assert layer.component
    key, family = layer.design.family(layer.component)
    values = ", ".join(
        f"{property_name(name)}={property_value(layer.design, each['type'], each['value'])}"
        for name, each in layer.data.get("componentProperties", {}).items()
    )
    return f"instance of {one_line(family.get('name', 'a component'), 80)} [{key}]{f' ({values})' if values else ''}"


def aliases(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Each property that is bound to a variable, with the variable's id."""
    if isinstance(value, dict) and value.get("type") == "VARIABLE_ALIAS":
        yield path, value["id"]
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from aliases(inner, f"{path}.{name}".lstrip("."))
    elif isinstance(value, list):
        for inner in value:
            yield from aliases(inner, path)


def tokens_of(layer: Layer, variables: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each property that has a named style or variable, with that name."""
    for slot, style in layer.data.get("styles", {}).items():
        yield slot, one_line(layer.design.entry("styles", style).get("name", style), 80)
    for slot, variable in aliases(layer.data.get("boundVariables")):
        yield slot, one_line(variables.get(variable, variable), 100)


def interactions(layer: Layer) -> Iterator[str]:
    for each in layer.data.get("interactions", ()):
        for action in filter(None, each.get("actions") or ()):
            goal = action.get("destinationId") or action.get("url") or ""
            found = layer.design.find(goal)
            what = f"{(each.get('trigger') or {}).get('type', '')}: {action.get('navigation') or action['type']}"
            yield f"{what.lower().replace('_', ' ')} {found.label if found else one_line(goal)}".strip()


def outline(root: Layer, reach: Reach, variables: Mapping[str, str] | None, *, css: bool = True) -> Iterator[str]:
    """Of a layer that has been grown. With no `variables`, tokens are left out."""
    for layer in root.walk():
        parts = [headline(layer)]
        if layer.text is not None:
            parts.append(quoted(layer.text))
        if layer.component:
            parts.append(instance_of(layer))
        if layer.art:
            parts.append("drawing")
        if css:
            parts += _details(layer, layer is root, variables)
        parts += interactions(layer)
        if layer.inside and not layer.children:
            parts += _texts_inside(layer, reach)
        if layer.left_out:
            parts.append(f"+{plural(layer.left_out, 'layer')} not shown")
        yield f"{'  ' * (layer.depth - root.depth)}- {' · '.join(parts)}"
    if any(layer.left_out for layer in root.walk()):
        yield "For the layers not shown, ask for their parent's id, raise depth, or use figma_find_nodes_by_name."


def _details(layer: Layer, root: bool, variables: Mapping[str, str] | None) -> Iterator[str]:
    if css := css_of(layer, root=root):
        yield f"{{{written(css)}}}"
    for words, differences, link in runs(layer):
        yield f"{quoted(words, 60)} is {{{written(differences)}}}{f', a link to {one_line(link)}' if link else ''}"
    if link := (layer.data.get("style", {}).get("hyperlink") or {}).get("url"):
        yield f"a link to {one_line(link)}"
    if abs(layer.data.get("rotation", 0)) > 0.001:
        yield "rotated: the size is that of its bounding box"
    if layer.data.get("isMask"):
        yield "masks the layers after it"
    if variables is not None and (tokens := dict.fromkeys(tokens_of(layer, variables))):
        yield f"tokens: {', '.join(f'{slot}={name}' for slot, name in tokens)}"
    for note in layer.data.get("annotations", ()):
        if label := note.get("labelMarkdown") or note.get("label"):
            yield f"note: {quoted(label, 500)}"


def texts(root: Layer, *, hidden: bool = False) -> Iterator[Layer]:
    return root.design.within(root, "text != ''", hidden=hidden)


def _texts_inside(layer: Layer, reach: Reach) -> Iterator[str]:
    found = [*itertools.islice(texts(layer, hidden=reach.hidden), _TEXTS_INSIDE + 1)]
    if found:
        more = ", and more: see figma_extract_text" * (len(found) > _TEXTS_INSIDE)
        yield f"text: {', '.join(quoted(each.text, 120) for each in found[:_TEXTS_INSIDE])}{more}"


def overview(design: Design) -> Iterator[str]:
    document = design.layer()
    pages = [*design.children(document, hidden=True)]
    whole = design.roots is None
    if whole:
        counts = Counter(dict(design.query("SELECT kind, count(*) FROM library GROUP BY kind").fetchall()))
        sizes = (len(pages), document.inside - len(pages), counts["components"], counts["styles"])
        yield ", ".join(map(plural, sizes, ("page", "layer", "component", "style")))
    room = _OVERVIEW_FRAMES
    frames = {}
    # Small pages first, so that what they leave goes to the large ones.
    totals = {
        page: design.query("SELECT count(*) FROM layers WHERE parent = ? AND veil != seq", page.seq).fetchone()[0]
        for page in pages
    }
    for done, page in enumerate(sorted(pages, key=totals.__getitem__)):
        frames[page] = [*itertools.islice(design.children(page), max(room // (len(pages) - done), 0))]
        room -= len(frames[page])
    for page in pages:
        yield f"- {page.label} · {plural(page.inside, 'layer')}" if whole else f"- {page.label}"
        for frame in frames[page]:
            ready = frame.data.get("devStatus", {}).get("type") == "READY_FOR_DEV"
            inside = f" · {plural(frame.inside, 'layer')}" if frame.inside else ""
            yield f"  - {headline(frame)}{inside}{' · ready for development' * ready}"
        if rest := totals[page] - len(frames[page]):
            yield f"  - and {rest:,} more: give nodeId={page.id}"


def surroundings(layer: Layer) -> Iterator[str]:
    if ancestors := [*layer.ancestors]:
        yield f"Within: {' > '.join(each.label for each in reversed(ancestors))}"
    if layer.parent and layer.design.roots is None:
        others = (each for each in layer.design.children(layer.parent) if each.seq != layer.seq)
        if siblings := [*itertools.islice(others, _SIBLINGS + 1)]:
            more = ", and more" * (len(siblings) > _SIBLINGS)
            yield f"Beside: {', '.join(each.label for each in siblings[:_SIBLINGS])}{more}"


def metadata(layer: Layer) -> Iterator[str]:
    place = f" at {number(layer.box['x'])},{number(layer.box['y'])} on the page" if layer.box else ""
    yield f"- {located(layer)}{place} · {plural(layer.inside, 'layer')} inside"
    fields = ("layout", "primaryAxis", "counterAxis", "padding", "itemSpacing", "constraints", "min", "max", "grid")
    if layout := {name: value for name, value in layer.data.items() if name.startswith(fields)}:
        yield f"  {json.dumps(layout, separators=(',', ':'))}"
    for child in layer.design.children(layer):
        offset = [number(child.box[axis] - layer.box.get(axis, 0)) for axis in "xy" if child.box]
        yield f"  - {headline(child)} at {','.join(offset)}" if offset else f"  - {headline(child)}"
