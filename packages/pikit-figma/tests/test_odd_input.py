"""Seeded links and trees, and a project's Code Connect files."""

import json
import random
import string
from contextlib import suppress
from urllib.parse import quote

import pytest

from pikit_core import ToolError
from pikit_figma import _code_connect, _hints, _library, _outline
from pikit_figma._design import Reach
from pikit_figma._links import Link, parse_link
from pikit_figma._raw import file_json, nodes_json
from pikit_figma._reply import page as reply
from pikit_figma._sample import KEY, file_of, frame, page, shape, shop, solid, text
from pikit_figma._snippet import snippet
from pikit_figma._tools.reading import _for_building

pytestmark = pytest.mark.alone


def test_a_link_is_read_however_it_is_written_and_a_damaged_one_is_read_or_refused():
    chance = random.Random(1)
    for _ in range(1000):
        key = "".join(chance.choices(string.ascii_letters + string.digits, k=22))
        node = chance.choice(["{}:{}", "I{}:{};7:8"]).format(chance.randrange(9999), chance.randrange(9999))
        host = chance.choice(["https://www.figma.com", "figma.com", "HTTPS://Embed.Figma.com"])
        path = chance.choice(["design/{}", "file/{}/T%20x", "proto/{}/長", "design/Trunk12345/branch/{}/x"]).format(key)
        query = [f"node-id={quote(chance.choice([node, node.replace(':', '-')]))}", "t=a-0"][: chance.randint(1, 2)]
        link = f"{host}/{path}?{chance.choice(['&', '&amp;']).join(chance.sample(query, len(query)))}"
        link = chance.choice([link, f"https://www.figma.com/embed?embed_host=x&url={quote(link, safe='')}"])
        assert parse_link(chance.choice(["{}", " <{}>\n", "`{}`", "({}).", "{},"]).format(link)) == Link(key, node)
        at = chance.randrange(len(link))
        with suppress(ToolError):
            assert parse_link(
                link[:at] + chance.choice("[]%/?#@:\0 \\℀") + link[at + chance.randrange(3) :]
            ).key.isalnum()
    with pytest.raises(ToolError):
        parse_link("figma.com/embed?url=" * 2000)


def tree(chance, ids, depth):
    node, box = f"1:{next(ids)}", [chance.choice([0, -3.5, 1e-9, 40, 1e6]) for _ in range(4)]
    name = chance.choice(["", "Button", "長\n- x", "\x1b[2J", "9"])
    stroke = {"strokes": solid("000000"), "strokeWeight": 2, "strokeAlign": chance.choice(["INSIDE", "CENTER"])}
    if not depth or chance.random() < 0.3:
        made = chance.choice([text(node, name), shape(chance.choice(["VECTOR", "LINE", "NEW"]), node, name, box)])
    else:
        kind = chance.choice(["FRAME", "GROUP", "INSTANCE", "COMPONENT", "COMPONENT_SET", "SECTION"])
        children = [tree(chance, ids, depth - 1) for _ in range(chance.randrange(4))]
        made = frame(node, name, box, *children, kind=kind, componentId="8:8" if kind == "INSTANCE" else None)
        made["layoutMode"] = chance.choice(["NONE", "HORIZONTAL", "VERTICAL", "GRID", None])
    made |= stroke | {"visible": chance.random() > 0.1, "interactions": [{"trigger": None, "actions": [None]}]}
    made |= {"constraints": {"horizontal": None}, "style": made.get("style", {}) | {"fontWeight": None}}
    optional = [each for each in made if each not in ("id", "type", "children")]
    return made | dict.fromkeys(chance.sample(optional, 3))


def describe(design, node):
    reach = Reach(10**30, hidden=True, vectors=True, internals=True)
    root = design.grow(design.layer(node), reach)
    parts = (
        _outline.overview(design),
        _outline.metadata(root),
        _for_building(root, reach, {}),
        _hints.interface(root),
        _hints.variants(root),
        _library.search(root, "name", "b", exact=False, case=False, hidden=True, most=5),
        snippet(root, "react-native", "css"),
        snippet(root, "vue", "tailwind"),
    )
    return [reply([], each, 10**9) for each in parts]


def test_odd_trees_are_described_and_their_json_is_kept(index):
    chance, ids = random.Random(2), iter(range(10**6))
    roots = [tree(chance, ids, 4) for _ in range(60)]
    design = index(file := file_of(page("0:1", "Page", *roots)), checked=False)
    assert json.loads("".join(file_json(design, 10**30))) == file
    for root in roots:
        assert all(len(each.encode()) < 50_000 and "\x1b" not in each for each in describe(design, root["id"]))
        assert json.loads("".join(nodes_json(design, [root["id"]], None)))["nodes"][root["id"]]["document"] == root


def test_a_border_comes_out_of_the_padding_but_not_out_of_the_spacing_scale(index):
    look = {"layoutMode": "HORIZONTAL", "strokes": solid("000000"), "strokeWeight": 1, "strokeAlign": "INSIDE"}
    look |= {f"padding{side}": 16 for side in ("Top", "Right", "Bottom", "Left")}
    described = "".join(describe(index(file_of(page("0:1", "P", frame("1:1", "Card", (0, 0, 99, 99), **look)))), "1:1"))
    assert "padding: 15px" in described
    assert "Spacing: 16px ×1" in described


def test_nesting_has_a_stated_limit(index):
    def nested(depth):
        node = text("9:9", "Innermost")
        for level in range(depth):
            node = frame(f"1:{level}", "Frame", (0, 0, 9, 9), node)
        return index(file_of(page("0:1", "Page", node)), checked=False)

    assert "Innermost" in "".join(describe(nested(198), "1:197"))
    with pytest.raises(ValueError, match="more than 200 deep"):
        nested(199)


def test_starter_code_does_not_take_the_name_of_what_it_uses(index):
    file = shop()
    file["document"]["children"][0]["children"][0]["name"] = "Button"
    file["document"]["children"][0]["children"][1]["name"] = "Text"
    design = index(file)
    for node, framework, name in (("1:2", "react", "ButtonLayout"), ("1:20", "react-native", "TextLayout")):
        assert f"export function {name}() {{" in snippet(design.grow(design.layer(node), Reach(9)), framework, "css")


async def test_code_connect_follows_the_nearest_substitutions(index, tmp_path):
    link, project = f"https://figma.com/design/{KEY}/x", tmp_path.resolve() / "project"

    def config(**aliases):
        return "\ufeff" + json.dumps({"codeConnect": {"documentUrlSubstitutions": aliases}})

    files = {
        "figma.config.json": config(KIT="https://figma.com/design/Another1/x", KIT_BUTTON=f"{link}?node-id=2-1"),
        "a.figma.tsx": "figma.connect(A, 'KIT_BUTTON')\r\nfigma.connect(Other, 'KIT?node-id=2-1')",
        "ui/figma.config.json": config(KIT=link),
        "ui/b.figma.tsx": "\nfigma.connect(B, 'KIT?node-id=2-2')",
        "C.swift": f'let figmaNodeUrl: String = "{link}?node-id=2-1"',
    }
    (project / "ui").mkdir(parents=True)
    for name, content in files.items():
        (project / name).write_text(content)
    (wanted := _code_connect.Wanted(KEY)).add(index(shop()).layer("1:2"))
    assert await _code_connect.find(wanted, project, project, 9) == [
        f"{place} Code Connect maps {name} to Button [2:1]"
        for place, name in (("C.swift:1", "this"), ("a.figma.tsx:1", "A"), ("ui/b.figma.tsx:2", "B"))
    ]
    (project / "ui/figma.config.json").write_text(config(KIT=[link]))
    with pytest.raises(ToolError, match=r"ui/figma\.config\.json: codeConnect\.documentUrlSubstitutions"):
        await _code_connect.find(wanted, project, project, 9)
