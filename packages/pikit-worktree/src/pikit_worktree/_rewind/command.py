"""`/rewind`."""

import asyncio

from pikit_core import PikitError, clip, plural

from .._settings import WorktreeSession
from .timeline import Moment, Timeline, What

_USAGE = "Use /rewind, /rewind undo, or /rewind NUMBER [files | conversation | both], where 1 is the latest turn."
_LISTED = 50
_PREVIEW_CHARS = 6000


async def rewind(session: WorktreeSession, text: str) -> str | None:
    timeline = Timeline(session)
    moments = await timeline.moments()
    chosen: tuple[Moment, What] | None
    doubts: list[str] = []
    match text.lower().split():
        case ["undo"]:
            if not (last := next((each for each in moments if each.before_rewind), None)):
                raise PikitError("This session has no rewind to undo.")
            chosen = last, last.choices[0]
            doubts = [f"That also takes back the {plural(moments.index(last), 'turn')} since."] * (
                last is not moments[0]
            )
        case _ if not moments:
            return "There is no turn to go back to."
        case [] if session.at_terminal:
            chosen = await session.screen("pikit_worktree._rewind.screen:Picker", timeline, moments, text="")
        case []:
            labels = [f"{number}. {each.label}" for number, each in enumerate(moments[:_LISTED], 1)]
            answer = await session.choose("Go back to before which turn?", labels)
            if not answer:
                return "\n".join([*labels, _USAGE]) if answer.outcome == "nobody" else None
            chosen = await _ask_what(session, timeline, moments[labels.index(str(answer.value))])
        case [number] if number.isdecimal() and 0 < int(number) <= len(moments):
            chosen = await _ask_what(session, timeline, moments[int(number) - 1])
        case [number, "files" | "conversation" | "both" as what] if number.isdecimal() and 0 < int(number) <= len(
            moments
        ):
            chosen = moments[int(number) - 1], what
        case _:
            raise PikitError(f"{_USAGE} There are {len(moments)}.")
    # Esc must not stop it half way.
    return await asyncio.shield(timeline.go(*chosen, *doubts)) if chosen else None


async def _ask_what(session: WorktreeSession, timeline: Timeline, moment: Moment) -> tuple[Moment, What] | None:
    summary, diff = await timeline.preview(moment)
    if diff:
        session.show(clip(diff, _PREVIEW_CHARS))
    answer = await session.choose(f"Restore what, to before: {moment.title}", moment.choices, summary)
    if answer.outcome == "nobody":
        session.show(f"{summary}\n{_USAGE}")
    return next(((moment, what) for what in moment.choices if answer.value == what), None)
