"""Figma's own JSON, put together again from the saved layers, one layer to a line."""

import json
from collections.abc import Iterator, Sequence

from ._design import Design, Layer

_LIBRARY = ("components", "componentSets", "styles")
_ANY_DEPTH = 2**31


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _tree(root: Layer, depth: int | None) -> Iterator[str]:
    deepest = root.depth + min(depth or _ANY_DEPTH, _ANY_DEPTH)
    rows = root.design.query(
        "SELECT depth, body, branches FROM layers JOIN bodies USING (seq) "
        "WHERE seq BETWEEN ? AND ? AND depth <= ? ORDER BY seq",
        *(root.seq, root.last, deepest),
    )
    opened, first = root.depth, True
    for level, body, branches in rows:
        yield "]}" * (opened - level)
        yield "\n" if first and opened == level else ",\n"
        first = bool(branches) and level < deepest
        opened = level + first
        yield f'{body.decode()[:-1]},"children":[' if first else body.decode()
    yield "]}" * (opened - root.depth)


def _library(design: Design) -> Iterator[str]:
    for kind in _LIBRARY:
        entries = (f"\n{_compact(key)}:{_compact(entry)}" for key, entry in design.entries(kind))
        yield f',\n"{kind}":{{{",".join(entries)}}}'


def file_json(design: Design, depth: int | None) -> Iterator[str]:
    yield f'{_compact(design.file)[:-1]}{"," * bool(design.file)}"document":'
    yield from _tree(design.layer(), depth)
    yield from _library(design)
    yield "}"


def nodes_json(design: Design, ids: Sequence[str], depth: int | None) -> Iterator[str]:
    """As Figma has it, an unknown id is null."""
    yield '{"nodes":{'
    for at, node in enumerate(ids):
        yield f"{',' * bool(at)}{_compact(node)}:"
        if not (layer := design.find(node)):
            yield "null"
            continue
        yield '{"document":'
        yield from _tree(layer, depth)
        yield f",\n{_compact(_used(layer))[1:]}"
    yield "}}"


def _used(root: Layer) -> dict[str, dict[str, object]]:
    design = root.design
    rows = design.query(
        "SELECT coalesce(component, id), json_extract(CAST(body AS TEXT), '$.styles') FROM layers JOIN bodies "
        "USING (seq) WHERE seq BETWEEN ? AND ? AND (component NOT NULL OR type LIKE 'COMPONENT%' OR instr(body, ?))",
        *(root.seq, root.last, b'"styles"'),
    )
    keys: dict[str, None] = {}
    for key, styles in rows:
        keys |= dict.fromkeys([key, *json.loads(styles or "{}").values()])
    keys |= dict.fromkeys(design.entry("components", key).get("componentSetId", "") for key in [*keys])
    return {kind: {key: entry for key in keys if (entry := design.entry(kind, key))} for kind in _LIBRARY}
