"""A service's key: from the environment or Pi's auth.json, or typed in unseen."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import PikitError, SettingsError
from ._feature import Feature
from ._json_file import edit_json, read_json
from ._paths import agent_dir
from ._session import Session

_FORCE = "--force"


@dataclass(frozen=True)
class ApiKey:
    service: str
    """As people write it. In lower case it is the entry in auth.json, and the start of `/NAME-auth`."""
    variable: str
    field: str
    where: str
    """Where a person gets one."""

    @property
    def command(self) -> str:
        return f"/{self.service.lower()}-auth"

    def read(self) -> str:
        if key := self._exported() or self._stored():
            return key
        raise SettingsError(f"{self.service} has no key. Type {self.command} in Pi, or export {self.variable}.")

    @property
    def if_refused(self) -> str:
        if self._exported():
            return f"The key in {self.variable} was refused. Export another, and start Pi again."
        return f"The key was refused. Enter another with `{self.command} --force`."

    def status(self, _session: Session) -> str:
        """For /pikit."""
        try:
            self.read()
        except PikitError as error:
            return str(error)
        return "It has a key."

    def offer(self, feature: Feature[Any], check: Callable[[str], Awaitable[str]]) -> None:
        """Add `/NAME-auth` and the deferred tool `NAME_configure_auth`, which both `configure`."""

        async def tool(session: Session, force: bool = False) -> str:
            return await self.configure(session, check, force=force)

        async def command(session: Session, text: str) -> str:
            if text.strip() not in ("", _FORCE):
                # What was typed may be a key, so it is not repeated.
                raise PikitError(
                    f"Type {self.command} or {self.command} {_FORCE}, and then the key at the masked prompt."
                )
            return await tool(session, force=bool(text.strip()))

        tool.__doc__ = (
            f"Have the user enter a {self.service} API {self.field} in a masked prompt, when it is missing or, with"
            " force, to replace it.\n\nNever ask for one in the conversation."
        )
        command.__doc__ = f"Enter a {self.service} API {self.field}, unseen by the model; {_FORCE} replaces it"
        feature.tool(f"{self.service.lower()}_configure_auth", exposure="deferred")(tool)
        feature.command(self.command, complete=_complete)(command)

    async def configure(self, session: Session, check: Callable[[str], Awaitable[str]], *, force: bool) -> str:
        """Ask for a key unless there is one, and say how things stand. `check` names its owner, or raises."""
        if self._exported():
            return f"{self.service} takes its key from {self.variable}. To use another, change that and start Pi again."
        if not force and self._stored():
            return f"{self.service} has a key, in {_file()}. `{self.command} --force` replaces it."
        answer = await session.input_secret(f"{self.service} key", f"From {self.where}. The model does not see it.")
        if answer.outcome == "nobody":
            raise SettingsError(
                f"Only Pi's terminal can hide a key. Type {self.command} there, or export {self.variable}."
            )
        if not (key := str(answer.value or "").strip()):
            return "No key was entered, and nothing has changed."
        owner = await check(key)
        await asyncio.to_thread(self._store, key)
        return f"{self.service} is ready, as {owner}. The key is in {_file()}."

    def _exported(self) -> str:
        return os.environ.get(self.variable, "").strip()

    def _stored(self) -> str:
        key = self._entry(read_json(_file())).get(self.field) or ""
        if not isinstance(key, str):
            raise SettingsError(f"{_file()}: {self.service.lower()}.{self.field} must be text. Put it in quotes.")
        # Pi takes these for a command and a variable, but only for its own providers.
        if (key := key.strip()).startswith(("!", "$")):
            raise SettingsError(
                f"{_file()}: {self.service.lower()}.{self.field} must be the key itself. "
                f"To keep it out of that file, remove the entry and export {self.variable}."
            )
        return key

    def _store(self, key: str) -> None:
        with edit_json(_file(), mode=0o600) as values:
            # `pi auth` refuses the whole file if an entry has no type.
            values[self.service.lower()] = self._entry(values) | {"type": "api_key", self.field: key}

    def _entry(self, values: dict[str, Any]) -> dict[str, Any]:
        name = self.service.lower()
        if other := next((each for each in values if each.lower() == name and name not in values), None):
            raise SettingsError(f"{_file()}: write {other} as {name}.")
        if not isinstance(entry := values.get(name, {}), dict):
            raise SettingsError(
                f'{_file()}: {name} must be an object. Write {{"type": "api_key", "{self.field}": "…"}}.'
            )
        return entry


async def _complete(_session: Session, text: str) -> list[str]:
    # Offered before anything is typed, it would be taken by the Enter that was meant to run the command.
    return [_FORCE] if text and text != _FORCE and _FORCE.startswith(text) else []


def _file() -> Path:
    return agent_dir() / "auth.json"
