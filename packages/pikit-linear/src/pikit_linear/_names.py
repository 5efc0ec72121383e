"""From what a person calls a thing to the thing. Only a whole name counts, and never one that several things bear."""

import asyncio
import re
from collections.abc import Awaitable
from typing import TYPE_CHECKING, TypeVar

from pikit_core import PikitError, ToolError, one_line

from ._kinds import LABEL, PROJECT, TEAM, Json, Kind, having_id

if TYPE_CHECKING:
    from ._client import Linear

T = TypeVar("T")

ACTIVE = {"active": {"eq": True}}
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ISSUE = re.compile(rf"({_UUID}|\w+-[0-9]+)|https://linear\.app/[^/]+/issue/(\w+-[0-9]+)(?:[/?#].*)?", re.IGNORECASE)
_MAX_LISTED = 20


def issue_id(given: str) -> str:
    """What `issue(id:)` takes, from a UUID, an identifier or a link."""
    if not (found := _ISSUE.fullmatch(given.strip())):
        raise ToolError(f'"{one_line(given)}" is no issue id such as ENG-123. linear_search_issues finds one by title.')
    name = found[1] or found[2]
    return name.lower() if re.fullmatch(_UUID, name, re.IGNORECASE) else name.upper()


def all_of(*filters: Json | None) -> Json:
    return {"and": present} if (present := [each for each in filters if each]) else {}


def usable_in(team: Json | None, kind: Kind) -> Json | None:
    if not team:
        return None
    if kind is PROJECT:
        return {"accessibleTeams": {"some": having_id(team)}}
    own = {"team": having_id(team)}
    return {"or": [own, {"team": {"null": True}}]} if kind is LABEL else own


async def team_named(linear: "Linear", name: str) -> Json | None:
    return await one(linear, TEAM, name) if name else None


async def one(linear: "Linear", kind: Kind, name: str, scope: Json | None = None) -> Json:
    found, more = await _bearers(linear, kind, name, scope)
    if len(found) > 1:
        said = f'More than one {kind.noun} is called "{one_line(name)}". Give the id of the one that is meant:'
        raise ToolError(_with_choices(said, kind, found, more))
    return found[0]


async def any_called(linear: "Linear", kind: Kind, name: str, scope: Json | None = None) -> Json:
    """A filter for all that bear the name, as each team's "In Progress" does. A slip is an error, not no issues."""
    await _bearers(linear, kind, name, scope)
    return _filter(kind, name)


async def together(**work: Awaitable[T]) -> dict[str, T]:
    """At once, and with every failure in the one error, so that a single correction can mend them all."""
    results = dict(zip(work, await asyncio.gather(*work.values(), return_exceptions=True), strict=True))
    errors = [each for each in results.values() if isinstance(each, BaseException)]
    if unexpected := [each for each in errors if not isinstance(each, PikitError)]:
        raise unexpected[0]
    if errors:
        raise ToolError("\n\n".join([*dict.fromkeys(map(str, errors))][:5])) from errors[0]
    return {key: each for key, each in results.items() if not isinstance(each, BaseException)}


def _filter(kind: Kind, name: str) -> Json:
    name = name.strip()
    return having_id({"id": name.lower()}) if re.fullmatch(_UUID, name, re.IGNORECASE) else {"or": kind.named(name)}


async def _bearers(linear: "Linear", kind: Kind, name: str, scope: Json | None) -> tuple[list[Json], bool]:
    async def find(condition: Json | None, *, archived: bool = False) -> tuple[list[Json], bool]:
        edges = await linear.edges(kind.listing, _MAX_LISTED, filter=all_of(scope, condition), archived=archived)
        return [each["node"] for each in edges.items], bool(edges.cursor)

    exact = _filter(kind, name)
    if (bearers := await find(exact, archived="id" in exact))[0]:
        return bearers
    similar = await find({kind.name_field: {"containsIgnoreCase": name.strip()}})
    choices, more = similar if similar[0] else await find(None)
    said = f'No {kind.noun}{" that applies here" * bool(scope)} is called "{one_line(name)}".'
    raise ToolError(_with_choices(f"{said} There are{':' if choices else ' none.'}", kind, choices, more))


def _with_choices(said: str, kind: Kind, choices: list[Json], more: bool) -> str:
    return "\n".join([said, *map(kind.line_with_id, choices), *[f"[{kind.tool} has the rest.]"] * more])
