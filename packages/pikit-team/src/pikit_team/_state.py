"""This feature's line in /pikit."""

from ._office import Office
from ._settings import TeamSession


async def status(session: TeamSession) -> str:
    seats = Office.of(session).seats
    places = [f"the {'room' if seat.team.kind == 'room' else 'team'} {seat.team.name}" for seat in seats]
    return f"In {' and '.join(places)}." if places else "In no team or room. /team init TASK starts a team."
