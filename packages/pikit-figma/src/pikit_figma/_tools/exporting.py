"""Tools that save pictures."""
# ruff: noqa: N803

import itertools

from pikit_core import PikitError, ToolError, plural

from .._assets import assets_of, mention
from .._call import Call, Figma
from .._design import Layer
from .._parameters import AssetType, Count, Directory, File, Format, Node, Nodes, Offset, Scale


async def figma_render_nodes(
    session: Figma,
    fileKey: File,
    nodeIds: Nodes = None,
    format: Format = "png",
    scale: Scale = 2,
    outputDir: Directory = None,
    download: bool = True,
    offset: Offset = None,
) -> str:
    """Save screenshots of Figma nodes as image files, which read can show. Rate-limited: give all nodes in one call."""
    call = await Call.begin(session, fileKey, nodeIds or (), required=True)
    names = {each: f"node {each}" for each in call.ids}
    pictures = await call.pictures(outputDir, download=download).renders(names, format, scale)
    return await call.reply((f"- {node}: {picture}" for node, picture in pictures.items()), None, offset)


async def figma_extract_assets(
    session: Figma,
    fileKey: File,
    nodeId: Node = None,
    assetTypes: list[AssetType] | None = None,
    outputDir: Directory = None,
    includeHidden: bool = False,
    maxAssets: Count = 80,
    offset: Offset = None,
) -> str:
    """Export a Figma node's assets to files: icons as SVG, its images, and PNGs of the node and of what is marked
    for export. Default: all three. svgIcons and nodeRenders each spend a rate-limited call."""
    call = await Call.begin(session, fileKey, [nodeId], required=True)
    root = await call.layer()
    found = await call.work(lambda: assets_of(root, hidden=includeHidden))
    store = call.pictures(outputDir)
    groups: dict[AssetType, dict[str, list[Layer]]] = {
        "nodeRenders": {root.id: [root]} | found.exports,
        "imageFills": found.fills,
        "svgIcons": found.drawings,
    }
    lines, room = [*filter(None, [found.unfinished])], maxAssets
    for kind, group in groups.items():
        if not group or (assetTypes and kind not in assetTypes):
            continue
        names = {key: layers[0].name for key, layers in itertools.islice(group.items(), room)}
        room -= len(names)
        lines.append(f"## {kind}")
        try:
            if kind == "imageFills":
                pictures = await store.fills(names)
            else:
                pictures = await store.renders(names, "svg" if kind == "svgIcons" else "png", 2)
            lines += [f"- {picture} · {mention(group[key])}" for key, picture in pictures.items()]
        except PikitError as error:
            lines.append(f"FAILED: {error}")
        if rest := len(group) - len(names):
            lines.append(f"{plural(rest, 'more asset')} left out. Raise maxAssets, or give a smaller node.")
    if not any(line.startswith("- ") for line in lines) and (failures := [e for e in lines if e.startswith("FAILED")]):
        raise ToolError(failures[0].removeprefix("FAILED: "))
    return await call.reply(lines, None, offset)
