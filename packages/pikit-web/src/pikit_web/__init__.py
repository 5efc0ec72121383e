"""Every session, live, in a browser or on a phone."""

from pathlib import Path

from pikit_core import Answer, Feature, Question, When
from pikit_core.events import Notice, SessionBeforeSwitch, SessionShutdown, SessionStart

from ._protocol import BROWSER_FLAG
from ._session import commands, takeover
from ._session.activity import WATCHED
from ._session.attachment import Attachment
from ._settings import WebSession, WebSettings

__all__ = ["feature"]

feature = Feature(
    "web", settings=WebSettings, cli="pikit_web._cli:app", demo="pikit_web._demo:step", status="pikit_web._state:status"
)
feature.flag(BROWSER_FLAG, "Used by the web daemon for the sessions that it starts", default="")
feature.command("web")(commands.web)
feature.command("web-background")(commands.background)
feature.command("web-tailscale", complete=lambda _session, _prefix: ["on", "off", "status"])(commands.tailscale)
feature.intercept(SessionStart, when=When(record=takeover.RECORD), timeout=30)(takeover.take_over)


def attachment_of(session: WebSession) -> Attachment:
    return session.state(Attachment, lasting=True)


async def follow(session: WebSession, event: object) -> None:
    attachment_of(session).activity.take(event)


for _event, _only in WATCHED.items():
    feature.on(_event, only=_only)(follow)


@feature.on(SessionStart)
async def attach(session: WebSession, event: SessionStart) -> None:
    attachment_of(session).show_link()
    await takeover.take_over(session, event)


@feature.on(Notice)
async def pass_on(session: WebSession, notice: Notice) -> None:
    attachment_of(session).pass_on(notice)


@feature.intercept(SessionBeforeSwitch, only=["resume"])
async def take_over(session: WebSession, event: SessionBeforeSwitch) -> None:
    """A browser's Pi lets go of the file before this one reads it."""
    if event.target_session_file:
        await takeover.release(session, Path(event.target_session_file))


@feature.on(SessionShutdown, only=["quit"])
async def hand_off(session: WebSession, _event: SessionShutdown) -> None:
    if session.mode == "tui":
        attachment_of(session).hand_off()


@feature.surface
async def ask(session: WebSession, question: Question) -> Answer:
    attachment = attachment_of(session)
    return await attachment.activity.questions.ask(question) if attachment.wanted else Answer("nobody")
