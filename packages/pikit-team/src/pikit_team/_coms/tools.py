"""The model's tools in a room."""

from typing import Annotated, Literal

from pydantic import Field

from pikit_core import PikitError, ToolOutput, one_line

from .._office import Office
from .._orders import with_letters
from .._presence import Presence
from .._settings import TeamSession
from .._store import Letter, Seat
from .._views import delivery_note, letter_line, roster
from .rooms import seat_in_room

MAX_WAIT_SECONDS = 3600
_Kind = Annotated[Literal["ask", "say"], Field(description="The final answer to an ask comes back as its reply")]
_Id = Annotated[int, Field(description="The message's id")]


async def coms_list(session: TeamSession) -> str:
    """Who is in your room, and what each is doing."""
    seat = seat_in_room(session)
    return f"You are {seat.name}.\n{roster(seat.team)}"


async def coms_send(session: TeamSession, target: str, message: str, kind: _Kind = "ask") -> str:
    """Write to another Pi session in your room. A reply comes to you by itself; coms_await waits for it."""
    seat = seat_in_room(session)
    letters = send(session, seat, target, message, ask=kind == "ask")
    return f"{delivery_note(seat.team, letters)} Id: {', '.join(str(each.id) for each in letters)}."


async def coms_broadcast(session: TeamSession, message: str, kind: _Kind = "say") -> str:
    """Write to everyone who is in your room."""
    return await coms_send(session, "*", message, kind)


async def coms_reply(
    session: TeamSession,
    message: str,
    id: Annotated[int | None, Field(description="Of the message; by default, the last that you read")] = None,
) -> str:
    """Reply to a message that you got."""
    seat = seat_in_room(session)
    letter = seat.mail.get(id or seat.member.last_read)
    if not letter or letter.recipient != seat.name or letter.kind in ("question", "answer"):
        raise PikitError("You have had no such message. coms_inbox lists yours.")
    limit = session.settings.max_hops
    letters = seat.mail.send(seat.name, letter.sender, message, kind="reply", answers=letter.id, max_hops=limit)
    return delivery_note(seat.team, letters)


async def coms_inbox(session: TeamSession, limit: Annotated[int, Field(ge=1, le=100)] = 20) -> ToolOutput:
    """Your latest messages: in short those that you have read, and in full the others."""
    seat = seat_in_room(session)
    unread = [each for each in seat.mail.unread(seat.name) if each.kind not in ("question", "answer")]
    read = [f"{each.id} {letter_line(each)}" for each in seat.mail.latest(limit, to=seat.name) if each.read]
    return with_letters(seat.team, "\n".join(read) or "No message." * (not unread), unread)


async def coms_get(session: TeamSession, id: _Id) -> ToolOutput:
    """The reply to a message of yours, if it has come; or in full, a message that you got."""
    return await coms_await(session, id, 0)


async def coms_await(
    session: TeamSession, id: _Id, timeout_seconds: Annotated[float, Field(ge=0, le=MAX_WAIT_SECONDS)] = 600
) -> ToolOutput:
    """Wait for the reply to a message of yours."""
    seat = seat_in_room(session)
    letter = seat.mail.get(id)
    if not letter or seat.name not in (letter.sender, letter.recipient) or letter.kind in ("question", "answer"):
        raise PikitError(f"You have neither sent nor had a message {id}.")
    if letter.recipient == seat.name:
        return with_letters(seat.team, "", [letter])
    return await reply_to(session, seat, letter, timeout_seconds)


async def coms_config(session: TeamSession, purpose: str | None = None, status: str | None = None) -> str:
    """Tell the room what you are there for, or what you are doing now. An empty text clears it."""
    seat = seat_in_room(session)
    given = {"purpose": purpose, "status": status}
    seat.team.update(seat.name, **{key: one_line(text) for key, text in given.items() if text is not None})
    return await coms_list(session)


def send(session: TeamSession, seat: Seat, target: str, text: str, *, ask: bool) -> list[Letter]:
    return seat.mail.send(seat.name, target, text, kind="ask" if ask else "message", max_hops=session.settings.max_hops)


async def reply_to(session: TeamSession, seat: Seat, letter: Letter, seconds: float) -> ToolOutput:
    mail, peer = seat.mail, letter.recipient

    def asked_back() -> bool:
        """Two that waited for each other would wait for nothing."""
        return any(each.kind == "ask" for each in mail.unread(seat.name)) and seat.team.member(peer).state == "waiting"

    with Presence.of(session).waiting():
        await Office.of(session).until(
            lambda: mail.reply_to(letter) or seat.team.member(peer).gone or asked_back(), seconds
        )
    if reply := mail.reply_to(letter):
        return with_letters(seat.team, "", [reply])
    read = "has read" if (mail.get(letter.id) or letter).read else "has not read"
    state = seat.team.member(peer).state
    return ToolOutput(f"No reply to {letter.id} yet: {peer} is {state}, and {read} it. A reply will come by itself.")
