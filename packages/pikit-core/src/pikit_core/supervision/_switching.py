"""One question before another session interrupts this one's children, however many features have some."""

from .._calls import current_call
from .._session import Session
from .._text import one_line
from ..events import Cancel
from ._supervisor import Supervisor


class _Agreement:
    switch: int | None = None


async def ask_to_interrupt(session: Session, names: list[str]) -> Cancel | None:
    """For a hook on `SessionBeforeSwitch`, whose feature has these at work. The question names the others' too."""
    agreement = session.shared(_Agreement)
    if not names or agreement.switch == current_call.get():
        return None
    listed = one_line(", ".join(dict.fromkeys([*names, *Supervisor.of(session).at_work()])))
    detail = "Their work so far is kept with this session, which /resume brings back."
    answer = await session.confirm(f"Interrupt {listed} for another session?", detail)
    if answer.declined:
        return Cancel()
    agreement.switch = current_call.get()
    return None
