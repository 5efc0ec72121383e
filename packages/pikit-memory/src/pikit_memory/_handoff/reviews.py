"""Asking another agent to review a plan: by a request that it can pick up, or by running Claude Code."""

import asyncio
import re
import shutil
from pathlib import Path

from pikit_core import PikitError, agent_dir, clip, one_line, run_program
from pikit_core.secrets import HOME_CREDENTIAL_FILES, SECRET_FILES

from .._secrets import masked
from .._settings import MemorySession
from .artifacts import Artifacts, checked_slug, slug_in

DEFAULT_SECONDS, MAX_SECONDS = 600, 3600
_BRIEF = (
    "Check the plan against the code. Give a verdict (approve, revise or reject), and then what is wrong, missing or "
    "riskier than it looks, most serious first, with the files concerned. Change nothing."
)
# It may only read. In print mode it asks nobody whether to trust a project, so the project's hooks are left out.
_READ_ONLY = ("--tools", "Read,Grep,Glob", "--strict-mcp-config", "--setting-sources", "user")


def _denied() -> list[str]:
    """Its user settings may let it read anywhere. In a rule, `//` is the root, and a deny overrules any allow."""
    names = [f"//**/{name}" for name in SECRET_FILES.split()]
    in_home = [f"~/{name}" for name in (*HOME_CREDENTIAL_FILES.split(), ".ssh/**", ".gnupg/**")]
    pis_own = [f"/{agent_dir()}/{name}" for name in ("auth.json", "models.json", "mcp.json", "pikit/**")]
    return [f"Read({path})" for path in (*names, *in_home, *pis_own)]


def request_review(artifacts: Artifacts, plan: Path, reviewer: str, instructions: str) -> Path:
    slug, who = slug_in(plan), checked_slug(reviewer)
    text = [f"Plan: {plan}", f"Write the review to: {artifacts.path_for('review', slug, who)}", _BRIEF, instructions]
    path = artifacts.folder("task") / f"{slug}.review-request.{who}.md"
    title = f"Review request: {slug}"
    return artifacts.write("review_request", path, title, "\n\n".join(text), reviewer=who, plan_path=str(plan))


async def claude_review(
    session: MemorySession, reference: str, instructions: str, *, model: str | None, ask: bool, seconds: float
) -> str:
    artifacts = Artifacts.existing(session.cwd)
    plan = artifacts.matching(reference, "plan")[0]
    if not (program := shutil.which("claude")):
        raise PikitError("Claude Code (`claude`) is not on the path. Install it, or write a review request instead.")
    if model and not re.fullmatch(r"\w[\w.:/@\[\]-]{0,200}", model):
        raise PikitError("The model must be a name that Claude Code knows, such as opus.")
    if not 0 < seconds <= MAX_SECONDS:
        raise PikitError(f"The time limit must be from 1 to {MAX_SECONDS} seconds.")
    prompt = masked(f"Review this plan. {_BRIEF}\n\n{instructions}\n\n<plan>\n{artifacts.read(plan)}\n</plan>")
    if ask:
        detail = (
            f"It gets {artifacts.name_of(plan)}, can read the files in {session.cwd}, and uses your Claude account."
        )
        answer = await session.confirm(
            "Have Claude Code review this plan?", f"{detail}\n{one_line(instructions, 500)}".strip()
        )
        if not answer:
            why = "nobody is there to agree" if answer.outcome == "nobody" else "the user did not agree"
            raise PikitError(f"Claude Code was not run, because {why}.")
    session.notify(f"Claude Code is reviewing {plan.name}…")
    command = [
        program,
        "--print",
        "--output-format",
        "text",
        "--disallowedTools",
        *_denied(),
        *_READ_ONLY,
        *(["--model", model] if model else []),
    ]
    output = await run_program(command, cwd=session.cwd, stdin=prompt, timeout=seconds)
    if not (review := masked(output.strip())):
        raise PikitError("Claude Code gave no review. Run `claude` yourself to see whether you are signed in.")
    slug = slug_in(plan)
    path = artifacts.path_for("review", slug, "claude")
    await asyncio.to_thread(
        artifacts.write, "review", path, f"Review: {slug}", review, reviewer="claude", plan_path=str(plan)
    )
    return f"Saved {path}\n\n{clip(review, 30_000)}"
