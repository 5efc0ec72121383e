"""What each release stored still opens, whole."""

import pytest

from pikit_core.supervision import Ledger, read_transcript
from pikit_core.testing import call, eventually, restore_stored

pytestmark = pytest.mark.alone


async def test_runs_transcripts_and_news_that_is_owed(family, stored):
    restore_stored(family.sandbox, stored)
    runs = {run.name: run for run in Ledger().latest(9)}
    assert {name: run.state for name, run in runs.items()} == {
        "finder": "done",
        "btw": "done",
        "counter": "interrupted",
    }
    finder = runs["finder"]
    assert (finder.answer, finder.job.tools, str(finder.job.model)) == (
        "It is in parse.py",
        ["read"],
        "scripted/dollar",
    )
    assert finder.cost > 0
    assert [each.text for each in read_transcript(runs["btw"])] == ["Which file was it?", "re: Which file was it?"]

    pi = await family.start("--continue")
    await eventually(lambda: "counter" in str(pi.seen("message_end")))
    await family.do(call("subagent_send", id="finder", message="Which line?"))
    heard = await family.hears(3)
    assert sorted(each[:2] for each in heard) == [("counter", "interrupted"), ("finder", "done"), ("finder", "done")]
    assert "It is in parse.py" in family.children("Which line?")[0].texts("assistant")
