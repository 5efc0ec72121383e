"""`delegate`: a group of members at once, or a chain of such groups."""

import asyncio
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from pikit_core import PikitError, ToolOutput, replace_file

from ._lifecycle import stop
from ._orders import assign, result_of, with_letters
from ._peer_tools import Assignment, Isolation, Place, team_to_lead
from ._settings import TeamSession
from ._store import Letter, Member, Seat

MAX_MEMBERS = 100
_FileName = Annotated[str, Field(pattern=r"^[\w][\w.-]{0,99}$")]
_Concurrency = Annotated[int, Field(ge=1)]


class Item(Assignment):
    count: int = Field(1, ge=1, le=MAX_MEMBERS, description="This many alike")
    output: _FileName | None = Field(None, description="Save its answer as this file in {chain_dir}")
    reads: list[_FileName] = Field([], description="Files in {chain_dir} that it is to read")


class Group(BaseModel):
    parallel: list[Item] = Field(min_length=1)
    concurrency: _Concurrency | None = None
    failFast: bool = False  # noqa: N815
    isolation: Isolation | None = None
    runtime: Place | None = None


@dataclass
class _Chain:
    session: TeamSession
    seat: Seat
    task: str
    directory: Path
    previous: str = ""
    results: list[Letter] = field(default_factory=list)
    working: set[str] = field(default_factory=set)

    async def run(self, group: Group, places: int, members: list[tuple[Item, Member]]) -> bool:
        """Whether all of them completed."""
        free, failed = asyncio.Semaphore(places), False

        async def attempt(item: Item, member: Member) -> Letter | None:
            nonlocal failed
            async with free:
                if failed and group.failFast:
                    return None
                result = await self._work(item, member)
                if result.kind != "completed" and not failed:
                    failed = True
                    await stop(self.seat.team, *(self.working if group.failFast else ()))
                return result

        attempts = [asyncio.create_task(attempt(*each)) for each in members]
        try:
            results = [each for each in await asyncio.gather(*attempts) if each]
        finally:
            for each in attempts:
                each.cancel()
        self.results += results
        self.previous = "\n\n".join(f"## {each.sender}\n" * (len(results) > 1) + each.text for each in results)
        return not failed

    async def _work(self, item: Item, member: Member) -> Letter:
        values = {"task": self.task, "previous": self.previous, "chain_dir": str(self.directory)}
        # In one pass, so that braces in an answer stay as they are.
        prompt = re.sub(r"\{(task|previous|chain_dir)\}", lambda found: values[found[1]], item.prompt)
        # It reads them itself, so that the gate and the secret filter see them.
        prompt += "".join(f"\n\nFirst read {self.directory / name}." for name in item.reads)
        order = assign(self.session, self.seat, member, prompt)
        self.working.add(member.name)
        self._show_progress()
        result = await result_of(self.session, self.seat, order)
        self.working.discard(member.name)
        self._show_progress()
        if item.output:
            # A member may have left a link there.
            (self.directory / item.output).unlink(missing_ok=True)
            replace_file(self.directory / item.output, result.text.encode())
        return result

    def _show_progress(self) -> None:
        self.session.progress(f"At work: {', '.join(sorted(self.working)) or 'nobody'}")


async def delegate(
    session: TeamSession,
    task: str = "",
    tasks: Annotated[list[Item] | None, Field(description="Run at once")] = None,
    chain: Annotated[list[Item | Group] | None, Field(description="Run in turn, until a step fails")] = None,
    concurrency: _Concurrency = 4,
    isolation: Isolation | None = None,
    runtime: Place | None = None,
) -> ToolOutput:
    """Have a group of teammates work in parallel or as a chain, and wait for all of their results.

    A prompt may use {task}, {previous} (the step before's answers) and {chain_dir} (a shared directory).
    """
    if tasks and chain:
        raise PikitError("Give tasks or chain, not both. A step of a chain may be {parallel: [...]}.")
    if not (tasks or chain or task.strip()):
        raise PikitError("Give tasks, a chain or a task.")
    steps = chain or [Group(parallel=tasks or [Item(prompt="{task}")])]
    groups = [step if isinstance(step, Group) else Group(parallel=[step]) for step in steps]
    items = [item for group in groups for item in group.parallel]
    _check(items, task)
    seat = await team_to_lead(session, next((item.team_name for item in items if item.team_name), None))
    # All are checked first, so that a mistake in the last does not waste the others.
    staff = [
        [
            (item, await item.member(session, seat.team))
            for item in _expanded(group, group.isolation or isolation, group.runtime or runtime)
        ]
        for group in groups
    ]
    directory = Path(tempfile.mkdtemp(prefix="pikit-chain-"))
    run, outcome = _Chain(session, seat, task, directory), "All are done."
    try:
        for number, (group, members) in enumerate(zip(groups, staff, strict=True), 1):
            if not await run.run(group, group.concurrency or concurrency, members):
                outcome = f"Step {number} of {len(groups)} did not succeed, and no later one was run."
                break
    finally:
        if not (kept := any(directory.iterdir())):
            directory.rmdir()
    return with_letters(seat.team, outcome + f" Their files are in {directory}." * kept, run.results)


def _check(items: list[Item], task: str) -> None:
    if sum(item.count for item in items) > MAX_MEMBERS:
        raise PikitError(f"One call takes at most {MAX_MEMBERS} members.")
    if not task and any("{task}" in item.prompt for item in items):
        raise PikitError("A prompt uses {task}, and no task was given.")


def _expanded(group: Group, isolation: Isolation | None, runtime: Place | None) -> list[Item]:
    items = []
    for item in group.parallel:
        inherited = {"isolation": item.isolation or isolation, "runtime": item.runtime or runtime}
        for number in range(1, item.count + 1):
            suffix = f"-{number}" * (item.count > 1)
            output = item.output and Path(item.output).with_stem(Path(item.output).stem + suffix).name
            items.append(
                item.model_copy(update={**inherited, "name": item.name and item.name + suffix, "output": output})
            )
    return items
