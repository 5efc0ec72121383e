"""What a run that was cut off had done, and had been told."""

from .._text import one_line
from ._ledger import Ledger, Run, State
from ._transcripts import read_transcript
from ._worker import Worker, answer_in


def as_ended(ledger: Ledger, worker: Worker, state: State, detail: str) -> tuple[State, str, str]:
    """The state, answer and detail to record for a run whose worker has ended so."""
    run = worker.run
    collect_receipts(ledger, run)
    # A message may have come while the ending could not be written.
    if state == "interrupted" or (state == "done" and ledger.inbox(run.id)):
        return *as_found(ledger, run), detail
    answer = "\n\n".join(worker.answers[-1:] if run.job.answer_schema else worker.answers)
    return state, answer, detail + (_withdraw_messages(ledger, run) if state == "stopped" else "")


def as_found(ledger: Ledger, run: Run) -> tuple[State, str]:
    """The state and answer of an interrupted run, which is done if it had said its last word."""
    run = ledger.get(run.id) or run
    messages = [each for each in read_transcript(run) if run.started and each.timestamp >= int(run.started * 1000)]
    unfinished = ledger.inbox(run.id) or run.job.answer_schema or run.job.isolated or _has_unfinished(ledger, run)
    done = messages and answer_in(messages[-1]) and not unfinished
    return "done" if done else "interrupted", "\n\n".join(filter(None, map(answer_in, messages)))


def collect_receipts(ledger: Ledger, run: Run) -> None:
    """For messages that reached its transcript just before it was cut off."""
    if awaited := ledger.inbox(run.id, with_receipts=True):
        heard = "\n".join(each.text for each in read_transcript(run) if each.role == "user")
        ledger.mark_read(number for number, text in awaited.items() if text in heard)


def _withdraw_messages(ledger: Ledger, run: Run) -> str:
    """They must not be acted on if it goes on later. Its task stays."""
    unread = {number: text for number, text in ledger.inbox(run.id).items() if text != run.job.prompt}
    ledger.withdraw(unread)
    return f". It never got: {'; '.join(map(one_line, unread.values()))}" * bool(unread)


def _has_unfinished(ledger: Ledger, run: Run) -> bool:
    return bool(ledger.owed(run.id, run.owner)) or any(each.active for each in ledger.children(run.id, run.owner))
