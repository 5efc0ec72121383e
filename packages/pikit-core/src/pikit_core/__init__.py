"""Write Pi extensions in Python. Start with `Feature`; events are in `pikit_core.events`."""

import importlib
from typing import TYPE_CHECKING, Any

from ._checkout import Checkout, checkout_of
from ._conditions import When
from ._errors import (
    FeatureError,
    PiError,
    PikitError,
    ProgramError,
    SessionEndedError,
    SettingsError,
    StorageError,
    ToolError,
)
from ._feature import Feature
from ._json_file import edit_json, read_json
from ._jsonl import MAX_LINE_BYTES
from ._locks import locked, try_lock
from ._paths import agent_dir, is_offline, replace_file, state_dir
from ._peer import Peer
from ._presence import is_open_elsewhere, open_sessions
from ._programs import run_program
from ._questions import Answer, Question
from ._routing import Route, RouteRequest, Utterance
from ._segments import Segment
from ._services import CHECKOUTS, SHELL_JUDGE, Checkouts, Service, ShellJudge
from ._session import Origin, Session
from ._settings import Settings, is_trusted, settings_file, spelling
from ._text import clip, from_home, one_line, plural, printable, short_count, uncoloured
from ._tool_paths import PATCH_HEADER, tool_path
from ._tools import Tool, ToolOutput
from ._versions import check_version
from ._waits import seconds_until
from ._wire import THINKING_LEVELS, AnyCase, Completion, Message, Model, ModelRef, Response, ThinkingLevel, Usage, Wire

if TYPE_CHECKING:
    from ._agent import Agent, AgentSpec, AgentState
    from ._api_keys import ApiKey
    from ._approvals import approve_project_file
    from ._catalogue import find_model, mainstream_models, scoped_models
    from ._children import Stagger
    from ._pi import find_pi
    from ._process import spawn_agent
    from ._registry import pi_with
    from ._scripts import run_script
    from ._storage import open_database

# Imported on first use: every Pi waits for this module, and few need these at once.
_LAZY = {
    "Agent": "_agent",
    "AgentSpec": "_agent",
    "AgentState": "_agent",
    "ApiKey": "_api_keys",
    "Stagger": "_children",
    "approve_project_file": "_approvals",
    "find_model": "_catalogue",
    "find_pi": "_pi",
    "mainstream_models": "_catalogue",
    "open_database": "_storage",
    "pi_with": "_registry",
    "run_script": "_scripts",
    "scoped_models": "_catalogue",
    "spawn_agent": "_process",
}

__all__ = [
    "CHECKOUTS",
    "MAX_LINE_BYTES",
    "PATCH_HEADER",
    "SHELL_JUDGE",
    "THINKING_LEVELS",
    "Agent",
    "AgentSpec",
    "AgentState",
    "Answer",
    "AnyCase",
    "ApiKey",
    "Checkout",
    "Checkouts",
    "Completion",
    "Feature",
    "FeatureError",
    "Message",
    "Model",
    "ModelRef",
    "Origin",
    "Peer",
    "PiError",
    "PikitError",
    "ProgramError",
    "Question",
    "Response",
    "Route",
    "RouteRequest",
    "Segment",
    "Service",
    "Session",
    "SessionEndedError",
    "Settings",
    "SettingsError",
    "ShellJudge",
    "Stagger",
    "StorageError",
    "ThinkingLevel",
    "Tool",
    "ToolError",
    "ToolOutput",
    "Usage",
    "Utterance",
    "When",
    "Wire",
    "agent_dir",
    "approve_project_file",
    "check_version",
    "checkout_of",
    "clip",
    "edit_json",
    "find_model",
    "find_pi",
    "from_home",
    "is_offline",
    "is_open_elsewhere",
    "is_trusted",
    "locked",
    "mainstream_models",
    "one_line",
    "open_database",
    "open_sessions",
    "pi_with",
    "plural",
    "printable",
    "read_json",
    "replace_file",
    "run_program",
    "run_script",
    "scoped_models",
    "seconds_until",
    "settings_file",
    "short_count",
    "spawn_agent",
    "spelling",
    "state_dir",
    "tool_path",
    "try_lock",
    "uncoloured",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_LAZY[name]}", __name__), name)
