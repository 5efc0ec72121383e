"""Real Pi on a scripted model, for tests and demos.

With pytest, add `-p pikit_core.testing.fixtures` for the `sandbox` fixture.
"""

from ._chromium import find_chromium
from ._model import Reply, Request, ScriptedModel, call, fail, say
from ._npm import from_npm
from ._rpc import RpcPi
from ._sandbox import Sandbox
from ._site import Page, Site, Visit
from ._step import DemoStep
from ._stored import restore_stored, save_stored
from ._terminal import Terminal
from ._tree import go_back
from ._waiting import eventually

__all__ = [
    "DemoStep",
    "Page",
    "Reply",
    "Request",
    "RpcPi",
    "Sandbox",
    "ScriptedModel",
    "Site",
    "Terminal",
    "Visit",
    "call",
    "eventually",
    "fail",
    "find_chromium",
    "from_npm",
    "go_back",
    "restore_stored",
    "save_stored",
    "say",
]
