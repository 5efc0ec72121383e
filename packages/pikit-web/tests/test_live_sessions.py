import asyncio
import base64
import json
import os
import re
import signal
import threading
import time
from pathlib import Path

import pytest

from pikit_core.testing import Reply, call, eventually
from pikit_web._daemon import browser_pis, server
from pikit_web._daemon.site import Site

PROGRAMS = Path(__file__).with_name("programs")
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="

pytestmark = pytest.mark.alone


def halting(text, after):
    """A reply that streams so many words, and the event that lets the rest go."""
    release = threading.Event()
    return Reply(text, pace=lambda number: number == after and release.wait()), release


async def test_steering_follow_ups_and_stop(web):
    await web.start()
    session, watcher = await web.create()
    reply, release = halting("one two three", 2)
    web.model.script(reply, "steered", "followed")
    await web.prompt(session, "go")
    await eventually(lambda: watcher.draft == "one two ", lambda: watcher.drafts)
    await web.prompt(session, "later")
    await web.prompt(session, "now", steer=True)
    await eventually(lambda: [each["text"] for each in watcher.status["queue"]] == ["now", "later"])
    assert "busy" in await web.refusal(f"/sessions/{session}/compact", text="")
    release.set()
    await watcher.sees("followed")
    await watcher.idle()
    assert watcher.texts == ["go", "one two three", "now", "steered", "later", "followed"]
    assert (watcher.draft, watcher.status["queue"]) == ("", [])

    reply, release = halting("never ending", 1)
    web.model.script(reply)
    await web.prompt(session, "again")
    await eventually(lambda: watcher.draft == "never ")
    await web.prompt(session, "unwanted")
    await eventually(lambda: watcher.status["queue"])
    assert await web.post(f"/sessions/{session}/abort") == ["unwanted"]
    await watcher.idle()
    release.set()
    await web.prompt(session, "last")
    await watcher.sees("ok")
    assert "unwanted" not in web.model.requests[-1].texts()


async def test_model_effort_images_names_and_compaction(web):
    second = web.sandbox.add_model("second", input=["text", "image"])
    web.sandbox.configure(compaction={"keepRecentTokens": 1})
    await web.start()
    session, watcher = await web.create()
    path = f"/sessions/{session}"
    assert {"default", "second"} <= {each["id"] for each in (await web.post(f"{path}/resume"))["models"]}
    await web.post(f"{path}/select", model=second, effort="high")
    await web.post(f"{path}/rename", text="A\nname")
    await web.prompt(session, "see", images=[{"mimeType": "image/png", "data": PIXEL}])
    await watcher.sees("ok")
    request = web.model.requests[-1]
    assert (request.model, request.body["reasoning_effort"], PIXEL in json.dumps(request.body)) == (
        "second",
        "high",
        True,
    )
    assert (watcher.status["model"], watcher.about["title"]) == ("scripted/second", "A name")
    assert (await web.http.get(f"{path}/items/{watcher.items[0]['id']}/images/0")).content == base64.b64decode(PIXEL)
    assert web.sandbox.settings["defaultModel"] == "default"
    assert "only in Pi's terminal" in await web.refusal(f"{path}/prompt", id="x", text="/login")

    await watcher.idle()
    web.model.default = lambda _request: Reply("the gist")
    await web.post(f"{path}/compact", text="")
    await watcher.sees("the gist")
    assert [each["kind"] for each in watcher.items] == ["user", "assistant", "summary"]


async def test_a_prompt_is_taken_once_even_across_a_restart(web):
    web.save("old", "before", "yes")
    await web.start()
    await asyncio.gather(*(web.prompt("old", "once", id="same") for _ in range(3)))
    await (await web.watch("old")).sees("ok")
    await web.cli("stop")
    await web.start()
    await web.prompt("old", "once", id="same")
    web.model.script("the end")
    await web.prompt("old", "more")
    await (watcher := await web.watch("old")).sees("the end")
    assert watcher.texts == ["before", "yes", "once", "ok", "more", "the end"]


async def test_a_session_file_never_has_two_writers(web):
    file = web.save("one", "before", "yes")
    await web.start()
    with file.open():
        for action in ("resume", "rename"):
            assert "Another program" in await web.refusal(f"/sessions/one/{action}", text="x")
    await asyncio.gather(web.post("/sessions/one/resume"), web.post("/sessions/one/resume"))
    assert len(web.daemons()[0].children()) == 1

    pi, _, _ = await web.attach()
    await pi.command("switch_session", sessionPath=str(file))
    assert not web.daemons()[0].children()
    watcher = await web.watch("one")
    await eventually(lambda: watcher.about.get("kind") == "terminal")
    assert "terminal" in await web.refusal("/sessions/one", "DELETE")
    await pi.close()
    await eventually(lambda: watcher.about["kind"] == "saved")

    await web.post("/sessions/one/resume")
    await web.sandbox.rpc("--session", file)
    await eventually(lambda: watcher.about["kind"] == "terminal" and not web.daemons()[0].children())


async def test_a_terminal_overtakes_a_browsers_pi_that_is_starting(web):
    file, hold = web.save("one", "before", "yes"), web.sandbox.write("hold", "")
    web.sandbox.configure(extensions=[str(PROGRAMS / "slow_start.js")])
    await web.start()
    prompting = asyncio.create_task(web.prompt("one", "from the page"))
    await eventually(hold.with_name("starting").exists)
    web.sandbox.env["IN_TERMINAL"] = "1"
    pi = await web.sandbox.rpc("--session", file)
    await prompting
    await eventually(lambda: pi.seen("agent_settled") and not web.daemons()[0].children())
    watcher = await web.watch("one")
    await watcher.sees("ok")
    assert (watcher.texts, watcher.about["kind"]) == (["before", "yes", "from the page", "ok"], "terminal")


async def test_only_an_idle_browser_session_is_closed(web, monkeypatch):
    """With the daemon's parts in this process, so that its hour can be made short."""
    monkeypatch.setattr(browser_pis, "_IDLE_SECONDS", 0.2)
    site, file = Site(0), web.save("one", "before", "yes")
    reply, release = halting("a long reply", 1)
    web.model.script(reply)
    async with server._hosts_attached(site):
        opening = asyncio.create_task(site.pis.open("one", web.sandbox.project, file))
        pi = await eventually(lambda: site.pis.of("one"))
        try:
            pi.ran_command = True
            live = await opening
            await eventually(lambda: time.monotonic() - pi.used > 0.4)
            await pi.agent.prompt("work")
            await eventually(lambda: live.draft.text)
            pi.ran_command = False
            await eventually(lambda: time.monotonic() - pi.used > 0.4)
            assert pi.ending is None
            release.set()
            await eventually(lambda: not site.pis.all and not site.hub.attached)
        finally:
            release.set()
            await pi.close()
    assert "a long reply" in file.read_text()


async def test_questions_and_other_extensions_dialogs_in_a_browser_session(web):
    web.sandbox.install(PROGRAMS / "asker.py")
    web.sandbox.configure(extensions=[str(PROGRAMS / "dialogs.js")])
    await web.start()
    session, watcher = await web.create()
    await web.prompt(session, "/pick")
    question = await watcher.question()
    assert (question["options"], question["detail"]) == (["left", "right"], "It matters.")
    assert "not one of" in await web.refusal(f"/questions/{question['id']}", value="up")
    assert len(watcher.overview["inbox"]) == 1
    await web.post(f"/questions/{question['id']}", value="right")
    assert "elsewhere" in await web.refusal(f"/questions/{question['id']}", value="left")
    await watcher.sees("picked right")

    await web.prompt(session, "/survey")
    for title, value in (("Sure?", True), ("Edit it", "second draft")):
        await eventually(
            lambda title=title: [each["question"]["title"] for each in watcher.overview["inbox"]] == [title]
        )
        question = await watcher.question()
        await web.post(f"/questions/{question['id']}", value=value)
    assert question["initial"] == "first draft"
    await watcher.sees("got true,second draft")

    await web.prompt(session, "/fickle")
    await watcher.question()
    await eventually(lambda: not watcher.overview["inbox"])

    os.kill(web.daemons()[0].children()[0].pid, signal.SIGKILL)
    await eventually(lambda: not watcher.overview["open"])
    assert "no directory" in await web.refusal("/sessions", cwd="/no/such/place")


async def test_a_terminal_without_a_file_and_its_links(web):
    web.sandbox.install(PROGRAMS / "asker.py")
    terminal = web.sandbox.terminal("pi", "--no-session", "-e", PROGRAMS / "dialogs.js", size=(160, 40))
    await terminal.shows("pikit")
    await terminal.submit("/pick")
    await terminal.shows("Which one?")
    await web.start()
    watcher = await web.watch()
    await web.post(f"/questions/{(await watcher.question())['id']}", value="left")
    await terminal.shows("picked left", "⧉")
    await watcher.watch(session := next(iter(watcher.overview["open"])))

    web.model.script(call("read", path="missing"), "hello")
    await web.prompt(session, "hi")
    await watcher.sees("hello")
    await web.prompt(session, "/board")
    await watcher.sees("the board as text")
    assert [each["kind"] for each in watcher.items] == ["output", "user", "assistant", "result", "assistant", "output"]

    await terminal.submit("/reload")
    await terminal.shows("Reloaded", "⧉")
    await terminal.submit("/web")
    link = re.search(r"http\S+/#/open/(\S+)\?pair=(\S+)", await terminal.shows("?pair="))
    await web.pair(link[2])
    assert (link[1], (await web.get("/sessions"))["total"]) == (session[-8:], 1)

    await terminal.submit("/survey")
    assert (await watcher.question())["kind"] == "terminal"


async def test_the_page_follows_a_move_in_the_tree(web):
    file = web.save("tree", "first", "a", "second", "b")
    move = "pi.registerCommand('back', {handler: (id, ctx) => ctx.navigateTree(id)})"
    await web.start()
    pi, _, watcher = await web.attach(
        "--session", file, "-e", web.sandbox.write("back.js", f"export default (pi) => {move}")
    )
    await watcher.sees("second")
    await pi.run("/back e1")
    await eventually(lambda: watcher.texts == ["first", "a"], lambda: watcher.texts)
    await pi.run("third")
    await eventually(lambda: watcher.texts == ["first", "a", "third", "ok"], lambda: watcher.texts)


async def test_it_serves_sessions_without_being_registered(web):
    web.sandbox.run("pikit", "uninstall", "web")
    await web.start()
    session, watcher = await web.create()
    await web.prompt(session, "hi")
    await watcher.sees("ok")
    assert watcher.about["kind"] == "browser"


async def test_no_step_is_lost_to_another_pi_on_the_same_file(web):
    file = web.save("one", "before", "yes")
    await web.start()
    await web.post("/sessions/one/resume")
    await asyncio.to_thread(web.sandbox.run, "pi", "--no-extensions", "--session", file, "-p", "without pikit")
    reply, release = halting("half a reply", 1)
    web.model.script(reply)
    await web.prompt("one", "from the page")
    watcher = await web.watch("one")
    await eventually(lambda: watcher.draft)
    assert "without pikit" in web.model.requests[-1].texts()

    await web.prompt("one", "queued")
    await eventually(lambda: watcher.status["queue"])
    pi = await web.sandbox.rpc("--session", file)
    assert "Not sent: queued" in await pi.notice("was stopped")
    release.set()
    await pi.run("from the terminal")
    ids = [json.loads(line).get("parentId") for line in file.read_text().splitlines()[2:]]
    assert len(ids) == len({*ids})
