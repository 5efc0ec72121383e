"""Core's own feature: the footer and /pikit."""

from . import _footer
from ._conditions import When
from ._feature import Feature
from ._session import Session
from .events import AgentSettled, ToolExecutionEnd

feature = Feature("core", demo="pikit_core._demo.step:step", status="pikit_core._footer:status")

feature.on(_footer.Facts)(_footer.draw)
feature.on(ToolExecutionEnd, when=When(terminal=True))(_footer.refresh_git)
feature.on(AgentSettled, when=When(terminal=True))(_footer.refresh_git)
feature.command("footer", complete=lambda _session, _prefix: _footer.MODES)(_footer.switch_mode)


@feature.command("pikit", complete=lambda session, _prefix: [*session._link.sources])
async def overview(session: Session, name: str) -> str:
    """What is installed, its state and its commands; with a feature's name, all that it offers"""
    from ._overview import all_features, one_feature

    link, aligned = session._link, session.at_terminal
    return await (one_feature(link, name, aligned=aligned) if name else all_features(link, aligned=aligned))
