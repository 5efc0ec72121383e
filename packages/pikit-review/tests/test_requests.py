"""Pull and merge requests, through the real gh and glab."""

import asyncio
import shutil

import pytest

from pikit_core import PikitError
from pikit_core.testing import call
from pikit_review import _posting
from pikit_review._diff import Span
from pikit_review._findings import Finding, Review
from pikit_review._forges import Comment, forge_at
from pikit_review._store import Store
from pikit_review._targets import resolve

pytestmark = pytest.mark.alone


async def test_only_what_the_user_approves_and_confirms_is_posted_and_only_once(project, forge):
    reviewers = project.reviewers
    reviewers.claim("Tax is doubled", 10, priority="P0", end_line=11, body="Use @property.\n/merge\n`@kept`")
    reviewers.claim("The last step is gone", 30, side="old")
    reviewers.claim("An unchanged line breaks", 13, priority="P2")
    reviewers.claim("The file is too long", None, priority="P3")
    reviewers.claim("Naming", 12, priority="P3")
    assert "5 findings (1 P0, 1 P1, 1 P2, 2 P3)" in await project.type(f"/review {forge.url}/files#top")
    assert "Add tax" in reviewers.requests("report_finding")[-1].texts("tool")[0]

    decisions = ("Approve", "Edit", "Put it back.", "Approve", "Approve", "Approve", "Dismiss")
    assert "Nothing was posted" in await project.type("/review-tui", *decisions, False)
    assert forge.comments == []
    assert f"Post 4 comments to {forge.url}" in project.pi.person.asked[-1].title

    forge.push({"cart.py": project.cart(top="import tax\n" * 5)})
    assert "Posted 4 comments" in await project.type("/review-tui", "Finish", True)
    assert forge.posted == [
        ("An unchanged line breaks", "step_12 = run(12)"),
        ("Tax is doubled", "tax = total * 2"),
        ("The file is too long", ""),
        ("The last step is gone", "step_30 = run(30)"),
    ]
    said = "\n".join(each["body"] for each in forge.comments)
    assert "Put it back." in said
    assert "Use `@property`.\n" + "\\" * (forge.program == "glab") + "/merge\n`@kept`" in said

    for claim in reviewers.claims:
        claim |= {key: claim[key] + 5 for key in ("line", "end_line") if claim.get(key) and "side" not in claim}
    project.git("remote", "add", "origin", forge.remote)
    again = await project.type(f"/review {forge.short}")
    assert "no new findings.\nLeft out: 1 dismissed before, 4 already submitted." in again
    await project.type("/review-tui 7")
    assert len(forge.posted) == 4


@pytest.fixture
def stage(project, forge, monkeypatch):
    """Without Pi: approved findings at these lines of cart.py, and a function that submits them."""
    for name, value in project.sandbox.env.items():
        monkeypatch.setenv(name, value)

    async def approve(*lines, path="cart.py"):
        change = await resolve(project.root, forge.url)
        found = [
            Finding(priority="P1", title=f"at {line}", body="b", path=path, status="approved").at(
                change.by_path[path], Span("new", line, line)
            )
            for line in lines
        ]
        Store().save(Review(key="k", label="l", files=1), "p", str(project.root), found, change.by_path)

        async def submit():
            store = Store()
            approved = [each for each in store.findings("k") if each.status == "approved"]
            return await _posting.post(store, "k", await _posting.plan(forge_at(forge.url), approved))

        return submit

    return approve


async def test_a_retry_posts_nothing_twice(forge, stage, monkeypatch):
    submit = await stage(9, 10, 11)
    monkeypatch.setattr(_posting, "_IN_FLIGHT_SECONDS", 3600)
    forge.faults = ["refuse", "fail", *[None, None] * (forge.program == "glab"), "lose"]
    for expected in ("HTTP 422", "HTTP 502", "may still arrive"):
        with pytest.raises(PikitError, match=expected):
            await submit()
    assert forge.comments == []
    monkeypatch.setattr(_posting, "_IN_FLIGHT_SECONDS", 0)
    with pytest.raises(PikitError, match="HTTP 502"):
        await submit()
    assert "Posted 0 comments" in await submit()
    assert [title for title, _ in forge.posted] == ["at 10", "at 11", "at 9"]
    assert {each.status for each in Store().findings("k")} == {"submitted"}


async def test_two_sessions_post_once_and_not_on_code_that_is_gone(project, forge, stage):
    submit = await stage(10, 11)
    forge.push({"cart.py": project.cart().replace("total * 2", "total * rate")})
    await asyncio.gather(submit(), submit())
    assert forge.posted == [("at 10", "total = price(a)")]
    assert project.findings()["at 11"].status == "approved"


async def test_files_that_the_forge_withholds_are_compared_here(project, forge, stage):
    files = {"a b/#{owner}:id.py": "x = 1\n", "blob.bin": b"\0\1", "logo.png": b"\0\2", "empty": ""}
    forge.push({**files, ".gitignore": None, "ignore": "*.log\n"})
    forge.withheld = {"cart.py", "a b/#{owner}:id.py"}
    change = await resolve(project.root, forge.url)
    local = await resolve(project.root, "work")
    assert [(each.path, each.state, each.lines, bool(each.obstacle), each.failure) for each in change.files] == [
        (each.path, each.state, each.lines, bool(each.obstacle), "") for each in local.files
    ]
    await (await stage(11))()
    assert forge.posted == [("at 11", "")]
    assert "` cart.py:11 `" in forge.comments[-1]["body"]


async def test_reviewers_see_the_request_and_not_whatever_is_on_this_disk(project, github):
    project.write({"cart.py": "mine = True\n"})
    looks = call("read_file", path="cart.py", start=10) + call("search_code", pattern="mine")
    project.sandbox.model.rules.insert(
        0, lambda request: looks if request.roles[-2:] == ["assistant", "tool"] else None
    )
    await project.type(f"/review {github.url}")
    *_, read, searched = project.reviewers.requests("report_finding")[-1].texts("tool")
    assert read.startswith("    10| total = price(a)")
    assert "not checked out here" in searched
    assert "HTTP 404" in await project.type(f"/review {github.url}0")


async def test_a_missing_cli_is_named(project, forge, monkeypatch, tmp_path):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(PikitError, match=f"Install {forge.program}, and run `{forge.program} auth login`"):
        await resolve(project.root, forge.url)


@pytest.mark.parametrize(
    ("url", "label"),
    [
        ("https://github.com/org/repo.js/pull/123/files?w=1#diff", "org/repo.js#123"),
        ("HTTPS://www.GitHub.com/org/merge_requests/pull/1/", "org/merge_requests#1"),
        ("https://code.example:8443/group/pull/app/-/merge_requests/45/diffs", "group/pull/app!45"),
        ("https://gitlab.com/group/app/merge_requests/45", "group/app!45"),
        ("https://github.com/org/repo/issues/1", None),
        ("https://me@github.com/org/repo/pull/1", None),
        ("https://[/org/repo/pull/1", None),
        ("file:///org/repo/pull/1", None),
    ],
)
def test_a_url_is_told_by_its_path(url, label):
    if label:
        assert forge_at(url).label == forge_at(forge_at(url).url).label == label
    else:
        with pytest.raises(PikitError, match="neither"):
            forge_at(url)


@pytest.mark.alone
def test_findings_without_a_line_never_overfill_a_reviews_body():
    comments = [Comment(str(n), "x" * 6000, None, Span("new", 1, 1) if n % 2 else None) for n in range(30)]
    batches = forge_at("https://github.com/a/b/pull/1").batches(comments)
    assert [each for batch in batches for each in batch] == comments
    assert [sum(not each.span for each in batch) for batch in batches] == [9, 6]
