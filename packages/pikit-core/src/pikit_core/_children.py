"""Starting a session's child agents, on either transport."""

import asyncio
import math
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ._agent import Agent, AgentEvent, AgentSpec, Events, spend_of
from ._errors import FeatureError, PiError, SessionEndedError, SettingsError
from ._json_file import read_json
from ._link import NAME_VARIABLE, ORIGIN_VARIABLE, Link
from ._paths import agent_dir
from ._session import Session
from ._tools import Tool
from ._wire import ModelRef

_STALE_WITHIN_SECONDS = 300
_REFRESH_SECONDS = 5
_REFRESH_MEMORY_SECONDS = 60


async def start_child(session: Session, link: Link, spec: AgentSpec, tools: Sequence[Tool]) -> Agent:
    cwd = link.info.cwd / (spec.cwd or "")
    if spec.transport == "process":
        if tools or spec.max_tokens or spec.settings:
            raise FeatureError("Tools of its own, max_tokens and settings need the shared transport.")
        return await _start_process(session, link, spec, cwd)
    if spec.launcher:
        raise FeatureError('A launcher needs transport="process".')
    transport = _SharedTransport(link)
    link.child_tools[transport.id] = {tool.name: partial(tool.run, session) for tool in tools}
    names = None if spec.tools is None else [*spec.tools, *(tool.name for tool in tools)]
    try:
        await link.request(
            "startAgent",
            agent=transport.id,
            feature=session.feature.name,
            spec=spec.model_copy(update={"tools": names, "cwd": cwd}).model_dump(mode="json", exclude_none=True),
            tools=[tool.spec() for tool in tools],
        )
    except BaseException:
        await transport.close()
        raise
    return Agent(transport)


async def _start_process(session: Session, link: Link, spec: AgentSpec, cwd: Path) -> Agent:
    from ._process import spawn_agent

    command = await command_for(session, link, spec)
    env = {**os.environ, ORIGIN_VARIABLE: link.origin.model_dump_json(), NAME_VARIABLE: spec.name}
    child = await spawn_agent(command, cwd=cwd, env=env, name=spec.name, ask=link.ask)

    def pass_on_spend(event: AgentEvent) -> None:
        if (spent := spend_of(event)) and (model := spec.model or link.model):
            used = ModelRef(provider=spent.get("provider", model.provider), id=spent.get("model", model.id))
            session.add_spend(used, spent["usage"])

    child.listen(pass_on_spend)
    return child


async def command_for(session: Session, link: Link, spec: AgentSpec) -> list[str]:
    await session.shared(Stagger).wait()
    return _command_line(link, spec, link.info.cwd / (spec.cwd or ""))


class Stagger:
    """A Pi that starts with a stale OAuth token holds the lock on auth.json while it refreshes it, and any that starts
    meanwhile comes up with no credentials. So the first goes alone, until the token is fresh or it has had its time.
    """

    def __init__(self) -> None:
        self._first_started = -math.inf

    async def wait(self) -> None:
        if time.monotonic() - self._first_started > _REFRESH_MEMORY_SECONDS and _has_stale_token():
            self._first_started = time.monotonic()
            return
        while time.monotonic() - self._first_started < _REFRESH_SECONDS and _has_stale_token():  # noqa: ASYNC110
            await asyncio.sleep(0.1)


def _has_stale_token() -> bool:
    with suppress(SettingsError, TypeError, AttributeError):
        logins = read_json(agent_dir() / "auth.json").values()
        soon = (time.time() + _STALE_WITHIN_SECONDS) * 1000
        return any(login.get("type") == "oauth" and login.get("expires", 0) < soon for login in logins)
    return False


def _command_line(link: Link, spec: AgentSpec, cwd: Path) -> list[str]:
    command = [*(spec.launcher or link.info.pi_command)]
    command += ["--session", str(spec.session_file)] if spec.session_file else ["--no-session"]
    command += ["--approve"] * (link.origin.approved and cwd == link.origin.cwd)
    options = {
        "--model": spec.model or link.model,
        "--thinking": spec.thinking_level,
        "--tools": ",".join(spec.tools or ()),
        "--exclude-tools": ",".join(spec.without_tools),
        "--system-prompt": spec.system_prompt,
        "--append-system-prompt": spec.instructions,
    }
    command += [word for option, value in options.items() if value for word in (option, str(value))]
    command += ["--no-tools"] * (spec.tools == [])
    command += ["--no-skills", "--no-context-files"] * (not spec.project_context)
    # The parent's features judge the child even where they are not registered; a launcher's Pi has its own.
    extensions = spec.extensions if spec.launcher else [*link.package_dirs, *spec.extensions]
    return command + [word for extension in extensions for word in ("--extension", extension)]


class _SharedTransport:
    """A session that the bridge runs inside the parent's Pi."""

    def __init__(self, link: Link) -> None:
        self.id = os.urandom(16).hex()
        self.events = Events()
        self._link = link
        link.listeners[self.id] = self._receive

    async def request(self, command: dict[str, Any]) -> Any:
        return await self._link.request("commandAgent", agent=self.id, command=command)

    async def close(self) -> None:
        try:
            # Awaited, so that nothing writes to its transcript afterwards.
            with suppress(PiError):
                await self._link.request("closeAgent", agent=self.id)
        finally:
            self._link.listeners.pop(self.id, None)
            self._link.child_tools.pop(self.id, None)
            self.events.end(PiError("The agent has been closed."))

    def _receive(self, message: dict[str, Any]) -> None:
        if "event" in message:
            self.events.publish(message["event"])
        else:
            self.events.end(SessionEndedError("The agent's session has ended."))
