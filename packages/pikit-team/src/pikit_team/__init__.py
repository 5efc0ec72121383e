"""Agents that work together and lose no message: a phased workflow, peers, a hub, and rooms."""

from pathlib import Path

from pikit_core import Feature, When, events
from pikit_core.supervision import supervise

from . import _commands, _delegate, _hooks, _leading, _pane_keeper, _peer_tools, _personas, _task_tools, _toolsets
from ._coms import command as _coms_command
from ._coms import rooms as _rooms
from ._coms import tools as _coms_tools
from ._hub import commands as _hub_commands
from ._hub import hub as _hub_mode
from ._hub import pane_tools as _pane_tools
from ._hub import tools as _hub_tools
from ._settings import TeamSettings

__all__ = ["feature"]

feature = Feature(
    "team",
    settings=TeamSettings,
    resources=Path(__file__).with_name("resources"),
    cli="pikit_team._cli:app",
    demo="pikit_team._demo:step",
    status="pikit_team._state:status",
    check="pikit_team._cli:problems",
    on_demand=True,
)
supervise(feature)
feature.instruct("tool_search also finds agent: teammates who share mail and tasks.", children=False)

_BEGINNINGS = ("agent", "delegate", "team_create")
_READING = ("team_status", "task_get", "task_list", "task_output", "coms_list", "herdr_read_pane")
for _name in dict.fromkeys((*_toolsets.PEERS, *_toolsets.COMS, *_toolsets.HUB, *_toolsets.PANES)):
    _module = next(
        each
        for each in (_peer_tools, _task_tools, _delegate, _coms_tools, _hub_tools, _pane_tools)
        if hasattr(each, _name)
    )
    _offer = feature.tool(exposure="deferred" if _name in _BEGINNINGS else "inactive", read_only=_name in _READING)
    _offer(getattr(_module, _name))

feature.command("team", complete=_commands.complete)(_commands.command)
feature.command("coms", complete=_coms_command.complete)(_coms_command.command)
feature.command("hub", complete=_hub_commands.complete)(_hub_commands.hub)
feature.command("research")(_hub_commands.research)
feature.command("zoom", complete=_hub_commands.members)(_hub_commands.zoom)

feature.flag(_hub_mode.FLAG, "Be a dispatcher for the team of teams.yaml that follows, or for its first")
feature.flag(_hub_mode.SOLO_FLAG, "Be a dispatcher that joins no room")
feature.flag(_personas.FLAG, "Take on an agent definition", default="")
feature.flag(_hooks.TEAM_FLAG, "Lead the team of peers with this name", default="")
feature.flag(_rooms.NAME_FLAG, "Join a room under this name", default="")
feature.flag(_rooms.ROOM_FLAG, "Join this room, and not the repository's", default="")
feature.flag(_rooms.PURPOSE_FLAG, "What to tell the room that this session is for", default="")
feature.flag(_pane_keeper.FLAG, "Set by a lead, for the member that it starts in a pane", default="")

feature.intercept(events.SessionStart, timeout=60)(_hooks.start)
feature.on(events.SessionStart)(_leading.lead_after_handover)
feature.intercept(events.SessionBeforeSwitch, only=["new", "resume"])(_hooks.ask_before_switch)
feature.intercept(events.SessionShutdown)(_hooks.leave)
feature.intercept(events.Input, timeout=None)(_hooks.admit)
feature.intercept(events.BeforeAgentStart, children=True)(_hooks.prepare)
# As an interceptor it comes before the gate would ask the user; as a guard it cannot be skipped.
feature.intercept(events.ToolCall)(_hooks.keep_to_reading)
feature.guard(children=False)(_hooks.keep_to_reading)
feature.intercept(events.ToolCall, children=True)(_hooks.await_the_plan)
feature.guard()(_hooks.await_the_plan)
feature.intercept(events.TurnStart, when=When(files=[f"${_pane_keeper.VARIABLE}"]))(_hooks.keep_to_budget)
feature.on(events.AgentStart)(_hooks.started)
feature.on(events.MessageEnd, only=["assistant"])(_hooks.replied)
feature.on(events.AgentSettled)(_hooks.settled)
feature.on(events.SessionCompact)(_hooks.remind)
feature.while_asking(_hooks.show_waiting)
feature.surface(_hooks.ask_the_lead)
feature.surface(_hooks.ask_the_remote_user)
