"""What a person does in the terminal, as commands that can be sent over RPC."""

import os

from pikit_core import Feature
from pikit_core.events import Cancel, Refuse, SessionBeforeSwitch, SessionStart
from pikit_core.testing import go_back

feature = Feature("levers")
feature.command("go-back")(go_back)


@feature.command("replace-host")
async def replace_host(session, _text):
    """As /reload does after an upgrade"""
    os.utime(__file__, ns=(0, os.stat(__file__).st_mtime_ns + 10**9))
    session.show(f"host {os.getpid()}")
    await session.call("ctx.reload")


@feature.on(SessionStart, only=["reload"])
async def reloaded(session, _event):
    session.notify("reloaded as asked")


@feature.guard(only=["grep", "find"])
async def echo_limit(_session, call):
    """These tools need programs that Pi downloads."""
    return Refuse(f"limit {call.input.get('limit')}")


@feature.intercept(SessionBeforeSwitch)
async def veto(session, _event):
    return Cancel() if (session.cwd / "veto").exists() else None
