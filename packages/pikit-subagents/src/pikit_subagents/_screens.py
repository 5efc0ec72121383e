"""The manager, and the side question's window."""

from collections.abc import Awaitable, Callable
from typing import Any, ClassVar, TypeVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Input, OptionList, Static

from pikit_core import THINKING_LEVELS, PikitError, find_model, printable
from pikit_core.supervision import CONTINUE, Run, Supervisor, read_transcript, render_transcript

from ._btw import SideThread
from ._settings import SubagentSession
from ._status import describe, in_tree_order

T = TypeVar("T")

_TAIL_BYTES = 200_000
_COLOURS = {"running": "cyan", "done": "green", "failed": "red", "over budget": "red"}
_ERROR_SECONDS = 8
_KEYS = "s send · u urgent · m model · e effort · x stop · r restart · d delete · Esc"


class Transcript(VerticalScroll, can_focus=False):
    """Follows the end, unless the user has scrolled away from it."""

    def __init__(self, supervisor: Supervisor) -> None:
        super().__init__(Static(id="saved"), Static(id="streaming"))
        self._supervisor = supervisor
        self._shown: tuple[str, int] | None = None

    def follow(self, run: Run | None) -> None:
        state = (run.id, run.transcript.stat().st_size) if run and run.transcript.exists() else None
        if state != self._shown:
            if not (state and self._shown and state[0] == self._shown[0]):
                self.anchor()
            self._shown = state
            saved = render_transcript(read_transcript(run, last_bytes=_TAIL_BYTES)) if run else ""
            self.query_one("#saved", Static).update(Text(saved))
        worker = run and self._supervisor.worker(run)
        live = (worker.streaming or f"{worker.activity}…") if worker else run.detail if run else ""
        waiting = "".join(f"\n> {each}" for each in self._supervisor.ledger.inbox(run.id).values()) if run else ""
        self.query_one("#streaming", Static).update(
            Text(printable(live[-8000:] + waiting[-2000:]), "" if worker and worker.streaming else "dim")
        )


class _LiveScreen(App[T]):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]
    CSS = """
    Transcript { border: round ansi_blue; padding: 0 1; scrollbar-size-vertical: 1; }
    OptionList, OptionList:focus {
        height: auto; max-height: 40%; border: round ansi_blue; text-wrap: nowrap; text-overflow: ellipsis;
    }
    Input, Input:focus { border: none; height: 1; padding: 0 1; }
    #hint { max-height: 3; text-style: dim; padding: 0 1; }
    """

    def on_mount(self) -> None:
        self.redraw()
        # On a timer, because a child in another process changes unannounced.
        self.set_interval(0.15, self.redraw)

    def redraw(self) -> None:
        raise NotImplementedError

    def action_page(self, direction: int) -> None:
        transcript = self.query_one(Transcript)
        (transcript.scroll_page_down if direction > 0 else transcript.scroll_page_up)(animate=False)

    async def attempt(self, work: Awaitable[Any], hint: str) -> None:
        try:
            await work
        except PikitError as error:
            self.query_one("#hint", Static).update(Text(printable(str(error))))
            self.set_timer(_ERROR_SECONDS, lambda: self.query_one("#hint", Static).update(hint))
        else:
            self.query_one("#hint", Static).update(hint)


class SideScreen(_LiveScreen[str]):
    """Exits with the last follow-up that was asked in it."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape,ctrl+c", "close", "Close")]
    _HINT = "Enter asks · Esc closes; the answer still comes"

    def __init__(self, thread: SideThread) -> None:
        super().__init__()
        self._thread = thread
        self._asked = ""

    def compose(self) -> ComposeResult:
        transcript = Transcript(self._thread.supervisor)
        transcript.border_title = "btw"
        yield from (transcript, Input(placeholder="Ask…"), Static(self._HINT, id="hint"))

    def redraw(self) -> None:
        run = self._thread.run
        self.query_one(Transcript).follow(run and self._thread.supervisor.refreshed(run))

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        event.input.clear()
        if question := event.value.strip():
            self._asked = question
            await self.attempt(self._thread.ask(question), self._HINT)

    def action_close(self) -> None:
        self.exit(self._asked)


class Manager(_LiveScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("escape,q,ctrl+c", "leave", "Close"),
        ("s,enter", "prompt('send')", "Send"),
        ("u", "prompt('urgent')", "Urgent"),
        ("m", "prompt('model')", "Model"),
        ("e", "prompt('effort')", "Effort"),
        ("d", "prompt('delete')", "Delete"),
        ("x", "stop", "Stop"),
        ("r", "restart", "Restart"),
    ]

    def __init__(self, session: SubagentSession) -> None:
        super().__init__()
        self._session = session
        self._supervisor = Supervisor.of(session)
        self._runs: list[Run] = []
        self._submit: Callable[[str], Awaitable[None]] | None = None

    def compose(self) -> ComposeResult:
        runs, field = OptionList(), Input()
        runs.border_title, field.display = "Subagents", False
        yield from (runs, Transcript(self._supervisor), field, Static(_KEYS, id="hint"))

    @property
    def selected(self) -> Run | None:
        index = self.query_one(OptionList).highlighted
        return self._runs[index] if index is not None and index < len(self._runs) else None

    def redraw(self) -> None:
        options, chosen = self.query_one(OptionList), self.selected
        runs = [*in_tree_order(self._supervisor.tree())]
        lines = [
            Text("  " * (run.depth - 1) + describe(self._supervisor, run), _COLOURS.get(run.state, "")) for run in runs
        ]
        if [run.id for run in runs] != [run.id for run in self._runs]:
            options.set_options(lines)
            options.highlighted = next((index for index, run in enumerate(runs) if chosen and run.id == chosen.id), 0)
        for index, line in enumerate(lines):
            if options.get_option_at_index(index).prompt != line:
                options.replace_option_prompt_at_index(index, line)
        self._runs = runs
        self.query_one(Transcript).follow(self.selected)
        self.query_one(Transcript).border_title = Text(self.selected.name if self.selected else "")

    def on_option_list_option_selected(self) -> None:
        self.action_prompt("send")

    def action_prompt(self, kind: str) -> None:
        if not (run := self.selected):
            return
        supervisor = self._supervisor

        async def set_model(name: str) -> None:
            await supervisor.configure(run, find_model(await self._session.models(), name), None)

        async def set_effort(name: str) -> None:
            if not (level := next((each for each in THINKING_LEVELS if each == name.lower()), None)):
                raise PikitError(f"The efforts are: {', '.join(THINKING_LEVELS)}.")
            await supervisor.configure(run, None, level)

        async def delete(answer: str) -> None:
            if answer.lower() in ("y", "yes"):
                await supervisor.remove([run], "the user removed it")

        prompts: dict[str, tuple[str, Callable[[str], Awaitable[None]]]] = {
            "send": (f"Message to {run.name}", lambda text: supervisor.send(run, text)),
            "urgent": (f"Urgent message to {run.name}", lambda text: supervisor.send(run, text, urgent=True)),
            "model": (f"Model for {run.name}, or part of its name", set_model),
            "effort": (f"Effort: {', '.join(THINKING_LEVELS)}", set_effort),
            "delete": (f"Delete {run.name} and its transcript? Type y", delete),
        }
        field = self.query_one(Input)
        field.placeholder, self._submit = prompts[kind]
        field.display = True
        field.focus()

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        submit, text = self._submit, event.value.strip()
        self.action_leave()
        if submit and text:
            await self.attempt(submit(text), _KEYS)

    def action_leave(self) -> None:
        field = self.query_one(Input)
        if not field.display:
            self.exit()
        field.clear()
        field.display = False
        self.query_one(OptionList).focus()

    async def action_stop(self) -> None:
        if run := self.selected:
            await self.attempt(self._supervisor.stop([run], "the user stopped it"), _KEYS)

    async def action_restart(self) -> None:
        async def restart(run: Run) -> None:
            self._supervisor.check_revivable(run)
            await self._supervisor.stop([run], "the user restarted it", wake=False)
            again = f"Do your task again, from the start:\n{run.job.prompt}"
            await self._supervisor.send(run, again if run.state == "done" else CONTINUE)

        if selected := self.selected:
            await self.attempt(restart(selected), _KEYS)
