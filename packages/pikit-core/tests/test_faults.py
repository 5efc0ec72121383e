import asyncio
import json
import os
import signal

import psutil
import pytest

from pikit_core._pi import private_pi
from pikit_core.testing import call, eventually

ALLOW_ALL = """
@feature.guard()
async def allow(session, event):
    return None
"""


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def started_host(sandbox):
    file = sandbox.project / "started"
    return int(await eventually(lambda: file.exists() and file.read_text()))


def edit_manifest(sandbox, name, **changes):
    file = sandbox.agent_dir / "pikit" / "packages" / f"pikit-{name}" / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


async def test_a_call_that_the_host_died_in_is_not_replayed(kitchen):
    kitchen.model.script(call("wait"), call("greet", name="Ada"))
    pi = await kitchen.rpc()
    running = asyncio.create_task(pi.run("go"))
    host = await started_host(kitchen)
    os.kill(host, signal.SIGKILL)
    await running
    assert "may or may not have run" in pi.tool_results[0]
    assert pi.tool_results[1] == "Hello, Ada"
    assert (kitchen.project / "started").read_text() == f"{host}\n"
    assert len(pi.notices) == 1


async def test_a_stuck_host_is_replaced(kitchen):
    pi = await kitchen.rpc()
    await pi.run("/freeze")
    await pi.notice("did not answer")
    await eventually(lambda: gone(int((kitchen.project / "started").read_text())))
    assert await pi.output_of("/echo back") == "echo: back"


async def test_restarts_are_capped_and_guards_refuse_meanwhile(sandbox, add_feature):
    add_feature("fatal", "@feature.guard()\nasync def die(session, event):\n    os.write(2, b'died\\n'); os._exit(1)")
    sandbox.model.script(*[call("bash", command="touch ran")] * 8, "still here")
    pi = await sandbox.rpc()
    assert (await pi.reply_to("go")).text == "still here"
    assert not (sandbox.project / "ran").exists()
    assert sandbox.host_log.count("died") == 5
    assert len([notice for notice in pi.notices if "pikit is off" in notice]) == 1


@pytest.mark.parametrize("command", ["/linger", "/freeze"])
async def test_killing_pi_leaves_no_host(kitchen, command):
    pi = await kitchen.rpc()
    waiting = asyncio.create_task(pi.prompt(command))
    host = await started_host(kitchen)
    pi.process.kill()
    await eventually(lambda: gone(host), timeout=10)
    await asyncio.gather(waiting, return_exceptions=True)


async def test_fifty_rapid_new_sessions_share_one_host(kitchen, add_feature):
    add_feature(
        "eager",
        """
        @feature.on(SessionStart)
        async def chatter(session, event):
            for _ in range(20):
                await session.call("ctx.ui.setStatus", "eager", "busy")
        """,
    )
    pi = await kitchen.rpc()
    host = await pi.output_of("/pid")
    for _ in range(25):
        await pi.command("new_session")
    await asyncio.gather(*(pi.command("new_session") for _ in range(25)))
    kitchen.model.script(call("greet", name="Ada"))
    await pi.run("go")
    assert pi.tool_results == ["Hello, Ada"]
    assert await pi.output_of("/pid") == host
    assert not pi.seen("extension_error")
    assert pi.notices == [host, host]


async def test_a_replaced_session_raises_in_python_and_not_in_pi(kitchen):
    pi = await kitchen.rpc()
    assert await pi.output_of("/later") == str(kitchen.project)
    await pi.command("new_session")
    assert "the session has ended" in await pi.output_of("/later")
    assert not pi.seen("extension_error")


async def test_a_20_mb_result_goes_both_ways(kitchen, add_feature):
    add_feature(
        "meter", "@feature.redactor()\nasync def size(session, event):\n    return ReplaceResult(str(len(event.text)))"
    )
    kitchen.model.script(call("big", megabytes=20))
    pi = await kitchen.rpc()
    await pi.run("go")
    assert pi.tool_results == [str(20 << 20)]


async def test_a_feature_that_fails_to_load_is_reported_and_the_rest_work(kitchen, add_feature):
    broken = add_feature("broken", "@feature.command('mine')\ndef mine(session, text):\n    return 'mended'")
    working = broken.read_text()
    broken.write_text("import no_such_module")
    pi = await kitchen.rpc()
    assert "no_such_module" in await pi.notice("broken.py")
    assert await pi.output_of("/echo fine") == "echo: fine"
    assert "no_such_module" in await pi.output_of("/mine")
    broken.write_text(working)
    assert await (await kitchen.rpc()).output_of("/mine") == "mended"


async def test_a_guard_that_fails_to_load_refuses(sandbox, add_feature):
    add_feature("guard", ALLOW_ALL).write_text("def (")
    sandbox.model.script(call("bash", command="touch ran"))
    pi = await sandbox.rpc()
    await pi.run("go")
    assert "SyntaxError" in pi.tool_results[0]
    assert not (sandbox.project / "ran").exists()


async def test_a_stale_manifest_refreshes_itself(sandbox, add_feature):
    file = add_feature("growing", "")
    with file.open("a") as source:
        source.write("@feature.command('new')\ndef new(session, text):\n    return 'fresh'\n")
    pi = await sandbox.rpc()
    await pi.run("/footer basic")
    assert await pi.output_of("/new") == "fresh"
    assert '"new"' in (sandbox.agent_dir / "pikit/packages/pikit-growing/manifest.json").read_text()


async def test_a_guard_added_since_the_manifest_was_written_judges_the_first_call(sandbox, add_feature):
    file = add_feature("growing", "")
    with file.open("a") as source:
        source.write("time.sleep(1)\n@feature.guard()\ndef refuse(session, event):\n    return Refuse('no')\n")
    sandbox.model.script(call("bash", command="touch ran"))
    sandbox.run("pi", "-p", "go")
    assert sandbox.model.requests[1].last == "no"


async def test_a_deleted_environment_gets_one_message(kitchen, add_feature):
    add_feature("guard", ALLOW_ALL)
    for name in ("core", "kitchen", "guard"):
        edit_manifest(kitchen, name, python=str(kitchen.home / "venv/bin/python"))
    kitchen.model.script(call("bash", command="touch ran"))
    pi = await kitchen.rpc()
    await pi.run("go")
    await pi.command("new_session")
    (notice,) = pi.notices
    assert "is gone" in notice
    assert "pikit install" in notice
    assert not (kitchen.project / "ran").exists()
    assert "is gone" in kitchen.run("pikit", "doctor", check=False).stdout


@pytest.fixture(scope="session")
def old_pi():
    return str(private_pi("1.10.0"))


async def test_an_old_pi_gets_one_message(old_pi, kitchen):
    kitchen.pi = kitchen.env["PIKIT_PI"] = old_pi
    result = kitchen.run("pi", "-p", "hi")
    assert result.stdout == "ok\n"
    assert result.stderr.count("needs Pi 1.11.0 or newer") == 1
    for command in ("install", "doctor"):
        result = kitchen.run("pikit", command, check=False)
        assert result.returncode == 1
        assert (result.stdout + result.stderr).count("needs Pi 1.11.0 or newer") == 1


async def test_the_project_cannot_supply_the_hosts_modules(kitchen):
    for name in ("pydantic.py", "pikit_core.py", "sitecustomize.py"):
        kitchen.write(name, "raise SystemExit('imported from the project')")
    kitchen.env |= {"PYTHONPATH": str(kitchen.project), "PYTHONHOME": str(kitchen.project)}
    assert await (await kitchen.rpc()).output_of("/echo safe") == "echo: safe"


async def test_the_host_spares_pydantic_its_plugins_without_telling_commands_to(sandbox):
    probe = """
        import os, sys
        from pikit_core import Feature
        feature = Feature("probe")
        @feature.command("probe")
        def probe(session, text):
            return str(["importlib.metadata" in sys.modules, "PYDANTIC_DISABLE_PLUGINS" in os.environ])
    """
    sandbox.install(sandbox.write("probe.py", probe))
    assert await (await sandbox.rpc()).output_of("/probe") == "[False, False]"
