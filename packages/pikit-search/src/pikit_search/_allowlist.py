"""allowlisted-web.json. While it exists, only what it lists is read without asking."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import httpx
from pydantic import BeforeValidator, Field, model_validator

from pikit_core import PikitError, Settings, agent_dir, edit_json, one_line, plural, read_json

from ._rules import Rule, web_url

_VARIABLE = "PI_ALLOWLISTED_WEB_CONFIG"
_Protocol = Annotated[Literal["http", "https"], BeforeValidator(lambda text: str(text).lower().strip(" :/"))]


class Entry(Settings):
    origin: str = ""
    host: str = ""
    protocols: list[_Protocol] = []
    path_prefixes: list[str] = []
    include_subdomains: bool = False
    label: str = ""

    @model_validator(mode="after")
    def _has_rules(self) -> Self:
        if bool(self.origin) == bool(self.host):
            raise ValueError("Give either origin or host")
        if self.origin and self.protocols and web_url(self.origin).scheme not in self.protocols:
            raise ValueError("protocols contradicts origin. Leave it out, or use host")
        _ = self.rules
        return self

    @cached_property
    def rules(self) -> list[Rule]:
        rule = Rule.parse(self.origin or self.host, self.protocols, self.path_prefixes)
        return [rule, replace(rule, host=f"*.{rule.host.removeprefix('*.')}")] if self.include_subdomains else [rule]


def _as_object(entry: Any) -> Any:
    return {"origin": entry} if isinstance(entry, str) else entry


class Allowlist(Settings):
    """Its limits also hold, with their defaults, while there is no file."""

    allowed: list[Annotated[Entry, BeforeValidator(_as_object)]] = Field([], max_length=5000)
    timeout_ms: int = Field(15_000, ge=100, le=600_000)
    max_response_bytes: int = Field(8 * 2**20, ge=1024, le=64 * 2**20)
    max_inline_chars: int = Field(30_000, ge=100)
    allow_http: bool = False
    allow_private_networks: bool = False
    max_redirects: int = Field(5, ge=0, le=20)
    user_agent: str = Field("Mozilla/5.0 (compatible; pikit)", pattern=r"^[!-~]([ -~]*[!-~])?$")

    def lists(self, url: httpx.URL) -> bool:
        return any(rule.matches(url) for entry in self.allowed for rule in entry.rules)

    def bars_scheme(self, url: httpx.URL) -> bool:
        return url.scheme == "http" and not self.allow_http

    def allows(self, url: httpx.URL) -> bool:
        return self.lists(url) and not self.bars_scheme(url)


def allowlist_file() -> Path:
    # The host does not run in the project, so a relative path could mean nothing there.
    return agent_dir() / Path(os.environ.get(_VARIABLE) or "allowlisted-web.json").expanduser()


def read_allowlist() -> Allowlist | None:
    """None if the mode is off. A file that is named or linked to, and is missing, allows nothing."""
    file = allowlist_file()
    return Allowlist.load(read_json(file), file) if os.environ.get(_VARIABLE) or os.path.lexists(file) else None


def add(entry: str) -> bool:
    """False if the file has it already."""
    file, rule = allowlist_file(), Rule.parse(entry)
    with edit_json(file) as values:
        if any(rule in each.rules for each in Allowlist.load(values, file).allowed):
            return False
        key = next((each for each in values if each.strip().lower() == "allowed"), "allowed")
        values.setdefault(key, []).append(entry)
        Allowlist.load(values, file)
    return True


def http_is_off() -> str:
    return f"Plain http is refused until allowHttp is true in {allowlist_file()}."


def describe(address: str) -> str:
    """The rules and limits; or, given an address, whether it is allowed."""
    allowlist, file = read_allowlist(), allowlist_file()
    if allowlist is None:
        return f"There is no allowlist, so web_read may read any public site. /web-allowlist-add starts one, in {file}."
    if address:
        try:
            url = web_url(address)
        except ValueError as error:
            raise PikitError(f"{error}.") from error
        verdict = f"{url} is {'' if allowlist.lists(url) else 'not '}on the allowlist."
        return f"{verdict} {http_is_off()}" if allowlist.bars_scheme(url) else verdict
    lines = [f"{plural(len(allowlist.allowed), 'rule')} in {file}. web_read asks before it reads anything else."]
    for entry in allowlist.allowed:
        lines.append(f"  {', '.join(map(str, entry.rules))}  {one_line(entry.label)}".rstrip())
    limits = allowlist.model_dump(by_alias=True, exclude={"allowed", "user_agent"})
    return "\n".join([*lines, ", ".join(f"{key} {str(value).lower()}" for key, value in limits.items())])
