"""Core's own step: the footer, and Python answering inside Pi."""

from collections.abc import AsyncIterator

from ..testing import DemoStep, RpcPi, Sandbox


def _prepare(sandbox: Sandbox) -> None:
    sandbox.write("NOTES.md", "An untracked file, for the expert footer to count.\n")


async def _play(sandbox: Sandbox, pi: RpcPi) -> AsyncIterator[str]:
    overview = await pi.output_of("/pikit")
    assert "Not working" not in overview, overview
    yield f"> /pikit\n{overview}"
    answer = await pi.output_of("/footer expert")
    assert "expert" in answer, answer
    yield f"> /footer expert\n{answer}"


step = DemoStep(
    "Python in Pi", "/pikit shows what is installed, and /footer switches to the expert footer.", _prepare, _play
)
