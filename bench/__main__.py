"""Print the table. Arguments choose measurements by name; with none, all run."""

import asyncio
import os
import platform
import sys

from . import (
    context,
    conversation,
    core,
    edit,
    figma,
    flow,
    gate,
    linear,
    memory,
    review,
    router,
    search,
    subagents,
    team,
    usage,
    web,
    worktree,
)

MEASUREMENTS = (
    core.startup,
    core.idle,
    core.round_trip,
    conversation.resuming,
    router.failover,
    router.go_ahead,
    gate.judging,
    gate.redacting,
    subagents.children,
    team.mail,
    team.store,
    usage.totals,
    memory.memory_search,
    memory.memory_recall,
    memory.memory_startup,
    worktree.checkpoints,
    worktree.worktrees,
    review.reviews,
    web.daemon,
    web.long_session,
    web.streaming,
    context.context_savings,
    context.shortening,
    flow.rounds,
    edit.editing,
    figma.designs,
    search.reading,
    linear.linear_tools,
)


async def main(names: list[str]) -> None:
    known = {measure.__name__: measure for measure in MEASUREMENTS}
    if unknown := set(names) - known.keys():
        sys.exit(f"There is no measurement {', '.join(unknown)}. Choose from: {', '.join(known)}")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| measure | baseline | pikit | target | |\n|---|---|---|---|---|")
    for name in names or known:
        async for row in known[name]():
            verdict = {True: "met", False: "MISSED", None: ""}[row.met]
            print(f"| {row.measure} | {row.baseline} | {row.pikit} | {row.target} | {verdict} |", flush=True)


asyncio.run(main(sys.argv[1:]))
