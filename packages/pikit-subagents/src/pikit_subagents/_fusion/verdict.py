"""What the judge is given and returns, and how the result reads."""

from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from typing import Literal

from pydantic import BaseModel, Field

from pikit_core import clip, one_line
from pikit_core.supervision import Run, read_transcript

_ANSWER_CHARS = 40_000


class Contribution(BaseModel):
    panelist: str = Field(description="Its letter")
    rating: Literal["decisive", "contributing", "redundant"]
    why: str = ""


class Verdict(BaseModel):
    consensus: list[str] = []
    contradictions: list[str] = []
    partial_coverage: list[str] = []
    unique_insights: list[str] = []
    blind_spots: list[str] = []
    final_answer: str
    contributions: list[Contribution]
    deliberation: Literal["changed", "confirmed"] = Field(description="What the panel did to the answer")
    versus_baseline: str = Field("", description="If there is a baseline: is the panel's answer better, and how?")


class Participation(BaseModel):
    role: str
    model: str
    state: str
    repo_calls: int
    web_calls: int
    output_chars: int
    cost: float


def judges_brief(question: str, answered: Mapping[str, Run], solo: Run | None, *, blind: bool) -> str:
    parts = [f"The question:\n{question}"]
    for letter, run in answered.items():
        who = f"Panelist {letter}" if blind else f"Panelist {letter} ({run.job.model})"
        parts.append(_quoted(who, _without_names(run.answer, run) if blind else run.answer))
    if solo and solo.state == "done":
        parts.append(_quoted("Baseline", _without_names(solo.answer, solo) if blind else solo.answer))
        parts.append("The baseline is one model alone. Keep it out of your answer, and then compare the two.")
    return "\n\n".join(parts)


def ledger_of(members: Mapping[str, Run], others: Sequence[Run]) -> list[Participation]:
    """Counted from the transcripts, not taken from what anyone says."""
    rows = []
    for role, run in [
        *((f"Panelist {letter}", run) for letter, run in members.items()),
        *((run.name, run) for run in others),
    ]:
        web = Counter(
            call["name"].startswith("web_") for message in read_transcript(run) for call in message.tool_calls
        )
        state = run.state if run.state == "done" else f"{run.state}: {one_line(run.detail, 80)}"
        counts = {"repo_calls": web[False], "web_calls": web[True], "output_chars": len(run.answer)}
        rows.append(Participation(role=role, model=str(run.job.model), state=state, cost=run.cost, **counts))
    return rows


def render(verdict: Verdict, members: Mapping[str, Run], ledger: Sequence[Participation]) -> str:
    def rated(each: Contribution) -> str:
        # A judge may say `A`, `Panelist A` or `Panelist A (its model)`.
        letter = each.panelist.upper().replace("PANELIST", "").strip(" -_")[:1]
        model = f" ({members[letter].job.model})" if letter in members else ""
        return f"Panelist {letter}{model}: {each.rating}. {each.why}".strip()

    outcome = "changed the answer" if verdict.deliberation == "changed" else "only confirmed the answer"
    sections = {
        "Consensus": verdict.consensus,
        "Contradictions": verdict.contradictions,
        "Partial coverage": verdict.partial_coverage,
        "Unique insights": verdict.unique_insights,
        "Blind spots": verdict.blind_spots,
        "Panel value-add": [f"Deliberation {outcome}.", *map(rated, verdict.contributions)],
        "Against the baseline": [verdict.versus_baseline] * bool(verdict.versus_baseline),
    }
    listed = [f"## {title}\n" + "\n".join(f"- {item}" for item in items) for title, items in sections.items() if items]
    return "\n\n".join([f"## Final answer\n{verdict.final_answer}", *listed, _table(ledger)])


def render_unjudged(answered: Mapping[str, Run], failures: Sequence[str], ledger: Sequence[Participation]) -> str:
    answers = [
        f"## Panelist {letter} ({run.job.model})\n{clip(run.answer, _ANSWER_CHARS)}" for letter, run in answered.items()
    ]
    return "\n\n".join([f"No judge gave a verdict ({'; '.join(failures)}). The panel said:", *answers, _table(ledger)])


def _table(ledger: Sequence[Participation]) -> str:
    rows = [
        (each.role, each.model, each.state, each.repo_calls, each.web_calls, each.output_chars, f"${each.cost:.3f}")
        for each in ledger
    ]
    header = ("role", "model", "state", "repo calls", "web calls", "characters", "cost")
    lines = (
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in row) + " |" for row in (header, ["---"] * 7, *rows)
    )
    return "## Participation\n" + "\n".join(lines)


def _quoted(who: str, answer: str) -> str:
    return f'<answer from="{who}">\n{escape(clip(answer, _ANSWER_CHARS), quote=False)}\n</answer>'


def _without_names(answer: str, run: Run) -> str:
    """Pi tells a model its own name, and some sign with it."""
    model = run.job.model
    return answer.replace(str(model), "[model]").replace(model.id, "[model]") if model and len(model.id) > 5 else answer
