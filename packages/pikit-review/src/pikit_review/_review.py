"""/review."""

import hashlib
import re
from pathlib import Path

from pikit_core import PikitError, checkout_of, clip, plural

from ._activity import working
from ._change import Change
from ._crew import Crew
from ._diff import readable
from ._find import find
from ._findings import Review
from ._local import git_at
from ._merge import merge, recognise, without_repeats
from ._report import in_full, summary
from ._settings import ReviewSession
from ._store import Store
from ._targets import CURRENT, UNCOMMITTED, resolve
from ._verify import verify

RECORD = "run"
_LENSES = {
    "behaviour": "code that does not do what it is meant to. Wrong conditions and bounds, cases that are not "
    "handled, callers and stored data that the change breaks, and tests that could not fail.",
    "safety": "what goes wrong under stress or attack. Unchecked input, missing authorisation, leaked secrets, lost "
    "or corrupted data, races, swallowed errors, resources that are not released, and work that grows without bound.",
}
_TOLD_CHARS = 20_000
_USAGE = "Usage: /review [--model NAME] [uncommitted | BRANCH | BASE..BRANCH | URL | NUMBER] [FOCUS]"


async def command(session: ReviewSession, text: str) -> str:
    """Review a pull or merge request, a branch, or the uncommitted changes"""
    target, focus, model = parse(text)
    async with working(session):
        change = await resolve(session.cwd, target or CURRENT)
        crew = await Crew.gather(session, change, model)
        review = await _review(session, crew, focus)
    findings = session.shared(Store).findings(review.key)
    await session.record(RECORD, review.key)
    if not (pending := [each for each in findings if each.pending]):
        return summary(review, findings)
    told = f"A review of {review.label} found these. Act on them only if the user asks.\n\n{in_full(pending)}"
    receipt = "review:" + hashlib.sha256(" ".join(sorted(each.id for each in pending)).encode()).hexdigest()
    shown = f"The agent has been told of {plural(len(pending), 'finding')}."
    session.spawn(session.deliver(clip(told, _TOLD_CHARS), receipt=receipt, wake=False, shown=shown))
    return f"{summary(review, findings)}\n/review-tui approves, dismisses, edits and submits."


def parse(text: str) -> tuple[str, str, str | None]:
    """The target, the focus, and the model, which may be named before or after the target."""
    named = re.match(r"(\S+\s+)??--model(?:=|\s+)(\S+)\s*", text)
    rest = f"{named[1] or ''}{text[named.end() :]}" if named else text
    target, focus, *_ = [*rest.split(maxsplit=1), "", ""]
    if target.startswith("-") or focus == "--model":
        raise PikitError(_USAGE)
    return target, focus, named[2] if named else None


async def complete(session: ReviewSession, _prefix: str) -> list[str]:
    git = git_at(session.cwd)
    names = git and await git.maybe("for-each-ref", "--sort=-committerdate", "--format=%(refname:short)", "refs/heads")
    return [UNCOMMITTED, *readable(names or "").split()]


def place_of(cwd: Path) -> str:
    return readable(str(checkout_of(cwd).root))


def _project_of(change: Change) -> str:
    return readable(str(checkout_of(change.root).repository)) if change.root else change.key.rpartition("/")[0]


async def _review(session: ReviewSession, crew: Crew, focus: str) -> Review:
    change, store = crew.change, session.shared(Store)
    project = _project_of(change)
    claims = without_repeats(await find(crew, _LENSES, focus))
    earlier = [each for each in store.earlier(change.key, project) if each.path in change.by_path]
    known = recognise(claims, earlier, change.by_path)
    dismissed = {each.id for each in earlier if each.status == "dismissed"}
    verdicts = await verify(crew, [each for each in claims if known.get(each.id) not in dismissed], earlier)
    findings, refuted = merge(claims, verdicts, known, earlier)
    review = Review(
        key=change.key,
        label=change.label,
        url=change.url,
        files=len(change.files),
        skipped=crew.skipped,
        missed=crew.missed,
        rejected=refuted,
        cost=crew.cost,
    )
    store.save(review, project, place_of(session.cwd), findings, change.by_path)
    return review
