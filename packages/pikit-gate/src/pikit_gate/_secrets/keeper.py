"""One session's handling of secrets: out of every result, and back into the files that they came from."""

import os
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from pikit_core import agent_dir, replace_file
from pikit_core.events import ReplaceResult, Rewrite, ToolCall, ToolResult
from pikit_core.secrets import HOME_CREDENTIAL_FILES, by_shape

from .._effects import Access, Bar, Finding, Level, Verdict
from .._names import CREDENTIALS, DISPOSABLE, is_secret_file, is_template, within
from .._policy import Policy
from .._settings import GateSession
from .._store import Store
from . import vault
from .redactor import PLACEHOLDER, Redactor, read_text

_MAX_TARGET_BYTES = 64 * 1024 * 1024
_MAX_DIRECTORIES = 300
_BASE64_LINE = re.compile(r"(?m)^[ \t]*[A-Za-z0-9+/]{40,}={0,2}\r?$")
_NAMED_IN_OUTPUT = re.compile(r"^([\w./@~-]{0,300}\.env[\w.]{0,40}?)[:-]", re.MULTILINE)


class _Process:
    """What is known of secrets is the same for every session of one Pi."""

    def __init__(self) -> None:
        self.redactor: Redactor | None = None
        self.files: set[str] = set()
        self.searched: set[str] = set()


class Keeper:
    def __init__(self, session: GateSession, store: Store, policy: Policy) -> None:
        self._policy = policy
        self._process = process = session.shared(_Process)
        self._restored: dict[str, dict[str, str]] = {}
        self._sources: dict[str, list[str]] = {}
        self._samples: dict[str, str] = {}
        self._top_changed = 0
        home, project = policy.places.home, policy.places.project
        if not process.redactor:
            process.redactor = Redactor(store.placeholder_key())
            process.redactor.learn_environment(os.environ)
            own = [f"{home}/{name}" for name in HOME_CREDENTIAL_FILES.split()] + [
                *map(str, Path(home).glob(".ssh/id_*"))
            ]
            process.files |= {each for each in own if os.path.exists(each) and not is_template(each)}
            process.files |= {f"{agent_dir()}/{name}.json" for name in ("auth", "models", "mcp", "mcp-auth")}
        if project not in process.searched:
            process.searched.add(project)
            self.search_again()
        self._redactor = process.redactor
        self._vault = str(vault.directory())
        self._refresh()

    def redact(self, text: str) -> str:
        return self._redactor.redact(text)

    def supply(self, call: ToolCall) -> Rewrite | None:
        """Give a command the vault's variables, and an edit the values behind its placeholders."""
        if call.tool_name == "bash":
            command = str(call.input.get("command", ""))
            preamble = vault.preamble(command)
            return Rewrite({**call.input, "command": preamble + command}) if preamble else None
        if not (marks := _placeholders(call.input)):
            return None
        # The placeholders may be from an earlier Pi, so the files are searched for their values.
        before = self._content(self._policy.judge_tool(call.tool_name, call.input, {}))
        self._redactor.found_in(before)

        # One that the file already has, letter for letter, is only text.
        real = {mark: value for mark in marks if mark not in before and (value := self._redactor.value_of(mark))}
        self._restored[call.tool_call_id] = real
        return Rewrite(
            _map_strings(call.input, lambda text: PLACEHOLDER.sub(lambda found: real.get(found[0], found[0]), text))
        )

    def as_written(self, command: str) -> str:
        """Without what `supply` put before it."""
        return command.removeprefix(vault.preamble(command))

    def judge(self, call: ToolCall, verdict: Verdict) -> Iterator[Finding]:
        self._learn_from(verdict)
        name = call.tool_name
        if name == "bash" and (left := _placeholders(call.input)):
            reason = f"has the placeholder {min(left)}. Use edit or write for files, and a variable in commands"
            yield Finding(Level.HIGH, reason, bar=Bar.REFUSE)
        if name not in ("write", "edit"):
            return
        real = self._restored.pop(call.tool_call_id, {})
        if real or _placeholders(call.input):
            for part in _by_file(call.input):
                yield from self._judge_writing(name, part, real)

    def judge_publishing(self, call: ToolCall, verdict: Verdict) -> Iterator[Finding]:
        """The model knows only the redacted form of what it is about to send."""
        self._refresh()
        if left := _placeholders(call.input):
            reason = f"has the placeholder {min(left)}, which would be published in its value's place. Leave it out"
            yield Finding(Level.HIGH, reason, bar=Bar.REFUSE)
        for path in (each.path for each in verdict.effects.touches if each.access is Access.SEND):
            if "\0" not in (text := read_text(path)) and self.redact(text) != text:
                reason = f"sends {self._policy.places.describe(path)}, which has a secret in it"
                yield Finding(Level.HIGH, reason, call.tool_name, path=path, bar=Bar.ASK)

    def _judge_writing(self, tool: str, given: dict[str, Any], restored: dict[str, str]) -> Iterator[Finding]:
        left = _placeholders(given)
        real = {mark: value for mark, value in restored.items() if any(value in each for each in _strings(given))}
        if not (left or real):
            return
        verdict = self._policy.judge_tool(tool, given, {})
        before = self._content(verdict)
        if lost := [each for each in left if each not in before]:
            yield Finding(
                Level.HIGH,
                f"has {min(lost)}, whose value cannot be restored. Read the file again, or edit around it",
                bar=Bar.REFUSE,
            )
        exposed = [each.path for each in verdict.effects.touches if not is_secret_file(each.path)]
        if exposed and (new := sorted(mark for mark, value in real.items() if value not in before)):
            where = self._policy.places.describe(exposed[0])
            yield Finding(
                Level.HIGH,
                f"would put the real value of {new[0]} into {where}, which is no file of secrets",
                bar=Bar.ASK,
            )

    def expect(self, call: ToolCall, verdict: Verdict) -> None:
        self._sources[call.tool_call_id] = [each.path for each in verdict.effects.touches if each.access is Access.READ]
        if call.tool_name == "edit":
            # Its diff and its errors show numbered lines, which may be a key's.
            self._learn_keys(touch.path for touch in verdict.effects.touches)
        # A template's sample values look like secrets, and are not.
        if templates := [touch.path for touch in verdict.effects.touches if is_template(touch.path)]:
            self._samples[call.tool_call_id] = "".join(map(read_text, templates))

    def search_again(self) -> None:
        """Files of secrets may have been made meanwhile."""
        self._process.files |= {*_secret_files(self._policy.places.project, _MAX_DIRECTORIES)}

    def hide(self, result: ToolResult, sift: Callable[[str], str]) -> ReplaceResult | None:
        """`sift` takes out what may not be seen even with its secrets hidden."""
        self._refresh()
        if ".env" in (text := result.text):
            # As in the output of `grep -r`.
            self._add_files(os.path.join(self._policy.cwd, name) for name in {*_NAMED_IN_OUTPUT.findall(text)})
        if (sources := self._sources.pop(result.tool_call_id, ())) and _BASE64_LINE.search(text):
            # It may be the middle of a key, whose first line says so.
            self._learn_keys(sources)
        samples = self._samples.pop(result.tool_call_id, "")

        # A result often has the same text twice.
        redact = cache(lambda each: self._redactor.redact(sift(each), samples=samples))
        rewrite_saved_output(result, self.redact)
        content = [block if block["type"] == "image" else _map_strings(block, redact) for block in result.content]
        details, structured = (_map_strings(part, redact) for part in (result.details, result.structured_content))
        unchanged = (content, details, structured) == (result.content, result.details, result.structured_content)
        return None if unchanged else ReplaceResult(content, details, structured)

    def _learn_keys(self, paths: Iterable[str]) -> None:
        for source in filter(lambda each: "PRIVATE KEY" in each, map(read_text, paths)):
            self._redactor.learn(by_shape(source))

    def _refresh(self) -> None:
        with suppress(OSError):
            if (changed := os.stat(self._policy.cwd).st_mtime_ns) != self._top_changed:
                self._top_changed = changed
                self._process.files |= {*_secret_files(self._policy.cwd, 1)}
        for path in self._process.files:
            self._redactor.learn_file(path)
        if os.path.isdir(self._vault):
            for name in os.listdir(self._vault):
                self._redactor.learn_file(f"{self._vault}/{name}", whole=True)

    def _learn_from(self, verdict: Verdict) -> None:
        places = self._policy.places
        for touch in verdict.effects.touches:
            if touch.access is not Access.LIST and (
                is_secret_file(touch.path) or "/." in touch.path or os.path.islink(touch.path)
            ):
                self._add_files(places.resolve(touch.path))

    def _add_files(self, paths: Iterable[str]) -> None:
        places = self._policy.places
        for path in paths:
            credential = not within(path, places.project) and CREDENTIALS.search(path.removeprefix(places.home).lower())
            if (is_secret_file(path) or credential) and not path.startswith("/proc/"):
                self._process.files.add(path)
                self._redactor.learn_file(path)

    def _content(self, verdict: Verdict) -> str:
        self._learn_from(verdict)
        return "\n".join(read_text(touch.path, _MAX_TARGET_BYTES) for touch in verdict.effects.touches)


def rewrite_saved_output(result: ToolResult, redact: Callable[[str], str]) -> None:
    """Pi keeps the whole of a long output in a temporary file."""
    path = result.tool_name == "bash" and isinstance(result.details, dict) and result.details.get("fullOutputPath")
    if path and os.path.isfile(path) and os.path.getsize(path) <= _MAX_TARGET_BYTES:
        text = Path(path).read_bytes().decode(errors="surrogateescape")
        if (redacted := redact(text)) != text:
            replace_file(Path(path), redacted.encode(errors="surrogateescape"))


def _secret_files(project: str, limit: int) -> Iterator[str]:
    """Those near the top of the project. Others are learnt when a call or its output names them."""
    directories = [project]
    for directory in islice(directories, limit):
        with suppress(OSError):
            for entry in islice(os.scandir(directory), 500):
                if not entry.is_dir(follow_symlinks=False):
                    yield from [entry.path] * is_secret_file(entry.name)
                elif not (entry.name.startswith(".") or DISPOSABLE.search(f"/{entry.name}")):
                    directories.append(entry.path)


def _by_file(given: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A batch or a patch as calls of one file each: that one file has a value does not entitle another to it."""
    yield {key: value for key, value in given.items() if key not in ("multi", "patch")}
    for each in given.get("multi") or ():
        yield {**each, "path": each.get("path") or given.get("path")}
    for section in re.split(r"(?m)^(?=\*\*\* (?:Add|Update|Delete) File:)", textwrap.dedent(given.get("patch") or "")):
        yield {"patch": section}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _placeholders(value: Any) -> set[str]:
    return {found for text in _strings(value) for found in PLACEHOLDER.findall(text)}


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_strings(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_map_strings(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
