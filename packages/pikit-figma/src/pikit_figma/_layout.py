"""A layer's size, place and layout as CSS, together with its look."""

from collections.abc import Iterator

from ._css import (
    SIDES,
    Css,
    background,
    border,
    border_widths,
    corners,
    effects,
    four_sides,
    number,
    px,
    shown,
    text_colour,
    typography,
)
from ._design import Layer

_ALIGN = {"CENTER": "center", "MAX": "flex-end", "SPACE_BETWEEN": "space-between", "BASELINE": "baseline"}
_SELF = {"CENTER": "center", "MAX": "end"}
_AXES = (("width", "Horizontal", "x", "left", "right"), ("height", "Vertical", "y", "top", "bottom"))
_PLACES = ("CANVAS", "SECTION", "DOCUMENT", "COMPONENT_SET")
"""Where a layer lies in one of these says nothing of the product."""


def css_of(layer: Layer, *, root: bool = False) -> Css:
    """A drawing's paints are in its picture, so it has only a size and a place."""
    placed = dict(_size(layer, root)) | ({} if root else dict(_place(layer)))
    if layer.art:
        return placed
    data = layer.data
    if layer.type == "TEXT":
        look = typography(data.get("style", {})) | dict(_text_box(layer)) | text_colour(data.get("fills"), layer.box)
    else:
        look = dict(_container(layer)) | background(data.get("fills"), layer.box) | border(layer) | dict(corners(layer))
    if data.get("opacity", 1) < 1:
        look["opacity"] = number(data["opacity"])
    if data.get("blendMode", "NORMAL") not in ("NORMAL", "PASS_THROUGH", "LINEAR_BURN", "LINEAR_DODGE"):
        look["mix-blend-mode"] = data["blendMode"].lower().replace("_", "-")
    if layer.first_floating:
        placed.setdefault("position", "relative")
    hollow = bool(layer.inside) and not shown(data.get("fills"))
    return placed | look | effects(data.get("effects"), text=layer.type == "TEXT", hollow=hollow)


def _text_box(layer: Layer) -> Iterator[tuple[str, str]]:
    style, hugs = layer.data.get("style", {}), _sizing(layer, "Horizontal") == "HUG"
    lines = style.get("maxLines", 1 if hugs else 0) if style.get("textTruncation") == "ENDING" else None
    if lines is None and "\n" in (layer.text or ""):
        yield "white-space", "pre-wrap"
    if lines is not None:
        fitting = layer.box.get("height", 0) // (style.get("lineHeightPx") or style.get("fontSize") or 16)
        yield from {"display": "-webkit-box", "-webkit-box-orient": "vertical", "overflow": "hidden"}.items()
        yield "-webkit-line-clamp", number(lines or max(fitting, 1))
    elif _sizing(layer, "Vertical") != "HUG" and style.get("textAlignVertical", "TOP") != "TOP":
        yield "align-content", _SELF.get(style["textAlignVertical"], "end")


def _size(layer: Layer, root: bool) -> Iterator[tuple[str, str]]:
    data = layer.data
    for name, axis, *_ in _AXES:
        sizing = _sizing(layer, axis)
        if sizing == "FILL" and root:
            yield name, "100%"
        elif sizing == "FILL" and layer.flow == axis.upper():
            yield "flex", "1 1 0"
            yield f"min-{name}", "0"
        elif sizing == "FILL" and layer.flow != "GRID":
            yield "align-self", "stretch"
        elif sizing == "HUG" and root and name == "width":
            yield name, "fit-content"
        elif (sizing == "FIXED" or layer.art) and name in layer.box:
            # A drawn line's box has no thickness, but its picture has.
            yield name, px(layer.box[name] or data.get("absoluteRenderBounds", {}).get(name, 0) * layer.art)
            if layer.flow == axis.upper() and not root:
                yield "flex-shrink", "0"
        for bound in ("min", "max"):
            if limit := data.get(f"{bound}{name.title()}"):
                yield f"{bound}-{name}", px(limit)


def _sizing(layer: Layer, axis: str) -> str:
    if stated := layer.data.get(f"layoutSizing{axis}"):
        return str(stated)
    data, flow, axis = layer.data, layer.flow, axis.upper()
    if flow != "NONE" and (data.get("layoutGrow") if flow == axis else data.get("layoutAlign") == "STRETCH"):
        return "FILL"
    if (own := data.get("layoutMode")) in ("HORIZONTAL", "VERTICAL"):
        return "FIXED" if data.get(f"{'primary' if own == axis else 'counter'}AxisSizingMode") == "FIXED" else "HUG"
    resizes = data.get("style", {}).get("textAutoResize")
    return "HUG" if resizes == "WIDTH_AND_HEIGHT" or (resizes == "HEIGHT" and axis == "VERTICAL") else "FIXED"


def _in_flow(layer: Layer, parent: Layer) -> Iterator[tuple[str, str]]:
    data = layer.data
    if layer.flow == "GRID":
        for track, axis, name in (("Column", "Horizontal", "justify-self"), ("Row", "Vertical", "align-self")):
            if (start := data.get(f"grid{track}AnchorIndex")) is not None:
                yield f"grid-{track.lower()}", f"{start + 1:g} / span {data.get(f'grid{track}Span', 1):g}"
            if _sizing(layer, axis) != "FILL":
                yield name, _SELF.get(data.get(f"gridChild{axis}Align", ""), "start")
    elif (gap := _gap(parent)) < 0 and parent.children and layer is not parent.children[0]:
        # CSS has no negative gap.
        yield "margin-left" if layer.flow == "HORIZONTAL" else "margin-top", px(gap)
    if parent.first_floating and parent.first_floating.seq < layer.seq:
        # Or CSS would paint the earlier, absolute layer over it.
        yield "position", "relative"


def _gap(layer: Layer) -> float:
    return 0 if layer.data.get("primaryAxisAlignItems") == "SPACE_BETWEEN" else layer.data.get("itemSpacing", 0)


def _place(layer: Layer) -> Iterator[tuple[str, str]]:
    parent, data = layer.parent, layer.data
    if parent and layer.flow != "NONE":
        yield from _in_flow(layer, parent)
    if layer.flow != "NONE" or not parent or parent.type in _PLACES or not (parent.box and layer.box):
        return
    # CSS measures from inside the border, and Figma from the edge.
    edges = border_widths(parent)
    yield "position", "absolute"
    for size, axis, coordinate, near, far in _AXES:
        room = parent.box[size] - edges[near] - edges[far]
        before = layer.box[coordinate] - parent.box[coordinate] - edges[near]
        after = room - before - layer.box[size]
        pinned = data.get("constraints", {}).get(axis.lower(), "").lower()
        if pinned == "center":
            shift = before - room / 2
            yield near, f"calc(50% {'-' if shift < 0 else '+'} {number(abs(shift))}px)"
            continue
        if pinned != far:
            yield near, px(before)
        if far in pinned:
            yield far, px(after)
        if pinned == f"{near}_{far}" and not layer.art:
            yield size, "auto"


def _container(layer: Layer) -> Iterator[tuple[str, str]]:
    data = layer.data
    mode = data.get("layoutMode", "NONE")
    if mode == "GRID":
        yield "display", "grid"
        for axis in ("Column", "Row"):
            tracks = data.get(f"grid{axis}sSizing") or f"repeat({data.get(f'grid{axis}Count', 1):g}, 1fr)"
            yield f"grid-template-{axis.lower()}s", " ".join(tracks.split())
            if gap := data.get(f"grid{axis}Gap"):
                yield f"{axis.lower()}-gap", px(gap)
    elif mode != "NONE":
        yield "display", "flex"
        if mode == "VERTICAL":
            yield "flex-direction", "column"
        if along := _ALIGN.get(data.get("primaryAxisAlignItems", "")):
            yield "justify-content", along
        # CSS would stretch them.
        yield "align-items", _ALIGN.get(data.get("counterAxisAlignItems", ""), "flex-start")
        gap = max(_gap(layer), 0)
        if data.get("layoutWrap") == "WRAP":
            yield "flex-wrap", "wrap"
            spread = data.get("counterAxisAlignContent") == "SPACE_BETWEEN"
            yield (
                "align-content",
                "space-between" if spread else _ALIGN.get(data.get("counterAxisAlignItems", ""), "flex-start"),
            )
            yield "row-gap", px(data.get("counterAxisSpacing", 0))
            yield "column-gap", px(gap)
        elif gap:
            yield "gap", px(gap)
    taken = dict.fromkeys(SIDES, 0.0) if data.get("strokesIncludedInLayout") else border_widths(layer)
    padding = [max(data.get(f"padding{side.title()}", 0) - taken[side], 0) for side in SIDES]
    if mode != "NONE" and any(padding):
        yield "padding", four_sides(padding)
    if data.get("overflowDirection", "NONE") != "NONE":
        yield "overflow", "auto"
    elif data.get("clipsContent"):
        yield "overflow", "hidden"
