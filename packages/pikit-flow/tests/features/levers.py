"""What a person does in the terminal, as commands that can be sent over RPC; and a tool that ends the run."""

import asyncio
import os
import sys
import time

from pikit_core import AgentSpec, Feature, Session, ToolOutput
from pikit_core.testing import go_back

feature = Feature("levers")
feature.command("go-back")(go_back)


@feature.command("refresh")
async def refresh(session, _text):
    """As /reload"""
    await session.call("ctx.reload")


@feature.command("host")
async def host(_session, _text):
    """Its process id, and whether it has loaded flow"""
    return f"{os.getpid()} {'pikit_flow' in sys.modules}"


@feature.command("quick-loop")
async def quick_loop(session, text):
    """SECONDS AGE PROMPT: a loop faster or older than /loop would make"""
    seconds, age, prompt = text.split(maxsplit=2)
    loop = {"number": 1, "prompt": prompt, "seconds": float(seconds), "started": time.time() - float(age)}
    await session.call("pi.appendEntry", "pikit.flow.loops", {"loops": [loop], "lastNumber": 1})
    await session.call("ctx.reload")


@feature.command("send")
async def send(session, text):
    """As an extension's own prompt"""
    await session.send(text)


@feature.command("submit")
async def submit(session, text):
    """As a person does in a browser"""
    await session.submit(text)


@feature.command("slow")
async def slow(session, _text):
    """Runs until there is a file `release`"""
    session.show("slow began")
    while not (session.cwd / "release").exists():  # noqa: ASYNC110
        await asyncio.sleep(0.01)


@feature.command("expect")
async def expect(session, text):
    """As a feature does while its child works; with a text, the child's result"""
    session.expect(not text)
    if text:
        await session.deliver(text, receipt=text)


@feature.tool()
async def halt() -> ToolOutput:
    """End the run."""
    return ToolOutput("halted", stop=True)


@feature.tool()
async def child(session: Session) -> None:
    """Run a child agent."""
    async with session.agent(AgentSpec(name="child", tools=["bash"])) as agent:
        await agent.run("child's job")
