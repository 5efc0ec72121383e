"""The rules' verdict on a tool call. No model is asked and nothing is run."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pikit_core import checkout_of
from pikit_core.secrets import is_secret_name

from ._effects import EVERY_VARIABLE, PRINTS_SECRET, Bar, Effects, Finding, Level, Verdict, is_known, shown
from ._names import within
from ._places import RULES_FILE, Places
from ._rules_file import PathPattern, Rules, load_rules
from ._secrets.vault import VARIABLE
from ._shell import effects_of
from ._tools import BUILT_IN, tool_effects


class Policy:
    """`origin` is the directory of the user's session, where it is not `cwd`: a child is bound by its rules."""

    def __init__(self, cwd: str, *, origin: str | None = None, trusted: bool = False) -> None:
        self.cwd = os.path.realpath(cwd)
        self._origin = os.path.realpath(origin or cwd)
        self._trusted = trusted
        # Another worktree of the repository is a project of its own; any other directory widens nothing.
        related = checkout_of(self.cwd).repository == checkout_of(self._origin).repository
        self.places = Places(self.cwd if related else self._origin, os.environ)
        # A new worktree lacks the main checkout's file, unless that is committed.
        main = self.places.repository.removesuffix("/.git")
        directories = dict.fromkeys((self._origin, self.places.project, main, self.places.home))
        self._rules_files = [Path(directory, ".pi", RULES_FILE) for directory in directories]
        # Relative entries start where the project's file is, in whichever worktree this is.
        own_file = self.cwd == self._origin and self._rules_files[0].exists()
        self._base = self.cwd if own_file else self.places.project

    def rules(self) -> list[Rules]:
        """The project's file takes the place of the user's; an untrusted project's can only add to it."""
        found = [rules for file in self._rules_files if (rules := load_rules(file, self._base, self.places.home))]
        return found[:1] if self._trusted else found

    @property
    def zero_access(self) -> list[PathPattern]:
        return [pattern for rules in self.rules() for pattern in rules.zero_access]

    def judge_command(self, command: str, *, frozen: str | None = None) -> Verdict:
        effects = effects_of(command, self.cwd, os.environ)
        findings = [*effects.findings, *_secrets_sent(command, effects)]
        all_rules = self.rules()
        findings += [finding for rules in all_rules for finding in rules.judge_command(command)]
        return Verdict((*dict.fromkeys([*findings, *self._judge_paths(effects, all_rules, frozen)]),), effects)

    def judge_tool(
        self, name: str, given: Mapping[str, Any], hints: Mapping[str, bool], *, frozen: str | None = None
    ) -> Verdict:
        effects = tool_effects(name, given, hints, self.cwd, self.places.home)
        findings = [
            each for each in self._judge_paths(effects, self.rules(), frozen) if not self._is_ordinary(name, each)
        ]
        command = given.get("command") or given.get("cmd")
        if name not in BUILT_IN and isinstance(command, str):
            findings += self._judge_foreign_command(name, command, frozen)
        return Verdict((*dict.fromkeys([*effects.findings, *findings]),), effects)

    def _is_ordinary(self, tool: str, finding: Finding) -> bool:
        """Work with file tools in the project never prompts. That holds for its .env too, which is read redacted."""
        if finding.bar or (finding.destroys and tool not in BUILT_IN):
            return False
        return finding.level <= (Level.MEDIUM if within(finding.path, self.places.project) else Level.UNKNOWN)

    def _judge_foreign_command(self, name: str, command: str, frozen: str | None) -> list[Finding]:
        findings = [*self.judge_command(command, frozen=frozen).findings]
        if name == "powershell":
            return [*findings, Finding(Level.UNKNOWN, "is PowerShell, which the rules do not read", command)]
        # Some tools call a one-word operation their "command".
        return [each for each in findings if " " in command.strip() or each.level is not Level.UNKNOWN]

    def _judge_paths(self, effects: Effects, all_rules: list[Rules], frozen: str | None) -> Iterator[Finding]:
        places = self.places
        mysteries = {finding.part for finding in effects.findings if finding.level is Level.UNKNOWN}
        resolved: dict[str, set[str]] = {}
        for touch in dict.fromkeys(effects.touches):
            if touch.path not in resolved:
                resolved[touch.path] = places.resolve(touch.path, thorough=bool(all_rules))
            paths = resolved[touch.path]
            findings = [*places.judge(touch, paths)]
            yield from findings
            for path in paths:
                for rules in all_rules:
                    yield from rules.judge_path(touch, path, places, mystery=touch.part in mysteries)
            if frozen and touch.access.changes:
                yield from (self._frozen(each, frozen) for each in findings if not self._may_edit(each.path, frozen))

    def _may_edit(self, path: str, frozen: str) -> bool:
        return within(path, frozen) or self.places.is_scratch(path)

    def _frozen(self, finding: Finding, frozen: str) -> Finding:
        reason = f"changes {self.places.describe(finding.path)}, but the user has frozen all edits outside {frozen}"
        return replace(finding, reason=reason, bar=Bar.REFUSE)


def _secrets_sent(command: str, effects: Effects) -> Iterator[Finding]:
    for secret in sorted(name for name in effects.variables if name == EVERY_VARIABLE or is_secret_name(name)):
        whole = secret == EVERY_VARIABLE
        what = "the whole environment" if whole else f"the value of ${secret}"
        for host in sorted(effects.recipients):
            key = f"${secret} to {host}" if is_known(host) and not whole else ""
            yield Finding(
                Level.MEDIUM if key else Level.HIGH,
                f"would send {what} to {shown(host)}",
                command,
                bar=Bar.ASK,
                key=key,
            )
        if VARIABLE.fullmatch(secret):
            for program in sorted(effects.holders) or ["a file"] * _saves_secret(effects):
                reason = f"gives {what} to {program}, and the rules cannot tell where it goes from there"
                yield Finding(Level.MEDIUM, reason, command, bar=Bar.ASK)


def _saves_secret(effects: Effects) -> bool:
    printed = any(finding.reason == PRINTS_SECRET for finding in effects.findings)
    return printed and any(touch.access.changes and not touch.path.startswith("/dev/") for touch in effects.touches)
