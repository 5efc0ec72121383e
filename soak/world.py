"""The sandbox with the whole kit, its lead Pi and its pages; and what the person at them has been told."""

import asyncio
import random
import socket
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import psutil
from playwright.async_api import Browser

from pikit_core import Agent, Answer, PiError, Question, spawn_agent
from pikit_core.testing import Sandbox

from .actor import TIMEOUT_SECONDS, Actor
from .marks import Marks, marks_in
from .pages import Tab
from .processes import Processes

PATIENCE_SECONDS = 60
_PAGE_SECONDS = 10
_RULES = """\
bashToolPatterns:
  - { pattern: 'forbidden-', reason: never }
  - { pattern: '(approved|denied)-', reason: ask first, ask: true }
"""


class SoakError(Exception):
    """The product has broken a promise. Each argument is a piece of evidence."""


@dataclass
class Diary:
    """What the person did, and was told."""

    accepted: set[str] = field(default_factory=set)
    approved: set[str] = field(default_factory=set)
    settings: dict[str, object] = field(default_factory=dict)
    """By dotted key, the last value that was confirmed."""
    faults: dict[int, str] = field(default_factory=dict)
    """By turn."""
    problems: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


class World:
    pi: Agent
    process: psutil.Process
    own_processes: set[psutil.Process]
    """tmux and its shell."""

    def __init__(self, sandbox: Sandbox, ran: Path, seed: int) -> None:
        self.sandbox = sandbox
        self.ran = ran
        """Each command adds its mark here, off the disk that fails."""
        self.marks, self.diary = Marks(), Diary()
        self.actor = Actor(sandbox.model, self.marks, ran)
        self.processes = Processes(sandbox.home)
        self.session_file = sandbox.agent_dir / "sessions" / "--soak--" / "lead.jsonl"
        self.tabs: list[Tab] = []
        self.notices: list[str] = []
        """Since Pi last started."""
        self.calm_since = 0.0
        self._seed = seed
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port: int = free.getsockname()[1]

    def furnish(self) -> None:
        sandbox = self.sandbox
        self.ran.parent.mkdir()
        self.ran.touch()
        sandbox.env["TMPDIR"] = str(self.ran.parent)
        del sandbox.env["PI_WEB_AUTOSTART"]
        sandbox.env["BROWSER"] = "true"
        models = [sandbox.add_model(name, contextWindow=32_000) for name in ("default", "second")]
        settings: dict[str, Any] = {
            "autoRouter": {"efforts": {"medium": {"models": models}}},
            "compaction": {"reserveTokens": 8000, "keepRecentTokens": 2000},
            "retry": {"baseDelayMs": 20, "provider": {"timeoutMs": TIMEOUT_SECONDS * 1000}},
            "gate": {"blockLevel": "medium"},
            "subagents": {"maxCount": 1_000_000},
            "web": {"port": self._port},
        }
        sandbox.configure(**settings)
        sandbox.install()
        self.diary.settings = {key: sandbox.settings[key] for key in (*settings, "packages")}
        sandbox.write(sandbox.home / ".pi/damage-control-rules.yaml", _RULES)
        sandbox.write("turn.txt", "")
        self.session_file.parent.mkdir(parents=True)
        for command in (["init"], ["add", "."], ["commit", "-m", "first"]):
            sandbox.run("git", *command)
        # For the member in a pane.
        sandbox.env |= {"TMUX": f"{sandbox.terminal('sh', size=(160, 80)).socket},0,0", "TMUX_PANE": "%0"}
        self.own_processes = {*self.processes.all()}

    async def start_pi(self) -> None:
        sandbox, before = self.sandbox, psutil.Process().children()
        command = [sandbox.pi, "--session", str(self.session_file), "--model", "auto/auto", "--team", "crew"]
        self.notices = []
        self.pi = await spawn_agent(command, cwd=sandbox.project, env=sandbox.env, ask=self._answer)
        self.pi.listen(self._note)
        [self.process] = [each for each in psutil.Process().children() if each not in before]
        await self.pi.state()

    async def open_tabs(self, browser: Browser) -> None:
        session = (await self.pi.state()).session_id
        for width in (1280, 390):
            self.tabs.append(await Tab.open(browser, (await self.pikit("web", "open")).strip(), session, width))

    async def pikit(self, *arguments: str) -> str:
        return (await asyncio.to_thread(self.sandbox.run, "pikit", *arguments)).stdout

    def was_told(self, part: str) -> bool:
        return any(part in notice for notice in self.notices)

    async def await_daemon(self) -> None:
        """It must come back by itself, unless the person was told that it would not."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        async with httpx.AsyncClient(trust_env=False) as http:
            while time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    if self.processes.daemon():
                        await http.get(f"http://127.0.0.1:{self._port}/api/health")
                        return
                if self.was_told("pikit web: "):
                    await self.pikit("web", "open")
                await asyncio.sleep(0.1)
        raise SoakError("The web daemon did not come back, and nobody was told.")

    async def await_idle(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (state := await self.pi.command("get_state"))["isStreaming"] or state["isCompacting"]:
            if time.monotonic() > deadline:
                raise SoakError(f"Pi is still at work after {PATIENCE_SECONDS} s.")
            await asyncio.sleep(0.02)

    async def death(self) -> str | None:
        try:
            await self.pi.state()
        except PiError as error:
            return str(error)
        return None

    def _note(self, event: dict[str, Any]) -> None:
        if event["type"] == "extension_ui_request" and event["method"] == "notify":
            self.notices.append(event["message"])
        elif event["type"] == "extension_error":
            self.notices.append(f"{event['event']}: {event['error']}")
        elif event["type"] == "compaction_end":
            self.diary.counts["compactions"] += 1

    async def _answer(self, question: Question) -> Answer:
        """Most questions are answered on a page, and the rest in Pi."""
        asked, text = time.monotonic(), f"{question.title} {question.detail}"
        if not (marks := marks_in(text, "approved", "denied")):
            self.diary.problems.append(f"Turn {self.marks.turn} had a question that nothing called for: {text}")
            return Answer("dismissed")
        mark, chance = marks[0], random.Random(f"{self._seed} {marks[0]}")
        choice = "Allow once" if mark.startswith("approved") else "Deny"
        if choice != "Deny":
            self.diary.approved.add(mark)
        if chance.random() < 0.7:
            if await chance.choice(self.tabs).answer(mark, choice, _PAGE_SECONDS):
                self.diary.counts["questions answered on a page"] += 1
                # Its card may have gone with a daemon that was killed, and then the question is still open here.
                await asyncio.sleep(_PAGE_SECONDS / 2)
                return Answer("answered", choice)
            if self.calm_since < asked - _PAGE_SECONDS:
                self.diary.problems.append(f"The question about {mark} could not be answered on a page.")
        self.diary.counts["questions answered in Pi"] += 1
        return Answer("answered", choice)
