"""A Figma file's first summary and later look-ups, in real Pi, from a stand-in on loopback."""

import json
import time
from collections.abc import AsyncIterator

from pikit_core.testing import Page, Site, call, say
from pikit_figma._sample import KEY, large, metadata_of

from .harness import Row, mebibytes, scratch


async def designs() -> AsyncIterator[Row]:
    """Figma's answer may be 200 MiB at most, so the largest is not ten times the middle one."""
    for screens in (190, 1900, 7000):
        async for row in _measure(screens):
            yield row


async def _measure(screens: int) -> AsyncIterator[Row]:
    body, facts = json.dumps(large(screens), separators=(",", ":")).encode(), metadata_of(large(0))
    async with scratch(kit=True) as sandbox:
        site = Site(sandbox, lambda visit: Page(facts if visit.path.endswith("/meta") else body))
        sandbox.env |= {"PIKIT_FIGMA_URL": f"http://{site.address}", "FIGMA_TOKEN": "none"}
        pi = await sandbox.rpc()
        sandbox.model.script(call("tool_search", query="figma"), say("ok"))
        await pi.run("go")
        idle = mebibytes(pi)
        for name, step in {
            "first summary": call("figma_get_design_context", fileKey=KEY),
            "search": call("figma_find_nodes_by_text", fileKey=KEY, query="item 3 "),
            "a screen's CSS": call("figma_get_implementation_context", fileKey=KEY, nodeId="10:0"),
        }.items():
            sandbox.model.script(step, say("ok"))
            start = time.monotonic()
            await pi.run("go")
            seconds, size = time.monotonic() - start, len(pi.tool_results[-1].encode())
            assert "File: Shop" in pi.tool_results[-1], pi.tool_results[-1]
            found = f"{seconds:.2f} s; {size:,} bytes; {mebibytes(pi) - idle:+.0f} MiB afterwards"
            yield Row(f"Figma file of {len(body) / 1e6:.0f} MB: {name}", "", found, "under 50 KB", size < 50_000)
