"""Starter code, laid out and painted by a real browser, against the boxes that Figma gives."""

import base64
import itertools

import pytest
from playwright.async_api import async_playwright

from pikit_core.testing import find_chromium
from pikit_figma._design import Reach
from pikit_figma._layout import css_of
from pikit_figma._sample import file_of, frame, page, rgba, shape, solid, text
from pikit_figma._snippet import snippet

pytestmark = pytest.mark.alone

FIXED = {"primaryAxisSizingMode": "FIXED", "counterAxisSizingMode": "FIXED"}
PADDED = {f"padding{side}": 10 for side in ("Top", "Right", "Bottom", "Left")}
STROKED = {"strokes": solid("0000ff"), "strokeWeight": 4, "strokeAlign": "INSIDE"}
BOXES = "[...document.body.querySelectorAll(':not(style)')].map(e => e.getBoundingClientRect().toJSON())"
REDS = """async ([png, points]) => {
    const image = Object.assign(new Image(), {src: `data:image/png;base64,${png}`});
    await image.decode();
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    return points.map(([x, y]) => canvas.getImageData(x, y, 1, 1).data[0]);
}"""


def gradient(kind, *handles):
    stops = [{"position": 0, "color": rgba("000000")}, {"position": 1, "color": rgba("ff0000")}]
    places = [{"x": x, "y": y} for x, y in handles]
    return [{"type": kind, "blendMode": "NORMAL", "gradientStops": stops, "gradientHandlePositions": places}]


def shadow(kind="DROP_SHADOW"):
    look = {"color": rgba("000000"), "offset": {"x": 10, "y": 10}, "radius": 0, "blendMode": "NORMAL", "visible": True}
    return [{"type": kind, **look, **({"showShadowBehindNode": False} if kind == "DROP_SHADOW" else {})}]


def screen():
    ids = (f"1:{number}" for number in itertools.count(1))

    def box(*place, **more):
        return shape("RECTANGLE", next(ids), "Box", place, **more)

    def holder(place, *children, name="Holder", **more):
        return frame(next(ids), name, place, *children, **more)

    def pinned(horizontal, vertical):
        return {"constraints": {"horizontal": horizontal, "vertical": vertical}}

    def words(place, style=(), **more):
        made = text(next(ids), "one two three four five six\nseven", **more)
        made["style"] |= {"lineHeightPx": 20, "textAutoResize": "HEIGHT", **dict(style)}
        return made | {"absoluteBoundingBox": dict(zip(("x", "y", "width", "height"), place, strict=True))}

    row = FIXED | {"layoutMode": "HORIZONTAL"}
    grid = {"layoutMode": "GRID", "gridColumnCount": 2, "gridRowCount": 2, "gridColumnGap": 20, "gridRowGap": 10}
    filling = {"layoutSizingHorizontal": "FILL", "layoutSizingVertical": "FILL"}
    centred = {"gridChildHorizontalAlign": "CENTER", "gridChildVerticalAlign": "MAX"}
    return holder(
        (0, 0, 800, 600),
        holder(
            (0, 0, 200, 60),
            box(10, 10, 40, 40),
            box(55, 10, 135, 40, **filling),
            itemSpacing=5,
            **row,
            **PADDED,
            **STROKED,
        ),
        holder((210, 0, 100, 40), box(210, 0, 80, 40), box(290, 0, 80, 40), clipsContent=True, **row, **STROKED),
        holder((320, 0, 100, 40), box(320, 0, 40, 40), box(350, 0, 40, 40), itemSpacing=-10, **row),
        holder((430, 0, 100, 40), box(430, 0, 40, 40), name="Button", **row),
        holder(
            (0, 70, 200, 100),
            box(20, 80, 30, 30),
            box(160, 130, 30, 30, **pinned("RIGHT", "BOTTOM")),
            box(10, 110, 180, 10, **pinned("LEFT_RIGHT", "CENTER")),
            **STROKED,
        ),
        holder(
            (210, 70, 220, 90),
            box(210, 70, 220, 40, gridColumnAnchorIndex=0, gridRowAnchorIndex=0, gridColumnSpan=2, **filling),
            box(370, 140, 20, 20, gridColumnAnchorIndex=1, gridRowAnchorIndex=1, **centred),
            **grid,
        ),
        holder(
            (440, 70, 100, 40),
            box(440, 70, 100, 40, layoutPositioning="ABSOLUTE", fills=solid("000000")),
            box(440, 70, 40, 40, fills=solid("800000")),
            **row,
        ),
        box(0, 200, 200, 100, fills=gradient("GRADIENT_LINEAR", (0.25, 0), (0.75, 1), (0.25, 1))),
        box(210, 200, 200, 100, fills=gradient("GRADIENT_RADIAL", (0.5, 0.5), (1, 0.5), (0.5, 0.75))),
        box(420, 200, 100, 100, fills=gradient("GRADIENT_ANGULAR", (0.5, 0.5), (0.5, 1), (0, 0.5))),
        box(0, 320, 50, 50, fills=solid("800000"), effects=shadow()),
        holder((100, 320, 100, 50), box(100, 320, 20, 20, fills=solid("800000")), effects=shadow()),
        shape("LINE", next(ids), "Rule", (300, 320, 0, 50), **STROKED),
        words((0, 400, 400, 40), effects=shadow("INNER_SHADOW")),
        words((0, 450, 60, 20), {"textTruncation": "ENDING", "maxLines": 1}),
        fills=solid("ffffff"),
    )


async def test_layers_lie_where_figma_has_them_and_are_painted_alike(index):
    design = index(file_of(page("0:1", "Page", drawn := screen())))
    root = design.grow(design.layer(drawn["id"]), Reach(9))
    markup = "\n".join(snippet(root, "html", "css")).split("```html")[1].removesuffix("```")
    reds = {
        "linear": ((100, 210), 128),
        "linear, a quarter along": ((75, 290), 64),
        "radial, across": ((360, 250), 128),
        "radial, down": ((310, 262), 128),
        "angular, a quarter turn": ((430, 250), 64),
        "over an absolute layer": ((450, 80), 128),
        "shadow": ((55, 375), 0),
        "shadow of the contents": ((125, 345), 0),
        "none of a frame without fill": ((205, 375), 255),
        "upright line": ((301, 340), 0),
        "stroke over the contents": ((211, 20), 0),
    }
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=find_chromium())
        tab = await browser.new_page()
        await tab.set_content(f'<!doctype html><body style="margin: 0">{markup}')
        declarations = [each for layer in root.walk() for each in css_of(layer).items()]
        assert await tab.evaluate("all => all.filter(each => !CSS.supports(...each))", [*map(list, declarations)]) == []
        for layer, found in zip(root.walk(), await tab.evaluate(BOXES), strict=True):
            wanted = layer.box | ({"width": 4} if layer.type == "LINE" else {})
            assert {name: found[name] for name in wanted} == pytest.approx(wanted, abs=0.1), css_of(layer)
        picture = base64.b64encode(await tab.screenshot()).decode()
        seen = await tab.evaluate(REDS, [picture, [[*point] for point, _ in reds.values()]])
    assert dict(zip(reds, seen, strict=True)) == pytest.approx({name: red for name, (_, red) in reds.items()}, abs=8)
