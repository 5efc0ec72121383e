"""The kinds of thing that Linear lists: what to ask of each, what names it, and its line in a reply. No I/O."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._replies import day, name_of, names_in, row

Json = dict[str, Any]

PAGE = "pageInfo { hasNextPage endCursor }"
MORE = "pageInfo { hasNextPage }"
_CYCLE_WORDS = {"current": "isActive", "active": "isActive", "next": "isNext", "previous": "isPrevious"}


@dataclass(frozen=True)
class Kind:
    noun: str
    tool: str
    """The one that lists them."""
    connection: str
    filter_type: str
    fields: str
    line: Callable[[Json], str]
    named: Callable[[str], list[Json]]
    """Filters, any of which makes a thing the bearer of this name."""
    name_field: str = "name"
    arguments: str = ""

    @property
    def listing(self) -> str:
        return (
            f"query($filter: {self.filter_type}, $first: Int, $after: String, $archived: Boolean) {{"
            f" {self.connection}(filter: $filter, first: $first, after: $after, includeArchived: $archived"
            f" {self.arguments}) {{ edges {{ cursor node {{ id {self.fields} }} }} {PAGE} }} }}"
        )

    def line_with_id(self, node: Json) -> str:
        return f"{self.line(node)} | {node['id']}"


def having_id(thing: Json) -> Json:
    return {"id": {"eq": thing["id"]}}


def _called(name: str, *fields: str) -> list[Json]:
    return [{field: {"eqIgnoreCase": name}} for field in fields]


def _user_named(name: str) -> list[Json]:
    if name.lower() == "me":
        return [{"isMe": {"eq": True}}]
    return _called(name.removeprefix("@"), "name", "displayName", "email")


def _label_named(name: str) -> list[Json]:
    group, slash, own = name.partition("/")
    grouped = {"and": [{"parent": _called(group.strip(), "name")[0]}, *_called(own.strip(), "name")]}
    return [*_called(name, "name"), *[grouped] * bool(slash)]


def _cycle_named(name: str) -> list[Json]:
    if flag := _CYCLE_WORDS.get(name.lower()):
        return [{flag: {"eq": True}}]
    number = re.fullmatch(r"(?:cycle )?([0-9]{1,9})", name, re.IGNORECASE)
    return _called(name, "name") + ([{"number": {"eq": int(number[1])}}] if number else [])


def _titled_or_linked(field: str) -> Callable[[str], list[Json]]:
    def named(name: str) -> list[Json]:
        link = re.match(r"https://linear\.app/[^/]+/(?:project|document)/([^/?#]+)", name)
        return [{"slugId": {"eq": link[1].rpartition("-")[2]}}] if link else _called(name, field)

    return named


def _label_line(label: Json) -> str:
    name = "/".join(filter(None, (name_of(label["parent"]), label["name"])))
    return row(name, name_of(label["team"], "key") or "all teams", label["isGroup"] and "a group")


def _cycle_line(cycle: Json) -> str:
    dates = f"{day(cycle['startsAt'])} to {day(cycle['endsAt'])}"
    when = "current" if cycle["isActive"] else "next" if cycle["isNext"] else ""
    return row(
        f"Cycle {cycle['number']:g}", cycle["name"], cycle["team"]["key"], dates, when, f"{cycle['progress']:.0%}"
    )


def _issue_line(issue: Json) -> str:
    return row(
        issue["identifier"],
        issue["title"],
        name_of(issue["state"]),
        issue["priority"] and issue["priorityLabel"],
        name_of(issue["assignee"]) or "unassigned",
        issue["project"] and f"project: {issue['project']['name']}",
        (labels := names_in(issue["labels"])) and f"labels: {labels}",
        issue["archivedAt"] and "archived",
        f"updated {day(issue['updatedAt'])}",
    )


TEAM = Kind(
    "team",
    "linear_list_teams",
    "teams",
    "TeamFilter",
    "key name",
    lambda team: row(team["key"], team["name"]),
    lambda name: _called(name, "key", "name"),
)
USER = Kind(
    "user",
    "linear_list_users",
    "users",
    "UserFilter",
    "name displayName email active",
    lambda user: row(user["name"], f"@{user['displayName']}", user["email"], not user["active"] and "deactivated"),
    _user_named,
    arguments="includeDisabled: true",
)
STATUS = Kind(
    "status",
    "linear_list_issue_statuses",
    "workflowStates",
    "WorkflowStateFilter",
    "name type team { key }",
    lambda status: row(status["name"], status["team"]["key"], status["type"]),
    lambda name: _called(name, "name"),
)
LABEL = Kind(
    "label",
    "linear_list_labels",
    "issueLabels",
    "IssueLabelFilter",
    "name isGroup parent { name } team { key }",
    _label_line,
    _label_named,
)
PROJECT = Kind(
    "project",
    "linear_list_projects",
    "projects",
    "ProjectFilter",
    "name status { name } teams(first: 5) { nodes { key } pageInfo { hasNextPage } }",
    lambda project: row(project["name"], name_of(project["status"]), names_in(project["teams"], "key")),
    _titled_or_linked("name"),
    arguments="orderBy: updatedAt",
)
CYCLE = Kind(
    "cycle",
    "linear_list_cycles",
    "cycles",
    "CycleFilter",
    "number name startsAt endsAt isActive isNext progress team { key }",
    _cycle_line,
    _cycle_named,
)
DOCUMENT = Kind(
    "document",
    "linear_list_documents",
    "documents",
    "DocumentFilter",
    "title updatedAt project { name }",
    lambda document: row(document["title"], name_of(document["project"]), f"updated {day(document['updatedAt'])}"),
    _titled_or_linked("title"),
    name_field="title",
    arguments="orderBy: updatedAt",
)
ISSUE = Kind(
    "issue",
    "linear_list_issues",
    "issues",
    "IssueFilter",
    "identifier title priority priorityLabel updatedAt archivedAt state { name } assignee { name } project { name }"
    " labels(first: 10) { nodes { name } pageInfo { hasNextPage } }",
    _issue_line,
    lambda name: _called(name, "title"),
    name_field="title",
    arguments="orderBy: updatedAt",
)
