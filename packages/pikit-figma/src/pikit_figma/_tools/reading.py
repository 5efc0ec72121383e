"""Tools that describe a node."""
# ruff: noqa: N803

import re
from collections.abc import Iterator, Mapping

from pikit_core import PikitError, ToolError, plural, tool_path

from .. import _assets, _code_connect, _hints, _outline
from .._call import Call, Figma
from .._design import Layer, Reach
from .._hints import section
from .._links import target
from .._parameters import Chars, Count, Depth, File, Framework, Node, Nodes, Offset, Styling
from .._reply import page
from .._snippet import snippet

_CONTROLS = "Controls, guessed from their names"


async def figma_get_node_summary(
    session: Figma,
    fileKey: File,
    nodeId: Node = None,
    depth: Depth = 2,
    includeHidden: bool = False,
    includeVectors: bool = False,
    includeComponentInternals: bool = False,
    offset: Offset = None,
    maxResponseChars: Chars = None,
) -> str:
    """Summarise a Figma node and its children: size, layout, style and text."""
    call = await Call.begin(session, fileKey, [nodeId], required=True)
    root = await call.layer(reach := Reach(depth, includeHidden, includeVectors, includeComponentInternals))
    return await call.reply(_outline.outline(root, reach, await call.variables(root)), maxResponseChars, offset)


async def figma_get_node_metadata(
    session: Figma, fileKey: File, nodeIds: Nodes = None, offset: Offset = None, maxResponseChars: Chars = None
) -> str:
    """Position, size and layout settings of several Figma nodes, and where their children lie."""
    call = await Call.begin(session, fileKey, nodeIds or (), required=True)
    design = await call.open()

    def lines() -> Iterator[str]:
        for node in call.ids:
            layer = design.find(node)
            yield from _outline.metadata(layer) if layer else [f"- {node} is not in this version of the file."]

    return await call.reply(lines(), maxResponseChars, offset)


async def figma_extract_text(
    session: Figma,
    fileKey: File,
    nodeId: Node = None,
    includeHidden: bool = False,
    offset: Offset = None,
    maxResponseChars: Chars = None,
) -> str:
    """All the text (copy) in a Figma node, at any depth, in layer order."""
    call = await Call.begin(session, fileKey, [nodeId])
    found = _outline.texts(await call.layer(), hidden=includeHidden)
    return await call.reply((f"- [{each.id}] {_outline.quoted(each.text)}" for each in found), maxResponseChars, offset)


async def figma_explain_node(
    session: Figma,
    fileKey: File,
    nodeId: Node = None,
    depth: Depth = 4,
    includeHidden: bool = False,
    renderImage: bool = False,
    offset: Offset = None,
    maxResponseChars: Chars = None,
) -> str:
    """Explain a Figma screen or component: what it holds and says, its controls and where they lead."""
    call = await Call.begin(session, fileKey, [nodeId], required=True)
    root = await call.layer(reach := Reach(depth, includeHidden))
    picture = await call.picture_of(root) if renderImage else []

    def lines() -> Iterator[str]:
        yield f"# {_outline.headline(root)}, with {plural(root.inside, 'layer')}"
        yield from (*_outline.surroundings(root), *picture, "", "## Structure and text")
        yield from _outline.outline(root, reach, None, css=False)
        yield from section(_CONTROLS, _hints.controls(root))
        yield from section("Components", _hints.components_used(root))
        yield from section("Look", _hints.palette(root, None))

    return await call.reply(lines(), maxResponseChars, offset)


def _for_building(root: Layer, reach: Reach, variables: Mapping[str, str] | None) -> Iterator[str]:
    yield from section("Look", _hints.palette(root, variables))
    yield from section("Components", _hints.components_used(root))
    yield from section(_CONTROLS, _hints.controls(root))
    yield from section("Assets, for figma_extract_assets", _assets.listed(root))
    yield from section("Responsiveness", _hints.responsive(root))
    yield from section("Accessibility", _hints.accessibility(root))
    yield from ("", "## Layers, with CSS for box-sizing: border-box")
    yield from _outline.outline(root, reach, variables)


async def figma_get_implementation_context(
    session: Figma,
    fileKey: File,
    nodeId: Node = None,
    depth: Depth = 12,
    includeHidden: bool = False,
    includeVectors: bool = False,
    includeComponentInternals: bool = False,
    renderImage: bool = False,
    resolveTokens: bool = True,
    includeCodeSnippets: bool = False,
    framework: Framework = "react",
    styling: Styling = "css",
    offset: Offset = None,
    maxResponseChars: Chars = None,
) -> str:
    """All that is needed to implement a Figma design in code: each layer's CSS and text, colours, fonts, tokens,
    components, assets and accessibility. framework and styling are for includeCodeSnippets."""
    call = await Call.begin(session, fileKey, [nodeId], required=True)
    root = await call.layer(reach := Reach(depth, includeHidden, includeVectors, includeComponentInternals))
    variables = await call.variables(root) if resolveTokens else None
    picture = await call.picture_of(root) if renderImage else []

    def lines() -> Iterator[str]:
        yield from (f"# {_outline.located(root)}", *picture)
        yield from _for_building(root, reach, variables)
        if includeCodeSnippets:
            yield from snippet(root, framework, styling)

    return await call.reply(lines(), maxResponseChars, offset)


async def figma_get_component_implementation_hints(
    session: Figma,
    fileKey: File,
    nodeId: Node = None,
    depth: Depth = 6,
    includeHidden: bool = False,
    includeCodeConnect: bool = True,
    rootDir: str | None = None,
    includeSnippet: bool = False,
    framework: Framework = "react",
    styling: Styling = "css",
    offset: Offset = None,
    maxResponseChars: Chars = None,
) -> str:
    """Plan a reusable component from a Figma component or instance: props, variants, CSS, tokens and existing code."""
    call = await Call.begin(session, fileKey, [nodeId], required=True)
    root = await call.layer(reach := Reach(depth, includeHidden))
    variables = await call.variables(root)
    mappings = []
    if includeCodeConnect:
        wanted = _code_connect.Wanted(call.key)
        await call.work(lambda: wanted.add(root))
        try:
            mappings = await _code_connect.find(wanted, session.cwd, tool_path(rootDir or ".", session.cwd), 25)
        except PikitError as error:
            mappings = [f"The project was not searched: {error}"]

    def lines() -> Iterator[str]:
        yield f"# {_outline.located(root)}"
        yield from section("Properties", _hints.interface(root))
        yield from section("Variants, by how each differs from the first", _hints.variants(root))
        yield from section("In this project", mappings)
        yield from _for_building(root, reach, variables)
        if includeSnippet:
            first = root.children[0] if root.type == "COMPONENT_SET" and root.children else root
            yield from snippet(first, framework, styling)

    return await call.reply(lines(), maxResponseChars, offset)


async def figma_find_code_connect_mapping(
    session: Figma,
    fileKey: File,
    nodeId: Node = None,
    componentKey: str | None = None,
    rootDir: str | None = None,
    maxMatches: Count = 40,
    offset: Offset = None,
) -> str:
    """Find this project's Code Connect mappings and links for a Figma file, or for a node and the components in it."""
    key, ids = target(fileKey, [nodeId], required=False)
    wanted, head = _code_connect.Wanted(key, {each: f"node {each}" for each in ids}), []
    if componentKey:
        # Anything shorter or looser would make this a way to search files that the model may not read.
        if not re.fullmatch("[0-9a-f]{40}", componentKey):
            raise ToolError("A componentKey is 40 hexadecimal digits. figma_get_components lists them.")
        wanted.component_keys[componentKey] = "that component"
    if ids:
        try:
            call = await Call.begin(session, key, ids)
            if root := await call.saved_layer():
                await call.work(lambda: wanted.add(root))
                head = [*call.head]
            else:
                head = ["The file has not been fetched yet, so the components in the node were not looked for."]
        except PikitError as error:
            head = [f"The components in the node were not looked for: {error}"]
    found = await _code_connect.find(wanted, session.cwd, tool_path(rootDir or ".", session.cwd), maxMatches)
    return page(head, (f"- {each}" for each in found), 40_000, offset or 0)
