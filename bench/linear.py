"""What Linear's tools cost beside the service's own time, which is none here."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Any

from pikit_core.testing import Page, Site, Visit, call
from pikit_linear._demo import ISSUE

from .harness import RUNS, Row, mebibytes, ms, scratch

_UPLOAD_MIB = 50


def _answer(visit: Visit) -> Page:
    if visit.method == "PUT":
        return Page(b"")
    variables = json.loads(visit.body)["variables"]
    if "size" in variables:
        address = f"http://{visit.headers['host']}/file"
        place = {"uploadUrl": address, "assetUrl": address, "headers": []}
        return Page({"data": {"fileUpload": {"success": True, "uploadFile": place}}})
    start = int(variables["after"] or 0)
    edges = [{"cursor": str(start + number + 1), "node": ISSUE} for number in range(variables["first"])]
    page = {"hasNextPage": True, "endCursor": edges[-1]["cursor"]}
    return Page({"data": {"issues": {"edges": edges, "pageInfo": page}}})


async def linear_tools() -> AsyncIterator[Row]:
    async with scratch(kit=True) as sandbox:
        sandbox.env |= {"LINEAR_GRAPHQL_URL": f"http://{Site(sandbox, _answer).address}/", "LINEAR_API_KEY": "k" * 20}
        sandbox.configure(gate={"blockLevel": "high"})
        pi = await sandbox.rpc()
        clock: dict[str, float] = {}
        pi.listen(lambda event: clock.update({event["type"]: time.monotonic()}))

        async def use(tool: str, **arguments: Any) -> float:
            sandbox.model.script(call(tool, **arguments), "Done.")
            await pi.run("Go on.")
            assert not pi.seen("tool_execution_end")[-1]["isError"], pi.tool_results[-1]
            return clock["tool_execution_end"] - clock["tool_execution_start"]

        await use("tool_search", query="linear")
        before, after = (len(json.dumps(each.body["tools"])) for each in sandbox.model.requests[-2:])
        yield Row("Linear's tools, once found", "", f"+{after - before:,} bytes", "")
        yield Row("First call to Linear", "", f"{await use('linear_list_my_issues') * 1000:.0f} ms", "")
        for count in (25, 250):
            seconds = [await use("linear_list_my_issues", limit=count) for _ in range(RUNS)]
            size = len(pi.tool_results[-1].encode())
            yield Row(f"List {count} Linear issues", "", f"{ms(seconds):.0f} ms, {size:,} bytes", "")
        await asyncio.to_thread((sandbox.project / "video.mp4").write_bytes, bytes(_UPLOAD_MIB * 2**20))
        memory = mebibytes(pi)
        taken = await use("linear_upload_file", filePath="video.mp4")
        yield Row(f"Upload {_UPLOAD_MIB} MiB to Linear", "", f"{taken:.2f} s, {mebibytes(pi) - memory:+.0f} MiB", "")
