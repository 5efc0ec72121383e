"""The kinds of question for which Pi has no dialog that can be withdrawn."""

from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.events import Key
from textual.widgets import Input, OptionList, Static, TextArea

from ._questions import Question, box
from ._text import printable


class _Asking(App[object]):
    ENABLE_COMMAND_PALETTE = False
    CSS = """
        Vertical { border: round ansi_blue; padding: 0 1; }
        Static { max-height: 50%; margin-bottom: 1; }
        Input, Input:focus, OptionList, OptionList:focus, TextArea, TextArea:focus {
            border: none; height: 1fr; padding: 0;
        }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "quit", priority=True)]

    def __init__(self, question: Question, title: str) -> None:
        super().__init__()
        self._question = question
        self._heading = Text.assemble((title, "bold"), f"\n{printable(question.detail)}".rstrip())

    def _frame(self, field: Input | OptionList | TextArea, keys: str) -> Vertical:
        frame = Vertical(Static(self._heading), field)
        frame.border_subtitle = f"{keys} · Enter answers · Esc"
        return frame


class Checkboxes(_Asking):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "tick")]

    def compose(self) -> ComposeResult:
        self._ticked = {*self._question.ticked}
        yield self._frame(OptionList(*map(self._row, self._question.options)), "↑↓ move · Space ticks")

    def action_tick(self) -> None:
        rows = self.query_one(OptionList)
        option = self._question.options[position := rows.highlighted or 0]
        self._ticked ^= {option}
        rows.replace_option_prompt_at_index(position, self._row(option))

    def on_option_list_option_selected(self) -> None:
        self.exit([each for each in self._question.options if each in self._ticked])

    def _row(self, option: str) -> Text:
        return Text(box(option, option in self._ticked))


class _Lines(TextArea):
    """It takes Enter itself, since a binding would overtake text that was typed just before."""

    def on_key(self, event: Key) -> None:
        if event.key == "enter":
            event.prevent_default()
            self.app.exit(self.text)
        elif event.key in ("shift+enter", "ctrl+j"):
            self.insert("\n")


class Writing(_Asking):
    def compose(self) -> ComposeResult:
        field = _Lines(printable(self._question.initial), highlight_cursor_line=False)
        field.cursor_blink = False
        field.move_cursor(field.document.end)
        yield self._frame(field, "Ctrl+J new line")


class Masked(_Asking):
    def compose(self) -> ComposeResult:
        field = Input(password=True)
        field.cursor_blink = False
        yield self._frame(field, "Type or paste")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.exit(event.value)
