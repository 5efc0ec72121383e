"""Which tools a child gets: never one that its parent could not use."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._errors import PikitError
from .._services import SHELL_JUDGE
from .._session import Session
from ..events import Refuse, ToolCall
from ._definitions import DELEGATING_TOOL, READING_TOOLS, STARTING_TOOLS, Definition

BUILT_IN = (*READING_TOOLS, "bash", "edit", "write")
COMPANION_TOOLS = ("subagent_read", "subagent_send", "subagent_configure", "subagent_terminate")
_USUAL = {"read", "bash", "edit", "write"}


@dataclass(frozen=True)
class Toolset:
    names: list[str] | None
    """None for Pi's usual ones."""
    extensions: list[str]
    """The other extensions that they come from."""


async def toolset_for(
    session: Session, asked: list[str] | None, role: Definition | None, *, shared: bool, active: Sequence[str] = ()
) -> Toolset:
    """`active` stands for the parent's tools, where it has put some aside."""
    active = active or await session.call("pi.getActiveTools")
    wanted = asked if asked is not None else role.tools if role else None
    extra = role.extra_tools if role and asked is None else []
    if wanted is None and not extra and {*active} >= _USUAL:
        return Toolset(None, [])
    usable = {*active, *READING_TOOLS * ("read" in active)}
    sources = {
        tool["name"]: tool["sourceInfo"]["path"]
        for tool in await session.call("pi.getAllTools", keys=["name", "sourceInfo", "exposure"])
        if tool["name"] in usable or tool["exposure"] == "deferred"
    }
    # Pi's MCP and codemode are part of its own start-up, which a shared child does not go through.
    apart = [
        name
        for name, source in sources.items()
        if shared and source.startswith("builtin:") and name not in (*BUILT_IN, "tool_search")
    ]
    if needing := [name for name in asked or () if name in apart]:
        raise PikitError(f'{", ".join(needing)} can be given only with transport "process".')
    available = [name for name in sources if name not in apart]
    if unknown := [name for name in asked or () if name not in available]:
        raise PikitError(f"There is no tool {', '.join(unknown)}. These can be given: {', '.join(available)}.")
    if role and (lacking := [name for name in extra if name not in available]):
        package = "pikit-subagents" if DELEGATING_TOOL in lacking else "pikit-memory"
        session.notify(f"{role.file}: it goes without {lacking[0]}, which needs {package}.", "warning", once=True)
    wanted = [*(active if wanted is None else wanted), *extra]
    wanted = [*dict.fromkeys([*wanted, *COMPANION_TOOLS * (DELEGATING_TOOL in wanted)])]
    if role and role.read_only and not session.service(SHELL_JUDGE):
        wanted = [name for name in wanted if name != "bash"]
    names = [name for name in wanted if name in available]
    if role and wanted and not names:
        raise PikitError(f"{role.file}: none of its tools can be given here. These can: {', '.join(available)}.")
    files = [Path(sources[name]) for name in names if shared and not sources[name].startswith("builtin:")]
    # A child has pikit's features already, and their entry files are named for their packages.
    others = [str(file) for file in files if not (file.stem.startswith("pikit-") and file.stem == file.parent.name)]
    return Toolset(names, [*dict.fromkeys(others)])


def refuse_unless_reading(session: Session, call: ToolCall, tools: Sequence[str] | None) -> Refuse | None:
    """The verdict on a call by an agent that may only read, and was given these tools."""
    if call.tool_name == "bash":
        judge = session.service(SHELL_JUDGE)
        if judge and judge.only_reads(str(call.input.get("command"))):
            return None
    elif call.tool_name not in ("write", "edit", *STARTING_TOOLS) and call.tool_name in (tools or READING_TOOLS):
        return None
    return Refuse("You may only read. Use read, grep, find and ls, or a command that is sure to change nothing.")
