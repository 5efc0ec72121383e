"""The web step of `pikit demo`: pair as a browser does, and send a prompt from there."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx
from websockets import Origin
from websockets.asyncio.client import connect

from pikit_core.testing import DemoStep, RpcPi, Sandbox, eventually


def _prepare(sandbox: Sandbox) -> None:
    # A port of its own, so that it is never taken for the user's daemon.
    sandbox.configure(web={"port": 31515})
    sandbox.on_close(lambda: sandbox.run("pikit", "web", "stop"))


@dataclass
class Browser:
    """Makes the requests that the page would, for the session of one Pi."""

    http: httpx.AsyncClient
    session: str
    report: str

    async def post(self, path: str, **body: object) -> None:
        (await self.http.post(f"/sessions/{self.session}/{path}", json=body)).raise_for_status()

    async def answer(self, option: str) -> str:
        """Wait for a question in the inbox, and return its text."""
        live = self.http.base_url.copy_with(scheme="ws", path="/api/live", params=self.http.params)
        cookies = {"cookie": "; ".join(f"{name}={value}" for name, value in self.http.cookies.items())}
        origin = Origin(str(self.http.base_url.copy_with(path="")))
        async with (
            asyncio.timeout(60),
            connect(str(live), origin=origin, additional_headers=cookies, proxy=None) as feed,
        ):
            await feed.send(json.dumps({"session": None, "last": None, "count": 0, "visible": True}))
            while not (inbox := (json.loads(await feed.recv())["overview"] or {}).get("inbox")):
                pass
        question = inbox[0]["question"]
        (await self.http.post(f"/questions/{question['id']}", json={"value": option})).raise_for_status()
        return f"{question['title']}\n{question['detail']}"


@asynccontextmanager
async def paired_browser(pi: RpcPi) -> AsyncIterator[Browser]:
    link = re.search(r"(http://\S+/)#/s/(\S+)\?pair=(\S+)", await pi.output_of("/web"))
    assert link, pi.notices
    address, session, token = link.groups()
    async with httpx.AsyncClient(base_url=f"{address}api", trust_env=False, timeout=30) as http:
        refusal = f"Before pairing, the list of sessions answers {(await http.get('/sessions')).status_code}."
        http.params = httpx.QueryParams(key=(await http.post("/pair", json={"secret": token})).json()["text"])
        async with asyncio.timeout(30):
            while not (await http.post(f"/sessions/{session}/resume")).is_success:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
        yield Browser(http, session, f"> /web\n{address}#/s/{session}?pair=…\n{refusal}")


async def _play(_sandbox: Sandbox, pi: RpcPi) -> AsyncIterator[str]:
    async with paired_browser(pi) as browser:
        yield browser.report
        await browser.post("prompt", id="demo", text="Hello from a phone")
        await eventually(lambda: pi.seen("agent_settled"))
        page = await browser.http.get(
            f"/sessions/{browser.session}/items", params={**browser.http.params, "before": 50}
        )
        for item in page.json():
            yield f"In the browser, {item['kind']}: {item['text']}"


step = DemoStep("Web", "type /web, open the link, and go on from the browser.", _prepare, _play)
