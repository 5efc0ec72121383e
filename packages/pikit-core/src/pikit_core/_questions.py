"""One queue for every question, whoever asks and wherever it is answered."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ._calls import waiting_for_a_person
from ._errors import SessionEndedError
from ._text import one_line

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Question:
    kind: Literal["confirm", "select", "checkbox", "input", "text"]
    """`checkbox` takes a list of options, and `text` several lines."""
    title: str
    asker: str
    """The feature that asks, or the child agent on whose behalf it does."""
    detail: str = ""
    options: tuple[str, ...] = ()
    initial: str = ""
    """Text for the user to edit."""
    ticked: tuple[str, ...] = ()
    id: str = field(default_factory=lambda: os.urandom(8).hex())

    def accepts(self, value: object) -> bool:
        if self.kind == "select":
            return value in self.options
        if self.kind == "checkbox":
            return isinstance(value, list) and all(each in self.options for each in value)
        return isinstance(value, bool if self.kind == "confirm" else str)


@dataclass(frozen=True)
class Answer:
    """True only if a person answered, and did not say no."""

    outcome: Literal["answered", "dismissed", "nobody"]
    value: str | bool | list[str] | None = None

    def __bool__(self) -> bool:
        return self.outcome == "answered" and self.value is not False

    @property
    def declined(self) -> bool:
        """A person said no, or dismissed the question."""
        return not self and self.outcome != "nobody"


def box(option: str, ticked: bool) -> str:
    return f"[{'x' if ticked else ' '}] {one_line(option, 1000)}"


Place = Callable[[Question], Awaitable[Answer]]


async def first_answer(question: Question, places: Sequence[Place]) -> Answer:
    """Ask everywhere at once. The first person to react settles it, and the other places are cancelled."""
    attempts = [asyncio.create_task(_attempt(place, question)) for place in places]
    try:
        with waiting_for_a_person():
            for attempt in asyncio.as_completed(attempts):
                if (answer := await attempt).outcome != "nobody":
                    return answer
        return Answer("nobody")
    finally:
        for each in attempts:
            each.cancel()


async def _attempt(place: Place, question: Question) -> Answer:
    try:
        answer = await place(question)
        if answer.outcome != "answered" or question.accepts(answer.value):
            return answer
        _log.error("%r does not answer %r", answer.value, question.title)
    except SessionEndedError:
        pass
    except Exception:
        _log.exception("Could not ask %r", question.title)
    return Answer("nobody")
