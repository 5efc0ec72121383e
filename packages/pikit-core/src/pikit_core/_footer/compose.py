"""From Pi's figures to segments."""

import os
from pathlib import Path

from pydantic import Field

from .._routing import Route
from .._segments import Segment, Tone
from .._text import from_home, short_count
from .._wire import ModelRef, Usage, Wire
from ..events import Event
from .git import GitStatus

_GAUGE_CELLS = 10
_DOT = " • "


class Context(Wire):
    context_window: int = 0
    percent: float | None = 0
    """Unknown from a compaction until the next reply."""


class Facts(Event):
    """What Pi's own footer draws from. The bridge raises this when any of it changes."""

    pi_name = "footer_facts"
    usage: Usage
    latest: Usage | None = None
    context: Context = Field(default_factory=Context)
    session_name: str | None = None
    branch: str | None = None
    model: ModelRef | None = None
    virtual_name: str | None = None
    thinking_level: str | None = None
    routed: Route | None = None
    provider_count: int = 1
    subscription: bool = False
    auto_compact: bool = True


def compose(facts: Facts, cwd: Path, mode: str, git: GitStatus | None, version: str) -> dict[str, Segment | None]:
    """Every key is always there, so that a segment which no longer applies is taken away."""
    expert = mode == "expert"
    return {
        "directory": _segment(from_home(cwd), short=cwd.name, row=1, order=10, priority=80),
        "branch": _segment(facts.branch and f"({facts.branch})", row=1, order=20, priority=70),
        "git": _git(git) if expert and git else None,
        "name": _segment(facts.session_name, row=1, order=40, priority=30, separator=_DOT),
        "tokens": _tokens(facts),
        "cost": _cost(facts, expert),
        "context": _context(facts, expert),
        "experimental": _segment(
            os.environ.get("PI_EXPERIMENTAL") == "1" and "xp", order=40, tone="warning", separator=_DOT
        ),
        **_model(facts),
        "version": _segment(f"pikit {version}", side="right", order=90, priority=0, separator=_DOT),
    }


def _segment(text: str | bool | None, **properties: object) -> Segment | None:
    return Segment.model_validate({"text": text, **properties}) if text else None


def _counts(*counts: tuple[str, int]) -> str:
    return " ".join(f"{sign}{short_count(count)}" for sign, count in counts if count)


def _git(git: GitStatus) -> Segment | None:
    text = _counts(("!", git.conflicts), ("*", git.changed), ("?", git.untracked), ("⇡", git.ahead), ("⇣", git.behind))
    tone = "error" if git.conflicts else "warning" if text else "success"
    return _segment(text or "✓", row=1, order=30, priority=60, tone=tone)


def _tokens(facts: Facts) -> Segment | None:
    usage, latest = facts.usage, facts.latest
    moved = _counts(("↑", usage.input), ("↓", usage.output))
    cached = _counts(("R", usage.cache_read), ("W", usage.cache_write))
    if cached and latest and (prompt := latest.input + latest.cache_read + latest.cache_write):
        cached += f" CH{latest.cache_read / prompt:.1%}"
    return _segment(f"{moved} {cached}".strip(), short=moved, order=10, priority=20)


def _cost(facts: Facts, expert: bool) -> Segment | None:
    total = facts.usage.cost.total
    text = f"${total:.3f}{' (sub)' * facts.subscription}"
    wanted = expert or total > 0 or facts.subscription
    return _segment(wanted and text, short=f"${total:.2f}", order=20, priority=40, tone="accent" if expert else "dim")


def _context(facts: Facts, expert: bool) -> Segment | None:
    percent = facts.context.percent
    used = "?" if percent is None else f"{percent:.1f}%"
    tone: Tone = (
        "error" if (percent or 0) > 90 else "warning" if (percent or 0) > 70 else "success" if expert else "dim"
    )
    full = min(_GAUGE_CELLS, round((percent or 0) / 100 * _GAUGE_CELLS))
    gauge = f"{'█' * full}{'░' * (_GAUGE_CELLS - full)} " if expert else ""
    # A virtual model has no window until it has chosen a real one.
    window = f"/{short_count(size)}" if (size := facts.context.context_window) else ""
    text = f"{gauge}{used}{window}{' (auto)' * facts.auto_compact}"
    return _segment(text, short=used, order=30, priority=85, tone=tone)


def _model(facts: Facts) -> dict[str, Segment | None]:
    """A virtual model stands on the first row with where it last went; a real one stands where Pi puts it."""
    virtual = facts.virtual_name
    model = facts.routed if virtual else facts.model
    level = facts.routed.thinking_level if facts.routed else None if virtual else facts.thinking_level
    place = {"row": 1 if virtual else 2, "side": "right", "separator": _DOT}
    name = model.id if model else None if virtual else "no-model"
    qualified = f"({model.provider}) {name}" if model and (virtual or facts.provider_count > 1) else name
    return {
        "selection": _segment(virtual, order=10, priority=75, tone="accent", **place),
        "model": _segment(qualified, short=name, order=20, priority=78 if virtual else 90, **place),
        "effort": _segment("thinking off" if level == "off" else level, order=30, priority=45, **place),
    }
