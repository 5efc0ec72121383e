import asyncio
import json

import pytest

from pikit_core import Model, ModelRef, PikitError
from pikit_core.testing import call, eventually, fail, say
from pikit_subagents._fusion.panel import choose_seats

FIND = call("tool_search", query="workflow fusion")
VERDICT = {
    "consensus": ["It is slow"],
    "blind_spots": ["Nobody measured"],
    "final_answer": "Add an index.",
    "contributions": [{"panelist": "A", "rating": "decisive", "why": "Read the plan."}],
    "deliberation": "changed",
    "versus_baseline": "The panel was better.",
}


async def test_a_workflow_chains_parallel_steps_within_its_limit_and_a_failed_one_returns_what_it_has(family):
    first = family.hold("one {task}")
    family.task("A", first)
    steps = [
        {"parallel": [{"prompt": f"{name} {{task}}", "name": name.lower()} for name in "ABC"]},
        {"prompt": "Sum up: {previous}"},
    ]
    running = asyncio.create_task(family.do(FIND, call("workflow", task="T", steps=steps, concurrency=1)))
    await eventually(
        lambda: family.pi and any("◐ a: running" in str(each) for each in family.pi.seen("tool_execution_update"))
    )
    assert len(await eventually(family.children)) == 1
    first.until.set()
    _, result = await running
    assert result.startswith("All 2 steps are done.")
    assert family.children("Sum up")[0].last == "Sum up: ## a\none {task}\n\n## b\nre: B T\n\n## c\nre: C T"
    await family.do()
    assert len(family.heard) == 4
    family.task("bad", fail(400, "broken"))
    steps = [{"parallel": [{"prompt": "good"}, {"prompt": "bad"}]}, {"prompt": "never"}]
    checked, result = await family.do(
        call("workflow", steps=[*steps, {"prompt": "x", "model": "nope"}]), call("workflow", steps=steps)
    )
    assert "no model nope" in checked
    assert "Step 1 of 2 did not succeed" in result
    assert sorted(status for _, status, _ in family.heard[4:]) == ["done", "failed"]
    assert len(family.children()) == 6


async def test_esc_stops_a_workflow_and_keeps_its_finished_steps(family):
    family.task("slow", family.hold())
    running = asyncio.create_task(family.do(FIND, call("workflow", steps=[{"prompt": "quick"}, {"prompt": "slow"}])))
    await eventually(lambda: family.children("slow"))
    await family.pi.abort()
    await running
    await eventually(lambda: any('status=\\"stopped' in json.dumps(each) for each in family.pi.seen("message_end")))
    await family.do()
    assert [status for _, status, _ in family.heard] == ["done", "stopped"]


class Panel:
    """Three providers' models, of which gamma's fails; the replies go by role."""

    def __init__(self, family):
        self.family = family
        self.scouted = "The query is in db.py"
        for name, price in {"alpha": 30, "beta": 20, "gamma": 10, "old": 99}.items():
            family.sandbox.add_model(
                f"{name}-model", provider=name, cost={"input": 1, "output": price, "cacheRead": 0, "cacheWrite": 0}
            )
        family.sandbox.configure(
            enabledModels=["alpha/*", "beta/*", "gamma/*"], defaultProvider="alpha", defaultModel="alpha-model"
        )
        family.sandbox.run("git", "init")
        family.model.rules.insert(0, self._reply)

    def requests(self, role):
        return [request for request in self.family.children() if role in request.system]

    def _reply(self, request):
        if "You are a scout" in request.system:
            return say(self.scouted)
        if "You are the judge" in request.system:
            return say(json.dumps(VERDICT))
        if "several experts" not in request.system:
            return None
        if request.model == "gamma-model":
            return fail(400, "gamma is down")
        attempts = call("ls") + call("write", path="a", content="") + call("bash", command="touch b")
        return say(f"As {request.model}, I say: index it.") if request.roles[-1] == "tool" else attempts


async def test_fusion_scouts_asks_a_panel_that_cannot_write_and_judges_blind(family):
    panel = Panel(family)
    _, result = await family.do(FIND, call("fusion", prompt="Why slow?", baseline=True))
    members = [each for each in panel.requests("several experts") if each.roles[-1] == "user"]
    assert sorted((each.model, "db.py" in each.last) for each in members) == [
        ("alpha-model", False),
        ("alpha-model", True),
        ("beta-model", True),
        ("gamma-model", True),
    ]
    (judge,) = panel.requests("You are the judge")
    assert {each.body["reasoning_effort"] for each in (*members, judge)} == {"high"}
    assert judge.last.count('<answer from="Panelist') == 2
    assert "beta" not in judge.last
    assert '<answer from="Baseline">' in judge.last
    assert sorted(file.name for file in family.sandbox.project.iterdir()) == [".git"]
    for part in (
        "## Final answer\nAdd an index.",
        "Nobody measured",
        "changed the answer",
        "decisive",
        "panel was better",
    ):
        assert part in result
    assert "| beta/beta-model | done | 3 | 0 |" in result
    assert "gamma is down" in result
    assert not family.heard


async def test_the_fusion_command_and_its_variables(family):
    panel = Panel(family)
    panel.scouted = "NO_RELEVANT_CONTEXT"
    family.sandbox.env |= {"PI_FUSION_PANEL": "beta-model, old/old-model", "PI_FUSION_JUDGE": "old-model"}
    pi = await family.start()
    assert "Add an index." in await pi.output_of("/fusion Is P NP?")
    assert {(each.model, each.texts("user")[0]) for each in panel.requests("several experts")} == {
        ("beta-model", "Is P NP?"),
        ("old-model", "Is P NP?"),
    }
    assert panel.requests("You are the judge")[0].model == "old-model"
    await eventually(lambda: pi.seen("message_end"))
    await family.do()
    assert "Add an index." in "".join(family.parents[-1].texts())


async def test_fusion_options_and_a_judge_that_fails(family):
    panel = Panel(family)
    family.model.rules.insert(
        0, lambda request: fail(400, "no judging") if "You are the judge" in request.system else None
    )
    seats = [{"model": "beta-model", "thinkingLevel": "low"}, "alpha-model"]
    _, result = await family.do(
        FIND, call("fusion", prompt="Why?", panel=seats, judge="old", scout=False, blindJudge=False)
    )
    assert not panel.requests("You are a scout")
    assert {(each.model, each.body["reasoning_effort"]) for each in panel.requests("several experts")} == {
        ("beta-model", "low"),
        ("alpha-model", "high"),
    }
    judges = panel.requests("You are the judge")
    assert [each.model for each in judges] == ["old-model", "beta-model", "alpha-model"]
    assert "(beta/beta-model)" in judges[0].last
    assert "No judge gave a verdict" in result
    assert "As beta-model, I say" in result
    # Five agents so far, which leaves room for one panelist.
    family.sandbox.configure(subagents={"maxCount": 6})
    [result] = await family.do(call("fusion", prompt="Why?", panel=seats, scout=False))
    assert (result.count("I say: index it"), result.count("Not asked")) == (1, 1)


def test_a_panel_is_diverse_and_keeps_out_the_excluded_and_the_extravagant():
    prices = {"a/big-2": 20, "a/small-2": 5, "a/pro-2": 200, "b/one-1": 10, "c/only-1": 8}
    models = [Model(provider=name[0], id=name[2:], cost={"output": price}) for name, price in prices.items()]

    def chosen(**environment):
        return [
            seat.model
            for seat in choose_seats(
                models, ModelRef(provider="a", id="big-2"), None, environment, None, None, "high", print
            )[0]
        ]

    assert chosen() == ["a/big-2", "b/one-1", "c/only-1"]
    assert chosen(PI_FUSION_EXCLUDE="ONLY") == ["a/big-2", "b/one-1", "a/small-2"]
    with pytest.raises(PikitError, match="needs two models"):
        chosen(PI_FUSION_EXCLUDE="a/,b/")


async def test_btw_sees_everything_while_pi_is_busy_and_leaves_no_trace(family):
    busy = family.hold("done at last")
    family.model.script(busy)
    pi = await family.start()
    running = asyncio.create_task(pi.run("The word is swordfish"))
    await eventually(lambda: family.parents)
    await pi.prompt("/btw what is the word?")
    await pi.prompt("/btw + spell it")
    await pi.notice("btw: spell it\nre: spell it")
    assert family.children()[-1].texts("user") == ["The word is swordfish", "what is the word?", "spell it"]
    assert "write" not in family.children()[-1].tools
    busy.until.set()
    await running
    await family.do()
    assert family.parents[-1].texts("user", "assistant") == ["The word is swordfish", "done at last", "go"]
