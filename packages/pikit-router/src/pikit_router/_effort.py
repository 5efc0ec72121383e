"""`/effort`."""

from pikit_core import THINKING_LEVELS, PikitError

from ._settings import PROVIDER, RouterSession


async def command(session: RouterSession, text: str) -> str | None:
    """Set how hard the model thinks: a level, or status"""
    model = next(iter(await session.models([session.model])), None) if session.model else None
    if not model:
        raise PikitError("No model is selected. Use /model.")
    if model.provider == PROVIDER:
        return "Auto chooses the effort for each turn. To fix it, pick one of its tiers in /model."
    levels, wanted = model.thinking_levels, text.lower()
    current = await session.call("pi.getThinkingLevel")
    status = f"Effort: {current}. {model} has: {', '.join(levels)}."
    if not wanted and len(levels) > 1 and session.at_terminal:
        wanted = await session.screen("pikit_router._effort_screen:Picker", levels, current, text="", max_rows=3)
    elif not wanted and len(levels) > 1:
        answer = await session.choose("Effort", levels)
        wanted = "status" if answer.outcome == "nobody" else str(answer.value or "")
    elif not wanted:
        return status
    if not wanted or wanted == "status":
        return status if wanted else None
    if wanted not in levels:
        raise PikitError(f"{model} has no effort {text}. It has: {', '.join(levels)}.")
    await session.call("pi.setThinkingLevel", wanted)
    return f"Effort: {wanted}"


def complete(_session: RouterSession, _prefix: str) -> list[str]:
    return [*THINKING_LEVELS, "status"]
