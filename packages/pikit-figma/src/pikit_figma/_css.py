"""A layer's look and layout, as CSS declarations."""

import itertools
import json
import math
from collections.abc import Iterator

from ._design import Json, Layer

Css = dict[str, str]

_ALIGN = {"CENTER": "center", "MAX": "flex-end", "SPACE_BETWEEN": "space-between", "BASELINE": "baseline"}
_CASE = {"UPPER": "uppercase", "LOWER": "lowercase", "TITLE": "capitalize"}
_DECORATION = {"UNDERLINE": "underline", "STRIKETHROUGH": "line-through"}
_SIDES = ("top", "right", "bottom", "left")
_AXES = (("width", "Horizontal", "x", "left", "right"), ("height", "Vertical", "y", "top", "bottom"))
_PLACES = ("CANVAS", "SECTION", "DOCUMENT", "COMPONENT_SET")
"""Where a layer lies in one of these says nothing of the product."""


def number(value: float) -> str:
    return f"{round(value, 2) + 0:.2f}".rstrip("0").rstrip(".")


def px(value: float) -> str:
    return "0" if number(value) == "0" else f"{number(value)}px"


def colour(rgba: Json, opacity: float = 1) -> str:
    channels = [rgba["r"], rgba["g"], rgba["b"], rgba.get("a", 1) * opacity]
    digits = "".join(f"{round(min(max(each, 0), 1) * 255):02x}" for each in channels)
    return f"#{digits.removesuffix('ff')}"


def shown(items: list[Json] | None) -> list[Json]:
    """The paints or effects that are switched on."""
    return [each for each in items or () if each.get("visible") is not False and each.get("opacity") != 0]


def written(css: Css) -> str:
    return "; ".join(f"{name}: {value}" for name, value in css.items())


def css_of(layer: Layer, *, root: bool = False) -> Css:
    """A drawing's paints are in its picture, so it has only a size and a place."""
    placed = dict(_size(layer, root)) | ({} if root else dict(_place(layer)))
    if layer.art:
        return placed
    data = layer.data
    if layer.type == "TEXT":
        look = typography(data.get("style", {})) | text_colour(data.get("fills"))
    else:
        look = dict(_container(layer)) | background(data.get("fills"), layer.box) | border(data) | dict(_corners(layer))
    if data.get("opacity", 1) < 1:
        look["opacity"] = number(data["opacity"])
    if data.get("blendMode", "NORMAL") not in ("NORMAL", "PASS_THROUGH", "LINEAR_BURN", "LINEAR_DODGE"):
        look["mix-blend-mode"] = data["blendMode"].lower().replace("_", "-")
    return placed | look | effects(data.get("effects"), text=layer.type == "TEXT")


def _flow(layer: Layer) -> str:
    """How its parent lays it out."""
    if not layer.parent or layer.data.get("layoutPositioning") == "ABSOLUTE":
        return "NONE"
    return str(layer.parent.data.get("layoutMode", "NONE"))


def _size(layer: Layer, root: bool) -> Iterator[tuple[str, str]]:
    data = layer.data
    for name, axis, *_ in _AXES:
        sizing = data.get(f"layoutSizing{axis}") or _implied_sizing(layer, axis.upper())
        if sizing == "FILL" and root:
            yield name, "100%"
        elif sizing == "FILL" and _flow(layer) == axis.upper():
            yield "flex", "1 1 0"
        elif sizing == "FILL" and _flow(layer) != "GRID":
            yield "align-self", "stretch"
        elif sizing == "HUG" and root and name == "width":
            yield name, "fit-content"
        elif (sizing == "FIXED" or layer.art) and name in layer.box:
            yield name, px(layer.box[name])
        for bound in ("min", "max"):
            if limit := data.get(f"{bound}{name.title()}"):
                yield f"{bound}-{name}", px(limit)


def _implied_sizing(layer: Layer, axis: str) -> str:
    data, flow = layer.data, _flow(layer)
    if flow != "NONE" and (data.get("layoutGrow") if flow == axis else data.get("layoutAlign") == "STRETCH"):
        return "FILL"
    if (own := data.get("layoutMode")) in ("HORIZONTAL", "VERTICAL"):
        return "FIXED" if data.get(f"{'primary' if own == axis else 'counter'}AxisSizingMode") == "FIXED" else "HUG"
    resizes = data.get("style", {}).get("textAutoResize")
    return "HUG" if resizes == "WIDTH_AND_HEIGHT" or (resizes == "HEIGHT" and axis == "VERTICAL") else "FIXED"


def _place(layer: Layer) -> Iterator[tuple[str, str]]:
    parent, data = layer.parent, layer.data
    if _flow(layer) == "GRID":
        for axis in ("Column", "Row"):
            if (start := data.get(f"grid{axis}AnchorIndex")) is not None:
                yield f"grid-{axis.lower()}", f"{start + 1:g} / span {data.get(f'grid{axis}Span', 1):g}"
    if _flow(layer) != "NONE" or not parent or parent.type in _PLACES or not (parent.box and layer.box):
        return
    yield "position", "absolute"
    for size, axis, coordinate, near, far in _AXES:
        before = layer.box[coordinate] - parent.box[coordinate]
        after = parent.box[size] - before - layer.box[size]
        pinned = data.get("constraints", {}).get(axis.lower(), "").lower()
        if pinned == "center":
            shift = before - parent.box[size] / 2
            yield near, f"calc(50% {'-' if shift < 0 else '+'} {number(abs(shift))}px)"
            continue
        if pinned != far:
            yield near, px(before)
        if far in pinned:
            yield far, px(after)
        if pinned == f"{near}_{far}":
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
        gap = 0 if along == "space-between" else data.get("itemSpacing", 0)
        if data.get("layoutWrap") == "WRAP":
            yield "flex-wrap", "wrap"
            yield "row-gap", px(data.get("counterAxisSpacing", 0))
            yield "column-gap", px(gap)
        elif gap:
            yield "gap", px(gap)
    if mode != "NONE" and any(padding := [data.get(f"padding{side.title()}", 0) for side in _SIDES]):
        yield "padding", _four(padding)
    if data.get("overflowDirection", "NONE") != "NONE":
        yield "overflow", "auto"
    elif data.get("clipsContent"):
        yield "overflow", "hidden"


def _four(values: list[float]) -> str:
    parts = [*map(px, values)]
    return " ".join(parts[:1] if len({*parts}) == 1 else parts[:2] if parts[:2] == parts[2:] else parts)


def _corners(layer: Layer) -> Iterator[tuple[str, str]]:
    if layer.type == "ELLIPSE":
        yield "border-radius", "50%"
    elif any(radii := layer.data.get("rectangleCornerRadii") or [layer.data.get("cornerRadius", 0)]):
        yield "border-radius", _four(radii)


def paint(fill: Json, box: Json) -> str:
    opacity = fill.get("opacity", 1)
    if fill["type"] == "SOLID":
        return colour(fill["color"], opacity)
    if reference := fill.get("imageRef"):
        fit = {"FIT": "center / contain no-repeat", "TILE": "repeat"}.get(fill.get("scaleMode", ""), "center / cover")
        return f"url({json.dumps(reference)}) {fit}"
    if not fill.get("gradientStops"):
        return "none"
    (start, end, *_), width, height = fill["gradientHandlePositions"], box.get("width") or 1, box.get("height") or 1
    # Handles are fractions of the box, and a colour holds along the lines that are square to them in that space.
    dx, dy = end["x"] - start["x"], end["y"] - start["y"]
    first, span = 0.0, 1.0
    if fill["type"] == "GRADIENT_LINEAR":
        name, head = "linear", f"{number(math.degrees(math.atan2(dx / width, -dy / height)) % 360)}deg"
        if reach := abs(dx) + abs(dy):
            first, span = 0.5 + ((start["x"] - 0.5) * dx + (start["y"] - 0.5) * dy) / reach, (dx**2 + dy**2) / reach
    else:
        name = "conic" if fill["type"] == "GRADIENT_ANGULAR" else "radial"
        head = f"at {number(start['x'] * 100)}% {number(start['y'] * 100)}%"
    stops = (
        f"{colour(stop['color'], opacity)} {number((first + span * stop['position']) * 100)}%"
        for stop in fill["gradientStops"]
    )
    return f"{name}-gradient({head}, {', '.join(stops)})"


def background(fills: list[Json] | None, box: Json) -> Css:
    """Figma lists the lowest first, and CSS the highest, where only the lowest may be a plain colour."""
    values = [paint(each, box) for each in shown(fills)]
    layers = [f"linear-gradient({each}, {each})" if at and each[0] == "#" else each for at, each in enumerate(values)]
    return {"background": ", ".join(reversed(layers))} if layers else {}


def text_colour(fills: list[Json] | None) -> Css:
    css = background(fills, {})
    if css and css["background"].startswith("#"):
        return {"color": css["background"]}
    return css and css | {"background-clip": "text", "color": "transparent"}


def border(data: Json) -> Css:
    if not (strokes := shown(data.get("strokes"))):
        return {}
    stroke = strokes[-1]
    first = stroke.get("color") or (stroke.get("gradientStops") or [{}])[0].get("color")
    tint = colour(first, stroke.get("opacity", 1)) if first else ""
    line = f"{'dashed' if data.get('strokeDashes') else 'solid'} {tint}"
    if weights := data.get("individualStrokeWeights"):
        return {f"border-{side}": f"{px(weights[side])} {line}".strip() for side in _SIDES if weights.get(side)}
    name = {"LINE": "border-top"}.get(data["type"], "outline" if data.get("strokeAlign") == "OUTSIDE" else "border")
    return {name: f"{px(weight)} {line}".strip()} if (weight := data.get("strokeWeight", 1)) else {}


def effects(items: list[Json] | None, *, text: bool = False) -> Css:
    css, shadows = {}, []
    for each in shown(items):
        if each["type"] in ("DROP_SHADOW", "INNER_SHADOW"):
            lengths = [each["offset"]["x"], each["offset"]["y"], each["radius"], each.get("spread", 0)]
            inset = "inset " * (each["type"] == "INNER_SHADOW")
            shadows.append(f"{inset}{' '.join(map(px, lengths[: 3 if text else 4]))} {colour(each['color'])}")
        elif name := {"LAYER_BLUR": "filter", "BACKGROUND_BLUR": "backdrop-filter"}.get(each["type"]):
            # Figma's radius is twice the deviation that CSS takes.
            css[name] = f"blur({px(each['radius'] / 2)})"
    return css | ({"text-shadow" if text else "box-shadow": ", ".join(reversed(shadows))} if shadows else {})


def typography(style: Json) -> Css:
    align = style.get("textAlignHorizontal") or "LEFT"
    automatic = style.get("lineHeightUnit") == "INTRINSIC_%"
    clamped = style.get("textTruncation") == "ENDING"
    css = {
        "font-family": style.get("fontFamily") and json.dumps(style["fontFamily"], ensure_ascii=False),
        "font-size": style.get("fontSize") and px(style["fontSize"]),
        "font-weight": style.get("fontWeight") and number(style["fontWeight"]),
        "font-style": style.get("italic") and "italic",
        "line-height": not automatic and style.get("lineHeightPx") and px(style["lineHeightPx"]),
        "letter-spacing": style.get("letterSpacing") and px(style["letterSpacing"]),
        "text-align": align != "LEFT" and align.lower().replace("justified", "justify"),
        "text-transform": _CASE.get(style.get("textCase", "")),
        "text-decoration": _DECORATION.get(style.get("textDecoration", "")),
        "text-overflow": clamped and "ellipsis",
        "-webkit-line-clamp": clamped and style.get("maxLines") and number(style["maxLines"]),
    }
    return {name: str(value) for name, value in css.items() if value}


def runs(layer: Layer) -> Iterator[tuple[str, Css, str | None]]:
    """The stretches of a text that differ from the rest: their words, how they differ, and where they link."""
    units, at = (layer.text or "").encode("utf-16-le"), 0
    for key, same in itertools.groupby(layer.data.get("characterStyleOverrides", ())):
        start, at = at, at + 2 * len([*same])
        style = layer.data.get("styleOverrideTable", {}).get(f"{key:g}") or {}
        css, link = typography(style) | text_colour(style.get("fills")), (style.get("hyperlink") or {}).get("url")
        if css or link:
            yield units[start:at].decode("utf-16-le", "ignore"), css, link
