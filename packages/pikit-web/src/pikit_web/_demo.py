"""The web step of `pikit demo`: pair as a browser does, and send a prompt from there."""

import asyncio
import re
from collections.abc import AsyncIterator

import httpx

from pikit_core.testing import DemoStep, RpcPi, Sandbox, eventually


def _prepare(sandbox: Sandbox) -> None:
    # A port of its own, so that it is never taken for the user's daemon.
    sandbox.configure(web={"port": 31515})
    sandbox.on_close(lambda: sandbox.run("pikit", "web", "stop"))


async def _play(_sandbox: Sandbox, pi: RpcPi) -> AsyncIterator[str]:
    link = re.search(r"(http://\S+/)#/s/(\S+)\?pair=(\S+)", await pi.output_of("/web"))
    assert link, pi.notices
    address, session, token = link.groups()
    yield f"> /web\n{address}#/s/{session}?pair=…"
    async with httpx.AsyncClient(base_url=f"{address}api", trust_env=False, timeout=30) as browser:
        yield f"Before pairing, the list of sessions answers {(await browser.get('/sessions')).status_code}."
        key = {"key": (await browser.post("/pair", json={"secret": token})).json()["text"]}
        browser.params = httpx.QueryParams(key)
        async with asyncio.timeout(30):
            while not (await browser.post(f"/sessions/{session}/resume")).is_success:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
        await browser.post(f"/sessions/{session}/prompt", json={"id": "demo", "text": "Hello from a phone"})
        await eventually(lambda: pi.seen("agent_settled"))
        for item in (await browser.get(f"/sessions/{session}/items", params={**key, "before": 50})).json():
            yield f"In the browser, {item['kind']}: {item['text']}"


step = DemoStep("Web", "type /web, open the link, and go on from the browser.", _prepare, _play)
