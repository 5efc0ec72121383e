"""Tools that read and write an issue's comments."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from pikit_core.replies import Room, window

from ._access import connect
from ._kinds import PAGE, Json
from ._names import issue_id
from ._parameters import After, IssueId, Limit, Offset
from ._replies import listed, name_of, row

if TYPE_CHECKING:
    from ._client import Linear

COMMENT_FIELDS = (
    "id body createdAt parentId resolvedAt quotedText user { name } botActor { name } externalUser { name }"
)
_IN_A_LIST = Room(8_000, 300)

_COMMENTS = f"""query($id: String!, $first: Int, $after: String) {{ issue(id: $id) {{
    comments(first: $first, after: $after) {{ edges {{ cursor node {{ {COMMENT_FIELDS} }} }} {PAGE} }} }} }}"""
_COMMENT = f"query($id: String!) {{ comment(id: $id) {{ {COMMENT_FIELDS} }} }}"
_CREATE = "mutation($input: CommentCreateInput!) { commentCreate(input: $input) { success comment { id url } } }"


async def linear_list_comments(
    issue: IssueId,
    limit: Limit = 25,
    after: After = "",
    comment: Annotated[str, Field(alias="commentId", description="Only this one, from offset on")] = "",
    offset: Offset = 0,
) -> str:
    """List the comments on a Linear issue, newest first."""
    async with connect() as linear:
        if comment:
            found = await linear.query(_COMMENT, id=comment)
            return f"{comment_heading(found)}\n{window(found['body'], offset)}"
        edges = await linear.edges(_COMMENTS, limit, after, within=lambda value: value["comments"], id=issue_id(issue))
    return listed(edges, _shortened)


async def linear_create_comment(
    issue: IssueId,
    body: Annotated[str, Field(description="Markdown", min_length=1)],
    parent: Annotated[str, Field(alias="parentId", description="The comment to reply to")] = "",
) -> str:
    """Post a comment on a Linear issue, or reply to one."""
    name = issue_id(issue)
    async with connect() as linear:
        # A reply must name the first comment of its thread.
        thread = {"parentId": (await linear.query(_COMMENT, id=parent))["parentId"] or parent} if parent else {}
        return await post_comment(linear, name, body, **thread)


async def post_comment(linear: "Linear", issue: str, body: str, **more: str) -> str:
    comment = (await linear.query(_CREATE, input={"issueId": issue, "body": body, **more}))["comment"]
    return f"Commented on {issue}: {row(comment['url'], comment['id'])}"


def comment_heading(comment: Json) -> str:
    author = name_of(comment["user"]) or name_of(comment["externalUser"]) or name_of(comment["botActor"])
    return "--- " + row(
        author or "someone unknown",
        f"{comment['createdAt'][:16]}Z",
        comment["id"],
        comment["parentId"] and f"reply to {comment['parentId']}",
        comment["resolvedAt"] and "resolved",
        comment["quotedText"] and f"about: {comment['quotedText']}",
    )


def _shortened(comment: Json) -> str:
    again = f'Call again with commentId="{comment["id"]}" and'
    return f"{comment_heading(comment)}\n{window(comment['body'], again=again, room=_IN_A_LIST)}"
