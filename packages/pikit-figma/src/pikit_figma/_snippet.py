"""Starter code for a layer: its structure, text and CSS in one framework's syntax."""

import html
import itertools
import json
import re
from collections.abc import Iterator

from ._assets import file_stem
from ._css import Css, written
from ._design import Layer
from ._hints import role_of
from ._layout import css_of
from ._outline import property_name
from ._parameters import Framework, Styling

_MOST_LAYERS = 80
_TAGS = {"button": "button", "link": "a", "nav": "nav"}
_NATIVE_NAMES = ("Image", "Pressable", "StyleSheet", "Text", "View")
_PREFIXES = {"width": "w", "height": "h", "gap": "gap", "padding": "p", "border-radius": "rounded"}
_UTILITIES = {
    "display: flex": "flex",
    "display: grid": "grid",
    "flex-direction: column": "flex-col",
    "flex-wrap: wrap": "flex-wrap",
    "flex: 1 1 0": "flex-1",
    "flex-shrink: 0": "shrink-0",
    "align-self: stretch": "self-stretch",
    "align-items: center": "items-center",
    "align-items: flex-start": "items-start",
    "justify-content: center": "justify-center",
    "justify-content: space-between": "justify-between",
    "position: absolute": "absolute",
    "position: relative": "relative",
    "overflow: hidden": "overflow-hidden",
}
_NATIVE = re.compile(
    r"(min-|max-)?(width|height)|top|right|bottom|left|position|flex-.*|align-.*|margin-.*|justify-content|(row-|column-)?gap"
    r"|opacity|color|font-.*|line-height|letter-spacing|text-align|text-transform|box-shadow"
)


def _words(name: str) -> list[str]:
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())[:5]
    return words if words and words[0][0].isalpha() else ["layer", *words]


def _camel(name: str) -> str:
    first, *rest = _words(name)
    return first + "".join(map(str.capitalize, rest))


def _pascal(name: str) -> str:
    return "".join(map(str.capitalize, _words(name)))


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("<", "\\u003c").replace("`", "\\u0060")


def _text(words: str) -> str:
    """Braces would be code in JSX, Vue and Angular, as `@` would in Angular."""
    return re.sub(r"[{}@`\n]", lambda found: f"&#{ord(found[0])};", html.escape(words))


def _native(css: Css) -> dict[str, object]:
    known = {name: value for name, value in css.items() if _NATIVE.fullmatch(name)}
    style = {name: value for name, value in known.items() if not value.startswith(("calc(", "fit-content"))}
    if css.get("display") == "flex":
        style.setdefault("flex-direction", "row")
    if "flex" in css:
        style["flex"] = "1"
    if css.get("background", "").startswith("#"):
        style["background-color"] = css["background"]
    if line := css.get("border") or css.get("outline"):
        style |= dict(zip(("border-width", "border-style", "border-color"), line.split(), strict=False))
    corners = [f"border-{each}-radius" for each in ("top-left", "top-right", "bottom-right", "bottom-left")]
    sides = [f"padding-{each}" for each in ("top", "right", "bottom", "left")]
    for name, parts in (("padding", sides), ("border-radius", corners)):
        values = css.get(name, "").split()
        style |= {name: values[0]} if len(values) == 1 else dict(zip(parts, itertools.cycle(values), strict=False))
    return {
        _camel(name): json.loads(value.removesuffix("px")) if re.fullmatch(r'-?[\d.]+(px)?|".*"', value) else value
        for name, value in style.items()
    }


def _utility(name: str, value: str) -> str:
    arbitrary = value.replace(" ", "_").replace('"', "'")
    prefix = _PREFIXES.get(name) or {"background": "bg", "color": "text"}.get(name if value[0] == "#" else "")
    return _UTILITIES.get(f"{name}: {value}") or (f"{prefix}-[{arbitrary}]" if prefix else f"[{name}:{arbitrary}]")


def _resets(tag: str, css: Css) -> Css:
    """What a browser's own styles would otherwise add. Tailwind and React Native have none."""
    boxed = any(name.startswith(("padding", "border")) and name != "border-radius" for name in css)
    resets = {"p": {"margin": "0"}, "button": {"border": "0", "padding": "0", "background": "none"}}.get(tag, {})
    inline = tag in ("a", "span", "img") and css.get("position") != "absolute" and ("width" in css or "height" in css)
    return ({"box-sizing": "border-box"} if boxed else {}) | ({"display": "block"} if inline else {}) | resets


def _property(name: str) -> str:
    return _pascal(name) if name.startswith("-") else _camel(name)


class _Writer:
    def __init__(self, root: Layer, framework: Framework, styling: Styling) -> None:
        self.root, self.framework, self.styling = root, framework, styling
        self.jsx = framework.startswith("react")
        self.rules: dict[str, tuple[str, Css]] = {}
        self.kept = {*sorted(root.walk(), key=lambda layer: layer.depth)[:_MOST_LAYERS]}

    def markup(self, layer: Layer, indent: str, parent: str = "") -> Iterator[str]:
        if layer.component and not layer.children and not layer.art and self.framework != "html":
            yield f"{indent}{self._instance(layer)}"
            return
        css = css_of(layer, root=layer is self.root)
        tag = self._tag(layer, parent)
        if self.framework != "react-native" and self.styling != "tailwind":
            css = _resets(tag, css) | css
        opened, attributes = self._styled(layer, tag, css)
        children = [each for each in layer.children if each in self.kept]
        if layer.art:
            source = f"{file_stem(layer.name)}.svg"
            link = f'source={{require("./{source}")}}' if tag == "Image" else f'src="{source}" alt=""'
            yield f"{indent}<{opened}{attributes} {link} />"
        elif not children:
            words = layer.text or " ".join(each.text or "" for each in layer.design.within(layer, "text != ''"))[:200]
            content = f"<Text>{_text(words)}</Text>" if words and tag in ("View", "Pressable") else _text(words)
            yield f"{indent}<{opened}{attributes}>{content}</{opened}>"
        else:
            yield f"{indent}<{opened}{attributes}>"
            for child in children:
                yield from self.markup(child, f"{indent}  ", tag)
            yield f"{indent}</{opened}>"

    def _tag(self, layer: Layer, parent: str) -> str:
        role = role_of(layer) or ""
        if self.framework == "react-native":
            plain = "Pressable" if role in ("button", "link") else "View"
            return "Image" if layer.art else "Text" if layer.text is not None else plain
        if parent in ("button", "a", "span") and not layer.art:
            return "span"
        return "img" if layer.art else "p" if layer.text is not None else _TAGS.get(role, "div")

    def _instance(self, layer: Layer) -> str:
        name = layer.design.family(str(layer.component))[1].get("name", layer.name)
        properties = layer.data.get("componentProperties", {})
        values = {_camel(property_name(key)): each["value"] for key, each in properties.items()}
        attributes = "".join(
            f' {key}="{_text(value)}"'
            if isinstance(value, str)
            else {"vue": ' :{}="{}"', "angular": ' [{}]="{}"'}.get(self.framework, " {}={{{}}}").format(
                key, _literal(value)
            )
            for key, value in values.items()
            if isinstance(value, str | bool)
        )
        return f"<{'app-' + '-'.join(_words(name)) if self.framework == 'angular' else _pascal(name)}{attributes} />"

    def _styled(self, layer: Layer, tag: str, css: Css) -> tuple[str, str]:
        """The tag to write, and its attributes."""
        attribute = "className" if self.jsx else "class"
        if self.styling == "tailwind":
            classes = _text(" ".join(_utility(*each) for each in css.items())).replace("&#x27;", "'")
            return tag, f' {attribute}="{classes}"'
        if self.styling == "inline" and not self.jsx:
            return tag, f' style="{_text(written(css))}"'
        if self.styling == "inline":
            style = _native(css) if self.framework == "react-native" else {_property(k): v for k, v in css.items()}
            return tag, f" style={{{_literal(style)}}}"
        names = (f"{_camel(layer.name)}{count if count > 1 else ''}" for count in itertools.count(1))
        name = next(each for each in names if self.rules.setdefault(each, (tag, css)) == (tag, css))
        if self.framework == "react-native":
            return tag, f" style={{styles.{name}}}"
        if self.styling == "styled-components":
            return f"Styled{name[0].upper()}{name[1:]}", ""
        if self.styling == "css-modules":
            return tag, f" className={{styles.{name}}}" if self.jsx else f' :class="$style.{name}"'
        return tag, f' {attribute}="{name}"'

    def styles(self) -> Iterator[str]:
        for name, (tag, css) in self.rules.items():
            safe = re.sub(r"[<`$]", lambda found: f"\\{ord(found[0]):06x}", written(css))
            if self.framework == "react-native":
                yield f"  {name}: {_literal(_native(css))},"
            elif self.styling == "styled-components":
                yield f"const Styled{name[0].upper()}{name[1:]} = styled.{tag}`{safe.replace(chr(92), chr(92) * 2)};`;"
            else:
                yield f".{name} {{ {safe} }}"


def snippet(root: Layer, framework: Framework, styling: Styling) -> Iterator[str]:
    """Of a layer that has been grown."""
    possible = {"styled-components": ("react",), "css-modules": ("react", "vue")}.get(styling, (framework,))
    yield from ("", "## Starter code")
    if framework not in possible:
        yield f"{styling} does not go with {framework}, so this has plain styles."
        styling = "css"
    writer, name = _Writer(root, framework, styling), _pascal(root.name)
    if len(writer.kept) < sum(1 for _ in root.walk()):
        yield f"It has the outer {_MOST_LAYERS} layers. Ask for a smaller node to get the rest."
    if any(layer.pictured for layer in writer.kept):
        yield "Its images are not linked. Export them with figma_extract_assets, and put in their paths."
    markup = [*writer.markup(root, {"html": "", "angular": "", "vue": "  "}.get(framework, "    "))]
    styles = [*writer.styles()]
    # A frame called Button often holds an instance of Button, and would then call itself.
    while name in {*re.findall(r"<(\w+)", "".join(markup)), *_NATIVE_NAMES}:
        name += "Layout"
    if not writer.jsx:
        markup = ["<template>", *markup, "</template>"] if framework == "vue" else markup
        opening = {"vue": "<style module>" if styling == "css-modules" else "<style scoped>"}.get(framework, "<style>")
        yield from ("```html", *markup, *([opening, *styles, "</style>"] if styles else []), "```")
        return
    body = [f"export function {name}() {{", "  return (", *markup, "  );", "}"]
    if framework == "react-native":
        sheet = ["const styles = StyleSheet.create({", *styles, "});"] if styles else []
        lines = [f'import {{ {", ".join(_NATIVE_NAMES)} }} from "react-native";', *body, *sheet]
    elif styling == "styled-components":
        lines = ['import styled from "styled-components";', *styles, *body]
    elif styles:
        sheet = [
            f'import styles from "./{name}.module.css";' if styling == "css-modules" else f'import "./{name}.css";'
        ]
        lines = [*sheet, *body, "```", "```css", *styles]
    else:
        lines = body
    yield from ("```jsx", *lines, "```")
