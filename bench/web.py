"""The daemon and the app, on the corpus of the usage rows, in real Chromium."""

import asyncio
import gzip
import re
import shutil
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import httpx
import psutil
from playwright.async_api import Browser, async_playwright

from pikit_core.testing import Reply, Sandbox

from .conversation import write_long_session
from .harness import RUNS, Row, ms, scratch
from .usage import write_corpus

_PORT = 31615
_ADDRESS = f"http://127.0.0.1:{_PORT}"
_TURNS = 716


@asynccontextmanager
async def _daemon(sandbox: Sandbox) -> AsyncIterator[tuple[httpx.AsyncClient, psutil.Process, float]]:
    """Also gives the seconds that it took to be healthy."""
    sandbox.configure(web={"auth": "none", "port": _PORT})
    async with httpx.AsyncClient(base_url=_ADDRESS, trust_env=False, timeout=300) as http:
        start = time.monotonic()
        command = (sys.executable, "-m", "pikit_web._daemon")
        process = await asyncio.create_subprocess_exec(*command, env=sandbox.env, stdout=asyncio.subprocess.DEVNULL)
        try:
            while True:
                with suppress(httpx.ConnectError):
                    (await http.get("/api/health")).raise_for_status()
                    break
                await asyncio.sleep(0.01)
            yield http, psutil.Process(process.pid), time.monotonic() - start
        finally:
            process.terminate()
            await process.wait()


@asynccontextmanager
async def _chromium() -> AsyncIterator[Browser]:
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=shutil.which("chromium"))


async def _timed(http: httpx.AsyncClient, path: str) -> float:
    start = time.monotonic()
    (await http.get(path)).raise_for_status()
    return time.monotonic() - start


async def daemon() -> AsyncIterator[Row]:
    for scale in (1, 10):
        async with scratch(kit=True) as sandbox:
            write_corpus(sandbox.agent_dir / "sessions", 2000 * scale)
            starts = []
            for _ in range(RUNS if scale == 1 else 1):
                async with _daemon(sandbox) as (_, _, seconds):
                    starts.append(seconds)
            async with _daemon(sandbox) as (http, process, _):
                first = await _timed(http, "/api/repositories")
                lists = [await _timed(http, "/api/repositories") for _ in range(RUNS)]
                search = await _timed(http, "/api/search?q=in+no+session")
                await asyncio.sleep(2)
                before = sum(process.cpu_times()[:2])
                await asyncio.sleep(20)
                load = (sum(process.cpu_times()[:2]) - before) / 20
                memory = getattr(process.memory_full_info(), "pss" if sys.platform == "linux" else "uss") / 2**20
                scripts = re.findall(r'src="(.*?\.js)"', (await http.get("/")).text)
                weight = sum([len(gzip.compress((await http.get(each)).content)) for each in scripts]) / 1000
        count = f"{2000 * scale:,} sessions"
        if scale == 1:
            yield Row("Web daemon to healthy", "", f"{ms(starts) / 1000:.2f} s", "0.9 s", ms(starts) <= 900)
            yield Row("First-load JavaScript, gzipped", "", f"{weight:.0f} KB", "110 KB", weight <= 110)
            yield Row(f"Search that finds nothing, {count}", "", f"{search:.2f} s", "")
        yield Row(f"Session list, {count}, with no index yet", "", f"{first:.2f} s", "")
        yield Row("The same, warm", "", f"{ms(lists):.1f} ms", f"{20 * scale} ms", ms(lists) <= 20 * scale)
        idle, target = f"{memory:.0f} MiB, {load:.1%} of a core", "80 MiB, 0.5%" * (scale == 1)
        yield Row(f"Web daemon idle, {count}", "", idle, target, (memory <= 80 and load < 0.005) if target else None)


async def long_session() -> AsyncIterator[Row]:
    for scale in (1, 10):
        async with scratch(kit=True) as sandbox, _chromium() as browser:
            file = write_long_session(sandbox, _TURNS * scale)
            times, size = [], file.stat().st_size / 1e6
            for _ in range(RUNS):
                # A new daemon has read nothing of the file, and a new context has nothing in its cache.
                async with _daemon(sandbox) as (http, _, _), await browser.new_context() as context:
                    page = await context.new_page()
                    await page.goto(f"{_ADDRESS}/#/s/long", wait_until="commit")
                    shown = f"document.body?.textContent.includes('End of {_TURNS * scale - 1}.') && performance.now()"
                    times.append(await (await page.wait_for_function(f"() => {shown}")).json_value() / 1000)
                    reachable = len((await http.get("/api/sessions/long/prompts")).json())
        found = f"{ms(times) / 1000:.2f} s, {reachable:,} turns reachable"
        met = ms(times) <= 600 * scale and reachable == _TURNS * scale
        yield Row(f"Open a {size:.0f} MB session, new page to last message", "", found, f"{0.6 * scale:g} s, all", met)


async def streaming() -> AsyncIterator[Row]:
    def story(prompt: str) -> str:
        return " ".join(f"{prompt}{number}" for number in range(300))

    async with scratch(kit=True) as sandbox, _chromium() as browser, _daemon(sandbox):
        sandbox.model.default = lambda request: Reply(story(request.last), pace=lambda _: time.sleep(0.02))
        pis = [await sandbox.rpc() for _ in range(20)]
        sessions = [(await pi.state()).session_id for pi in pis]
        pages = [await browser.new_page() for _ in range(5)]
        for page, session in zip(pages, sessions, strict=False):
            await page.goto(f"{_ADDRESS}/#/s/{session}")
            await page.get_by_label("Message", exact=True).wait_for()
        prompts = [[f"{letter}{number}w" for letter in "abc"] for number in range(20)]
        for turn in zip(*prompts, strict=True):
            await asyncio.gather(*(pi.run(prompt) for pi, prompt in zip(pis, turn, strict=True)))
        wrong = 0
        for number, (session, own) in enumerate(zip(sessions, prompts, strict=True)):
            # The first five are as they were streamed. The same pages then open the others.
            page = pages[number % 5]
            await page.evaluate("hash => { location.hash = hash }", f"#/s/{session}")
            await page.locator("article:not(.streaming)", has_text=f"{own[-1]}299").wait_for()
            shown = await page.locator(".bubble, .markdown").all_text_contents()
            wrong += shown != [text for prompt in own for text in (prompt, story(prompt))]
    yield Row("Conversations with a gap or a duplicate, of 20 streaming to 5 browsers", "", str(wrong), "0", not wrong)
