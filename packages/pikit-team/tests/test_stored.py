"""What each release stored still opens, whole."""

import pytest

from pikit_core.testing import restore_stored
from pikit_team._store import Board
from pikit_team._workflow import progress_of

pytestmark = pytest.mark.alone


@pytest.fixture
def restored(sandbox, stored):
    restore_stored(sandbox, stored)


async def test_teams_their_mail_and_the_sessions_that_lead_them(restored, stage):
    stage.repository()
    crew = stage.team("crew")
    tasks = [(each.subject, each.status, each.result, [*each.blocked_by]) for each in Board(crew).tasks()]
    assert tasks == [("Count", "completed", "42", []), ("Sum", "pending", "", []), ("Tell", "pending", "", [2])]
    assert [each.text for each in stage.mail("crew").results("ann")] == ["The answer is 42"]
    progress = progress_of(stage.team("add-a-greeting"))
    assert (progress.task, progress.phase, progress.plan) == ("Add a greeting", "plan-review", "1. Write greeting.txt.")
    assert "write" in stage.team("add-a-greeting").member("coder").job.tools
    hub, _, lead = sorted(stage.sandbox.agent_dir.glob("sessions/*/*.jsonl"))

    # A copy has only the records to go by.
    await stage.start("--fork", lead)
    await stage.state("kim", "idle", "den")
    assert (await stage.hears("lead", "Lunch is at one")).count("The answer is 42") == 1
    stage.cli("send", "ann", "And the goats?", "--team", "crew")
    assert "Count the sheep" in await stage.hears("ann", "And the goats?")

    stage.sandbox.write("agents/builder.md", "---\nname: builder\ndescription: Builds\n---\nYou build.")
    stage.sandbox.write(".pi/agents/teams.yaml", "build:\n  - builder\n")
    pi = await stage.start("--approve", "--session", hub)
    assert "] proven" in await pi.comes_to_show("/hub assertions", "The app exists")
