"""Forms with subagents and the web app."""

from playwright.async_api import expect

from pikit_core.testing import call, eventually, say

OPTIONS = [{"value": "a", "label": "Apple"}, {"value": "b", "label": "<b>Banana"}]
QUESTIONS = [
    {"id": "many", "type": "checkbox", "prompt": "Which ones?", "options": OPTIONS, "default": ["a"]},
    {"id": "why", "type": "text", "prompt": "Why?", "default": "Because"},
]


async def test_a_childs_form_is_answered_on_a_phone(web):
    script = iter([call("tool_search", query="ask_user_question"), call("ask_user_question", questions=QUESTIONS)])
    web.model.rules.append(lambda each: next(script, say("thanks")) if each.texts("user")[0] == "ask" else None)
    web.model.script(call("subagent_create", prompt="ask", name="asker"))
    terminal = web.sandbox.terminal("pi", "delegate")
    await terminal.shows("asker: Question: Which ones?", "[x] Apple")
    await web.start()
    page = await web.page("phone")
    await page.goto("/#/inbox")
    await expect(page.get_by_label("Apple")).to_be_checked()
    await page.get_by_label("<b>Banana").check()
    await page.get_by_role("button", name="Answer").click()
    await expect(page.get_by_label("Your answer")).to_have_value("Because")
    await terminal.shows("Why?", "Ctrl+J")
    await page.get_by_label("Your answer").fill("one\ntwo")
    await page.get_by_role("button", name="Answer").click()
    await terminal.hides("Ctrl+J")
    await eventually(lambda: "many: a, b\nwhy: one\ntwo" in [each.last for each in web.model.requests])
    await terminal.submit("the editor is back")


async def test_a_call_that_the_gate_refuses_brings_one_toast(sandbox):
    sandbox.install("gate", "terminal")
    sandbox.write(sandbox.home / ".pi/damage-control-rules.yaml", "bashToolPatterns: [{pattern: echo, reason: Noise}]")
    sandbox.model.script(*[call("bash", command="echo hi")] * 2, "given up")
    terminal = sandbox.terminal("env", "-u", "TMUX", "TERM_PROGRAM=iTerm.app", sandbox.pi, "go")
    terminal.record(output := sandbox.home / "output")
    await terminal.shows("given up")
    await eventually(lambda: b"\x1b]9;Pi was blocked: project: " in output.read_bytes(), terminal.screen)
    assert output.read_bytes().count(b"Pi was blocked") == 1
