"""A member in a pane has a Pi of its own, and is still bound by its lead's session and paid for by it."""

from pikit_core import Origin
from pikit_core.supervision import spend_in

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
