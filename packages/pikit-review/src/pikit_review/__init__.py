"""Judging changes: /review, /review-tui and /simplify. It has no hooks, so only a session that uses it loads it."""

from pikit_core import Feature

from . import _review, _simplify, _triage
from ._settings import ReviewSettings

__all__ = ["feature"]

feature = Feature(
    "review",
    settings=ReviewSettings,
    cli="pikit_review._cli:app",
    demo="pikit_review._demo:step",
    status="pikit_review._state:status",
)
feature.command("review", complete=_review.complete)(_review.command)
feature.command("review-tui", complete=_triage.complete)(_triage.command)
feature.command("simplify")(_simplify.command)
