"""A layer's paints, strokes, effects and type, as CSS declarations."""

import itertools
import json
import math
from collections.abc import Iterator

from ._design import Json, Layer

Css = dict[str, str]

_CASE = {"UPPER": "uppercase", "LOWER": "lowercase", "TITLE": "capitalize"}
_DECORATION = {"UNDERLINE": "underline", "STRIKETHROUGH": "line-through"}
SIDES = ("top", "right", "bottom", "left")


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


def four_sides(values: list[float]) -> str:
    parts = [*map(px, values)]
    return " ".join(parts[:1] if len({*parts}) == 1 else parts[:2] if parts[:2] == parts[2:] else parts)


def corners(layer: Layer) -> Iterator[tuple[str, str]]:
    if layer.type == "ELLIPSE":
        yield "border-radius", "50%"
    elif any(radii := layer.data.get("rectangleCornerRadii") or [layer.data.get("cornerRadius", 0)]):
        yield "border-radius", four_sides(radii)


def paint(fill: Json, box: Json) -> str:
    opacity = fill.get("opacity", 1)
    if fill["type"] == "SOLID":
        return colour(fill["color"], opacity)
    if reference := fill.get("imageRef"):
        fit = {"FIT": "center / contain no-repeat", "TILE": "repeat"}.get(fill.get("scaleMode", ""), "center / cover")
        return f"url({json.dumps(reference)}) {fit}"
    if not fill.get("gradientStops"):
        return "none"
    start, end, *rest = (complex(each["x"], each["y"]) for each in fill["gradientHandlePositions"])
    width, height = box.get("width") or 1, box.get("height") or 1
    # Handles are fractions of the box. The third shows which way a colour holds, or how wide an ellipse is.
    along = end - start
    across = rest[0] - start if rest and ((rest[0] - start) * along.conjugate()).imag else along * 1j
    first, span = 0.0, 1.0
    centre = f"at {number(start.real * 100)}% {number(start.imag * 100)}%"
    if fill["type"] == "GRADIENT_LINEAR":
        # How fast the position in the gradient grows, to the right and downwards.
        slope = across * 1j / ((across * 1j * along.conjugate()).real or 1)
        name, head = "linear", _bearing(slope.real / width, slope.imag / height)
        if reach := abs(slope.real) + abs(slope.imag):
            first, span = 0.5 + ((start - (0.5 + 0.5j)) * slope.conjugate()).real / reach, 1 / reach
    elif fill["type"] == "GRADIENT_ANGULAR":
        name, head = "conic", f"from {_bearing(along.real * width, along.imag * height)} {centre}"
    else:
        # CSS cannot tilt an ellipse, so this is the upright one of the same extent.
        radii = (math.hypot(along.real, across.real), math.hypot(along.imag, across.imag))
        name, head = "radial", f"{' '.join(f'{number(each * 100)}%' for each in radii)} {centre}"
    stops = (
        f"{colour(stop['color'], opacity)} {number((first + span * stop['position']) * 100)}%"
        for stop in fill["gradientStops"]
    )
    return f"{name}-gradient({head}, {', '.join(stops)})"


def _bearing(right: float, down: float) -> str:
    return f"{number(math.degrees(math.atan2(right, -down)) % 360)}deg"


def background(fills: list[Json] | None, box: Json) -> Css:
    """Figma lists the lowest first, and CSS the highest, where only the lowest may be a plain colour."""
    values = [paint(each, box) for each in shown(fills)]
    layers = [f"linear-gradient({each}, {each})" if at and each[0] == "#" else each for at, each in enumerate(values)]
    return {"background": ", ".join(reversed(layers))} if layers else {}


def text_colour(fills: list[Json] | None, box: Json) -> Css:
    css = background(fills, box)
    if css and css["background"].startswith("#"):
        return {"color": css["background"]}
    return css and css | {"background-clip": "text", "color": "transparent"}


def border_widths(layer: Layer) -> dict[str, float]:
    """All 0 where the stroke is better an outline, because a border would move or resize something."""
    data, none = layer.data, dict.fromkeys(SIDES, 0.0)
    if not shown(data.get("strokes")):
        return none
    weight: float = data.get("strokeWeight", 1)
    if weights := data.get("individualStrokeWeights"):
        return {side: weights.get(side, 0) for side in SIDES}
    if layer.type == "LINE":
        return none | {"left" if layer.box.get("height", 0) > layer.box.get("width", 0) else "top": weight}
    cramped = data.get("layoutMode", "NONE") != "NONE" and any(
        data.get(f"padding{side.title()}", 0) < weight for side in SIDES
    )
    fits = data.get("strokesIncludedInLayout") or (data.get("strokeAlign", "INSIDE") == "INSIDE" and not cramped)
    return dict.fromkeys(SIDES, weight) if fits else none


def border(layer: Layer) -> Css:
    data = layer.data
    if not (strokes := shown(data.get("strokes"))):
        return {}
    stroke = strokes[-1]
    first = stroke.get("color") or (stroke.get("gradientStops") or [{}])[0].get("color")
    tint = colour(first, stroke.get("opacity", 1)) if first else ""
    line = f"{'dashed' if data.get('strokeDashes') else 'solid'} {tint}".strip()
    widths = border_widths(layer)
    if len({*widths.values()}) > 1:
        return {f"border-{side}": f"{px(width)} {line}" for side, width in widths.items() if width}
    if widths["top"]:
        return {"border": f"{px(widths['top'])} {line}"}
    if "individualStrokeWeights" in data or not (weight := data.get("strokeWeight", 1)):
        return {}
    inward = {"OUTSIDE": 0, "CENTER": weight / 2}.get(data.get("strokeAlign", ""), weight)
    return {"outline": f"{px(weight)} {line}"} | ({"outline-offset": px(-inward)} if inward else {})


def effects(items: list[Json] | None, *, text: bool = False, hollow: bool = False) -> Css:
    """What is `hollow` has no fill, so that its contents cast the shadow, and not its box."""
    css: Css = {}
    shadows = []
    for each in shown(items):
        if each["type"] in ("DROP_SHADOW", "INNER_SHADOW"):
            x, y, blur, tint = px(each["offset"]["x"]), px(each["offset"]["y"]), each["radius"], colour(each["color"])
            inner = each["type"] == "INNER_SHADOW"
            if hollow and not inner and not each.get("spread"):
                css["filter"] = f"{css.get('filter', '')} drop-shadow({x} {y} {px(blur / 2)} {tint})".strip()
            elif not text:
                shadows.append(f"{'inset ' * inner}{x} {y} {px(blur)} {px(each.get('spread', 0))} {tint}")
            elif not inner:
                shadows.append(f"{x} {y} {px(blur)} {tint}")
        elif name := {"LAYER_BLUR": "filter", "BACKGROUND_BLUR": "backdrop-filter"}.get(each["type"]):
            # Figma's radius is twice the deviation that CSS takes.
            css[name] = f"{css.get(name, '')} blur({px(each['radius'] / 2)})".strip()
    return css | ({"text-shadow" if text else "box-shadow": ", ".join(reversed(shadows))} if shadows else {})


def typography(style: Json) -> Css:
    align = style.get("textAlignHorizontal") or "LEFT"
    automatic = style.get("lineHeightUnit") == "INTRINSIC_%"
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
    }
    return {name: str(value) for name, value in css.items() if value}


def runs(layer: Layer) -> Iterator[tuple[str, Css, str | None]]:
    """The stretches of a text that differ from the rest: their words, how they differ, and where they link."""
    units, at = (layer.text or "").encode("utf-16-le"), 0
    for key, same in itertools.groupby(layer.data.get("characterStyleOverrides", ())):
        start, at = at, at + 2 * len([*same])
        style = layer.data.get("styleOverrideTable", {}).get(f"{key:g}") or {}
        css, link = typography(style) | text_colour(style.get("fills"), {}), (style.get("hyperlink") or {}).get("url")
        if css or link:
            yield units[start:at].decode("utf-16-le", "ignore"), css, link
