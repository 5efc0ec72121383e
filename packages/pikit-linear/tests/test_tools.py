"""The tools against the stand-in, without Pi."""

import json
import random
import re
import time
from types import SimpleNamespace

import graphql
import pytest

from pikit_core import PikitError
from pikit_core.replies import Room, window
from pikit_core.testing import Page
from pikit_linear._access import connect
from pikit_linear._client import Linear, is_confidential
from pikit_linear._images import images_in
from pikit_linear._uploads import _File

pytestmark = pytest.mark.alone


async def error_of(work):
    with pytest.raises(PikitError) as caught:
        await work
    return str(caught.value)


def fits(reply):
    return len(reply.encode()) < 50_000 and reply.count("\n") < 2_000


def identifiers(reply):
    return sorted(re.findall(r"^[A-Z]+-\d+", reply, re.MULTILINE))


@pytest.fixture
def session(sandbox):
    """All that an upload asks of one."""
    return SimpleNamespace(cwd=sandbox.project)


async def test_the_stand_in_refuses_what_the_sdk_does_not_have(linear, schema):
    for wrong in (
        "{ cycles { nodes { startDate } } }",
        "{ projects { nodes { state } } }",
        "{ issues(top: 1) { nodes { id } } }",
        "query($id: ID!) { issue(id: $id) { id } }",
    ):
        assert graphql.validate(schema, graphql.parse(wrong)), wrong
    async with connect() as client:
        assert await client.query("{ viewer { name } }") == {"name": "Ada Byron"}
        document = "query($filter: IssueFilter) { issues(filter: $filter) { nodes { id } } }"
        assert "status" in await error_of(client.query(document, filter={"status": {}}))
    assert linear.invalid.pop()


async def test_names_become_ids_within_the_issues_team(linear):
    names = {"stateId": " in progress", "assigneeId": "SLEE@acme.example", "projectId": "shop", "cycleId": "current"}
    labels = ["bug", "Urgent", "Area/Web", linear.bug["id"].upper()]
    values = {"description": "Text", "priority": 2, "estimate": 0, "dueDate": "2030-02-03", "parentId": "eng-1"}
    reply = await linear("create_issue", teamId="Engineering", title="New", labelIds=labels, **names, **values)
    issue = linear.find("issues", "ENG-2")
    assert issue["state"] is linear.eng["states"][1]
    assert issue["assignee"] is linear.sams[1]
    assert issue["cycle"]["team"] is issue["labels"][1]["team"] is linear.eng
    assert issue["labels"][2]["parent"]["name"] == "Area"
    for line in ("priority: High", "cycle: 7", "labels: Bug, Urgent, Web\n", "estimate: 0", "parent: ENG-1 | Cart"):
        assert line in reply

    empty = {"title": "", "description": "", "projectId": "", "dueDate": "", "addedLabelIds": []}
    await linear("update_issue", issueId="ENG-2", assigneeId="me", cycleId="8", removedLabelIds=["bug"], **empty)
    assert (issue["title"], issue["description"], issue["dueDate"]) == ("New", "Text", "2030-02-03")
    assert (issue["assignee"]["name"], issue["cycle"]["number"], len(issue["labels"])) == ("Ada Byron", 8, 2)
    assert issue["project"] is linear.shop

    cleared = ["assigneeId", "projectId", "cycleId", "parentId", "dueDate", "estimate", "description"]
    labels = {"removedLabelIds": ["Urgent"], "addedLabelIds": ["Urgent"]}
    await linear("update_issue", issueId=issue["id"], teamId="OPS", stateId="Done", priority=0, clear=cleared, **labels)
    assert issue["state"]["team"] is issue["team"] is issue["labels"][1]["team"] is linear.ops
    assert not any(issue[key.removesuffix("Id")] for key in [*cleared, "priority"])


async def test_a_doubtful_name_lists_the_choices_and_changes_nothing(linear):
    wrong = {"assigneeId": "sam lee", "stateId": "Progress", "addedLabelIds": ["Web", "Area"], "cycleId": "previous"}
    error = await error_of(linear("update_issue", issueId="ENG-1", **wrong))
    assert 'More than one user is called "sam lee"' in error
    assert all(each["id"] in error for each in linear.sams)
    assert f'called "Progress". There are:\nIn Progress | ENG | started | {linear.eng["states"][1]["id"]}\n\n' in error
    assert all(part in error for part in ("Area/Web", "Layer/Web", 'is called "Area"', "Cycle 8 | ENG"))
    for arguments, expected in [
        ({"assigneeId": "old"}, "No user"),
        ({"stateId": linear.ops["states"][0]["id"]}, "No status"),
        ({}, "No change was given"),
        ({"title": "New", "status": "Done"}, "does not take status. Its parameters are: issueId, title,"),
        ({"assigneeId": "me", "clear": ["assigneeId"]}, "both set and cleared"),
        ({"dueDate": "Friday"}, "YYYY-MM-DD"),
        ({"parentId": "the cart one"}, "no issue id"),
    ]:
        assert expected in await error_of(linear("update_issue", issueId="ENG-1", **arguments))
    assert "More than one status" in await error_of(linear("get_issue_status", stateId="Done"))
    assert "issueUpdate" not in linear.calls


async def test_filters_and_relations(linear):
    cycle = next(each for each in linear.tables["cycles"] if each["isActive"] and each["team"] is linear.ops)
    pager = linear.issue("Pager", linear.ops, assignee=linear.me, cycle=cycle, parent=linear.cart)
    for state in linear.eng["states"][2:]:
        linear.issue("Closed", assignee=linear.me, state=state)
    linear.issue("Closed long ago", archivedAt="2029-01-01T00:00:00Z")
    for arguments, expected in [
        ({"statusName": "todo"}, ["ENG-1", "OPS-1"]),
        ({"teamId": "ENG", "assigneeId": "ada", "onlyOpen": True}, ["ENG-1"]),
        ({"label": "bug", "projectId": "Shop"}, ["ENG-1"]),
        ({"cycleId": "current"}, ["OPS-1"]),
        ({"parentId": "ENG-1"}, ["OPS-1"]),
    ]:
        assert identifiers(await linear("list_issues", **arguments)) == expected
    assert "[Ignored: linear_list_issues does not take status." in await linear("list_issues", status="Done")
    assert identifiers(await linear("list_my_issues")) == ["ENG-1", "OPS-1"]
    assert len(identifiers(await linear("search_issues", query="Closed", teamId="ENG", includeArchived=True))) == 3
    assert await linear("search_issues", query="Closed", teamId="OPS") == "There are none."
    assert "No status" in await error_of(linear("list_issues", statusName="Doing"))
    assert "Urgent | OPS" not in await linear("workspace_metadata", teamId="ENG")

    linear.cart |= {
        "children": [pager],
        "relations": [{"type": "related", "relatedIssue": pager}],
        "inverseRelations": [{"type": "blocks", "issue": pager}],
        "attachments": [{"title": "PR", "url": "https://git.example/1"}],
    }
    first = linear.comment(linear.cart, "From a bot", botActor={"name": "Sentry"})
    reply = linear.comment(linear.cart, "From nobody", parentId=first["id"])
    await linear("create_comment", issueId="ENG-1", body="Third", parentId=reply["id"])
    text = await linear("get_issue", issueId="ENG-1")
    assert "is related to OPS-1 | Pager | Todo\nis blocked by OPS-1" in text
    assert all(part in text for part in ("<sub-issues>\nOPS-1", "PR https://git.example/1", "--- Sentry |"))
    assert text.count(f"reply to {first['id']}") == 2
    assert "None" not in text


async def test_long_replies_are_cut_and_the_rest_can_be_had(linear):
    for number in range(120):
        linear.issue("長" * 250), linear.label(f"{number} {'長' * 60}")
    seen, after = [], ""
    while after is not None:
        reply = await linear("list_issues", limit=250, after=after)
        assert fits(reply)
        seen += identifiers(reply)
        after = (found := re.search(r'after="(.*)"', reply)) and found[1]
    assert sorted(seen) == sorted(each["identifier"] for each in linear.tables["issues"])
    reply = await linear("workspace_metadata")
    assert fits(reply)
    assert "Call linear_list_labels {} with after=" in reply

    linear.guide["content"] = "word\n" * 3000
    reply = await linear("get_document", documentId="https://linear.app/acme/document/guide-3d4e5f")
    assert fits(reply)
    rest = await linear("get_document", documentId=linear.guide["id"], offset=re.search(r"offset=(\d+)", reply)[1])
    assert (reply + rest).count("word") == 3000

    for number in range(14):
        linear.comment(linear.cart, f"Comment {number}: {'x' * 9000}the end")
    reply = await linear("get_issue", issueId="ENG-1")
    assert fits(reply)
    reply = await linear("get_issue", issueId="ENG-1", offset=80_000)
    older = await linear("list_comments", **json.loads(re.search(r"linear_list_comments (\{.*\})", reply)[1]))
    assert re.findall(r"Comment (\d+)", older) == ["3", "2", "1", "0"]
    comment, offset = re.search(r'commentId="(.*?)" and with offset=(\d+)', older).groups()
    assert (await linear("list_comments", issueId="ENG-1", commentId=comment, offset=offset)).endswith("xthe end")
    assert fits(await linear("list_comments", issueId="ENG-1"))


def test_the_windows_of_any_text_join_up_to_it():
    chance = random.Random(1)
    for _ in range(300):
        text, room = "".join(chance.choices("ab \n\né長😀", k=chance.randrange(200))), Room(chance.randint(4, 40), 3)
        joined, cut = "", True
        while cut:
            part, cut, _ = window(text, len(joined), room=room).partition("\n[Cut at")
            assert len(part.encode()) <= room.size
            assert part.count("\n") < room.lines
            joined += part
        assert joined == text


def test_images_are_found_in_text_but_not_in_code():
    text = r'![a \[1\]](one "title") `![b](span)` \![c](escaped) [d](link) \` ![](<two>) \`' + "\n```\n![e](block)\n```"
    assert images_in(text + "![" * 100_000) == {"one": r"a \[1\]", "two": ""}


async def test_failures_say_what_to_do_and_no_write_is_repeated(linear, monkeypatch):
    reset = {"x-ratelimit-requests-remaining": "0", "x-ratelimit-requests-reset": f"{time.time() + 5 * 3600:.0f}000"}
    for page, expected in [
        (linear.refusal("Slow", "ratelimited", headers=reset), "Try again in 5 hours"),
        (linear.refusal("Needs write scope", "forbidden", 200), "Needs write scope. The key needs access"),
        (linear.refusal("Body too long", "invalid input"), "Body too long. Nothing was changed"),
        (linear.refusal("Oops", "internal error", 200), "may or may not"),
        (Page(b"<html>", 502), "may or may not"),
        (Page(b"<html>"), "may or may not"),
        (Page({"data": {"commentCreate": {"success": False}}}), "may or may not"),
    ]:
        linear.faults["commentCreate"] = [page]
        assert expected in await error_of(linear("create_comment", issueId="ENG-1", body="Hello"))
    assert not linear.cart["comments"]

    linear.faults["commentCreate"] = [linear.refusal("Slow", "ratelimited", headers={"retry-after": "0"})]
    await linear("create_comment", issueId="ENG-1", body="RATELIMITED")
    linear.faults["issue"] = [Page(b"", 503)]
    assert (await linear("list_comments", issueId="ENG-1")).count("RATELIMITED") == 1
    done = {"data": {"issueUpdate": {"success": True, "issue": None}}, "errors": [{"message": "Lost"}]}
    linear.faults["issueUpdate"] = [Page(done)]
    assert (await linear("update_issue", issueId="ENG-1", title="New")).startswith("Updated title")
    linear.faults["viewer"] = [Page({"data": {"viewer": {"name": None}}, "errors": [{"message": "In part"}]})]
    assert "In part" in await error_of(linear("whoami"))

    monkeypatch.setenv("LINEAR_API_KEY", "lin_api_stale")
    error = await error_of(linear("whoami"))
    assert "LINEAR_API_KEY was refused" in error
    assert "lin_api_stale" not in error


def test_a_key_travels_only_where_it_cannot_be_overheard(monkeypatch):
    assert all(map(is_confidential, ("https://proxy.example/graphql", "http://127.0.0.1:9/", "http://localhost/")))
    assert not any(map(is_confidential, ("http://proxy.example/", "proxy.example", "https://", "http://[")))
    monkeypatch.delenv("LINEAR_GRAPHQL_URL", raising=False)
    assert Linear.with_key("lin_oauth_1", "").credentials == {"authorization": "Bearer lin_oauth_1"}
    monkeypatch.setenv("LINEAR_GRAPHQL_URL", "http://proxy.example/")
    with pytest.raises(PikitError, match="LINEAR_GRAPHQL_URL must be"):
        Linear.with_key("key", "")


async def test_a_file_is_uploaded_privately_and_linked(linear, sandbox, session):
    content = random.Random(1).randbytes(600_000)
    (sandbox.project / "shot [1].png").write_bytes(content)
    linear.faults["PUT"] = [Page(b"", 429, {"retry-after": "0"})]
    link = rf"![shot \[1\].png]({linear.url}/files/"
    for number, (body, expected) in enumerate({"": "{}", "See:\n": "See:\n\n{}", "A {markdown} b": "A {} b"}.items()):
        reply = await linear(
            "upload_file_to_issue_comment", session, issueId="ENG-1", filePath="shot [1].png", commentBody=body
        )
        assert linear.cart["comments"][0]["body"] == expected.format(f"{link}{number})")
        assert linear.files[f"/files/{number}"] == content
        assert "s1gned" not in reply
    assert linear.announced["/files/0"]["makePublic"] is False
    assert [*images_in(linear.cart["comments"][0]["body"])] == [f"{linear.url}/files/2"]

    arguments = {"issueId": "ENG-1", "filePath": "~/project/shot [1].png"}
    linear.faults["PUT"] = [Page(b"signature=s1gned", 403)]
    error = await error_of(linear("upload_file_to_issue_comment", session, **arguments))
    assert "(HTTP 403), and nothing was posted" in error
    linear.faults["commentCreate"] = [linear.refusal("Locked", "user error")]
    assert f"is uploaded, as {link}" in await error_of(linear("upload_file_to_issue_comment", session, **arguments))
    assert len(linear.cart["comments"]) == 3


async def test_what_cannot_be_uploaded_is_refused_before_anything_is_sent(linear, sandbox, session):
    sandbox.write("a.txt", "text"), sandbox.write("empty", ""), sandbox.write("At 1\u202fPM.png", "text")
    (sandbox.project / "link").symlink_to(sandbox.write(sandbox.agent_dir / "auth.json", {}))
    for path, more, expected in [
        ("missing", {}, "is not a file"),
        (".", {}, "is not a file"),
        ("At 1 PM.png", {}, r"At 1\u202fPM.png'?"),
        ("empty", {}, "is empty"),
        ("link", {}, "credentials"),
        ("x://../a.txt", {}, "path of a local file"),
        ("x\n/../a.txt", {}, "path of a local file"),
        ("a.txt", {"maxBytes": 3}, "has 4 bytes"),
        ("a.txt", {"contentType": "text/plain\r\nx: y"}, "media type"),
        ("a.txt", {"issueId": "ENG-9"}, "Entity not found"),
    ]:
        arguments = {"issueId": "ENG-1", "filePath": path} | more
        assert expected in await error_of(linear("upload_file_to_issue_comment", session, **arguments))
    assert not linear.announced

    file = _File.at("a.txt", sandbox.project, "", "", 10)
    sandbox.write("a.txt", "text that grew")
    assert [piece async for piece in file] == [b"text"]
    sandbox.write("a.txt", "")
    assert "shrank" in await error_of(anext(aiter(file)))
