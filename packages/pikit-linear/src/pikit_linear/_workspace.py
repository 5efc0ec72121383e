"""Tools that read what surrounds issues: teams, people, statuses, labels, projects, cycles and documents."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from pikit_core.replies import Room, window

from ._access import connect
from ._kinds import CYCLE, DOCUMENT, LABEL, MORE, PROJECT, STATUS, TEAM, USER, Json, Kind, having_id
from ._names import ACTIVE, one, team_named, together, usable_in
from ._parameters import After, Limit, Offset, ProjectId, StateId, TeamId
from ._replies import call_of, day, facts, listed, name_of, names_in, row

if TYPE_CHECKING:
    from ._client import Linear

RESOURCES = Path(__file__).with_name("resources")
_SECTION = Room(7_000, 100)

_USER = f"""name displayName email active admin guest timezone url organization {{ name }}
    teams(first: 50) {{ nodes {{ key }} {MORE} }}"""
_TEAM = f"""query($id: String!) {{ team(id: $id) {{
    description timezone issueEstimationType parent {{ key }} defaultIssueState {{ name }}
    activeCycle {{ {CYCLE.fields} }}
    states(first: 50) {{ nodes {{ name }} {MORE} }} members(first: 50) {{ nodes {{ name }} {MORE} }} }} }}"""
_PROJECT = f"""query($id: String!) {{ project(id: $id) {{
    url description content health progress startDate targetDate archivedAt lead {{ name }}
    teams(first: 50) {{ nodes {{ key }} {MORE} }} projectMilestones(first: 50) {{ nodes {{ name }} {MORE} }} }} }}"""
_DOCUMENT = "query($id: String!) { document(id: $id) { url content archivedAt creator { name } } }"


async def linear_whoami() -> str:
    """Show the Linear user and workspace that the key belongs to."""
    async with connect() as linear:
        return _profile(await linear.query(f"{{ viewer {{ id {_USER} }} }}"))


async def linear_workspace_metadata(team: TeamId = "") -> str:
    """Overview of the Linear workspace: the names of its teams, statuses, labels, projects and users."""
    async with connect() as linear:
        own = await team_named(linear, team)

        async def section(kind: Kind, scope: Json | None, **arguments: str) -> str:
            edges = await linear.edges(kind.listing, _SECTION.lines, filter=scope)
            return listed(edges, kind.line, again=f"Call {call_of(kind.tool, **arguments)}", room=_SECTION)

        sections = await together(
            Teams=section(TEAM, None),
            Statuses=section(STATUS, usable_in(own, STATUS), teamId=team),
            Labels=section(LABEL, usable_in(own, LABEL), teamId=team),
            Projects=section(PROJECT, usable_in(own, PROJECT), teamId=team),
            Users=section(USER, ACTIVE),
        )
    guide = f"Any of these names does for an id. The workflow guide is {RESOURCES / 'skills/linear-workflow/SKILL.md'}"
    return "\n\n".join([*(f"## {title}\n{text}" for title, text in sections.items()), guide])


async def linear_list_teams(limit: Limit = 50, after: After = "") -> str:
    """List Linear teams."""
    async with connect() as linear:
        return await _list(linear, TEAM, None, limit, after)


async def linear_get_team(team: TeamId) -> str:
    """Show a Linear team, with its members, statuses and current cycle."""
    async with connect() as linear:
        found = await _details(linear, TEAM, team, _TEAM)
    values = {
        "id": found["id"],
        "parent team": name_of(found["parent"], "key"),
        "statuses": names_in(found["states"]),
        "default status": name_of(found["defaultIssueState"]),
        "estimates": found["issueEstimationType"],
        "cycle": found["activeCycle"] and CYCLE.line(found["activeCycle"]),
        "time zone": found["timezone"],
        "members": names_in(found["members"]),
        "description": found["description"],
    }
    return facts(TEAM.line(found), values)


async def linear_list_users(limit: Limit = 50, after: After = "") -> str:
    """List the active users of the Linear workspace."""
    async with connect() as linear:
        return await _list(linear, USER, ACTIVE, limit, after)


async def linear_get_user(user: Annotated[str, Field(alias="userId", description="Name, email or id")]) -> str:
    """Show a Linear user."""
    async with connect() as linear:
        return _profile(await _details(linear, USER, user, f"query($id: String!) {{ user(id: $id) {{ {_USER} }} }}"))


async def linear_list_issue_statuses(team: TeamId = "", limit: Limit = 50, after: After = "") -> str:
    """List Linear workflow states (statuses)."""
    return await _list_for_team(STATUS, team, limit, after)


async def linear_get_issue_status(state: StateId, team: TeamId = "") -> str:
    """Show a Linear workflow state (status)."""
    document = "query($id: String!) { workflowState(id: $id) { description position } }"
    async with connect() as linear:
        found = await _details(linear, STATUS, state, document, usable_in(await team_named(linear, team), STATUS))
    values = {"id": found["id"], "position": f"{found['position']:g}", "description": found["description"]}
    return facts(STATUS.line(found), values)


async def linear_list_labels(team: TeamId = "", limit: Limit = 50, after: After = "") -> str:
    """List Linear labels. A team's include those of the whole workspace."""
    return await _list_for_team(LABEL, team, limit, after)


async def linear_list_cycles(team: TeamId = "", limit: Limit = 50, after: After = "") -> str:
    """List Linear cycles (sprints), newest first."""
    return await _list_for_team(CYCLE, team, limit, after)


async def linear_list_projects(team: TeamId = "", limit: Limit = 50, after: After = "") -> str:
    """List Linear projects."""
    return await _list_for_team(PROJECT, team, limit, after)


async def linear_get_project(project: ProjectId, offset: Offset = 0) -> str:
    """Show a Linear project, with its description and milestones."""
    async with connect() as linear:
        found = await _details(linear, PROJECT, project, _PROJECT)
    values = {
        "id": found["id"],
        "url": found["url"],
        "status": name_of(found["status"]),
        "archived": day(found["archivedAt"]),
        "health": found["health"],
        "progress": f"{found['progress']:.0%}",
        "lead": name_of(found["lead"]),
        "teams": names_in(found["teams"], "key"),
        "start": found["startDate"],
        "target": found["targetDate"],
        "milestones": names_in(found["projectMilestones"]),
        "summary": found["description"],
    }
    return window(facts(found["name"], values, found["content"]), offset)


async def linear_list_documents(project: ProjectId = "", limit: Limit = 50, after: After = "") -> str:
    """List Linear documents."""
    async with connect() as linear:
        scope = {"project": having_id(await one(linear, PROJECT, project))} if project else None
        return await _list(linear, DOCUMENT, scope, limit, after)


async def linear_get_document(
    document: Annotated[str, Field(alias="documentId", description="Title, id or URL")], offset: Offset = 0
) -> str:
    """Read a Linear document."""
    async with connect() as linear:
        found = await _details(linear, DOCUMENT, document, _DOCUMENT)
    values = {
        "url": found["url"],
        "project": name_of(found["project"]),
        "creator": name_of(found["creator"]),
        "updated": day(found["updatedAt"]),
        "archived": day(found["archivedAt"]),
    }
    return window(facts(found["title"], values, found["content"] or "(It is empty.)"), offset)


async def _list(linear: "Linear", kind: Kind, scope: Json | None, limit: int, after: str) -> str:
    return listed(await linear.edges(kind.listing, limit, after, filter=scope), kind.line_with_id)


async def _list_for_team(kind: Kind, team: str, limit: int, after: str) -> str:
    async with connect() as linear:
        return await _list(linear, kind, usable_in(await team_named(linear, team), kind), limit, after)


async def _details(linear: "Linear", kind: Kind, name: str, document: str, scope: Json | None = None) -> Json:
    found = await one(linear, kind, name, scope)
    return found | await linear.query(document, id=found["id"])


def _profile(user: Json) -> str:
    values = {
        "id": user["id"],
        "url": user["url"],
        "workspace": name_of(user["organization"]),
        "role": row(user["admin"] and "admin", user["guest"] and "guest"),
        "teams": names_in(user["teams"], "key"),
        "time zone": user["timezone"],
    }
    return facts(USER.line(user), values)
