"""From the names that a model or a person gives to a definition and a model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from .._errors import PikitError, SettingsError
from .._session import Session
from .._text import one_line
from .._wire import ModelRef
from ._definitions import READING_TOOLS, Definition
from ._toolset import BUILT_IN


def role_named(known: Mapping[str, Definition | SettingsError], name: str) -> Definition:
    """The error lists the definitions, which is also the answer to `?`."""
    wanted = name.strip().lower()
    role = known.get(wanted) or known.get(wanted.partition("/")[0])
    if isinstance(role, Definition) and wanted not in known:
        role = role.helpers.get(wanted)
    if role is None:
        listed = "".join(
            f"\n- {key}: {one_line(each.description)}" for key, each in known.items() if isinstance(each, Definition)
        )
        raise PikitError(f"{f'No agent is defined as {name}. ' * (name != '?')}The agents are:{listed}")
    if isinstance(role, SettingsError):
        raise role
    return role


def needing_approval(role: Definition) -> str | None:
    """What to tell `approve_project_file` of a project's definition that can do more than read."""
    tools = [*(BUILT_IN if role.tools is None else role.tools), *role.extra_tools]
    powers = [tool for tool in tools if tool not in READING_TOOLS]
    return f"defines an agent that uses {', '.join(powers)}" if role.from_project and powers else None


async def approve_role(session: Session, role: Definition) -> None:
    from .._approvals import approve_project_file

    if wants := needing_approval(role):
        await approve_project_file(session, role.file, role.content, wants)


async def first_model(session: Session, names: Sequence[str]) -> ModelRef | None:
    """The first that Pi has. None stands for the parent's."""
    from .._catalogue import find_model

    if not names or names[0].lower() == "inherit":
        return None
    models = await session.models()
    for name in names:
        if name.lower() == "inherit":
            return None
        with suppress(PikitError):
            return find_model(models, name)
    return find_model(models, names[0])
