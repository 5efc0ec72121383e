"""What an implementer wants to know beyond the outline. Roles are guessed from names, and replies say so."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from pikit_core import one_line, plural

from ._css import colour, px, shown, typography, written
from ._design import Json, Layer
from ._layout import css_of
from ._outline import headline, property_name, property_value, quoted, texts, tokens_of

_ROLES = {
    "checkbox": r"check ?box",
    "radio": r"radio",
    "switch": r"switch|toggle",
    "button": r"button|btn|cta",
    "select": r"select|drop ?down",
    "input": r"input|text ?field|text ?area|search ?(?:bar|box)|field",
    "link": r"link",
    "dialog": r"dialog|modal",
    "nav": r"nav|navbar|navigation",
}
_CONTROLS = ("checkbox", "radio", "switch", "button", "select", "input", "link")
_SPACING = re.compile(r"padding(Top|Right|Bottom|Left)|(item|counterAxis)Spacing|grid(Row|Column)Gap")
_MOST = 30
_SMALLEST_TARGET = 24


def role_of(layer: Layer) -> str | None:
    """Not for a control's own parts, or for a group of controls."""
    if layer.type not in ("FRAME", "INSTANCE", "COMPONENT", "GROUP") or layer.art:
        return None
    family = layer.design.family(layer.component or layer.id)[1] if layer.type in ("INSTANCE", "COMPONENT") else {}
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", f"{layer.name} {family.get('name', '')}").lower()
    if re.search(r"\b(?:group|row|list|container|wrapper)\b", words):
        return None
    return next((role for role, pattern in _ROLES.items() if re.search(rf"\b(?:{pattern})\b", words)), None)


def section(title: str, lines: Iterable[str]) -> Iterator[str]:
    found = [*dict.fromkeys(lines)]
    if found:
        yield from ("", f"## {title}", *(f"- {line}" for line in found[:_MOST]))
    if len(found) > _MOST:
        yield f"- and {len(found) - _MOST:,} more: ask for a smaller node"


def _controls(layer: Layer) -> Iterator[tuple[Layer, str]]:
    if role := role_of(layer):
        yield layer, role
    if role not in _CONTROLS:
        for child in layer.children:
            yield from _controls(child)


def controls(root: Layer) -> Iterator[str]:
    for layer, role in _controls(root):
        label = next(texts(layer), None)
        yield f"{role}{f' {quoted(label.text, 80)}' if label else ''}: {layer.label}"


def _counted(values: Iterable[str]) -> str:
    counts = Counter(values)
    listed = ", ".join(f"{value} ×{count}" for value, count in counts.most_common(_MOST))
    return f"{listed}, and {len(counts) - _MOST} more" if len(counts) > _MOST else listed


def _every(root: Layer) -> list[Layer]:
    """With the insides of instances, whose colours and fonts are on the screen too."""
    return [*itertools.islice(root.design.within(root), 1500)]


def palette(root: Layer, variables: Mapping[str, str] | None) -> Iterator[str]:
    layers = _every(root)
    if root.inside >= len(layers) == 1500:
        yield f"Counted in the first {len(layers):,} layers"
    paints = (each for layer in layers for key in ("fills", "strokes") for each in shown(layer.data.get(key)))
    # As designed: in the CSS, a border takes its width from the padding.
    flowing = (layer.data for layer in root.walk() if layer.data.get("layoutMode", "NONE") != "NONE")
    gaps = (each for data in flowing for each in {value for name, value in data.items() if _SPACING.fullmatch(name)})
    facts = {
        "Colours": _counted(colour(each["color"], each.get("opacity", 1)) for each in paints if "color" in each),
        "Type": _counted(f"{{{written(typography(each.data['style']))}}}" for each in layers if "style" in each.data),
        "Spacing": _counted(px(each) for each in gaps if each),
        "Tokens": _counted(name for each in layers if variables is not None for _, name in tokens_of(each, variables)),
    }
    yield from (f"{name}: {value}" for name, value in facts.items() if value)


def responsive(root: Layer) -> Iterator[str]:
    if root.box and root.data.get("layoutSizingHorizontal", "FIXED") == "FIXED":
        yield f"It is drawn at one width, {root.box['width']:g}px. For a screen or a card, make that a max-width."
    for layer in root.walk():
        if len(layer.children) > 1 and layer.box and layer.data.get("layoutMode", "NONE") == "NONE" and not layer.art:
            yield f"{layer.label} has no auto layout. Its children are placed absolutely: prefer flex or grid."


def accessibility(root: Layer) -> Iterator[str]:
    for layer, role in _controls(root):
        if role in ("input", "select", "checkbox", "radio", "switch"):
            yield f"{layer.label} needs a <label>."
        elif role in _CONTROLS and not next(texts(layer), None):
            yield f"{layer.label} has no text, so it needs an aria-label."
        if role in _CONTROLS and layer.box and min(layer.box["width"], layer.box["height"]) < _SMALLEST_TARGET:
            yield f"{headline(layer)} is under {_SMALLEST_TARGET}px, which is small to touch."
    for layer in _every(root):
        if layer.pictured:
            yield f"{layer.label} shows an image, which needs alt text unless it is decoration."
        if layer.text and (ratio := _contrast(layer)):
            style = layer.data.get("style", {})
            large = style.get("fontSize", 0) >= (18.66 if style.get("fontWeight", 400) >= 700 else 24)
            if ratio < (needed := 3 if large else 4.5):
                yield f"{layer.label} has a contrast of {ratio:.2f} with its frame; WCAG AA asks for {needed}."


def _contrast(text: Layer) -> float | None:
    """Only where both colours are plain, and auto layout leaves nothing between them."""
    fills: list[Json] = []
    for holder in text.ancestors:
        if holder.data.get("layoutMode", "NONE") == "NONE" or (fills := shown(holder.data.get("fills"))):
            break
    ends = [*shown(text.data.get("fills"))[-1:], *fills[-1:]]
    if len(ends) < 2 or any(each["type"] != "SOLID" or each.get("opacity", 1) < 1 for each in ends):
        return None
    dark, light = sorted(_luminance(each["color"]) for each in ends)
    return (light + 0.05) / (dark + 0.05)


def _luminance(rgb: Json) -> float:
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in (rgb["r"], rgb["g"], rgb["b"])]
    return float(0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2])


def components_used(root: Layer) -> Iterator[str]:
    families: Counter[str] = Counter()
    for component, count in root.design.instances(root).items():
        key, family = root.design.family(component)
        about = f": {one_line(family['description'])}" if family.get("description") else ""
        where = " (library)" * bool(family.get("remote"))
        families[f"{one_line(family.get('name', '?'), 80)} [{key}]{where}{about}"] += count
    return (f"{count} × {name}" for name, count in families.most_common())


def interface(layer: Layer) -> Iterator[str]:
    """The properties and variants of the component that a layer is, or is an instance of."""
    design = layer.design
    key, family = design.family(layer.component or layer.id)
    if not family:
        yield "It is not a component, so it has no properties. Its text and nested instances are the likely props."
        return
    yield f"{one_line(family.get('name', ''))} [{key}], key {one_line(family.get('key', ''))}"
    if family.get("description"):
        yield quoted(family["description"], 1000)
    yield from (f"Docs: {one_line(each['uri'], 300)}" for each in family.get("documentationLinks") or ())
    main = design.find(key)
    definitions = main.data.get("componentPropertyDefinitions", {}) if main else {}
    for name, each in definitions.items():
        kind = " | ".join(map(quoted, each.get("variantOptions") or ())) or each["type"].lower()
        yield f"{property_name(name)}: {kind}, by default {property_value(design, each['type'], each['defaultValue'])}"
    if not main:
        for name, each in layer.data.get("componentProperties", {}).items():
            value = property_value(design, each["type"], each["value"])
            yield f"{property_name(name)}: {each['type'].lower()}, here {value}"
        yield "It is defined in a library file, which has the other values."


def variants(layer: Layer) -> Iterator[str]:
    """How each variant's own frame differs from the first's."""
    main = layer.design.find(layer.design.family(layer.component or layer.id)[0])
    if not main or main.type != "COMPONENT_SET":
        return
    base = None
    for each in layer.design.children(main):
        css = css_of(each, root=True)
        changes = css if base is None else dict.fromkeys(base.keys() - css.keys(), "unset") | css
        changes = {name: value for name, value in changes.items() if not base or base.get(name) != value}
        base = css if base is None else base
        yield f"{each.label} {{{written(changes)}}} · {plural(each.inside, 'layer')}"
