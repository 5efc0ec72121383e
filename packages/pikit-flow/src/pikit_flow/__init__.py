"""Keeping work going: goals, loops, a plan and checks.

Each hook needs a record of its mode, so a session that uses none, and no subagent, never loads this package.
"""

from pikit_core import Feature, When
from pikit_core.events import (
    AgentSettled,
    BeforeAgentStart,
    Input,
    SessionCompact,
    SessionCompactFailed,
    SessionStart,
    SessionTree,
    ToolResult,
    TurnStart,
)

from . import _autoresearch, _loops, _plan, _verify
from ._goal import children as goal_children
from ._goal import commands as goal_commands
from ._goal import hooks as goal_hooks
from ._goal import pursuit
from ._goal import tools as goal_tools
from ._settings import FlowSettings

__all__ = ["feature"]

feature = Feature("flow", settings=FlowSettings, demo="pikit_flow._demo:step", status="pikit_flow._state:status")

feature.command("goal", complete=lambda _session, _prefix: goal_commands.WORDS)(goal_commands.command)
feature.intercept(Input, when=When(text=r"^\s*goal:"))(goal_commands.start_from_header)
feature.tool(exposure="deferred", read_only=True)(goal_tools.get_goal)
feature.tool(exposure="deferred")(goal_tools.update_goal)
feature.intercept(ToolResult, only=["update_goal"])(goal_tools.keep_tail)
feature.intercept(TurnStart, when=When(record=pursuit.RECORD))(goal_hooks.before_turn)
feature.intercept(TurnStart, children="only", when=When(record=pursuit.RECORD))(goal_children.before_childs_turn)
feature.on(goal_hooks.Replied, only=["assistant"], when=When(record=pursuit.RECORD))(goal_hooks.after_reply)
feature.on(goal_hooks.ToolFinished, when=When(record=pursuit.RECORD))(goal_hooks.after_tool)
feature.intercept(goal_hooks.RunEnding, when=When(record=pursuit.RECORD))(goal_hooks.before_settling)
feature.intercept(AgentSettled, when=When(record=pursuit.RECORD))(goal_hooks.after_settling)
feature.on(SessionCompact, when=When(record=pursuit.RECORD))(goal_hooks.remind)
feature.on(SessionStart, when=When(record=pursuit.RECORD))(goal_hooks.follow_branch)
feature.on(SessionTree, when=When(record=pursuit.RECORD))(goal_hooks.follow_branch)
feature.on(SessionCompactFailed, only=["manual"], when=When(record=pursuit.RECORD))(goal_hooks.after_failed_compaction)

feature.command("loop", complete=_loops.complete)(_loops.command)
feature.on(AgentSettled, when=When(record=_loops.RECORD))(_loops.after_settling)
feature.on(SessionStart, when=When(record=_loops.RECORD))(_loops.restore)
feature.on(SessionTree, when=When(record=_loops.RECORD))(_loops.carry_over)

feature.command("autoplan", complete=lambda _session, _prefix: _plan.AUTOPLAN_WORDS)(_plan.autoplan)
feature.command("tasks", complete=lambda _session, _prefix: _plan.TASKS_WORDS)(_plan.tasks)
feature.tool(exposure="deferred")(_plan.update_plan)
feature.intercept(SessionStart, when=When(setting=["autoplan"]))(_plan.apply_default)
feature.intercept(BeforeAgentStart, when=When(record=_plan.RECORD))(_plan.before_run)
feature.on(SessionCompact, when=When(record=_plan.RECORD))(_plan.remind)
feature.on(SessionStart, when=When(record=_plan.RECORD))(_plan.follow_branch)
feature.on(SessionTree, when=When(record=_plan.RECORD))(_plan.follow_branch)

feature.command("verify")(_verify.command)
feature.command("autoresearch-enable")(_autoresearch.enable)
feature.command("autoresearch-disable")(_autoresearch.disable)
feature.command("autoresearch-status")(_autoresearch.status)
