"""The web app with the gate, subagents, worktrees and Auto."""

import pytest
from playwright.async_api import expect

from pikit_core.testing import call, eventually, fail, say


@pytest.mark.parametrize(("size", "transport"), [("phone", "shared"), ("desktop", "process")])
async def test_a_childs_gate_prompt_is_answered_in_the_browser(web, size, transport):
    script = iter([call("bash", command="touch made")])
    web.model.rules.append(lambda each: next(script, say("made it")) if each.texts("user")[0] == "make" else None)
    web.model.script(call("subagent_create", prompt="make", name="maker", transport=transport))
    terminal = web.sandbox.terminal("pi", "delegate")
    await terminal.shows("Allow once")
    await web.start()
    page = await web.page(size)
    await page.goto("/#/inbox")
    await expect(page.locator(".question")).to_contain_text("maker")
    await page.get_by_role("link", name="project · delegate").click()
    await page.get_by_role("button", name="Allow once").click()
    await terminal.hides("Allow once")
    await eventually((web.sandbox.project / "made").exists)
    await page.get_by_role("link", name="Agents").click()
    await page.get_by_role("link", name="maker done").click()
    await expect(page.get_by_text("made it")).to_be_visible()


async def test_a_browser_session_on_auto_in_a_new_worktree(web):
    sandbox = web.sandbox
    for command in (["init"], ["commit", "--allow-empty", "-m", "first"]):
        sandbox.run("git", *command)
    sandbox.configure(autoRouter={"efforts": {"medium": {"models": [sandbox.add_model(name) for name in "ab"]}}})
    await web.start()
    session, watcher = await web.create(worktree="side")
    await web.post(f"/sessions/{session}/select", model={"provider": "auto", "id": "auto"})
    web.model.script(fail(429), call("write", path="new.txt", content="x"))
    await web.prompt(session, "write")
    await watcher.sees("ok")
    assert (sandbox.project / ".pi/worktrees/side/new.txt").exists()
    assert (watcher.status["model"], watcher.status["routed"]) == ("auto/auto", "scripted/b")
    assert [each["worktree"] for each in (await web.get("/sessions"))["sessions"]] == ["side"]
