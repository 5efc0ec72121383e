"""The story of `pikit demo`: one conversation that takes a small change from the first prompt to the bill."""

from collections.abc import AsyncIterator

from pikit_core.testing import DemoStep, Reply, Request, RpcPi, Sandbox, call, eventually, say
from pikit_review._demo import CODE
from pikit_router._demo import bill, routed
from pikit_web._demo import paired_browser

PLAN = "How would you add an average?"
DELEGATE = "Have a worker write it"
MISTAKE = "Rewrite the README"
FIX = "Fix the divisor"
REPORT = "[scripted] The worker has committed stats.py."
FIXED = CODE.replace("(len(values) - 1)", "len(values)")
_TASK = "Write average() in stats.py, and commit it."


def _prepare(sandbox: Sandbox) -> None:
    sandbox.model.rules.insert(0, _reply)


def _reply(request: Request) -> Reply | None:
    if not request.tools:
        return None
    prompts, after_tool = request.texts("user"), request.roles[-1] == "tool"
    if prompts[0] == _TASK:
        commit = call("bash", command="git add stats.py && git commit -m 'Add an average'")
        work = [call("write", path="stats.py", content=CODE), commit, say("[scripted] It is committed.")]
        return work[min(request.roles.count("assistant"), len(work) - 1)]
    if '<agent name="writer"' in prompts[-1]:
        return say(REPORT)
    if DELEGATE.lower() in prompts[-1].lower():
        start = call("subagent_create", agent="worker", name="writer", prompt=_TASK)
        return say("[scripted] A worker is on it.") if after_tool else start
    if FIX.lower() in prompts[-1].lower():
        return (
            say("[scripted] The divisor is right now.") if after_tool else call("write", path="stats.py", content=FIXED)
        )
    return None


async def _play(sandbox: Sandbox, pi: RpcPi) -> AsyncIterator[str]:
    async def command(text: str, expected: str) -> str:
        output = await pi.output_of(text)
        assert expected in output, output
        return f"> {text}\n{output.replace(str(sandbox.home), '~')}\n"

    async def prompt(text: str) -> str:
        return f"> {text}\n{(await pi.reply_to(text)).text}"

    def has_reported() -> bool:
        ends = [each for each in pi.log if each["type"] in ("message_end", "agent_settled")]
        return REPORT in str(ends) and ends[-1]["type"] == "agent_settled"

    yield f"The first model is rate-limited, so the next answers.\n{await routed(sandbox, pi, PLAN, 'backup')}\n"
    yield f"The work gets a checkout of its own.\n{await command('/worktree stats', 'stats is new')}"
    async with paired_browser(pi) as phone:
        yield f"You pair your phone, delegate, and walk away.\n{phone.report}\n{await prompt(DELEGATE)}\n"
        yield f"The worker's command waits for you, on the phone.\n{await phone.answer('Allow once')}"
    await eventually(has_reported, lambda: pi.notices)
    yield f"Answered: Allow once\n{REPORT}\n"
    yield f"You ask for something, and think better of it.\n{await prompt(MISTAKE)}"
    yield await command("/rewind 1 files", "Restored 1 file")
    yield f"A review finds the worker's mistake.\n{await command('/review', '1 finding')}{await prompt(FIX)}\n"
    # The worker's question is still open in this Pi's own dialog, which would take the first answer.
    pi.person.answer(True, True)
    yield f"The work goes home.\n{await command('/worktree finish', 'Removed the worktree')}"
    assert (sandbox.project / "stats.py").read_text() == FIXED
    yield f"The bill counts the worker and the reviewers too.\n{await bill(pi)}"


step = DemoStep(
    "One change, from prompt to bill",
    f"type /worktree stats and /web, and say “{DELEGATE.lower()}”. Answer the worker in the browser. "
    f"Then /review, “{FIX.lower()}”, /worktree finish and /usage.",
    _prepare,
    _play,
    builds_on=("router", "worktree", "gate", "subagents", "web", "review"),
)
