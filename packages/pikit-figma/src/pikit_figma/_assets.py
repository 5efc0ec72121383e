"""Which layers are better exported than rebuilt."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ._css import shown
from ._design import Layer


@dataclass
class Assets:
    """Each entry lists the layers that show the same picture."""

    drawings: dict[str, list[Layer]] = field(default_factory=dict)
    """By the id of the first."""
    fills: dict[str, list[Layer]] = field(default_factory=dict)
    """By image reference."""
    exports: dict[str, list[Layer]] = field(default_factory=dict)
    """What the designer has marked for export, but for drawings."""
    unfinished: str = ""
    """Says so, if the search stopped early."""


def assets_of(root: Layer, *, hidden: bool = False, most: int = 3000) -> Assets:
    """Among the first `most` layers that show one. A screen has far fewer, but a page can have a hundred times more."""
    found, firsts, covered, room = Assets(), dict[str, str](), -1, most
    marked = "EXISTS (SELECT 1 FROM bodies WHERE bodies.seq = layers.seq AND instr(body, CAST(? AS BLOB)))"
    for layer in root.design.within(root, f"(art OR pictured OR {marked})", '"exportSettings":[{', hidden=hidden):
        if layer.seq <= covered:
            continue
        if (room := room - 1) < 0:
            found.unfinished = f"Only the first {most:,} icons and images were looked at. Give a smaller node."
            break
        if layer.art:
            covered = layer.last
            found.drawings.setdefault(firsts.setdefault(_likeness(layer), layer.id), []).append(layer)
        elif layer.data.get("exportSettings"):
            found.exports[layer.id] = [layer]
        for paint in [*shown(layer.data.get("fills")), *shown(layer.data.get("strokes"))]:
            if reference := paint.get("gifRef") or paint.get("imageRef"):
                found.fills.setdefault(reference, []).append(layer)
    return found


def _likeness(layer: Layer) -> str:
    """Instances of one component look alike, unless something in them was changed."""
    if not layer.component:
        return layer.id
    keys = ("fills", "strokes", "strokeWeight", "opacity", "effects", "rotation", "relativeTransform")
    looks = [
        [each.name if each.seq != layer.seq else "", *map(each.data.get, keys)] for each in layer.design.within(layer)
    ]
    return json.dumps([layer.component, layer.box.get("width"), layer.box.get("height"), looks])


def file_stem(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower())[:48].strip("-") or "picture"


def mention(layers: list[Layer]) -> str:
    also = ", ".join(each.id for each in layers[1:6]) + (", …" if layers[6:] else "")
    return f"{layers[0].label} in {layers[0].path}{f', and as {also}' if also else ''}"


def listed(root: Layer) -> Iterator[str]:
    found = assets_of(root, most=500)
    yield from filter(None, [found.unfinished])
    yield from (f"drawing: {mention(each)}" for each in found.drawings.values())
    yield from (f"image {reference}: {mention(each)}" for reference, each in found.fills.items())
    yield from (f"marked for export: {mention(each)}" for each in found.exports.values())
