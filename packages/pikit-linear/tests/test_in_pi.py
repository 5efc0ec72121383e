"""The tools as a model and a person meet them."""

import json
import stat

import pytest

from pikit_core import ModelRef, read_json
from pikit_core.testing import Page, call, eventually
from pikit_linear import feature


def images_sent(sandbox):
    return json.dumps(sandbox.model.requests[-1].body).count("data:image/png;base64,")


async def test_one_search_loads_every_tool_and_each_runs(linear, sandbox):
    linear.page_size = 2
    linear.faults["viewer"] = [linear.refusal("Slow", "ratelimited", headers={"retry-after": "0"})]
    sandbox.write("notes.txt", "notes")
    pi = await linear.start()
    first, second = sandbox.model.requests
    assert "tool_search finds Linear tools" in first.system
    assert not [name for name in first.tools if name in feature.tools]
    assert {*second.tools} >= {*feature.tools}
    uses = {
        "configure_auth": ({}, "takes its key from LINEAR_API_KEY"),
        "whoami": ({}, "# Ada Byron | @ada"),
        "workspace_metadata": ({}, "Area/Web | all teams"),
        "list_teams": ({}, "OPS | Operations"),
        "get_team": ({"teamId": "eng"}, "statuses: Todo, In Progress, …"),
        "list_users": ({}, "Ada Byron"),
        "get_user": ({"userId": "@old"}, "deactivated"),
        "list_issue_statuses": ({"teamId": "OPS"}, "Todo | OPS | unstarted"),
        "get_issue_status": ({"stateId": "done", "teamId": "ENG"}, "# Done | ENG | completed"),
        "list_labels": ({"teamId": "ENG"}, "Bug | all teams"),
        "list_cycles": ({"teamId": "ENG"}, "Cycle 7 | ENG | 2030-01-02 to 2030-01-02 | current | 25%"),
        "list_projects": ({"teamId": "ENG"}, "Shop | Started | ENG"),
        "get_project": ({"projectId": "https://linear.app/acme/project/shop-0a1b2c/overview"}, "progress: 50%"),
        "list_documents": ({"projectId": "Shop"}, "Checkout guide | Shop"),
        "get_document": ({"documentId": "checkout guide"}, "\n\nPay."),
        "search_issues": ({"query": "coupon"}, "ENG-1 | Cart forgets its coupon | Todo | Ada Byron"),
        "list_issues": ({"teamId": "ENG", "statusName": "todo", "maxResponseChars": 9000}, "labels: Bug"),
        "list_my_issues": ({}, "ENG-1"),
        "create_issue": ({"teamId": "ENG", "title": "New", "dueDate": "2030-02-03"}, "Created.\n# ENG-2 New"),
        "update_issue": ({"issueId": "ENG-2", "stateId": "Done", "clear": ["dueDate"]}, "status: Done"),
        "create_comment": ({"issueId": "ENG-2", "body": "Fixed."}, "Commented on ENG-2"),
        "upload_file": ({"filePath": "notes.txt"}, "Uploaded 5 bytes: [notes.txt]("),
        "upload_file_to_issue_comment": ({"issueId": "ENG-2", "filePath": "notes.txt"}, "Commented on ENG-2"),
        "list_comments": ({"issueId": "ENG-2"}, "\nFixed."),
        "get_issue": ({"issueId": "https://linear.app/acme/issue/ENG-2/new"}, "\nFixed.\n</latest-comments>"),
    }
    assert {f"linear_{name}" for name in uses} == {*feature.tools}
    calls = [call(f"linear_{name}", **arguments) for name, (arguments, _) in uses.items()]
    sandbox.model.script(sum(calls[1:], calls[0]), "Done.")
    await pi.run("Use them all.")
    for (name, (_, expected)), result in zip(uses.items(), pi.tool_results[1:], strict=True):
        assert expected in result, name

    linear.cart["description"] = "Half a pair \ud83d, and \x1b[2J."
    assert "Half a pair ?" in await linear.ask("linear_get_issue", issueId="ENG-1")
    assert "Entity not found" in await linear.ask("linear_get_issue", issueId="ENG-9")
    assert pi.seen("tool_execution_end")[-1]["isError"]
    await pi.run("/skill:linear-workflow ENG-1")
    assert "## Working on an issue" in sandbox.model.requests[-1].texts("user")[-1]
    assert linear.key not in json.dumps(pi.log) + sandbox.host_log

    # A model's own words find them too.
    for words, tool in {
        "Linear issue details": "linear_get_issue",
        "file a bug ticket": "linear_create_issue",
        "attach screenshot to issue": "linear_upload_file_to_issue_comment",
        "current sprint": "linear_list_cycles",
    }.items():
        await pi.command("new_session")
        assert f"- {tool}:" in await linear.ask("tool_search", query=words), words


@pytest.mark.alone
async def test_images_reach_only_a_model_that_takes_them_and_come_only_from_linear(linear, sandbox):
    seeing = ModelRef(**sandbox.add_model("seeing", input=["text", "image"]))
    moved = Page(b"", 302, {"location": f"{linear.storage}/moved"})
    linear.files = {"/a": linear.png, "/svg": b"<svg/>", "/big": linear.png + bytes(8 * 2**20), "/moved": moved}
    here = [f"![{name}]({linear.url}/{name})" for name in ("a", "a", "svg", "big", "gone", "moved")]
    linear.cart["description"] = "\n".join([*here, f"![other]({linear.storage}/x)", f"`![code]({linear.url}/code)`"])
    pi = await linear.start()
    assert "has 6 images, which this model cannot see" in await linear.ask("linear_get_issue", issueId="ENG-1")
    assert images_sent(sandbox) == 0

    await pi.set_model(seeing)
    assert "[Image" not in await linear.ask("linear_get_issue", issueId="ENG-1", readDescriptionImages=False)
    notes = (await linear.ask("linear_get_issue", issueId="ENG-1")).splitlines()[-6:]
    expected = ['"a"]', "no PNG", "over 8 MiB", "HTTP 404", "not safe to follow", "not in Linear's storage"]
    assert all(part in note for part, note in zip(expected, notes, strict=True)), notes
    assert images_sent(sandbox) == 1
    assert not linear.visits
    assert "5 further images" in await linear.ask("linear_get_issue", issueId="ENG-1", maxDescriptionImages=1)


@pytest.mark.alone
async def test_a_typed_key_is_masked_checked_saved_and_never_recorded(linear, sandbox):
    del sandbox.env["LINEAR_API_KEY"]
    file = sandbox.write(sandbox.agent_dir / "auth.json", {"other": {"type": "api_key", "key": "kept"}})
    file.chmod(0o600)
    sandbox.install()
    terminal = sandbox.terminal(size=(140, 50))
    terminal.record(output := sandbox.home / "output")
    await terminal.shows("default")
    await terminal.submit("/linear-auth ")
    await terminal.shows("Linear key")
    terminal.type("lin_api_wrong")
    await terminal.shows("•" * len("lin_api_wrong"))
    terminal.press("Enter")
    await terminal.shows("has not been saved")
    assert "linear" not in read_json(file)

    uses = [call("tool_search", query="linear"), call("linear_whoami"), call("linear_configure_auth")]
    sandbox.model.script(*uses, call("linear_whoami"), "All set.")
    await terminal.submit("Who am I?")
    await terminal.shows("Linear has no key", "The model does not see it")
    terminal.type(linear.key)
    await terminal.shows("•" * len(linear.key))
    terminal.press("Enter")
    await terminal.shows("Linear is ready, as Ada Byron of Acme", "All set.")
    assert "@ada" in sandbox.model.requests[-1].last
    assert {name: each["key"] for name, each in read_json(file).items()} == {"other": "kept", "linear": linear.key}
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    await eventually(lambda: b"All set." in output.read_bytes())
    written = [each.read_bytes() for each in sandbox.home.rglob("*") if each.is_file() and each != file]
    written += [json.dumps(each.body).encode() for each in sandbox.model.requests]
    assert not [each for each in written if linear.key.encode() in each or b"lin_api_wrong" in each]


@pytest.mark.alone
async def test_the_command_takes_no_key_as_an_argument_or_outside_the_terminal(linear, sandbox):
    del sandbox.env["LINEAR_API_KEY"]
    sandbox.write(sandbox.agent_dir / "auth.json", {"linear": {"key": linear.key}})
    pi = await linear.start()
    assert "@ada" in await linear.ask("linear_whoami")
    assert "It has a key" in await pi.output_of("/pikit")
    assert "has a key" in await pi.output_of("/linear-auth")
    assert "Only Pi's terminal" in await pi.output_of("/linear-auth --force")
    assert "at the masked prompt" in await pi.output_of("/linear-auth lin_api_typed")
    assert "lin_api_typed" not in json.dumps([pi.log, *(each.body for each in sandbox.model.requests)])
