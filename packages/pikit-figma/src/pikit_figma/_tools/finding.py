"""Tools that find things in a file."""
# ruff: noqa: N803

import itertools
from collections.abc import Awaitable, Callable, Iterator
from typing import Annotated

from pydantic import Field

from pikit_core import ToolError

from .. import _library, _outline, _raw
from .._call import Call, Figma
from .._design import Reach
from .._links import parse_link
from .._parameters import Chars, Count, Depth, File, Node, Nodes, Offset, Query


def figma_parse_url(url: str) -> dict[str, str | None]:
    """Get the fileKey and nodeId of a Figma link. The other tools also take the link itself."""
    link = parse_link(url)
    return {"fileKey": link.key, "nodeId": link.node}


async def figma_get_design_context(
    session: Figma,
    fileKey: File,
    nodeId: Node = None,
    refresh: bool = False,
    offset: Offset = None,
    maxResponseChars: Chars = None,
) -> str:
    """Overview of a Figma design file: its pages and frames; or a node's parents, siblings and children.
    Use refresh only after a reply says OUT OF DATE: it can spend a rate-limited call."""
    call = await Call.begin(session, fileKey, [nodeId])
    design = await call.open(refresh=refresh)

    def lines() -> Iterator[str]:
        if not call.ids:
            yield from _outline.overview(design)
            return
        layer = design.layer(call.ids[0])
        reach = Reach(2 if layer.box else 1)
        yield from _outline.surroundings(layer)
        yield from _outline.outline(design.grow(layer, reach), reach, None, css=False)

    return await call.reply(lines(), maxResponseChars, offset)


def _finder(column: str, description: str) -> Callable[..., Awaitable[str]]:
    async def find(
        session: Figma,
        fileKey: File,
        query: Query,
        nodeId: Annotated[str | None, Field(description="Search only in this. Default: the link's")] = None,
        exact: bool = False,
        caseSensitive: bool = False,
        includeHidden: bool = False,
        maxResults: Count = 50,
        offset: Offset = None,
        maxResponseChars: Chars = None,
    ) -> str:
        call = await Call.begin(session, fileKey, [nodeId])
        root = await call.layer()
        found = _library.search(
            root, column, query, exact=exact, case=caseSensitive, hidden=includeHidden, most=maxResults
        )
        scope = [f"Searched only in {root.label}. For the whole file, give just its key."] if call.ids else []
        return await call.reply(itertools.chain(scope, found), maxResponseChars, offset)

    find.__name__, find.__doc__ = f"figma_find_nodes_by_{column}", description
    return find


figma_find_nodes_by_name = _finder("name", "Search a Figma design for frames and layers by name.")
figma_find_nodes_by_text = _finder("text", "Search a Figma design for the layers that show some text.")


async def _components(call: Call, kinds: tuple[str, ...], query: str, chars: Chars, offset: Offset) -> str:
    return await call.reply(_library.components(await call.open(), kinds, query), chars, offset)


async def figma_get_components(
    session: Figma, fileKey: File, offset: Offset = None, maxResponseChars: Chars = None
) -> str:
    """List the components that a Figma file defines or uses."""
    return await _components(await Call.begin(session, fileKey), ("components",), "", maxResponseChars, offset)


async def figma_get_component_sets(
    session: Figma, fileKey: File, offset: Offset = None, maxResponseChars: Chars = None
) -> str:
    """List a Figma file's component sets (groups of variants)."""
    return await _components(await Call.begin(session, fileKey), ("componentSets",), "", maxResponseChars, offset)


async def figma_search_components(
    session: Figma, fileKey: File, query: Query, offset: Offset = None, maxResponseChars: Chars = None
) -> str:
    """Search a Figma file's components by name or description."""
    return await _components(
        await Call.begin(session, fileKey), ("componentSets", "components"), query, maxResponseChars, offset
    )


async def figma_get_styles(session: Figma, fileKey: File, offset: Offset = None, maxResponseChars: Chars = None) -> str:
    """List a Figma file's named colour, typography, effect and grid styles, with their values."""
    call = await Call.begin(session, fileKey)
    return await call.reply(_library.styles(await call.open()), maxResponseChars, offset)


async def figma_get_variables(
    session: Figma, fileKey: File, offset: Offset = None, maxResponseChars: Chars = None
) -> str:
    """List a Figma file's variables (design tokens), with their value in each mode. Needs an Enterprise plan."""
    call = await Call.begin(session, fileKey)
    if "refused" in (found := await call.source.variables()):
        raise ToolError(f"{found['refused']} figma_get_styles works on any plan.")
    return await call.reply(_library.variables(found), maxResponseChars, offset)


async def figma_get_file(
    session: Figma, fileKey: File, depth: Depth | None = None, maxResponseChars: Chars = None
) -> str:
    """A Figma file's raw JSON, for debugging."""
    call = await Call.begin(session, parse_link(fileKey).key)
    return await call.raw_reply(_raw.file_json(await call.open(), depth), maxResponseChars)


async def figma_get_nodes(
    session: Figma, fileKey: File, nodeIds: Nodes = None, depth: Depth | None = None, maxResponseChars: Chars = None
) -> str:
    """Figma nodes' raw JSON, for what the other tools leave out."""
    call = await Call.begin(session, fileKey, nodeIds or (), required=True)
    return await call.raw_reply(_raw.nodes_json(await call.open(), call.ids, depth), maxResponseChars)
