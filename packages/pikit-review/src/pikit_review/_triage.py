"""/review-tui: deciding about each finding, and submitting the approved ones."""

import re
from collections.abc import Sequence

from pikit_core import PikitError, Question, one_line, plural, printable
from pikit_core.prompting import prompt

from . import _posting
from ._activity import show_progress
from ._findings import MAX_BODY_CHARS, Finding, Review
from ._forges import forge_at
from ._report import headline, in_full, summary
from ._review import RECORD, place_of
from ._settings import ReviewSession
from ._store import Store

_APPROVE, _DISMISS, _EDIT, _SKIP, _FINISH = "Approve", "Dismiss", "Edit", "Decide later", "Finish"
_MAX_LISTED = 10


async def command(session: ReviewSession, text: str) -> str:
    """Approve, dismiss, edit and submit the last review's findings"""
    store = session.shared(Store)
    review = await _chosen(session, text)
    if not store.findings(review.key):
        return f"The review of {review.label} has no findings."
    if session.at_terminal:
        submit = await session.screen("pikit_review._screen:Triage", store, review, text="")
    else:
        submit = await _ask_about_each(session, review)
    if submit and any(each.status == "approved" for each in store.findings(review.key)):
        return await (_post if review.url else _fix)(session, review)
    return summary(review, store.findings(review.key))


async def complete(session: ReviewSession, _prefix: str) -> list[str]:
    return [each.label for each in session.shared(Store).made_in(place_of(session.cwd))]


async def _chosen(session: ReviewSession, text: str) -> Review:
    """The one that is named; else this conversation's last; else the last in this checkout."""
    store = session.shared(Store)
    here = store.made_in(place_of(session.cwd))
    matches: Sequence[Review | None]
    if "://" in text:
        matches = [store.review(forge_at(text).url.lower())]
    elif text:
        word = re.compile(rf"(?<![\w.-]){re.escape(text.lstrip('#!'))}(?![\w./-])")
        matches = [each for each in here if word.search(each.label)]
    else:
        matches = [*map(store.review, (await session.records(RECORD))[-1:]), *here]
    if found := next(filter(None, matches), None):
        return found
    known = f" There are reviews of: {'; '.join(each.label for each in here[:_MAX_LISTED])}." * bool(here)
    raise PikitError(f"There is no review{f' of {text}' * bool(text)} here. Run /review first.{known}")


async def _ask_about_each(session: ReviewSession, review: Review) -> bool:
    """For a user who is not at the terminal. Returns whether to go on and submit."""
    store = session.shared(Store)
    for finding in (each for each in store.findings(review.key) if each.pending):
        while True:
            options = (_APPROVE, _DISMISS, _EDIT, _SKIP, _FINISH)
            answer = await session.choose(headline(finding), options, _described(finding))
            if answer.value != _EDIT:
                break
            edit = await session.ask(Question("input", "The comment's new text", "review", initial=finding.body))
            if body := printable(str(edit.value)).strip() if edit else "":
                if len(body) > MAX_BODY_CHARS:
                    session.notify(f"A comment may have {MAX_BODY_CHARS:,} characters.", "warning")
                else:
                    finding = store.change(review.key, finding.id, body=body, edited=True)
        if not answer or answer.value == _FINISH:
            return bool(answer)
        status = {_APPROVE: "approved", _DISMISS: "dismissed", _SKIP: "open"}[str(answer.value)]
        store.change(review.key, finding.id, status=status, **(finding.words if status == "approved" else {}))
    return True


def _described(finding: Finding) -> str:
    return "\n\n".join(filter(None, (finding.body, "\n".join(map(str, finding.excerpt)))))


async def _post(session: ReviewSession, review: Review) -> str:
    store, forge = session.shared(Store), forge_at(str(review.url))
    try:
        show_progress(session, f"Checking the findings against {forge.label}")
        arrived = await _posting.settle(store, review.key, forge)
        plan = await _posting.plan(forge, [each for each in store.findings(review.key) if each.status == "approved"])
        show_progress(session, None)
        notes = [f"{plural(arrived, 'comment')} of an earlier attempt had arrived."] * bool(arrived)
        notes += [f"Held back, as its lines are no longer in the diff: {headline(each)}" for each in plan.stale]
        if not plan.comments:
            return "\n".join([*notes, "There is nothing more to post."])
        titles = [f"{plan.approved[each.id].priority} {plan.approved[each.id].title}" for each in plan.comments]
        listed = [one_line(each, 100) for each in titles[:_MAX_LISTED]] + ["…"] * (len(titles) > _MAX_LISTED)
        question = f"Post {plural(len(titles), 'comment')} to {forge.url} in your name?"
        if not await session.confirm(question, "\n".join([*listed, *notes[:_MAX_LISTED]])):
            return "Nothing was posted. Your decisions are kept."
        show_progress(session, f"Posting to {forge.label}")
        return "\n".join([await _posting.post(store, review.key, plan), *notes])
    finally:
        show_progress(session, None)


async def _fix(session: ReviewSession, review: Review) -> str:
    """Local changes have nowhere to be posted, so their findings go to the agent."""
    store = session.shared(Store)
    approved = [each for each in store.findings(review.key) if each.status == "approved"]
    if not await session.confirm(f"Have the agent fix {plural(len(approved), 'finding')}?"):
        return "Nothing was handed over. Your decisions are kept."
    await prompt(
        session,
        f"Fix these findings from a review of {review.label}. Check first that this code is what is checked out, "
        f"and say so if it is not. Paths start at the top of the repository.\n\n{in_full(approved)}",
    )
    for finding in approved:
        store.change(review.key, finding.id, status="submitted")
    return f"Handed {plural(len(approved), 'finding')} to the agent."
