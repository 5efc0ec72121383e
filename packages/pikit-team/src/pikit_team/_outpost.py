"""A member in a pane has a Pi of its own, and is still bound by its lead's session and paid for by it."""

import json
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from pikit_core import ModelRef, Origin

from ._settings import TeamSession
from ._store import Team

_ORIGIN = "origin"


def announce_origin(session: TeamSession, team: Team) -> None:
    with team.store.transaction():
        team.set_fact(_ORIGIN, session.origin.model_dump(mode="json"))
        team.wake(*(member.name for member in team.in_panes()))


def follow_the_lead(session: TeamSession, team: Team) -> None:
    """Also when another session has taken over."""
    if origin := team.fact(_ORIGIN):
        session.answer_to(Origin.model_validate(origin))


def collect_spend(session: TeamSession, team: Team) -> None:
    """From their transcripts, so that what they spent while there was no lead is counted too."""
    for member in team.in_panes():
        key = f"billed:{member.transcript}"
        spent, end = spend_in(member.file, team.fact(key) or 0)
        if spent:
            team.set_fact(key, end)
        for each in spent:
            if model := each.model or member.job.model:
                session.add_spend(model, each.usage)


class Spend(NamedTuple):
    model: ModelRef | None
    """A summary names none."""
    usage: dict[str, Any]


def spend_in(path: Path, start: int) -> tuple[list[Spend], int]:
    """What a session file's whole lines from that byte on say was paid for, and where they end."""
    found = []
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(start)
        for line in takewhile(lambda each: each.endswith(b"\n"), file):
            start += len(line)
            with suppress(ValueError, KeyError):
                entry = json.loads(line)
                paid = entry.get("message", entry)
                model = ModelRef(provider=paid["provider"], id=paid["model"]) if "model" in paid else None
                found.append(Spend(model, paid["usage"]))
    return found, start
