"""/review, /simplify and `pikit review`, on local changes."""

import json
import re
import threading

import pytest

from pikit_core.testing import Reply, call, eventually, fail, say

alone = pytest.mark.alone


async def test_findings_are_verified_merged_and_stay_dismissed(project):
    reviewers = project.reviewers
    project.write({"cart.py": project.cart()})
    reviewers.claim("Tax is doubled", 11, priority="P2")
    reviewers.claim("The rate is wrong", 10, priority="P0")
    reviewers.claim("price is undefined", 10)
    reviewers.claim("Outside the diff", 20)
    reviewers.claim("Step 30 is gone", 30, side="old", priority="P3")
    reviewers.same, reviewers.refuted = {"Tax is doubled": "The rate is wrong"}, {"price is undefined"}
    assert (await project.type("/review")).split("\n")[:4] == [
        "Reviewed 1 file of the uncommitted changes: 2 findings (1 P0, 1 P3).",
        "  P0 cart.py:10  The rate is wrong",
        "  P3 cart.py:30 (old)  Step 30 is gone",
        "Left out: 1 refuted on a second look.",
    ]
    finders = reviewers.requests("report_finding")
    assert {*finders[0].tools} == {"read_diff", "read_file", "search_code", "report_finding"}
    assert len({each.system for each in finders}) == 2
    assert any("it has: 7-14, 28-33." in each for each in finders[-1].texts("tool"))

    await eventually(lambda: project.pi.seen("message_end"))
    await project.pi.run("what did it find?")
    main = next(each for each in project.sandbox.model.requests if "bash" in each.tools)
    assert "P0 cart.py:10: The rate is wrong" in "".join(main.texts("user"))
    assert "report_finding" not in main.tools

    await project.type("/review-tui", "Dismiss", "Edit", "My words.", "Decide later")
    # On a branch, two lines further down, in another Pi; and once in other words.
    project.git("checkout", "-b", "work")
    project.commit({"cart.py": project.cart(top="import a\nimport b\n")})
    reviewers.claims, reviewers.same = [], {"Twice the levy": "The rate is wrong"}
    reviewers.claim("tax is DOUBLED!", 13)
    reviewers.claim("Twice the levy", 12)
    reviewers.claim("Another fault in that line", 12)
    await project.start()
    output = await project.type("/review")
    assert "work against main: 1 finding (1 P1).\n  P1 cart.py:12  Another fault" in output
    assert "Left out: 1 dismissed before." in output

    project.git("branch", "old-12.x")
    await project.type("/review old-12.x")
    for part in ("old", "12"):
        assert f"There is no review of {part}" in await project.type(f"/review-tui {part}")

    await project.type("/review-tui work", "Approve", True)
    await eventually(lambda: any("Fix these findings" in each.last for each in project.sandbox.model.requests))
    assert "1 finding (1 P1)" in await project.type("/review")


@alone
async def test_a_large_diff_is_read_whole_side_by_side_and_gaps_are_named(project):
    model, reviewers = project.sandbox.model, project.reviewers
    files = {f"src/{number}.py": f"mark_{number} = 0\n" * 20 for number in range(20)}
    project.write({**files, "long.py": "".join(f"long_{n} = 0\n" for n in range(500)), "x.lock": "1", "b": b"\0"})
    project.sandbox.configure(review={"partChars": 4000, "maxConcurrent": 3, "exclude": ["*.lock"]})
    together = threading.Event()

    def reply(request):
        if len(model.requests) >= 2:
            together.set()
        paths = [each for each in reviewers.paths(request) if each != "src/7.py"]
        return (
            say("Fine.") if "tool" in request.roles else Reply(calls=(("read_diff", {"paths": paths}),), until=together)
        )

    model.rules.insert(0, reply)
    assert (await project.type("/review uncommitted the marks")).split("\n") == [
        "Reviewed 20 of 23 files of the uncommitted changes: no findings.",
        "Skipped (binary, or over 4 MiB): b",
        "Skipped (excluded): x.lock",
        "NOT fully reviewed (a reviewer did not read it, or was not allowed to): src/7.py",
    ]
    shown = [each.last for each in model.requests if each.roles[-1] == "tool"]
    assert sorted(re.findall(r"long_(\d+)", "".join(shown))) == sorted([*map(str, range(500))] * 2)
    assert "".join(shown).count("mark_") == 19 * 20 * 2
    assert max(map(len, shown)) < 4500
    assert all("the marks" in each.texts("user")[0] for each in model.requests)
    assert any("yet to review" in each.last for each in model.requests)


@alone
async def test_models_that_answer_in_json_fail_or_go_past_a_limit(project):
    model, reviewers = project.sandbox.model, project.reviewers
    project.sandbox.configure(retry={"enabled": False})
    project.sandbox.add_model("dear", cost={"input": 1e5, "output": 0, "cacheRead": 0, "cacheWrite": 0})
    project.write({"cart.py": project.cart()})
    claims = [{"path": "cart.py", "line": 20, "priority": 2, "title": "Far\naway", "body": "\x1b[2J", "extra": 1}]

    def in_json(request):
        if "judge_finding" in request.tools:
            return say(json.dumps({"verdicts": reviewers.verdicts(request)}))
        answers = ['{"findings": [{"path": ', f"Here:\n```json\n{json.dumps({'findings': claims})}\n```"]
        return say(answers[request.roles.count("user") - 1]) if "tool" in request.roles else None

    model.rules.insert(0, in_json)
    assert "1 finding (1 P2).\n  P2 cart.py  Far away\n" in await project.type("/review")
    assert project.findings()["Far away"].body == "At line 20: \\x1b[2J"

    model.rules[0] = lambda _request: fail(401, "no such key")
    assert re.search("Nothing of the uncommitted changes was reviewed: .*no such key", await project.type("/review"))
    assert [*project.findings()] == ["Far away"]

    reviewers.claim("Tax is doubled", 11)
    model.rules[0] = lambda request: fail(401) if "judge_finding" in request.tools else None
    assert "Tax is doubled [unverified]" in await project.type("/review")

    model.rules[0] = lambda _request: call("read_diff", paths=["cart.py"])
    assert "reached review.maxCost, which is $25" in await project.type("/review . --model dear")
    assert "Usage: /review" in await project.type("/review --help")

    project.sandbox.on_close((never := threading.Event()).set)
    model.rules[0] = lambda _request: Reply("late", until=never)
    project.sandbox.configure(review={"maxMinutes": 0.002})
    assert "ran past review.maxMinutes" in await project.type("/review")


async def test_simplify_has_three_reviewers_at_once_and_then_the_agent_edits(project):
    model = project.sandbox.model
    project.sandbox.install()
    assert "nothing to simplify" in project.sandbox.run("pi", "-p", "/simplify").stderr
    project.write({"cart.py": project.cart()})
    project.reviewers.claim("Inline the total", 10, body="It is used once.")
    all_three = threading.Event()

    def hold(request):
        if len(model.requests) >= 2:
            all_three.set()
        reply = project.reviewers.reply(request)
        return reply and Reply(reply.text, reply.calls, until=all_three)

    model.rules.insert(0, hold)
    model.script(call("write", path="cart.py", content="simple\n"), "I inlined it.")
    result = project.sandbox.run("pi", "-p", "/simplify memory use")
    assert (result.stdout, (project.root / "cart.py").read_text()) == ("I inlined it.\n", "simple\n")
    assert len({each.system for each in model.requests[:3]}) == 3
    assert all("memory use" in "".join(each.texts("user")) for each in model.requests)
    assert "".join(model.requests[-1].texts("user")).count("cart.py:10: Inline the total\nIt is used once.") == 1


async def test_the_command_line_needs_no_registration_and_says_by_its_exit_code(project):
    def run(*arguments):
        return project.sandbox.run("pikit", "review", *arguments, check=False)

    assert json.loads(run("--json").stdout)["findings"] == []
    project.sandbox.install()
    project.write({"cart.py": project.cart()})
    project.reviewers.claim("Tax is doubled", 11)
    result = run("uncommitted", "--json", "--fail-on", "p1", "--focus", "money")
    (finding,) = json.loads(result.stdout)["findings"]
    assert (result.returncode, finding["lines"], finding["verified"]) == (
        3,
        {"side": "new", "first": 11, "last": 11},
        True,
    )
    result = run("nope")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("pikit: There is no branch or commit nope.")


@alone
async def test_esc_reload_and_the_screen(project, github):
    model, reviewers = project.sandbox.model, project.reviewers
    reviewers.claim("Tax is [b]doubled", 11, priority="P0")
    reviewers.claim("Naming", 10, priority="P3")
    project.sandbox.install()
    held = threading.Event()
    project.sandbox.on_close(held.set)
    model.rules.insert(0, lambda _request: Reply("late", until=held))
    terminal = project.sandbox.terminal()
    await terminal.shows("default")
    await terminal.submit(f"/review {github.url} ")
    await terminal.shows("Reading acme/app#7: 0 of 2 done")
    await eventually(lambda: len(model.requests) == 2)
    terminal.press("Escape")
    await terminal.hides("Reading acme")
    await terminal.submit(f"/review {github.url} once more")
    await eventually(lambda: len(model.requests) == 4)
    await terminal.submit("/reload ")
    await terminal.shows("Reloaded")
    model.rules.pop(0)
    await terminal.submit(f"/review {github.url} again")
    await terminal.shows("2 findings")
    await terminal.submit("/review-tui 7")
    await terminal.shows("2 open", "Tax is [b]doubled", "▶+   11| tax = total * 2")
    terminal.press("s")
    await terminal.shows("Only approved findings")
    terminal.press("e")
    await terminal.shows("Ctrl+S saves")
    terminal.type("Sad: ")
    await terminal.shows("Sad: It goes wrong.")
    terminal.press("C-s")
    await terminal.shows("a approve")
    terminal.type("1ad")
    await terminal.shows("1 approved · 1 dismissed")
    terminal.press("s")
    await terminal.shows("Post 1 comment to")
    assert github.comments == []
    terminal.press("Enter")
    await terminal.shows("Posted 1 comment")
    assert github.comments[-1]["body"].endswith("**P1:** Tax is [b]doubled\n\nSad: It goes wrong.")
