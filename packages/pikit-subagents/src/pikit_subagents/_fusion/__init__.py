"""Fusion: a panel of models answers alone, and a judge makes one answer of theirs."""

import asyncio
import os
import random
import string
from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from pikit_core import PikitError, ThinkingLevel, ToolOutput, checkout_of
from pikit_core.supervision import READING_TOOLS, Run

from .._crew import Crew, crew_of
from .._jobs import Request, job_for
from .._settings import SubagentSession
from .panel import MAX_PANEL, Seat, choose_seats
from .verdict import Verdict, judges_brief, ledger_of, render, render_unjudged

_NOTHING = "NO_RELEVANT_CONTEXT"
_SCOUTING = "Several experts will answer the question below. Gather what they all need from the code; do not answer it."
_UNLESS = f"If it does not depend on this repository, answer only {_NOTHING}, without using a tool."
_WEB = ("web_search", "web_read")
_READING = (*READING_TOOLS, "bash", *_WEB)


class Deliberation:
    def __init__(self, session: SubagentSession, crew: Crew, prompt: str, *, web: bool) -> None:
        self._session = session
        self._crew = crew
        self._prompt = prompt
        self._web = web
        self._absences: list[str] = []

    async def hold(
        self, panel: list[Seat], judges: list[Seat], *, scout: bool | None, baseline: bool, blind: bool
    ) -> ToolOutput:
        context = await self._scout(panel[0], forced=bool(scout)) if self._should_scout(scout) else ""
        question = (
            f"{self._prompt}\n\nA scout gathered this from the repository:\n{context}" if context else self._prompt
        )
        # Shuffled, so that a letter gives away nothing about the order in which models were chosen.
        panel = random.sample(panel, len(panel))
        seats = dict(zip(string.ascii_uppercase, panel, strict=False))
        answering = [self._sit(f"panelist-{letter}", seat, question) for letter, seat in seats.items()]
        answering += [self._sit("baseline", judges[0], self._prompt) for _ in range(baseline)]
        runs = await asyncio.gather(*answering)
        members = {letter: run for letter, run in zip(seats, runs, strict=False) if run}
        solo = runs[-1] if baseline else None
        answered = {letter: run for letter, run in members.items() if run.state == "done" and run.answer.strip()}
        if not answered:
            reasons = [*(f"{run.job.model}: {run.detail}" for run in members.values()), *self._absences]
            raise PikitError("No panelist answered:" + "".join(f"\n- {each}" for each in reasons))
        brief = judges_brief(question, answered, solo, blind=blind)
        verdict, failures = await self._judge(judges, brief)
        ledger = ledger_of(
            members,
            [run for run in map(self._crew.supervisor.refreshed, self._crew.runs) if run not in members.values()],
        )
        text = render(verdict, members, ledger) if verdict else render_unjudged(answered, failures, ledger)
        text += "".join(f"\n\nNot asked: {each}" for each in self._absences)
        return ToolOutput(text, {"verdict": verdict, "ledger": ledger})

    async def _sit(self, name: str, seat: Seat, prompt: str) -> Run | None:
        """None if it cannot be started, which must not cost the answers of the others."""
        try:
            return await self._ask(name, "fusion-panelist", seat, prompt)
        except PikitError as error:
            self._absences.append(f"{seat.model}: {error}")
            return None

    def _should_scout(self, wish: bool | None) -> bool:
        checkout = checkout_of(self._session.cwd)
        return checkout.repository != checkout.root if wish is None else wish

    async def _scout(self, seat: Seat, *, forced: bool) -> str:
        instructions = f"{_SCOUTING} {'' if forced else _UNLESS}\n\n"
        try:
            run = await self._ask(
                "fusion-scout", "scout", Seat(model=seat.model, thinkingLevel="low"), instructions + self._prompt
            )
        except PikitError as error:
            self._session.notify(f"Fusion goes on without a scout. {error}", "warning")
            return ""
        return "" if run.state != "done" or _NOTHING in run.answer else run.answer

    async def _judge(self, judges: list[Seat], brief: str) -> tuple[Verdict | None, list[str]]:
        failures: list[str] = []
        for seat in judges:
            try:
                run = await self._ask("judge", "fusion-judge", seat, brief, Verdict.model_json_schema())
            except PikitError as error:
                return None, [*failures, str(error)]
            if run.state == "done":
                return Verdict.model_validate_json(run.answer), failures
            failures.append(f"{seat.model}: {run.detail}")
            if run.state != "failed":
                break
        return None, failures

    async def _ask(
        self, name: str, agent: str, seat: Seat, prompt: str, schema: dict[str, object] | None = None
    ) -> Run:
        request = Request(
            prompt=prompt, name=name, agent=agent, model=seat.model, effort=seat.thinkingLevel, answer_schema=schema
        )
        job = await job_for(self._session, request)
        # Whatever a user's own definition of the role says.
        tools = [tool for tool in job.tools or _READING if tool in _READING and (self._web or tool not in _WEB)]
        return await self._crew.run(
            job.model_copy(update={"tools": tools, "read_only": True, "isolated": False, "silent": True})
        )


async def deliberate(
    session: SubagentSession,
    prompt: str,
    show: Callable[[str], object],
    *,
    panel: list[str | Seat] | None = None,
    judge: str | Seat | None = None,
    level: ThinkingLevel = "high",
    scout: bool | None = None,
    web: bool = True,
    baseline: bool = False,
    blind: bool = True,
) -> ToolOutput:
    settings = await session.call("pi.getSettings")
    seats, judges = choose_seats(
        await session.models(),
        session.model,
        settings.get("enabledModels"),
        os.environ,
        panel,
        judge,
        level,
        warn=lambda text: session.notify(text, "warning", once=True),
    )
    async with crew_of(session, show) as crew:
        return await Deliberation(session, crew, prompt, web=web).hold(
            seats, judges, scout=scout, baseline=baseline, blind=blind
        )


async def fusion(
    session: SubagentSession,
    prompt: str,
    panel: Annotated[
        list[str | Seat] | None, Field(max_length=MAX_PANEL, description="Default: across providers")
    ] = None,
    judge: str | Seat | None = None,
    thinkingLevel: ThinkingLevel = "high",  # noqa: N803
    scout: Annotated[bool | None, Field(description="Gather context from the repository first")] = None,
    web: bool = True,
    baseline: Annotated[bool, Field(description="Also compare with one model alone")] = False,
    blindJudge: bool = True,  # noqa: N803
) -> ToolOutput:
    """Have a panel of models deliberate on a hard or high-stakes question, and a judge give a verdict. Costly."""
    return await deliberate(
        session,
        prompt,
        session.progress,
        panel=panel,
        judge=judge,
        level=thinkingLevel,
        scout=scout,
        web=web,
        baseline=baseline,
        blind=blindJudge,
    )


async def command(session: SubagentSession, prompt: str) -> str | None:
    """Have a panel of models deliberate: /fusion QUESTION"""
    if not prompt:
        raise PikitError("Give the question: /fusion QUESTION")

    def show(progress: str | None) -> None:
        session.set_widget("fusion", ["Fusion (Esc stops it)", *progress.splitlines()] if progress else None)

    try:
        text = str((await deliberate(session, prompt, show)).content)
    except asyncio.CancelledError:
        session.notify("Fusion was stopped.")
        raise
    finally:
        show(None)
    session.spawn(
        session.deliver(f"The user asked a Fusion panel: {prompt}\n\n{text}", receipt=os.urandom(8).hex(), wake=False)
    )
    return None if session.mode == "tui" else text
