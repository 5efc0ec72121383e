"""Figma's tools under the gate."""

from pikit_core.testing import call, say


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
