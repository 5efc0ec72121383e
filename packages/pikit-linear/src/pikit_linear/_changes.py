"""Tools that create and change issues. Every name is resolved before anything is written."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from pikit_core import ToolError, one_line

from ._access import connect
from ._issues import ISSUE_FACTS, find_issue, issue_facts
from ._kinds import CYCLE, LABEL, PROJECT, STATUS, TEAM, USER, Json, Kind
from ._names import ACTIVE, all_of, one, team_named, together, usable_in
from ._parameters import AssigneeId, CycleId, IssueId, ProjectId, StateId, TeamId

if TYPE_CHECKING:
    from ._client import Linear

Priority = Annotated[int | None, Field(ge=0, le=4, description="1 urgent, 2 high, 3 medium, 4 low, 0 none")]
ParentId = Annotated[str, Field(alias="parentId", description="The parent issue")]
DueDate = Annotated[str, Field(alias="dueDate", description="YYYY-MM-DD")]
Estimate = Annotated[int | None, Field(ge=0, le=1000)]
Labels = Annotated[Sequence[str], Field(max_length=20, description="Names or ids")]
Clearable = Literal["assigneeId", "projectId", "cycleId", "parentId", "dueDate", "estimate", "description"]

_RESULT = f"{{ success issue {{ {ISSUE_FACTS} }} }}"
_CREATE = f"mutation($input: IssueCreateInput!) {{ issueCreate(input: $input) {_RESULT} }}"
_UPDATE = f"mutation($id: String!, $input: IssueUpdateInput!) {{ issueUpdate(id: $id, input: $input) {_RESULT} }}"


async def linear_create_issue(
    team: TeamId,
    title: Annotated[str, Field(min_length=1)],
    description: Annotated[str, Field(description="Markdown")] = "",
    priority: Priority = None,
    state: StateId = "",
    assignee: AssigneeId = "",
    labels: Annotated[Labels, Field(alias="labelIds")] = (),
    project: ProjectId = "",
    cycle: CycleId = "",
    parent: ParentId = "",
    due: DueDate = "",
    estimate: Estimate = None,
) -> str:
    """Create a Linear issue (file a ticket or bug). Search for a duplicate first."""
    values = _given(title=title, description=description, priority=priority, dueDate=_date(due), estimate=estimate)
    async with connect() as linear:
        own = await one(linear, TEAM, team)
        values |= await _Resolver(linear, own).ids(state, assignee, project, cycle, parent, labelIds=labels)
        return _outcome("Created", await linear.query(_CREATE, input={"teamId": own["id"], **values}))


async def linear_update_issue(
    issue: IssueId,
    title: str = "",
    description: Annotated[str, Field(description="Markdown. Replaces all of it, so read all of it first")] = "",
    priority: Priority = None,
    state: StateId = "",
    assignee: AssigneeId = "",
    add_labels: Annotated[Labels, Field(alias="addedLabelIds")] = (),
    remove_labels: Annotated[Labels, Field(alias="removedLabelIds")] = (),
    project: ProjectId = "",
    cycle: CycleId = "",
    parent: ParentId = "",
    due: DueDate = "",
    estimate: Estimate = None,
    team: TeamId = "",
    clear: Annotated[Sequence[Clearable], Field(description="Fields to empty")] = (),
) -> str:
    """Update a Linear issue: assign it, change its status, close it or edit it. What is left out stays as it is."""
    values = _given(title=title, description=description, priority=priority, dueDate=_date(due), estimate=estimate)
    async with connect() as linear:
        found = await find_issue(linear, issue)
        moved_to = await team_named(linear, team)
        values |= {"teamId": moved_to["id"]} if moved_to else {}
        values |= await _Resolver(linear, moved_to or found["team"], found["team"]).ids(
            state, assignee, project, cycle, parent, addedLabelIds=add_labels, removedLabelIds=remove_labels
        )
        if both := sorted(values.keys() & clear):
            raise ToolError(f"{', '.join(both)} cannot be both set and cleared. Nothing was changed.")
        if not (values := values | {field: "" if field == "description" else None for field in clear}):
            raise ToolError("No change was given. To empty a field, use clear.")
        return _outcome(f"Updated {', '.join(values)}", await linear.query(_UPDATE, id=found["id"], input=values))


@dataclass
class _Resolver:
    linear: "Linear"
    team: Json
    former_team: Json | None = None
    """Whose labels the issue has now, if it is being moved."""

    async def ids(
        self, state: str, assignee: str, project: str, cycle: str, parent: str, **labels: Sequence[str]
    ) -> Json:
        names = {
            "stateId": (STATUS, state, usable_in(self.team, STATUS)),
            "assigneeId": (USER, assignee, ACTIVE),
            "projectId": (PROJECT, project, usable_in(self.team, PROJECT)),
            "cycleId": (CYCLE, cycle, usable_in(self.team, CYCLE)),
        }
        work: dict[str, Awaitable[Any]] = {key: self._id(*each) for key, each in names.items() if each[1]}
        work |= {key: self._labels(key, each) for key, each in labels.items() if each}
        return await together(**work, **({"parentId": self._issue(parent)} if parent else {}))

    async def _id(self, kind: Kind, name: str, scope: Json | None) -> str:
        return str((await one(self.linear, kind, name, scope))["id"])

    async def _issue(self, name: str) -> str:
        return str((await find_issue(self.linear, name))["id"])

    async def _labels(self, key: str, names: Sequence[str]) -> list[str]:
        team = self.former_team if key == "removedLabelIds" else self.team
        scope = all_of(usable_in(team, LABEL), {"isGroup": {"eq": False}})
        found = await together(**{name: self._id(LABEL, name, scope) for name in dict.fromkeys(names)})
        return [*dict.fromkeys(found.values())]


def _given(**values: str | int | None) -> Json:
    return {key: value for key, value in values.items() if value is not None and str(value).strip()}


def _date(text: str) -> str:
    try:
        return text and date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        raise ToolError(f'dueDate is "{one_line(text)}", which is no date. Write it as YYYY-MM-DD.') from None


def _outcome(what: str, payload: Json) -> str:
    issue = payload["issue"]
    return f"{what}.\n{issue_facts(issue) if issue else 'Linear did not send the issue back.'}"
