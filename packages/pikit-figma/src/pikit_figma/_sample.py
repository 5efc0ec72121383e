"""A small design, in the shape of Figma's API, for the demo. Tests and measurements build on its parts."""

from typing import Any

Json = dict[str, Any]

KEY = "Sh0pDemoFileKey1234567"
LINK = f"https://www.figma.com/design/{KEY}/Shop?node-id=1-2"
BUTTON_KEY = "b7" * 20


def rgba(hexadecimal: str) -> Json:
    return {"a": 1} | {name: value / 255 for name, value in zip("rgb", bytes.fromhex(hexadecimal), strict=True)}


def solid(hexadecimal: str, **more: Any) -> list[Json]:
    return [{"type": "SOLID", "blendMode": "NORMAL", "color": rgba(hexadecimal), **more}]


def _named(kind: str, node: str, name: str) -> Json:
    return {"id": node, "name": name, "type": kind, "scrollBehavior": "SCROLLS"}


def shape(kind: str, node: str, name: str, box: tuple[float, ...] = (0, 0, 24, 24), **more: Any) -> Json:
    bounds = dict(zip(("x", "y", "width", "height"), box, strict=True))
    placed = {"absoluteBoundingBox": bounds, "absoluteRenderBounds": bounds}
    return _named(kind, node, name) | placed | {"blendMode": "PASS_THROUGH", "fills": [], "effects": [], **more}


def frame(node: str, name: str, box: tuple[float, ...], *children: Json, kind: str = "FRAME", **more: Any) -> Json:
    more = {"overrides": [], **more} if kind == "INSTANCE" else more
    return shape(kind, node, name, box, **{"clipsContent": False, "children": [*children], **more})


def text(node: str, words: str, size: int = 16, **more: Any) -> Json:
    style = {"fontFamily": "Inter", "fontWeight": 400, "fontSize": size, "textAutoResize": "WIDTH_AND_HEIGHT"}
    lines = {"characterStyleOverrides": [], "styleOverrideTable": {}, "lineTypes": ["NONE"], "lineIndentations": [0]}
    fields = {"characters": words, "style": style, "fills": solid("111827"), **lines, **more}
    return shape("TEXT", node, words[:40], (0, 0, 120, size * 1.5), **fields)


def page(node: str, name: str, *children: Json) -> Json:
    return _named("CANVAS", node, name) | {
        "children": [*children],
        "backgroundColor": rgba("f5f5f5"),
        "prototypeStartNodeID": None,
        "flowStartingPoints": [],
        "prototypeDevice": {"type": "NONE", "rotation": "NONE"},
    }


def entry(name: str, key: str, **more: Any) -> Json:
    return {"key": key, "name": name, "description": "", "remote": False, "documentationLinks": [], **more}


def file_of(*pages: Json, **more: Any) -> Json:
    return {
        "name": "Shop",
        "role": "viewer",
        "lastModified": "2030-01-01T00:00:00Z",
        "editorType": "figma",
        "version": "100",
        "schemaVersion": 0,
        "document": _named("DOCUMENT", "0:0", "Document") | {"children": [*pages]},
        "components": {},
        "componentSets": {},
        "styles": {},
        **more,
    }


def _button(node: str, name: str, label: Json, fill: str, **more: Any) -> Json:
    padding: Json = {"paddingLeft": 16, "paddingRight": 16, "paddingTop": 12, "paddingBottom": 12}
    look: Json = {
        "layoutMode": "HORIZONTAL",
        "primaryAxisAlignItems": "CENTER",
        "cornerRadius": 8,
        "fills": solid(fill),
    }
    return frame(node, name, (24, 400, 312, 48), label | {"fills": solid("ffffff")}, **look, **padding, **more)


def _lock(node: str) -> Json:
    outline = shape("VECTOR", f"I{node};3:2", "Vector", fills=solid("111827"))
    return frame(node, "Lock", (0, 0, 24, 24), outline, kind="INSTANCE", componentId="3:1")


def shop() -> Json:
    photo = [{"type": "IMAGE", "blendMode": "NORMAL", "scaleMode": "FILL", "imageRef": "f00d"}]
    onward = {"type": "NODE", "destinationId": "1:20", "navigation": "NAVIGATE", "transition": None}
    values = {"Label#2:0": {"type": "TEXT", "value": "Pay now"}, "Kind": {"type": "VARIANT", "value": "Primary"}}
    padding: Json = {f"padding{side}": 24 for side in ("Top", "Right", "Bottom", "Left")}
    row: Json = {"layoutMode": "HORIZONTAL", "itemSpacing": 8, "layoutSizingHorizontal": "FILL"}
    checkout = frame(
        *("1:2", "Checkout", (0, 0, 360, 480)),
        text("1:3", "Your order", 24, styles={"text": "5:2"}),
        shape("RECTANGLE", "1:4", "Product photo", (24, 80, 312, 160), fills=photo),
        frame("1:5", "Card input", (24, 260, 312, 44), _lock("1:6"), text("1:7", "Card number"), **row),
        frame(
            "1:8",
            "Small print",
            (24, 320, 312, 24),
            _lock("1:9"),
            text("1:10", "Encrypted", fills=solid("cccccc")),
            **row,
        ),
        text("1:11", "Old offer", visible=False),
        _button(
            *("1:12", "Pay", text("I1:12;2:3", "Pay now"), "2563eb"),
            kind="INSTANCE",
            componentId="2:2",
            componentProperties=values,
            styles={"fill": "5:1"},
            interactions=[{"trigger": {"type": "ON_CLICK"}, "actions": [onward]}],
        ),
        layoutMode="VERTICAL",
        counterAxisSizingMode="FIXED",
        itemSpacing=16,
        fills=solid("ffffff"),
        **padding,
        boundVariables={"itemSpacing": {"type": "VARIABLE_ALIAS", "id": "VariableID:6:1"}},
    )
    buttons = frame(
        *("2:1", "Button", (0, 0, 400, 200)),
        _button("2:2", "Kind=Primary", text("2:3", "Label"), "2563eb", kind="COMPONENT"),
        _button("2:4", "Kind=Danger", text("2:5", "Label"), "dc2626", kind="COMPONENT"),
        kind="COMPONENT_SET",
        componentPropertyDefinitions={
            "Label#2:0": {"type": "TEXT", "defaultValue": "Label"},
            "Kind": {"type": "VARIANT", "defaultValue": "Primary", "variantOptions": ["Primary", "Danger"]},
        },
    )
    return file_of(
        page("0:1", "Screens", checkout, frame("1:20", "Receipt", (400, 0, 360, 480), text("1:21", "Thank you"))),
        page("0:2", "Parts", buttons),
        components={
            "2:2": entry("Kind=Primary", "a1" * 20, componentSetId="2:1"),
            "2:4": entry("Kind=Danger", "a2" * 20, componentSetId="2:1"),
            "3:1": entry("Icons/Lock", "a3" * 20, remote=True),
        },
        componentSets={"2:1": entry("Button", BUTTON_KEY, description="One primary action a screen")},
        styles={
            "5:1": entry("Brand/Primary", "c1" * 20, styleType="FILL"),
            "5:2": entry("Heading", "c2" * 20, styleType="TEXT"),
        },
    )


def metadata_of(file: Json) -> Json:
    creator = {"id": "1", "handle": "Ada", "img_url": ""}
    facts = {"last_touched_at": file["lastModified"], "creator": creator}
    return {"file": facts | {name: file[name] for name in ("name", "editorType", "version")}}


def large(screens: int) -> Json:
    """Ten pages of screens, each of 61 layers and about 26 KB."""

    def screen(at: int) -> Json:
        rows = (
            frame(
                *(f"{at}:{row}", f"Row {row}", (0, row * 40, 360, 40)),
                _lock(f"{at}:{row + 100}"),
                text(f"{at}:{row + 200}", f"Item {row} of screen {at}"),
                layoutMode="HORIZONTAL",
                fills=solid("f3f4f6"),
            )
            for row in range(1, 16)
        )
        return frame(f"{at}:0", f"Screen {at}", (at * 400, 0, 360, 800), *rows, layoutMode="VERTICAL")

    pages = (page(f"0:{at + 1}", f"Flow {at}", *map(screen, range(10 + at, 10 + screens, 10))) for at in range(10))
    return file_of(*pages, components={"3:1": entry("Icons/Lock", "a3" * 20, remote=True)})
