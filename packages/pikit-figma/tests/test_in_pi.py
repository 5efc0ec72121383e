"""The tools in real Pi, found through tool_search."""

import asyncio
import json
import threading

import pytest

from pikit_core import PikitError, try_lock
from pikit_core.testing import Page, call, eventually
from pikit_figma import feature
from pikit_figma._api import owner_of
from pikit_figma._cache import Folder
from pikit_figma._sample import KEY, LINK

TEXT = call("figma_extract_text", fileKey=LINK)


async def test_every_tool_runs_for_three_scarce_calls_and_another_pi_spends_none(figma, sandbox):
    sandbox.write("Button.figma.tsx", f'figma.connect(\n  Button,\n  "https://figma.com/design/{KEY}/x?node-id=2-1")')
    cases = {
        "get_design_context": ({"fileKey": KEY}, "Receipt [FRAME 1:20]"),
        "parse_url": ({"url": LINK}, '"nodeId":"1:2"'),
        "find_nodes_by_name": ({"query": "LOCK"}, "2 found"),
        "find_nodes_by_text": ({"query": "old offer"}, "0 found"),
        "get_implementation_context": ({"renderImage": True, "includeCodeSnippets": True}, '<Button label="Pay now"'),
        "get_node_summary": ({}, "itemSpacing=space/m"),
        "get_node_metadata": ({"nodeIds": ["1-5", "9:9"]}, "9:9 is not in"),
        "explain_node": ({}, "navigate Receipt"),
        "extract_text": ({}, '"Pay now"'),
        "render_nodes": ({}, "node-1-2.png"),
        "extract_assets": ({}, "lock.svg"),
        "find_code_connect_mapping": ({}, "Button.figma.tsx:3 Code Connect maps Button to Button [2:1]"),
        "get_component_implementation_hints": ({"nodeId": "1:12"}, 'Kind: "Primary" | "Danger"'),
        "get_styles": ({}, "Brand/Primary [5:1] #2563eb"),
        "get_variables": ({}, "ink: #111827 | #ffffff"),
        "get_components": ({}, "Button: Kind=Danger"),
        "get_component_sets": ({}, "2 variants"),
        "search_components": ({"query": "primary action"}, "Button [2:1]"),
        "get_nodes": ({"nodeIds": ["1:12", "9:9"]}, '"9:9":null'),
        "configure_auth": ({}, "FIGMA_TOKEN"),
        "get_file": ({}, "Checkout"),
    }
    assert {f"figma_{name}" for name in cases} == {*feature.tools}
    steps = [call(f"figma_{name}", **{"fileKey": LINK} | given) for name, (given, _) in cases.items()]
    steps[-2] = call("figma_configure_auth")
    results = await figma.run(await sandbox.rpc(), *steps)
    for (_, expected), result in zip(cases.values(), results, strict=True):
        assert expected in result
    assert json.loads(results[-1]) == figma.file
    assert not any(name.startswith("figma") for name in sandbox.model.requests[0].tools)
    assert "product-photo.png" in (await figma.run(await sandbox.rpc(), steps[4], steps[10]))[1]
    assert figma.spent == ["file", "render", "render"]
    cache = sandbox.agent_dir / "pikit/figma-1"
    assert not any(each.stat().st_mode & 0o077 for each in cache.rglob("*") if each.name != "lock")


@pytest.mark.alone
async def test_a_stale_copy_is_never_served_in_silence(figma, sandbox):
    pi = await sandbox.rpc()
    figma.faults["file"] = Page(b"<html>")
    assert "not a design" in (await figma.run(pi, TEXT))[0]
    figma.faults.clear()
    await figma.run(pi, TEXT + TEXT)
    figma.edit("Second")
    assert "Second" in (await figma.run(pi, TEXT))[0]
    assert figma.spent == ["file"] * 3
    figma.faults["meta"] = (403, "Invalid scope")
    assert (await figma.run(pi, TEXT))[0].startswith("MAY BE OUT OF DATE")
    figma.faults.clear()
    figma.edit("Third")
    figma.throttle("file", 400_000)
    (stale,) = await figma.run(pi, TEXT)
    assert stale.startswith("OUT OF DATE")
    assert "in 5 days" in stale
    assert "Second" in stale


@pytest.mark.alone
async def test_a_file_too_large_comes_in_parts_and_failures_are_named(figma, sandbox):
    figma.too_large = True
    figma.faults["variables"] = (403, "Limited by plan")
    sandbox.write("out/node-1-2.png", "mine")
    part, inner, pictures = await figma.run(
        await sandbox.rpc(),
        call("figma_get_node_summary", fileKey=LINK),
        call("figma_extract_text", fileKey=KEY, nodeId="1:5"),
        call("figma_render_nodes", fileKey=KEY, nodeIds=["1:2", "9:9"], outputDir="out"),
    )
    assert "too large to fetch whole" in part
    assert "Variables are shown by id" in part
    assert "Card number" in inner
    assert "9:9: FAILED" in pictures
    assert "out/node-1-2-" in pictures
    assert (sandbox.project / "out/node-1-2.png").read_text() == "mine"
    assert figma.spent == ["file", "file", "render"]


@pytest.mark.alone
async def test_a_typed_token_is_masked_and_saved(figma, sandbox):
    del sandbox.env["FIGMA_TOKEN"]
    terminal = sandbox.terminal()
    await terminal.shows("default")
    await terminal.submit("/figma-auth --force ")
    await terminal.shows("Figma key")
    terminal.type(figma.token)
    await terminal.shows("•" * len(figma.token))
    terminal.press("Enter")
    await terminal.shows("as Ada")
    assert figma.token not in terminal.screen()
    assert json.loads((sandbox.agent_dir / "auth.json").read_text())["figma"]["token"] == figma.token


def render(*ids):
    return call("figma_render_nodes", fileKey=KEY, nodeIds=[*ids])


@pytest.mark.alone
async def test_renders_are_merged_and_neither_a_blank_nor_a_failed_download_costs_another(figma, sandbox):
    pi = await sandbox.rpc()
    await figma.run(pi, TEXT)
    before = len(pi.tool_results)
    with (Folder(KEY).path / "lock").open("a") as turn:
        # Until the last call has been refused, by when the others are waiting.
        await eventually(lambda: try_lock(turn))
        sandbox.model.script(render("1:2", "9:9") + render("1:20") + render("nonsense"), "Done.")
        reply = asyncio.create_task(pi.reply_to("Show them."))
        await eventually(lambda: pi.tool_results[before:])
    await reply
    assert [{*query["ids"].split(",")} for kind, query in figma.calls if kind == "render"] == [{"1:2", "1:20", "9:9"}]
    assert "has no picture" in (await figma.run(pi, render("9:9")))[0]
    figma.faults["store"] = 500
    assert "HTTP 500" in (await figma.run(pi, render("1:5")))[0]
    figma.faults["store"] = 403
    assert "expired" in (await figma.run(pi, render("1:5")))[0]
    assert figma.spent == ["file", "render", "render"]
    figma.faults.clear()
    assert "node-1-5.png" in (await figma.run(pi, render("1:5")))[0]


@pytest.mark.alone
async def test_a_call_outlasts_esc_and_reload_and_without_refetch_only_refresh_spends_another(figma, sandbox):
    sandbox.configure(figma={"recheckSeconds": 0, "refetch": False})
    release = threading.Event()
    sandbox.on_close(release.set)
    figma.faults["file"] = lambda: release.wait() and None
    terminal = sandbox.terminal(size=(140, 50))
    await terminal.shows("default")
    sandbox.model.script(call("tool_search", query="figma"), TEXT)
    await terminal.submit("Build it.")
    await terminal.shows("Fetching the file")
    await eventually(lambda: figma.spent)
    terminal.press("Escape")
    await terminal.shows("bort")
    await terminal.submit("/reload")
    await terminal.shows("Reloaded")
    release.set()
    pi = await sandbox.rpc()
    assert "Your order" in (await figma.run(pi, TEXT))[0]
    figma.edit("Second")
    refresh = call("figma_get_design_context", fileKey=LINK, refresh=True)
    picture = call("figma_explain_node", fileKey=LINK, renderImage=True)
    stale, fresh, _ = await figma.run(pi, picture, refresh, refresh)
    assert stale.startswith("OUT OF DATE")
    assert "Your order" in stale
    assert figma.downloads == ["/100/1%3A2.png"]
    assert fresh.startswith("File: Shop")
    assert "Second" in fresh
    assert figma.spent == ["file", "render", "file"]
    assert "It has a key." in await pi.output_of("/pikit")


@pytest.mark.alone
async def test_a_token_needs_no_scope_for_its_owners_name_but_must_be_known(figma, sandbox):
    figma.faults["me"] = (403, "Invalid scope(s): file_content:read. This endpoint requires current_user:read")
    with sandbox.environment():
        assert await owner_of(figma.token) == "its owner"
        with pytest.raises(PikitError, match=r"Invalid token …\. Nothing was saved"):
            await owner_of("figd_wrong")
