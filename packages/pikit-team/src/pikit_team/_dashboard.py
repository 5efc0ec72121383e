"""Members, board, mail and phase on one screen. It uses only the store, so it runs in Pi and in any terminal."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Input, OptionList, Static

from pikit_core import PikitError, one_line
from pikit_core.supervision import read_session, render_transcript

from ._lifecycle import restart, stop, transcript_size
from ._phases import ACTORS, Progress
from ._store import USER, Board, Mailbox, Member, Team
from ._views import delivery_note, letter_line, listed, member_line, title
from ._workflow import Workflow, progress_of

_COLOURS = {"working": "cyan", "waiting": "yellow", "dead": "red", "stopped": "dim"}
_TAIL_BYTES = 200_000
_REDRAW_SECONDS = 0.25


class Panel(VerticalScroll, can_focus=False):
    def __init__(self, name: str, *, follows: bool = False) -> None:
        """One that follows stays at its end, unless the user has scrolled away from it."""
        super().__init__(Static(), id=name.lower())
        self.border_title = name
        self._follows = follows
        self._text = ""

    def show(self, text: str) -> None:
        if text != self._text:
            self._text = text
            if self._follows and self.scroll_y >= self.max_scroll_y:
                self.scroll_end(animate=False)
            self.query_one(Static).update(Text(text))


class Dashboard(App[None]):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        ("escape,q,ctrl+c", "leave", "Close"),
        ("z", "zoom", "Zoom"),
        ("s", "send", "Send"),
        ("x", "stop", "Stop"),
        ("r", "restart", "Restart"),
        ("a", "approve", "Approve"),
        ("j", "reject", "Reject"),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]
    CSS = """
    Panel, OptionList, OptionList:focus { border: round ansi_blue; padding: 0 1; scrollbar-size-vertical: 1; }
    OptionList, OptionList:focus { width: 1fr; height: 100%; max-height: 100%; }
    OptionList, #board Static, #mail Static { text-wrap: nowrap; text-overflow: ellipsis; }
    #board { width: 1fr; }
    #phase, #hint { max-height: 5; }
    #hint { text-style: dim; }
    Input, Input:focus { border: none; height: 1; padding: 0 1; }
    """

    def __init__(self, team: Team, zoom: str | None = None) -> None:
        super().__init__()
        self._team = team
        self._zoom = zoom
        self._members: list[Member] = []
        self._timeline: tuple[str, int] | None = None
        self._submit: Callable[[str], Awaitable[str]] | None = None

    def compose(self) -> ComposeResult:
        members, field = OptionList(), Input()
        members.border_title, field.display = "Members", False
        yield Static(id="phase")
        yield Horizontal(members, Panel("Board"))
        yield from (Panel("Mail", follows=True), Panel("Timeline", follows=True), field, Static(self._keys, id="hint"))

    def on_mount(self) -> None:
        self.set_focus(None if self._zoom else self.query_one(OptionList))
        self._redraw()
        # On a timer, since other processes write transcripts and die unannounced.
        self.set_interval(_REDRAW_SECONDS, self._redraw)

    @property
    def _keys(self) -> str:
        deciding = " · a approve · j reject" * (self._team.kind == "workflow")
        return f"Enter zoom · s send{' · x stop · r restart' * (self._team.kind != 'room')}{deciding} · Esc"

    @property
    def _selected(self) -> Member | None:
        index = self.query_one(OptionList).highlighted or 0
        return next((each for each in self._members if each.name == self._zoom), None) or next(
            iter(self._members[index:]), None
        )

    def _redraw(self) -> None:
        if not self.screen_stack or not self.query("#hint"):
            return
        team, progress = self._team, progress_of(self._team)
        self.query_one("#phase", Static).update(_heading(team, progress))
        self._list_members()
        zoomed = self._selected if self._zoom else None
        self.query_one(Horizontal).display = self.query_one("#mail").display = not zoomed
        timeline = self.query_one("#timeline", Panel)
        timeline.display = bool(zoomed)
        if zoomed:
            timeline.border_title = Text(member_line(team, zoomed))
            if (shown := (zoomed.name, transcript_size(zoomed))) != self._timeline:
                self._timeline = shown
                timeline.show(render_transcript(read_session(zoomed.file, last_bytes=_TAIL_BYTES)) or "Nothing yet.")
            return
        tasks = sorted(Board(team).tasks(), key=lambda task: task.status == "completed")
        contract = [
            f"{each['claim']['id']} {each['status']}: {each['claim']['text']}" for each in team.fact("assertions") or ()
        ]
        self.query_one("#board", Panel).show(
            "\n".join([*map(one_line, contract), *listed([*map(str, tasks)])]) or "No tasks."
        )
        self.query_one("#mail", Panel).show("\n".join(map(letter_line, Mailbox(team).latest(100))) or "No mail.")

    def _list_members(self) -> None:
        options, chosen = self.query_one(OptionList), self._zoom or (self._selected and self._selected.name)
        members = [each for each in self._team.members() if self._team.kind != "room" or not each.gone]
        lines = [Text(member_line(self._team, each), _COLOURS.get(each.state, "")) for each in members]
        if lines != [option.prompt for option in options.options]:
            options.set_options(lines)
            options.highlighted = next((at for at, each in enumerate(members) if each.name == chosen), 0)
        self._members = members

    def on_option_list_option_selected(self) -> None:
        self.action_zoom()

    def action_zoom(self) -> None:
        self._zoom = None if self._zoom or not self._selected else self._selected.name
        self._redraw()
        self.query_one("#timeline" if self._zoom else "#mail").scroll_end(animate=False)
        self.set_focus(None if self._zoom else self.query_one(OptionList))

    def action_page(self, direction: int) -> None:
        panel = self.query_one("#timeline" if self._zoom else "#mail", Panel)
        (panel.scroll_page_down if direction > 0 else panel.scroll_page_up)(animate=False)

    def action_leave(self) -> None:
        field = self.query_one(Input)
        if field.display:
            field.clear()
            field.display = False
            self.set_focus(None if self._zoom else self.query_one(OptionList))
        elif self._zoom:
            self.action_zoom()
        else:
            self.exit()

    def action_send(self) -> None:
        async def send(text: str) -> str:
            return delivery_note(self._team, Mailbox(self._team).send(USER, member.name, text))

        if selected := self._selected:
            member = selected
            self._prompt(f"Message to {member.name}", send)

    def action_stop(self) -> None:
        if member := self._selected:
            self._attempt(stop(self._team, member.name))

    def action_restart(self) -> None:
        if member := self._selected:
            self._attempt(restart(self._team, member.name))

    def action_approve(self) -> None:
        async def approve(answer: str) -> str:
            if answer.lower() not in ("y", "yes"):
                return "Not approved."
            if progress_of(self._team) != seen:
                return "Not approved: the work moved on while you were asked. Look again."
            return f"The phase is {Workflow(self._team).decide('approve').phase}."

        if seen := progress_of(self._team):
            self._prompt(f"Approve in {seen.phase}? Type y", approve)

    def action_reject(self) -> None:
        async def reject(feedback: str) -> str:
            return f"The phase is {Workflow(self._team).decide('reject', feedback).phase}."

        if progress_of(self._team):
            self._prompt("What is to change?", reject)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        submit, text = self._submit, event.value.strip()
        self.action_leave()
        if submit:
            self._attempt(submit(text))

    def _prompt(self, placeholder: str, submit: Callable[[str], Awaitable[str]]) -> None:
        field = self.query_one(Input)
        field.placeholder, field.display, self._submit = placeholder, True, submit
        self.set_focus(field)

    def _attempt(self, work: Awaitable[str | None]) -> None:
        async def run() -> None:
            try:
                # A restart goes on if the screen is closed meanwhile.
                said = await asyncio.shield(work)
            except PikitError as error:
                said = str(error)
            self.query_one("#hint", Static).update(
                Text("\n".join(filter(None, (one_line(said or "", 400), self._keys))))
            )

        self.run_worker(run())


def _heading(team: Team, progress: Progress | None) -> Text:
    heading = Text(title(team), "bold")
    if progress:
        phases = [
            Text(each, "not bold reverse" if each == progress.phase else "not bold dim") for each in (*ACTORS, "done")
        ]
        heading += Text("\n") + Text(" › ", "not bold dim").join(phases)
        heading += Text(f"\n{progress.halt}" * bool(progress.halt), "not bold yellow")
    return heading
