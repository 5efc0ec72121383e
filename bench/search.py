"""`web_read` in Pi, on pages of three sizes from loopback."""

import time
from collections.abc import AsyncIterator

from pikit_core.testing import Page, Site, Visit, call

from .harness import RUNS, Row, ms, scratch

_SECTION = b'<h2>Part</h2><p>Some <b>words</b> with <a href="/on">a link</a>, and more.</p><pre>code()</pre>\n'


def _page(visit: Visit) -> Page:
    return Page(_SECTION * (int(visit.path[1:]) * 1000 // len(_SECTION)), headers={"content-type": "text/html"})


async def reading() -> AsyncIterator[Row]:
    async with scratch(kit=False) as sandbox:
        origin = f"http://{Site(sandbox, _page).address}"
        sandbox.configure(search={"allowPrivate": [origin]})
        sandbox.install("search")
        pi = await sandbox.rpc()
        sandbox.model.script(call("tool_search", query="web_read"))
        await pi.run("go")
        for kilobytes, offset in ((50, 0), (500, 0), (5000, 0), (5000, 30_000)):
            times = []
            for _ in range(RUNS + 1):
                await pi.command("new_session")
                sandbox.model.script(call("tool_search", query="web_read"))
                sandbox.model.script(*[call("web_read", url=f"{origin}/{kilobytes}")] * bool(offset))
                await pi.run("go")
                sandbox.model.script(call("web_read", url=f"{origin}/{kilobytes}", offset=offset))
                start = time.monotonic()
                await pi.run("go")
                times.append(time.monotonic() - start)
                assert "## Part" in pi.tool_results[-1]
            what = f"A run that reads {'a later' if offset else 'the first'} chunk of {kilobytes:,} KB of HTML"
            yield Row(what, "", f"{ms(times[1:]):,.0f} ms", "")
