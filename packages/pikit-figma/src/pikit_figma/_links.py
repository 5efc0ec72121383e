"""Figma's links, file keys and node ids, as people and models write them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote, urlsplit

from pikit_core import ToolError, one_line

_KEY = re.compile(r"[A-Za-z0-9]{6,128}")
_PATH = re.compile(
    r"/(?:design|file|proto|board|slides|deck)/(?P<key>[A-Za-z0-9]{6,128})"
    r"(?:/branch/(?P<branch>[A-Za-z0-9]{6,128}))?(?:/|$)"
)
_NODE = re.compile(r"[IT]?[0-9]+:[0-9]+(?:;[0-9]+(?::[0-9]+)?){0,50}")


@dataclass(frozen=True)
class Link:
    key: str
    """A branch's own key, for a link to a branch."""
    node: str | None = None


def parse_link(text: str, *, embedded: bool = False) -> Link:
    """A link, or a bare file key."""
    text = text.strip().lstrip("<(`\"'").rstrip(">)`\"'.,;")
    if _KEY.fullmatch(text):
        return Link(text)
    problem = ToolError(
        f"{one_line(text)!r} is neither a file key nor a link such as https://www.figma.com/design/KEY/Title?node-id=1-2."
    )
    try:
        url = urlsplit(text if re.match(r"\w+://", text) else f"https://{text}")
    except ValueError:
        raise problem from None
    query = {name: values[0] for name, values in parse_qs(url.query.replace("&amp;", "&")).items()}
    if not f".{url.hostname}".endswith(".figma.com"):
        raise problem
    if url.path.rstrip("/") == "/embed" and "url" in query and not embedded:
        return parse_link(query["url"], embedded=True)
    if not (found := _PATH.match(url.path)):
        raise problem
    node = query.get("node-id") or query.get("starting-point-node-id")
    return Link(found["branch"] or found["key"], node_id(node) if node else None)


def node_id(text: str) -> str:
    """In the API's form: `12:34` for a link's `12-34`."""
    if "node-id=" in text and "figma.com/" in text and (node := parse_link(text).node):
        return node
    if not _NODE.fullmatch(node := unquote(text).strip().replace("-", ":")):
        raise ToolError(f"{one_line(text)!r} is not a node id such as 12:34. figma_find_nodes_by_name finds ids.")
    return node


def target(file: str, nodes: Iterable[str | None], *, required: bool) -> tuple[str, list[str]]:
    """The file's key and the nodes that a call means: those given, or else the one in the link."""
    link = parse_link(file)
    ids = [*dict.fromkeys(node_id(each) for each in nodes if each)] or ([link.node] if link.node else [])
    if required and not ids:
        raise ToolError("Give a node id, or a link that has one. figma_get_design_context lists a file's frames.")
    return link.key, ids
