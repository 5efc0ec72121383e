"""Linear's writes pass through the gate, and child agents can use its tools."""

import json

import pytest

from pikit_core.testing import Page, Site, call, eventually, say


@pytest.fixture
def queries(sandbox):
    """All that reaches a stand-in which accepts any comment."""
    seen = []

    def answer(visit):
        seen.append(json.loads(visit.body))
        return Page({"data": {"commentCreate": {"success": True, "comment": {"id": "1", "url": "url"}}}})

    sandbox.env |= {"LINEAR_GRAPHQL_URL": f"http://{Site(sandbox, answer).address}/", "LINEAR_API_KEY": "k" * 20}
    return seen


async def test_the_gate_asks_before_a_write_and_keeps_secrets_and_forbidden_files_back(sandbox, queries):
    sandbox.write(".env", "API_TOKEN=k9Zq2LxV7bN4mR8tY1wC\n")
    sandbox.write("run.log", "using k9Zq2LxV7bN4mR8tY1wC\n")
    sandbox.write("diary.txt", "dear diary\n")
    (sandbox.project / "link.txt").symlink_to("diary.txt")
    sandbox.write(sandbox.home / ".pi/damage-control-rules.yaml", "zeroAccessPaths: [diary.txt]\n")
    sandbox.install()
    pi = await sandbox.rpc()

    async def use(tool, **arguments):
        sandbox.model.script(call(tool, **arguments), "Done.")
        await pi.run("Go on.")
        return pi.tool_results[-1]

    await use("tool_search", query="linear")
    pi.person.answer("Deny")
    assert "Refused by the gate" in await use("linear_create_comment", issueId="ENG-1", body="Hello")
    for tool in ("linear_create_comment", "linear_upload_file"):
        await pi.run(f"/allow {tool}")
    assert "placeholder" in await use("linear_create_comment", issueId="ENG-1", body="__SECRET_3f9a01c27be4__")
    for path, reason in {".env": "holds secrets", "run.log": "has a secret", "link.txt": "zeroAccessPaths"}.items():
        pi.person.answer("Deny")
        assert reason in await use("linear_upload_file", filePath=path)
    assert not queries
    assert "Commented on ENG-1" in await use("linear_create_comment", issueId="ENG-1", body="Hello")
    assert len(pi.person.asked) == 4


async def test_a_subagent_finds_the_tools_and_its_write_is_put_to_the_user(sandbox, queries):
    def child(request):
        if "Report on ENG-1" not in request.texts("user")[0]:
            return None
        steps = [call("tool_search", query="linear"), call("linear_create_comment", issueId="ENG-1", body="Hello")]
        return [*steps, say(request.last)][request.roles.count("assistant")]

    sandbox.model.rules.append(child)
    sandbox.install()
    pi = await sandbox.rpc()
    pi.person.answer("Allow once")
    sandbox.model.script(call("subagent_create", prompt="Report on ENG-1"))
    await pi.run("Delegate it.")
    await eventually(lambda: [each for each in sandbox.model.requests if "Commented on ENG-1" in each.last])
    assert len(pi.person.asked) == len(queries) == 1
