import asyncio
import json
import socket
import threading

import psutil
import pytest

from pikit_core import ModelRef, PiError, edit_json
from pikit_core.testing import Reply, call, eventually, fail, say

FAILURES = {
    "429": fail(429),
    "500": fail(500),
    "529": fail(529, "Overloaded"),
    "401": fail(401),
    "402": fail(402),
    "no-credit": fail(400, "Your credit balance is too low"),
    "broken": Reply("half an answ", broken=True),
    "broken-call": Reply(calls=(("bash", {"command": "touch half"}),), broken=True),
    "empty": say(" \n"),
}


async def test_every_kind_of_failure_moves_the_same_request_to_the_next_model(stage):
    stage.tiers(medium=[*FAILURES, "last"])
    for model, reply in FAILURES.items():
        stage.model.script(reply, model=model)
    pi = await stage.sandbox.rpc()
    reply = await pi.reply_to("do the thing")
    assert (reply.model, reply.text) == ("last", "ok")
    assert stage.asked == [*FAILURES, "last"]
    assert all(turn.body["messages"] == stage.turns[0].body["messages"] for turn in stage.turns)
    assert not pi.seen("auto_retry_start")
    assert not pi.notices
    assert not pi.tool_results
    await pi.run("and another")
    assert stage.asked[len(FAILURES) + 1 :] == ["last"]
    assert stage.turns[-1].texts("user", "assistant") == ["do the thing", "ok", "and another"]
    assert str((await pi.state()).model) == "auto/auto"


async def test_a_failure_after_a_tool_does_not_run_it_again(stage):
    stage.tiers(medium=["a", "b"])
    stage.model.script(call("bash", command="echo ran >> log"), fail(503), model="a")
    stage.model.script(call("bash", command="cat log"), "finished", model="b")
    assert stage.sandbox.run("pi", "-p", "work").stdout == "finished\n"
    assert stage.asked == ["a", "a", "b", "b"]
    assert (stage.sandbox.project / "log").read_text() == "ran\n"


async def test_a_refused_connection_fails_over(stage):
    stage.tiers(medium=[{"id": "down", "provider": "closed"}, "b"])
    with socket.socket() as unheard, edit_json(stage.sandbox.agent_dir / "models.json") as models:
        unheard.bind(("127.0.0.1", 0))
        models["providers"]["closed"]["baseUrl"] = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
    assert (await (await stage.sandbox.rpc()).reply_to("work")).model == "b"


async def test_it_escalates_then_descends_then_ends_with_the_real_errors(stage):
    stage.tiers(low=["small"], medium=["a"], high=["big", "a"], max=["huge"])
    stage.model.script(fail(429, "too many tokens"), fail(500, "disk on fire"), fail(401, "bad key"), fail(503, "busy"))
    pi = await stage.sandbox.rpc()
    reply = await pi.reply_to("work")
    assert stage.routes == [("a", "medium"), ("big", "high"), ("huge", "max"), ("small", "low")]
    assert reply.stop_reason == "error"
    for part in ("scripted/a", "too many tokens", "disk on fire", "bad key", "busy"):
        assert part in reply.error_message
    assert not pi.seen("auto_retry_start")
    assert not pi.seen("compaction_start")

    assert (await pi.reply_to("work again")).model == "a"
    assert "no healthy model" in await pi.notice("scripted/a")
    await pi.run("and again")
    assert len(pi.notices) == 1


async def test_print_mode_fails_loudly_when_every_model_has(stage):
    stage.tiers(medium=["a", "b"])
    stage.model.script(fail(500, "disk on fire"), fail(503))
    result = stage.sandbox.run("pi", "-p", "work", check=False)
    assert result.returncode == 1
    assert "disk on fire" in result.stderr
    assert stage.asked == ["a", "b"]


async def test_a_lone_model_keeps_pis_own_retries(stage):
    stage.tiers(medium=["a"])
    stage.sandbox.configure(retry={"baseDelayMs": 1})
    stage.model.script(fail(503), fail(503), "at last")
    result = stage.sandbox.run("pi", "-p", "work")
    assert (result.stdout, result.stderr) == ("at last\n", "")


async def test_failover_survives_a_restart_of_the_host(stage):
    stage.tiers(medium=["a", "b"])
    held = threading.Event()
    stage.model.script(Reply("pay up", status=402, until=held))
    pi = await stage.sandbox.rpc()
    running = asyncio.create_task(pi.reply_to("work"))
    await eventually(lambda: stage.turns)
    psutil.Process(pi.process.pid).children()[0].kill()
    await pi.notice("restarted")
    held.set()
    assert (await running).model == "b"


async def test_esc_overflow_and_bad_requests_are_not_provider_failures(stage):
    stage.tiers(medium=["a", "b"])
    stage.sandbox.configure(compaction={"keepRecentTokens": 1})
    pi = await stage.sandbox.rpc()
    held = threading.Event()
    stage.model.script(Reply("late", until=held))
    await pi.prompt("work")
    await eventually(lambda: stage.turns)
    await pi.abort()
    held.set()
    stage.model.script(fail(400, "messages.3: unexpected role"))
    assert "unexpected role" in (await pi.reply_to("work")).error_message
    await pi.run("some history")
    stage.model.script(fail(400, "prompt is too long: 300000 tokens > 200000 maximum"))
    assert (await pi.reply_to("more work")).text == "ok"
    assert pi.seen("compaction_start")
    assert set(stage.asked) == {"a"}
    assert " left, " not in await pi.output_of("/usage")


async def test_a_cooldown_follows_the_header_is_shared_and_ends(stage):
    stage.tiers(medium=["a", "b"])
    first, second = await stage.sandbox.rpc(), await stage.sandbox.rpc()
    await asyncio.gather(first.run("/usage"), second.run("/usage"))
    stage.model.script(fail(429, headers={"retry-after": "3"}), model="a")
    await first.run("work")
    assert (await second.reply_to("work")).model == "b"
    async with asyncio.timeout(10):
        while " left, " in await first.output_of("/usage"):  # noqa: ASYNC110
            await asyncio.sleep(0.2)
    assert (await first.reply_to("continue")).model == "b"
    assert (await first.reply_to("something new")).model == "a"


async def test_manual_turns_count_for_health_but_are_not_rerouted(stage):
    stage.tiers(medium=["a", "b"])
    pi = await stage.sandbox.rpc("--model", "scripted/a")
    stage.model.script(fail(401), model="a")
    assert (await pi.reply_to("work")).stop_reason == "error"
    await pi.set_model(ModelRef(provider="auto", id="auto"))
    assert (await pi.reply_to("work")).model == "b"
    await pi.set_model(ModelRef(provider="scripted", id="a"))
    await pi.run("work")
    assert " left, " not in await pi.output_of("/usage")


async def test_a_queued_follow_up_waits_for_the_answer(stage):
    stage.tiers(medium=["a", "b"])
    held = threading.Event()
    stage.model.script(Reply("limited", status=429, until=held), model="a")
    pi = await stage.sandbox.rpc()
    running = asyncio.create_task(pi.run("first"))
    await eventually(lambda: stage.turns)
    await pi.follow_up("second")
    held.set()
    await running
    assert [(turn.model, turn.last) for turn in stage.turns] == [("a", "first"), ("b", "first"), ("b", "second")]


async def test_a_resumed_session_keeps_its_tier_and_has_no_trace_of_the_failure(stage):
    stage.tiers(medium=["a"], high=["big", "bigger"])
    stage.levels.append("high")
    stage.model.script(fail(429), model="big")
    stage.sandbox.run("pi", "-p", "hard work")
    stage.sandbox.run("pi", "--continue", "-p", "go on")
    assert stage.routes[-1] == ("bigger", "high")
    assert stage.turns[-1].roles[1:] == ["user", "assistant", "user"]
    assert len(stage.classifications) == 1
    assert "discarded" not in json.dumps(stage.turns[-1].body)


async def test_a_failed_compaction_sends_the_next_one_elsewhere(stage):
    stage.tiers(medium=["a", "b", "c"])
    stage.sandbox.configure(compaction={"keepRecentTokens": 1}, retry={"enabled": False})
    pi = await stage.sandbox.rpc()
    await pi.run("one")
    await pi.run("two")
    stage.model.rules.append(lambda request: fail(429) if request.model == "a" else None)
    with pytest.raises(PiError, match="429"):
        await pi.command("compact")
    assert "ok" in (await pi.command("compact"))["summary"]
    assert stage.asked[-1] == "b"

    # After an overflow the run goes on by itself, here past a summary whose error has no status.
    summaries, down = [], {"b"}

    def overflowing(request):
        if not request.tools:
            summaries.append(request.model)
            return Reply("half", broken=True) if request.model in down else say("THE GIST")
        return None if "THE GIST" in str(request.texts()) and len(down) == 1 else fail(400, "prompt is too long")

    await pi.run("three")
    stage.model.rules.insert(0, overflowing)
    assert (await pi.reply_to("four")).text == "ok"
    assert [*dict.fromkeys(summaries)] == ["b", "c"]
    down |= {"a", "c"}
    assert (await pi.reply_to("five")).stop_reason == "error"


async def test_routing_goes_on_when_the_database_is_damaged(stage):
    stage.tiers(medium=["a", "b"])
    stage.sandbox.write(stage.sandbox.agent_dir / "pikit" / "router.sqlite", "not a database" * 100)
    stage.model.script(fail(429), model="a")
    pi = await stage.sandbox.rpc()
    await pi.run("one")
    await pi.run("two")
    assert stage.asked == ["a", "b", "b"]
    (notice,) = pi.notices
    assert "router.sqlite" in notice
