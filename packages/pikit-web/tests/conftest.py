import asyncio
import json
import os
import shutil
import subprocess
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from playwright.async_api import async_playwright, expect
from websockets.asyncio.client import connect

from pikit_core.testing import eventually

expect.set_options(timeout=30_000)
SIZES = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True},
}


class Watcher:
    """Keeps what a page would, from the frames of one WebSocket."""

    def __init__(self, connection):
        self.connection = connection
        self.overview = {"open": {}, "inbox": []}
        self.items, self.notes, self.children, self.status, self.about = [], [], [], {}, {}
        self.draft, self.drafts = "", []
        self.reading = asyncio.create_task(self._read())

    async def watch(self, session, visible=True):
        last = self.items[-1] if self.items else {"n": -1, "id": None}
        message = {"session": session, "last": last["id"], "count": last["n"] + 1, "visible": visible}
        await self.connection.send(json.dumps(message))

    @property
    def texts(self):
        return [each["text"] for each in self.items if each["kind"] in ("user", "assistant", "result") and each["text"]]

    async def sees(self, text):
        await eventually(lambda: any(text in each["text"] for each in self.items + self.notes), lambda: vars(self))

    async def question(self):
        return (await eventually(lambda: self.overview["inbox"], lambda: vars(self)))[0]["question"]

    async def idle(self):
        await eventually(lambda: self.status.get("activity") == "idle", lambda: self.status)

    async def _read(self):
        with suppress(Exception):
            async for text in self.connection:
                frame = json.loads(text)
                self.overview = frame["overview"] or self.overview
                news = frame["conversation"] or {}
                for name in ("notes", "children", "status", "about"):
                    if news.get(name) is not None:
                        setattr(self, name, news[name])
                if news.get("items") is not None:
                    self.items = ([] if news["reset"] else self.items) + news["items"]
                if draft := news.get("draft"):
                    self.draft = ("" if draft["whole"] else self.draft) + draft["text"]
                    self.drafts.append(self.draft)


class Web:
    def __init__(self, sandbox, cleanup):
        self.sandbox, self.model, self._cleanup = sandbox, sandbox.model, cleanup
        # Below the range from which the system hands out ports, and apart for each test process.
        self.port = 20000 + os.getpid() % 400 * 25
        self.configure()
        self.state_file = sandbox.agent_dir / "web" / "server.json"
        self.key = ""
        self.http = httpx.AsyncClient(trust_env=False, timeout=60, event_hooks={"request": [self._add_key]})
        cleanup.push_async_callback(self.http.aclose)
        self._browser = None
        self.page_errors = []

    def configure(self, **settings):
        self.sandbox.configure(web={"port": self.port, **settings})

    @property
    def state(self):
        with suppress(FileNotFoundError):
            return json.loads(self.state_file.read_text())

    @property
    def address(self):
        return f"http://127.0.0.1:{self.state['port']}"

    async def cli(self, *arguments, check=True):
        return (await asyncio.to_thread(self.sandbox.run, "pikit", "web", *arguments, check=check)).stdout

    async def start(self):
        """The daemon, with `http` paired."""
        self.sandbox.env["BROWSER"] = "true"
        link = await self.cli("open")
        self.http.base_url = f"{self.address}/api"
        if not self.http.cookies and "pair=" in link:
            await self.pair(link.strip().partition("pair=")[2])

    async def pair(self, secret, **more):
        """As a new device."""
        self.http.cookies.clear()
        response = await self.http.post("/pair", json={"secret": secret, **more})
        self.key = response.raise_for_status().json()["text"]
        return response

    async def _add_key(self, request):
        request.url = request.url.copy_add_param("key", self.key)

    def daemons(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if "pikit_web._daemon" in process.cmdline() and process.environ()["HOME"] == str(self.sandbox.home):
                    found.append(process)
        return found

    async def get(self, path, /, **params):
        response = await self.http.get(path, params=params)
        assert response.is_success, response.text
        return response.json()

    async def post(self, path, /, **body):
        response = await self.http.post(path, json=body)
        assert response.is_success, response.text
        return response.json()

    async def refusal(self, path, /, method="POST", **body):
        response = await self.http.request(method, path, json=body or None)
        assert response.is_client_error, response.text
        return response.json()["detail"]

    async def prompt(self, session, text, **more):
        await self.post(f"/sessions/{session}/prompt", **{"id": os.urandom(4).hex(), "text": text, **more})

    def socket(self, **options):
        cookies = {"cookie": "; ".join(f"{name}={value}" for name, value in self.http.cookies.items())}
        defaults = {"origin": self.address, "additional_headers": cookies, "proxy": None, "max_size": None}
        return connect(f"{self.address.replace('http', 'ws')}/api/live?key={self.key}", **defaults | options)

    async def watch(self, session=None, visible=True):
        watcher = Watcher(await self._cleanup.enter_async_context(self.socket()))
        await watcher.watch(session, visible)
        return watcher

    async def attach(self, *arguments):
        """A Pi in RPC mode that somebody else started, with a watcher of its session."""
        pi = await self.sandbox.rpc(*arguments)
        session = (await pi.state()).session_id
        overview = await self.watch()
        await eventually(lambda: session in overview.overview["open"], lambda: self.sandbox.host_log)
        await overview.connection.close()
        return pi, session, await self.watch(session)

    async def create(self, **wish):
        session = (await self.post("/sessions", cwd=str(self.sandbox.project), **wish))["id"]
        return session, await self.watch(session)

    def save(self, session, *entries, cwd=None, created="2026-01-01T00:00:00.000Z"):
        """A session file. Texts become messages of the user and the assistant in turn; dicts are taken as they are."""
        header = {"type": "session", "version": 3, "id": session, "timestamp": created}
        lines, parent = [header | {"cwd": str(cwd or self.sandbox.project)}], None
        for number, entry in enumerate(entries):
            if isinstance(entry, str):
                usage = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite", "totalTokens"), 0)
                reply = {"role": "assistant", "provider": "scripted", "model": "default", "stopReason": "stop"}
                role = reply | {"usage": usage | {"cost": {"total": 0}}} if number % 2 else {"role": "user"}
                entry = {"message": {**role, "content": [{"type": "text", "text": entry}], "timestamp": number + 1}}
            lines.append({"type": "message", "id": f"e{number}", "parentId": parent, "timestamp": created, **entry})
            parent = lines[-1]["id"]
        file = self.sandbox.agent_dir / "sessions" / "--saved--" / f"{session}.jsonl"
        return self.sandbox.write(file, "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines))

    async def page(self, size="desktop", *, paired=True, **options):
        if not self._browser:
            playwright = await self._cleanup.enter_async_context(async_playwright())
            self._browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
            self._cleanup.push_async_callback(self._browser.close)
        context = await self._browser.new_context(base_url=self.address, **SIZES[size] | options)
        if paired:
            place = {"domain": "127.0.0.1", "path": "/api", "httpOnly": True}
            await context.add_cookies(
                [{"name": key, "value": value, **place} for key, value in self.http.cookies.items()]
            )
            await context.add_init_script(f"localStorage.setItem('key', '{json.dumps(self.key)}')")
        page = await context.new_page()
        page.on("pageerror", lambda error: self.page_errors.append(error))
        page.on("console", lambda line: "Content Security" in line.text and self.page_errors.append(line.text))
        return page


@pytest.fixture(scope="session")
def chromium():
    if not shutil.which("chromium"):
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
        # Found before a test changes HOME.
        cache = "~/Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME", "~/.cache")
        os.environ.setdefault("PLAYWRIGHT_BROWSERS_PATH", os.path.expanduser(f"{cache}/ms-playwright"))


@pytest.fixture
def tailscale(sandbox, monkeypatch):
    """Puts a stand-in on the path, and returns the file that holds its state."""
    script = Path(__file__).with_name("programs") / "tailscale.py"
    program = sandbox.write(sandbox.home / "bin/tailscale", f'#!/bin/sh\nexec "{sys.executable}" -S "{script}" "$@"')
    program.chmod(0o755)
    sandbox.env["PATH"] = f"{program.parent}:{sandbox.env['PATH']}"
    monkeypatch.setenv("PATH", sandbox.env["PATH"])
    return sandbox.write(sandbox.home / "tailscale.json", {})


@pytest.fixture
async def web(chromium, sandbox):
    async with AsyncExitStack() as cleanup:
        sandbox.install()
        web = Web(sandbox, cleanup)

        def end_daemons():
            for process in web.daemons():
                process.terminate()
            for process in psutil.wait_procs(web.daemons(), timeout=5)[1]:
                process.kill()

        sandbox.on_close(end_daemons)
        yield web
    log = sandbox.agent_dir / "pikit" / "logs" / "web.log"
    assert "Traceback" not in sandbox.host_log + (log.read_text() if log.exists() else "")
    assert not web.page_errors
