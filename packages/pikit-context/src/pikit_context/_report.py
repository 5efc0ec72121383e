"""`/context`, as text that fits 80 columns."""

import asyncio
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pikit_core import one_line, plural, short_count

from ._breakdown import CATEGORIES, Breakdown, Json, owner_of
from ._settings import ContextSession, Savings
from ._window import window_of

_CHARS_PER_TOKEN = 4
_WIDTH = 76
_LISTED = 8
_LARGEST = 5
_SOURCES = (
    "ctx.sessionManager.buildSessionProjection",
    "ctx.getSystemPrompt",
    "pi.getAllTools",
    "pi.getActiveTools",
    "pi.getCommands",
)


async def report(session: ContextSession) -> str:
    projection, prompt, tools, active, commands = await asyncio.gather(*map(session.call, _SOURCES))
    parts = Breakdown(projection["messages"], prompt, tools, active, commands)
    window = await window_of(session)
    # Before the first reply, Pi's figure leaves out the system prompt and the tools.
    counted = window.used if parts.roles["assistant"] else None
    used = counted or round(parts.categories.total() / _CHARS_PER_TOKEN)
    scale = used / max(parts.categories.total(), 1)
    blocks = (
        _gauge(str(session.model or "no model"), used, window.size, window.reserve, exact=bool(counted)),
        _by_category(parts, scale),
        _by_extension(parts, scale),
        _largest(parts, scale),
        await _session_facts(session, parts),
        _names("Active tools", [tool for tool in tools if tool["name"] in active], ""),
        _names("Tools on demand, at no cost until found", _deferred(tools, active), ""),
        _names("Commands", commands, "/"),
    )
    return "\n\n".join(text for block in blocks if (text := "\n".join(block)))


def _gauge(model: str, used: int, window: int, reserve: int, *, exact: bool) -> Iterator[str]:
    amount = f"{'' if exact else 'about '}{short_count(used)}"
    if not window:
        yield f"Context: {amount} tokens, {model}"
        return
    yield f"Context: {amount} of {short_count(window)} tokens ({used / window:.0%}), {model}"
    reserve = max(0, min(reserve, window - used))
    full = min(_WIDTH, max(1, round(_WIDTH * used / window)))
    held = min(_WIDTH - full, round(_WIDTH * reserve / window))
    yield "█" * full + "·" * (_WIDTH - full - held) + "░" * held
    legend = f"█ used {short_count(used)}   · free {short_count(max(0, window - used - reserve))}"
    yield legend + (f"   ░ reserve {short_count(reserve)}, where Pi compacts" if reserve else "")


def _bar(share: float, width: int) -> str:
    eighths = max(1, round(share * width * 8))
    return "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()


def _by_category(parts: Breakdown, scale: float) -> Iterator[str]:
    yield "By category (estimated)"
    for name in CATEGORIES:
        if size := parts.categories[name]:
            share = size / parts.categories.total()
            yield f"  {name:<22}{short_count(size * scale):>6}{share:>6.0%}  {_bar(share, 32)}"


def _by_extension(parts: Breakdown, scale: float) -> Iterator[str]:
    columns = ("tools", "prompt", "messages")
    yield f"{'By extension':<22}" + "".join(f"{column:>9}" for column in (*columns, "in all"))
    for owner, sizes in sorted(parts.owners.items(), key=lambda each: -each[1].total()):
        figures = (short_count(size * scale) if size else "-" for size in (*map(sizes.get, columns), sizes.total()))
        bar = _bar(sizes.total() / parts.categories.total(), 16)
        yield f"  {one_line(owner, 20):<20}{''.join(f'{figure:>9}' for figure in figures)}  {bar}"


def _largest(parts: Breakdown, scale: float) -> Iterator[str]:
    if parts.results:
        yield "Largest tool results"
    for size, call in sorted(parts.results, reverse=True)[:_LARGEST]:
        yield f"  {short_count(size * scale):>6}  {one_line(call, _WIDTH - 10)}"


async def _session_facts(session: ContextSession, parts: Breakdown) -> list[str]:
    total, saved, roles = await session.usage(), session.state(Savings, lasting=True), parts.roles
    lines = [
        "Session",
        f"  In the window: {plural(roles['user'], 'prompt')}, {plural(roles['assistant'], 'turn')}, "
        f"{plural(roles['toolResult'], 'tool result')}",
        f"  Tokens so far: {short_count(total.input + total.cache_write)} in, {short_count(total.output)} out, "
        f"{short_count(total.cache_read)} from the cache; ${total.cost.total:.2f}",
    ]
    if saved.characters > 0:
        lines.append(
            f"  The guard cut {short_count(saved.characters / _CHARS_PER_TOKEN)} tokens: "
            f"{plural(saved.shortened_outputs, 'output')}, {plural(saved.limited_reads, 'long read')}, "
            f"{plural(saved.duplicate_reads, 'repeated read')}"
        )
    return lines


def _deferred(tools: Sequence[Json], active: Sequence[str]) -> list[Json]:
    return [tool for tool in tools if tool["exposure"] == "deferred" and tool["name"] not in active]


def _names(title: str, items: Iterable[Json], prefix: str) -> Iterator[str]:
    groups = defaultdict(list)
    for item in items:
        group = {"skill": "skills", "prompt": "prompts"}.get(item.get("source", "")) or owner_of(item)
        groups[group].append(prefix + item["name"])
    if groups:
        yield f"{title} ({sum(map(len, groups.values()))})"
    for group, names in groups.items():
        stems = {name.partition("_")[0] for name in names}
        listed = f"{len(names)} {stems.pop()}_* tools" if len(stems) == 1 and len(names) > _LISTED else " ".join(names)
        text = one_line(f"{group}: {listed}", 400)
        yield from textwrap.wrap(text, _WIDTH, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
