"""Child agents that start at once, are guarded and are never lost; and workflows, Fusion and /btw on top of them."""

from pikit_core import Feature, When, agent_dir, plural
from pikit_core.events import SessionBeforeSwitch, SessionStart
from pikit_core.supervision import Supervisor, supervise

from . import _btw, _fusion, _leaving, _tools, _workflow
from ._settings import SubagentSession, SubagentSettings
from ._status import listing, show_in_footer

__all__ = ["feature"]

feature = Feature(
    "subagents",
    settings=SubagentSettings,
    cli="pikit_subagents._cli:app",
    demo="pikit_subagents._demo:step",
    status="pikit_subagents._state:status",
)
supervise(feature)
feature.tool()(_tools.subagent_create)
for _tool in (_tools.subagent_read, _tools.subagent_send, _tools.subagent_configure, _tools.subagent_terminate):
    feature.tool(exposure="deferred")(_tool)
feature.tool(exposure="deferred")(_workflow.workflow)
feature.tool(exposure="deferred")(_fusion.fusion)
feature.instruct(
    "tool_search finds workflow (chained or parallel subagents) and fusion (a panel of models).", children=False
)
feature.intercept(SessionBeforeSwitch, only=["new", "resume"], when=When(record=_leaving.RECORD))(
    _leaving.ask_before_switch
)
feature.command("fusion")(_fusion.command)
feature.command("btw")(_btw.command)
feature.shortcut("ctrl+shift+b")(_btw.shortcut)
feature.shortcut("alt+'")(_btw.shortcut)


@feature.command("subagents")
async def manage(session: SubagentSession, _text: str) -> str | None:
    """Watch and steer the subagents"""
    if not (text := listing(Supervisor.of(session))):
        return "This session has no subagents."
    await session.screen("pikit_subagents._screens:Manager", session, text=text)
    return None


@feature.command("subagents-cleanup")
async def clean_up(session: SubagentSession, _text: str) -> str:
    """Stop and remove all of this session's subagents"""
    supervisor = Supervisor.of(session)
    count = len(supervisor.tree())
    await supervisor.remove(supervisor.children(), "the user removed it")
    return f"Removed {plural(count - len(supervisor.tree()), 'subagent')}."


@feature.on(SessionStart, children=True)
async def pick_up(session: SubagentSession, _event: SessionStart) -> None:
    """A resumed session may have children already."""
    if (agent_dir() / "pikit" / "agents").exists() and Supervisor.of(session).children():
        show_in_footer(session)
        await _tools.offer_companions(session)
