"""Figma's tools under the gate, and in a subagent."""

from pikit_core.testing import Page, Site, call, eventually, say
from pikit_figma._sample import LINK, metadata_of, shop


async def test_pictures_are_not_saved_to_a_read_only_place(sandbox):
    sandbox.write(".pi/damage-control-rules.yaml", "readOnlyPaths: [generated/]\n")
    sandbox.install("gate", "figma")
    pi = await sandbox.rpc()
    pi.person.answer("Deny")
    render = call("figma_render_nodes", fileKey="SomeFileKey", nodeIds=["1:2"], outputDir="generated")
    sandbox.model.script(call("tool_search", query="figma"), render, say("Done."))
    await pi.reply_to("Save it.")
    assert len(pi.person.asked) == 1
    assert "has no key" not in pi.tool_results[-1]


async def test_a_subagent_finds_the_tools_and_shares_its_parents_copy(sandbox):
    paths = []

    def serve(visit):
        paths.append(visit.path)
        return Page(metadata_of(shop()) if visit.path.endswith("/meta") else shop())

    sandbox.env |= {"PIKIT_FIGMA_URL": f"http://{Site(sandbox, serve).address}", "FIGMA_TOKEN": "any"}
    sandbox.install("gate", "figma", "subagents")
    steps = [call("tool_search", query="figma"), call("figma_extract_text", fileKey=LINK)]
    child, seen = iter([*steps, say("It is a checkout.")]), []
    sandbox.model.rules.append(
        lambda request: seen.append(request) or next(child) if "You are a subagent" in request.system else None
    )
    sandbox.model.script(*steps, call("subagent_create", prompt="Read the design."), "Waiting.", "Done.")
    pi = await sandbox.rpc()
    await pi.run("Delegate.")
    await eventually(lambda: seen[2:])
    assert "Your order" in seen[2].last
    assert sum(name.startswith("figma_") for name in seen[2].tools) == 21
    assert sum(not path.endswith("/meta") for path in paths) == 1
