"""Comforts at the keyboard: forms, notifications, copying, themes and an update notice."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pikit_core import Feature, Question, When
from pikit_core.events import (
    AgentBeforeSettle,
    AgentSettled,
    AgentStart,
    DialogClosed,
    DialogOpened,
    EffortChosen,
    MessageEnd,
    ModelChosen,
    SessionStart,
    ToolExecutionEnd,
    ToolExecutionStart,
)

from . import _copying, _form, _preferences
from ._attention import REFUSAL, Attention
from ._chrome import Chrome
from ._settings import TerminalSession, TerminalSettings

__all__ = ["feature"]

feature = Feature(
    "terminal",
    settings=TerminalSettings,
    settings_key="comforts",
    resources=Path(__file__).with_name("resources"),
    demo="pikit_terminal._demo:step",
    status="pikit_terminal._state:status",
)
feature.tool(exposure="deferred", read_only=True)(_form.ask_user_question)
feature.instruct("tool_search finds ask_user_question, for choices that are the user's.", children=False)
feature.command("notify", complete=lambda _session, _prefix: ["on", "off", "test"])(_preferences.notify)
feature.command("copy-last")(_copying.copy_last)
feature.command("copy-block")(_copying.copy_block)
feature.command("copy-session-id")(_copying.copy_session_id)
feature.command("theme-pair", complete=lambda _session, _prefix: _preferences.PAIRS)(_preferences.theme_pair)

_IN_TERMINAL = When(terminal=True)


@feature.on(SessionStart, when=_IN_TERMINAL)
async def start(session: TerminalSession, event: SessionStart) -> None:
    await session.state(Chrome).set_up()
    if event.reason == "startup" and session.settings.check_for_updates:
        from ._updates import announce_updates

        session.spawn(announce_updates(session))


async def follow(session: TerminalSession, event: object) -> None:
    session.state(Attention).take(event)
    await session.state(Chrome).take(event)


for _event in (
    *(AgentStart, AgentBeforeSettle, AgentSettled, ToolExecutionStart, ToolExecutionEnd),
    *(DialogOpened, DialogClosed, ModelChosen, EffortChosen),
):
    feature.on(_event, when=_IN_TERMINAL)(follow)
feature.on(MessageEnd, only=["toolResult"], when=When(terminal=True, text=f"^{REFUSAL}"))(follow)


@feature.while_asking
@contextmanager
def call_the_user(session: TerminalSession, question: Question) -> Iterator[None]:
    if session.mode == "tui":
        session.state(Attention).waiting(question.title)
    yield
