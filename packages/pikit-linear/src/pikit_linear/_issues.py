"""Tools that find and read issues."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from pikit_core import Session, ToolOutput
from pikit_core.replies import window

from ._access import connect
from ._comments import COMMENT_FIELDS, comment_heading
from ._kinds import CYCLE, ISSUE, LABEL, MORE, PAGE, PROJECT, STATUS, USER, Json, Kind, having_id
from ._names import all_of, any_called, issue_id, one, team_named, together, usable_in
from ._parameters import After, AssigneeId, CycleId, IssueId, Limit, Offset, ProjectId, TeamId
from ._replies import call_of, day, facts, listed, name_of, names_in, row

if TYPE_CHECKING:
    from ._client import Linear

_OPEN = {"state": {"type": {"nin": ["completed", "canceled", "duplicate"]}}}
_RELATED = "identifier title state { name }"
_RELATIONS = {"blocks": ("blocks", "is blocked by"), "duplicate": ("duplicates", "is duplicated by")}

ISSUE_FACTS = f"""identifier title url branchName priority priorityLabel estimate dueDate createdAt updatedAt archivedAt
    trashed state {{ name }} team {{ key }} assignee {{ name }} creator {{ name }} project {{ name }}
    projectMilestone {{ name }} cycle {{ number }} parent {{ {_RELATED} }}
    labels(first: 50) {{ nodes {{ name }} {MORE} }}"""
_ISSUE = f"""query($id: String!) {{ issue(id: $id) {{ {ISSUE_FACTS} description
    children(first: 50) {{ nodes {{ {_RELATED} }} {MORE} }}
    relations(first: 50) {{ nodes {{ type relatedIssue {{ {_RELATED} }} }} {MORE} }}
    inverseRelations(first: 50) {{ nodes {{ type issue {{ {_RELATED} }} }} {MORE} }}
    attachments(first: 50) {{ nodes {{ title url }} {MORE} }}
    comments(first: 10) {{ nodes {{ {COMMENT_FIELDS} }} {PAGE} }} }} }}"""
_SEARCH = f"""query($term: String!, $filter: IssueFilter, $first: Int, $after: String, $archived: Boolean) {{
    searchIssues(
        term: $term, filter: $filter, first: $first, after: $after, includeArchived: $archived, includeComments: true
    ) {{ edges {{ cursor node {{ {ISSUE.fields} }} }} {PAGE} }} }}"""


async def linear_search_issues(
    query: Annotated[str, Field(min_length=1)],
    team: TeamId = "",
    archived: Annotated[bool, Field(alias="includeArchived")] = False,
    limit: Limit = 25,
    after: After = "",
) -> str:
    """Search Linear issues (tickets, bugs) and their comments by keyword, best match first."""
    async with connect() as linear:
        scope = usable_in(await team_named(linear, team), ISSUE)
        return listed(
            await linear.edges(_SEARCH, limit, after, term=query, filter=scope, archived=archived), ISSUE.line
        )


async def linear_list_issues(
    team: TeamId = "",
    assignee: AssigneeId = "",
    status: Annotated[str, Field(alias="statusName")] = "",
    project: ProjectId = "",
    cycle: CycleId = "",
    label: str = "",
    parent: Annotated[str, Field(alias="parentId", description="Only this issue's sub-issues")] = "",
    only_open: Annotated[bool, Field(alias="onlyOpen")] = False,
    limit: Limit = 25,
    after: After = "",
) -> str:
    """List the Linear issues that meet all the given filters, last updated first."""
    async with connect() as linear:
        own = await team_named(linear, team)

        async def exactly(kind: Kind, name: str) -> Json:
            return having_id(await one(linear, kind, name, usable_in(own, kind) if kind is PROJECT else None))

        async def labelled() -> Json:
            return {"some": await any_called(linear, LABEL, label, usable_in(own, LABEL))}

        conditions: dict[str, Awaitable[Json]] = {
            **({"assignee": exactly(USER, assignee)} if assignee else {}),
            **({"project": exactly(PROJECT, project)} if project else {}),
            **({"state": any_called(linear, STATUS, status, usable_in(own, STATUS))} if status else {}),
            **({"cycle": any_called(linear, CYCLE, cycle, usable_in(own, CYCLE))} if cycle else {}),
            **({"labels": labelled()} if label else {}),
            **({"parent": _being(linear, parent)} if parent else {}),
        }
        wanted = all_of(usable_in(own, ISSUE), await together(**conditions), _OPEN if only_open else None)
        return listed(await linear.edges(ISSUE.listing, limit, after, filter=wanted), ISSUE.line)


async def linear_list_my_issues(limit: Limit = 25, after: After = "") -> str:
    """List the open Linear issues that are assigned to me."""
    async with connect() as linear:
        wanted = all_of({"assignee": {"isMe": {"eq": True}}}, _OPEN)
        return listed(await linear.edges(ISSUE.listing, limit, after, filter=wanted), ISSUE.line)


async def linear_get_issue(
    session: Session,
    issue: IssueId,
    images: Annotated[bool, Field(alias="readDescriptionImages")] = True,
    max_images: Annotated[int, Field(alias="maxDescriptionImages", ge=0, le=20)] = 10,
    offset: Offset = 0,
) -> ToolOutput:
    """Read a Linear issue (ticket): its description with screenshots, relations, links and latest comments.

    Do this before you change or comment on one.
    """
    async with connect() as linear:
        found = await linear.query(_ISSUE, id=issue_id(issue))
        content = [{"type": "text", "text": window(_in_full(found), offset)}]
        if images and not offset and "![" in (description := found["description"] or ""):
            from ._images import images_of

            content += await images_of(description, session, linear, max_images)
    return ToolOutput(content)


async def find_issue(linear: "Linear", name: str) -> Json:
    document = "query($id: String!) { issue(id: $id) { id identifier team { id } } }"
    return await linear.query(document, id=issue_id(name))


def issue_facts(issue: Json, body: str | None = None) -> str:
    values = {
        "url": issue["url"],
        "status": name_of(issue["state"]),
        "in the trash" if issue["trashed"] else "archived": day(issue["archivedAt"]),
        "priority": issue["priority"] and issue["priorityLabel"],
        "assignee": name_of(issue["assignee"]) or "none",
        "team": name_of(issue["team"], "key"),
        "project": name_of(issue["project"]),
        "milestone": name_of(issue["projectMilestone"]),
        "cycle": issue["cycle"] and f"{issue['cycle']['number']:g}",
        "labels": names_in(issue["labels"]),
        "estimate": issue["estimate"] is not None and f"{issue['estimate']:g}",
        "due": issue["dueDate"],
        "parent": issue["parent"] and _brief(issue["parent"]),
        "branch": issue["branchName"],
        "created": " by ".join(filter(None, (day(issue["createdAt"]), name_of(issue["creator"])))),
        "updated": day(issue["updatedAt"]),
    }
    return facts(f"{issue['identifier']} {issue['title']}", values, body)


async def _being(linear: "Linear", name: str) -> Json:
    return having_id(await find_issue(linear, name))


def _brief(issue: Json) -> str:
    return row(issue["identifier"], issue["title"], name_of(issue["state"]))


def _in_full(issue: Json) -> str:
    def more(field: str, how: str) -> list[str]:
        return [f"[There are more. {how}]"] * int(issue[field]["pageInfo"]["hasNextPage"])

    def relations(field: str, other: str, side: int) -> list[str]:
        return [
            f"{_RELATIONS.get(each['type'], ('is related to',) * 2)[side]} {_brief(each[other])}"
            for each in issue[field]["nodes"]
        ] + more(field, on_the_page)

    on_the_page = "They are on the issue's page."
    name, comments = issue["identifier"], issue["comments"]
    older = call_of("linear_list_comments", issueId=name, after=comments["pageInfo"]["endCursor"])
    sections = {
        "description": [issue["description"]] if issue["description"] else [],
        "sub-issues": [_brief(each) for each in issue["children"]["nodes"]]
        + more("children", f"Call {call_of('linear_list_issues', parentId=name)}."),
        "relations": relations("relations", "relatedIssue", 0) + relations("inverseRelations", "issue", 1),
        "links": [f"{row(each['title'])} {each['url']}" for each in issue["attachments"]["nodes"]]
        + more("attachments", on_the_page),
        "latest-comments": [f"{comment_heading(each)}\n{each['body']}" for each in comments["nodes"]]
        + more("comments", f"Call {older}."),
    }
    # Tags, because the text between them has headings of its own, and a model may have to write it back whole.
    tagged = ["\n".join([f"<{title}>", *lines, f"</{title}>"]) for title, lines in sections.items() if lines]
    return issue_facts(issue, "\n".join(tagged))
