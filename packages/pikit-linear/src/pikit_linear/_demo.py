"""The Linear step of `pikit demo`: the model finds the tools and lists the issues of a stand-in on loopback."""

import json
from collections.abc import AsyncIterator

from pikit_core.testing import DemoStep, Page, Reply, Request, RpcPi, Sandbox, Site, Visit, call, say

_PROMPT = "What is on my plate in Linear?"
_TOOL = "linear_list_my_issues"
_END = {"hasNextPage": False, "endCursor": None}
ISSUE = {
    "identifier": "ENG-7",
    "title": "[stand-in] The cart forgets its coupon",
    "priority": 2,
    "priorityLabel": "High",
    "updatedAt": "2030-01-01T00:00:00.000Z",
    "archivedAt": None,
    "state": {"name": "In Progress"},
    "assignee": {"name": "You"},
    "project": None,
    "labels": {"nodes": [{"name": "Bug"}], "pageInfo": _END},
}


def _prepare(sandbox: Sandbox) -> None:
    address = Site(sandbox, _answer).address
    sandbox.env |= {"LINEAR_GRAPHQL_URL": f"http://{address}/graphql", "LINEAR_API_KEY": "key-of-the-stand-in"}
    sandbox.model.rules.insert(0, _reply)


def _answer(visit: Visit) -> Page:
    if " issues(" not in json.loads(visit.body)["query"]:
        return Page({"errors": [{"message": "The demo's stand-in only lists issues"}]})
    return Page({"data": {"issues": {"edges": [{"cursor": "1", "node": ISSUE}], "pageInfo": _END}}})


def _reply(request: Request) -> Reply | None:
    if "tool_search" not in request.tools or request.texts("user")[-1:] != [_PROMPT]:
        return None
    if _TOOL not in request.tools:
        return call("tool_search", query="linear") if request.roles[-1] == "user" else None
    return say("[scripted] One issue is yours.") if ISSUE["identifier"] == request.last[:5] else call(_TOOL)


async def _play(_sandbox: Sandbox, pi: RpcPi) -> AsyncIterator[str]:
    await pi.run(_PROMPT)
    assert pi.tool_results[-1].startswith("ENG-7"), pi.tool_results
    yield f"> {_PROMPT}\nThe model searched for Linear's tools, and called {_TOOL}:\n{pi.tool_results[-1]}"


step = DemoStep("Linear", f'ask "{_PROMPT}" A stand-in on this machine answers for Linear.', _prepare, _play)
