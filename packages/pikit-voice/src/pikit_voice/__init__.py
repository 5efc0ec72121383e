"""Dictation: a key records, and what was said lands in the editor."""

from pikit_core import Feature, PikitError, Session, When
from pikit_core.events import SessionStart

from ._dictation import Dictation

__all__ = ["feature"]

feature = Feature(
    "voice", demo="pikit_voice._demo:step", status="pikit_voice._state:status", check="pikit_voice._doctor:problems"
)
_CONFIGURED = When(terminal=True, files=["$PI_STT_CONFIG", ".ai/stt.json", "$PI_CODING_AGENT_DIR/stt.json"])


@feature.on(SessionStart, when=_CONFIGURED)
async def bind(session: Session, _event: SessionStart) -> None:
    # A host that died while recording has left this.
    session.set_widget("dictation", None)
    session.state(Dictation).bind()


@feature.command("stt", complete=lambda _session, _prefix: ["doctor"])
async def stt(session: Session, text: str) -> str | None:
    """Start or stop dictation; /stt doctor checks its setup"""
    if text.lower() == "doctor":
        from ._doctor import report

        return await report(session)
    if text:
        raise PikitError("Use /stt, or /stt doctor.")
    if not session.at_terminal:
        raise PikitError("Dictation records on the machine that Pi runs on, and works only at its terminal.")
    session.state(Dictation).toggle()
    return None
