"""One session's gate: rules, then grants, then the classifier, then the user."""

import asyncio
import hashlib
import json
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from pikit_core import SettingsError, clip, is_trusted, printable, settings_file
from pikit_core.events import Refuse, ReplaceResult, ToolCall, ToolResult

from ._classifier import UnclassifiedError, brief, classify
from ._effects import Bar, Effects, Finding, Level, Verdict
from ._grants import Subject, covers
from ._names import within
from ._policy import Policy
from ._prompt import Ruling, ask, explain
from ._secrets.keeper import Keeper, rewrite_saved_output
from ._settings import GateSession, GateSettings, untrusted_threshold, with_environment
from ._shell import effects_of
from ._sieve import Sieve
from ._store import Entry, Grant, Store
from ._tools import BUILT_IN, publishes

_ADVICE = "Do not try to get around this. Go on another way, or tell the user what you need."


class Gate:
    def __init__(self, session: GateSession) -> None:
        self._session = session
        self.store = session.shared(Store)
        self.stopped: str | None = None
        """Why this run was stopped, until it has ended."""
        self._asking = asyncio.Lock()
        self._hints: dict[str, Mapping[str, bool]] = {}
        self._sieves: dict[str, Sieve] = {}
        self._project_threshold = untrusted_threshold(session)

    # Built on first use, which keeps them out of the way of a child's first request.
    @cached_property
    def policy(self) -> Policy:
        origin = self._session.origin
        trusted = origin.vouched or (origin.trusted and is_trusted(origin.cwd))
        return Policy(str(self._session.cwd), origin=str(origin.cwd), trusted=trusted)

    @cached_property
    def keeper(self) -> Keeper:
        return Keeper(self._session, self.store, self.policy)

    @property
    def is_bound(self) -> bool:
        """Whether it works for another session: as a child, or as a member in a pane."""
        return self._session.id != self._session.origin.id

    @property
    def owners(self) -> dict[str, str]:
        origin = self._session.origin
        return {
            "turn": f"turn:{origin.id}",
            "session": f"session:{origin.id}",
            "agent": f"agent:{origin.id}:{self._session.id}",
            "repository": f"repository:{self.policy.places.repository}",
        }

    @property
    def settings(self) -> GateSettings:
        return with_environment(self._session.settings, lambda text: self._session.notify(text, "warning", once=True))

    def all_grants(self) -> list[Grant]:
        """Also those that only one of this session's agents has."""
        return self.store.grants([*self.owners.values()], beneath=f"agent:{self._session.origin.id}:")

    def begin(self, *, first: bool) -> None:
        self._end_turn_grants()
        if first:
            self.store.tidy()
        # Finds the secrets, reads the table and builds the parser while nobody is waiting.
        effects_of(self.keeper.redact("git status | grep -v x > a; python -c pass"), self.policy.cwd, {})

    def end_run(self) -> None:
        self.stopped = None
        if not self._session.agent_name:
            self._end_turn_grants()
            self.keeper.search_again()

    def _end_turn_grants(self) -> None:
        for grant in () if self.is_bound else self.store.grants([self.owners["turn"]]):
            self.store.revoke(grant)

    def only_reads(self, command: str) -> bool:
        return self.policy.judge_command(command).level is Level.SAFE

    async def check(self, call: ToolCall) -> Refuse | None:
        if self.stopped:
            return Refuse(self.stopped, stop=True)
        try:
            settings = self.settings
            text, verdict = await self._judge(call)
        except SettingsError as error:
            broken = Verdict((Finding(Level.UNKNOWN, str(error)),), Effects())
            self._audit(call.tool_name, str(call.input.get("command", call.tool_name)), broken, Ruling("refused"))
            raise
        ruling, findings = await self._rule(text, verdict, settings)
        final = Verdict((*findings,), verdict.effects)
        if ruling.refusal is not None or verdict.level is Level.SAFE:
            # After the reply, so that Pi does not wait for the disk.
            asyncio.get_running_loop().call_soon(self._audit, call.tool_name, text, final, ruling)
        elif failure := self._audit(call.tool_name, text, final, ruling):
            return Refuse(f"Not run, because the gate could not put it on record: {failure}")
        if ruling.refusal is None:
            self.keeper.expect(call, verdict)
            self._prepare_sieve(call, text, verdict)
            return None
        refusal = f"Refused by the gate. {self.keeper.redact(ruling.refusal)} {_ADVICE}"
        if settings.on_violation == "stop" and any(each.from_rules_file for each in findings):
            self.stopped = refusal
        return Refuse(refusal, stop=bool(self.stopped))

    async def hide(self, result: ToolResult) -> ReplaceResult | None:
        if not (sieve := self._sieves.pop(result.tool_call_id, None)):
            return self.keeper.hide(result, str)
        if sieve.searched or result.details:
            # It may have to walk a large tree or a long output, and remembers what it finds.
            await asyncio.to_thread(sieve.sift, result.text)
            await asyncio.to_thread(rewrite_saved_output, result, sieve.sift)
        return self.keeper.hide(result, sieve.sift)

    def _prepare_sieve(self, call: ToolCall, text: str, verdict: Verdict) -> None:
        if call.tool_name not in ("bash", "grep") or not (patterns := self.policy.zero_access):
            return
        cwd, places = self.policy.cwd, self.policy.places
        approved = [each.path for each in verdict.findings if each.from_rules_file and each.path]
        grants = [each for each in self.store.grants([*self.owners.values()]) if each.kind == "pattern"]
        subject = Subject(text, "", cwd, places.project, places.home)

        def lifted(path: str) -> bool:
            reading = Finding(Level.HIGH, "", path=path, bar=Bar.ASK, from_rules_file=True)
            return any(within(path, each) for each in approved) or any(
                covers(each, reading, subject) for each in grants
            )

        self._sieves[call.tool_call_id] = Sieve(patterns, verdict.effects, cwd, places.project, lifted)

    async def _judge(self, call: ToolCall) -> tuple[str, Verdict]:
        """Also returns the call as people are shown it."""
        name, frozen = call.tool_name, self.store.frozen(self._session.origin.id)
        if name == "bash":
            text = self.keeper.as_written(str(call.input.get("command", "")))
            verdict = self.policy.judge_command(text, frozen=frozen)
        else:
            verdict = self.policy.judge_tool(name, call.input, await self._hints_of(name), frozen=frozen)
            paths = dict.fromkeys(self.policy.places.describe(touch.path) for touch in verdict.effects.touches)
            text = f"{name} {', '.join(paths) if name in BUILT_IN else json.dumps(call.input, ensure_ascii=False)}"
        findings = [*verdict.findings, *self.keeper.judge(call, verdict)]
        if publishes(self._hints.get(name, {})):
            findings += self.keeper.judge_publishing(call, verdict)
        return text, replace(verdict, findings=(*findings,))

    async def _hints_of(self, name: str) -> Mapping[str, bool]:
        if name not in BUILT_IN and name not in self._hints:
            tools: list[dict[str, Any]] = await self._session.call("pi.getAllTools", keys=["name", "annotations"])
            self._hints = {name: {}} | {tool["name"]: tool.get("annotations", {}) for tool in tools}
        return self._hints.get(name, {})

    async def _rule(self, text: str, verdict: Verdict, settings: GateSettings) -> tuple[Ruling, list[Finding]]:
        findings = [*verdict.findings]
        if barred := [each for each in findings if each.bar is Bar.REFUSE]:
            return Ruling("refused", explain(barred, text)), barred
        threshold = min(settings.threshold, self._project_threshold)
        pending = [each for each in findings if each.bar or each.level >= threshold or each.level is Level.UNKNOWN]
        if not pending:
            return Ruling("allowed"), findings
        places = self.policy.places
        subject = Subject.of(text, verdict, self.policy.cwd, places.project, places.home)
        if not (pending := self._not_granted(pending, subject)):
            return Ruling("allowed by a grant"), findings
        if settings.on_violation == "stop" and (
            broken := [each for each in pending if each.from_rules_file and each.bar is Bar.ASK]
        ):
            return Ruling("refused", explain(broken, text)), broken
        if max(each.level for each in pending) is Level.UNKNOWN:
            try:
                opinion = await self._classify(text, verdict, settings)
            except UnclassifiedError as error:
                opinion = Finding(
                    Level.SAFE if settings.fallback == "allow" else Level.UNKNOWN, f"could not be classified: {error}"
                )
                if settings.fallback == "block":
                    return Ruling("refused: not classified", explain([*pending, opinion], text)), findings
            # Only the doubts are replaced: what the rules did settle stands.
            findings = [*(each for each in findings if each.level is not Level.UNKNOWN), opinion]
            doubted = opinion.level is Level.UNKNOWN
            pending = [each for each in pending if doubted or each.level is not Level.UNKNOWN]
            pending += [opinion] * (doubted or opinion.level >= threshold)
        return await self._ask(pending, subject), findings

    def _not_granted(self, pending: list[Finding], subject: Subject) -> list[Finding]:
        grants = self.store.grants([*self.owners.values()])
        return [each for each in pending if not any(covers(grant, each, subject) for grant in grants)]

    async def _classify(self, text: str, verdict: Verdict, settings: GateSettings) -> Finding:
        doubts = [f"{each.part}: {each.reason}" for each in verdict.findings if each.level is Level.UNKNOWN]
        prompt = self.keeper.redact(
            brief(text, self.policy.cwd, self.policy.places.project, doubts, verdict.effects.scripts)
        )
        key = hashlib.sha256(repr((settings.model, prompt)).encode()).hexdigest()
        if not (answer := self.store.answer(key)):
            level, reason = await classify(self._session, settings, prompt)
            self.store.keep_answer(key, *(answer := (str(level), reason)))
        return Finding(Level[answer[0].upper()], f"was rated {answer[0]} by the classifier: {answer[1].rstrip('.')}")

    async def _ask(self, pending: list[Finding], subject: Subject) -> Ruling:
        if not pending:
            return Ruling("allowed")
        session, owners = self._session, self.owners
        scopes = (
            {"for this agent": owners["agent"], "for all agents": owners["session"]}
            if self.is_bound
            else {"for this session": owners["session"], "in this repository": owners["repository"]}
        )
        # The answer to the question before may settle this one.
        topmost: Gate = session.root.state(Gate)
        async with topmost._asking:
            if not (pending := self._not_granted(pending, subject)):
                return Ruling("allowed by a grant")
            ruling = await ask(session, subject, pending, scopes, self.keeper.redact)
            for grant in ruling.grants:
                self.store.grant(replace(grant, label=self.keeper.redact(grant.label)))
            if ruling.stop_asking:
                await self._stop_asking()
        return ruling

    async def _stop_asking(self) -> None:
        def save() -> None:
            with session.feature.settings.edit(settings_file()) as section:
                for key in [key for key in section if key.lower().replace("_", "") == "blocklevel"]:
                    del section[key]
                section["blockLevel"] = "medium"

        session = self._session
        # Also a grant, since a variable or the project may override the setting.
        self.store.grant(Grant(self.owners["session"], "level", "low", "all low risk"))
        try:
            await asyncio.to_thread(save)
            session.notify("Low risk is no longer asked about. To undo: pikit config set gate.blockLevel low")
        except SettingsError as error:
            session.notify(f"Low risk is allowed for this session only: {error}", "warning")

    def _audit(self, tool: str, text: str, verdict: Verdict, ruling: Ruling) -> sqlite3.Error | None:
        session, redact = self._session, self.keeper.redact
        call, reason = (printable(clip(redact(each), 2000)) for each in (text, verdict.deciding.reason))
        who = (session.origin.id, session.agent_name or "", printable(self.policy.cwd))
        try:
            self.store.audit(Entry(time.time(), *who, tool, call, str(verdict.level), ruling.outcome, reason))
        except sqlite3.Error as error:
            session.notify(f"The gate cannot write its audit trail: {error}", "warning", once=True)
            return error
        return None
