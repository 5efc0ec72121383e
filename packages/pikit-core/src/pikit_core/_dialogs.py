"""Putting a question to whoever is at Pi's own interface: its terminal, or its RPC client."""

from typing import TYPE_CHECKING, Any

from ._questions import Answer, Question, box
from ._text import one_line, printable

if TYPE_CHECKING:
    from ._link import Link

_SCREENS = {"checkbox": "Checkboxes", "text": "Writing"}
_DONE = "Done"
_FRAME_ROWS, _WRITING_ROWS, _NARROW_COLUMNS = 3, 5, 70


async def ask_in_pi(link: "Link", question: Question) -> Answer:
    own = question.asker in (*link.sources, link.info.name)
    title = printable(question.title if own else f"{question.asker}: {question.title}")
    async with link.modal:
        if question.kind in _SCREENS and link.info.mode == "tui":
            value = await _on_screen(link, question, title, _SCREENS[question.kind])
        elif question.kind == "checkbox":
            value = await _tick_one_by_one(link, question, title)
        else:
            value = await _dialog(link, question, title, {one_line(each, 1000): each for each in question.options})
    return Answer("dismissed") if value is None else Answer("answered", value)


async def ask_masked(link: "Link", question: Question) -> str | None:
    """Only ever in the terminal: no surface and no RPC client sees the question or its answer."""
    async with link.modal:
        typed: str | None = await _on_screen(link, question, printable(question.title), "Masked")
    return typed


async def _dialog(link: "Link", question: Question, title: str, options: dict[str, Any]) -> Any:
    kind = {"text": "input", "checkbox": "select"}.get(question.kind, question.kind)
    value = await link.request("dialog", kind=kind, title=title, detail=printable(question.detail), options=[*options])
    return options.get(value, value)


async def _tick_one_by_one(link: "Link", question: Question, title: str) -> list[str] | None:
    ticked = {*question.ticked}
    while True:
        rows: dict[str, object] = {box(each, each in ticked): each for each in question.options}
        chosen = await _dialog(link, question, title, rows | {_DONE: True})
        if not isinstance(chosen, str):
            return chosen and [each for each in question.options if each in ticked]
        ticked ^= {chosen}


async def _on_screen(link: "Link", question: Question, title: str, screen: str) -> Any:
    from ._screens import show_screen

    def rows_of(*texts: str) -> int:
        return sum(len(line) // _NARROW_COLUMNS + 1 for text in texts for line in text.splitlines())

    heading = rows_of(title, question.detail)
    rows = _FRAME_ROWS + heading + max(heading, rows_of(*question.options) or _WRITING_ROWS)
    app = f"pikit_core._question_screens:{screen}"
    return await show_screen(link, app, (question, title), rows, asks=question.kind)
