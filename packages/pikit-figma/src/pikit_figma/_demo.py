"""The Figma step of `pikit demo`: three looks at a design, for one file call to a stand-in for Figma."""

from collections.abc import AsyncIterator

from pikit_core.testing import DemoStep, Page, Reply, Request, RpcPi, Sandbox, Site, Visit, call, say

from ._sample import KEY, LINK, metadata_of, shop

_PROMPT = "explain the Figma checkout"
_STEPS = (
    call("tool_search", query="figma"),
    call("figma_find_nodes_by_text", fileKey=KEY, query="pay"),
    call("figma_explain_node", fileKey=LINK),
    call("figma_get_styles", fileKey=KEY),
)


def _answer(visit: Visit) -> Page:
    pages = {f"/v1/files/{KEY}": Page(shop()), f"/v1/files/{KEY}/meta": Page(metadata_of(shop()))}
    return pages.get(visit.path, Page({"status": 404, "err": "Not found"}, 404))


def _reply(request: Request) -> Reply | None:
    if "tool_search" not in request.tools or request.texts("user")[-1:] != [_PROMPT]:
        return None
    done = request.roles[::-1].index("user") // 2
    return _STEPS[done] if done < len(_STEPS) else say("[scripted] A checkout, whose Pay button leads to the receipt.")


def _prepare(sandbox: Sandbox) -> None:
    sandbox.env |= {"PIKIT_FIGMA_URL": f"http://{Site(sandbox, _answer).address}", "FIGMA_TOKEN": "for-the-stand-in"}
    sandbox.model.rules.insert(0, _reply)


async def _play(_sandbox: Sandbox, pi: RpcPi) -> AsyncIterator[str]:
    await pi.reply_to(_PROMPT)
    explained = pi.tool_results[2]
    assert "navigate Receipt" in explained, pi.tool_results
    yield f"> {_PROMPT}\nFigma is a stand-in on this machine.\n{explained.partition('## Controls')[0].strip()}"


step = DemoStep("Figma", f'say "{_PROMPT}". Figma is a stand-in on this machine.', _prepare, _play)
