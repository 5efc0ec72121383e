import base64
import os
import re
import signal
import threading
from pathlib import Path

import httpx
import pytest
from playwright.async_api import expect

from pikit_core.testing import Page, Reply, Site, call, eventually

PROGRAMS = Path(__file__).with_name("programs")
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def composer(page):
    return page.get_by_label("Message", exact=True)


async def send(page, text):
    await composer(page).fill(text)
    await button(page, "Send").click()
    await expect(composer(page)).to_have_value("")


def said(page):
    return page.locator("article.user .bubble, article.assistant > .markdown")


@pytest.mark.parametrize("size", ["desktop", "phone"])
async def test_a_terminal_pi_from_its_footer_link_through_a_killed_daemon(web, size):
    del web.sandbox.env["PI_WEB_AUTOSTART"]
    web.sandbox.env["PI_HYPERLINKS"] = "1"
    web.sandbox.install(PROGRAMS / "asker.py")
    terminal = web.sandbox.terminal()
    terminal.record(output := web.sandbox.home / "output")

    def links():
        return re.findall(r"\x1b\]8;;(http[^\x1b\x07]+)(?:\x1b\\|\x07)\S*⧉", output.read_text(errors="replace"))

    link = (await eventually(links, terminal.screen))[-1]
    page = await web.page(size, paired=False)
    await page.goto(link)
    await send(page, "from the page")
    await terminal.shows("from the page", "ok")
    assert "pair=" not in page.url
    await eventually(lambda: links()[-1] != link)

    # What a development server on another port is sent does not admit it.
    visits = []
    neighbour = Site(web.sandbox, lambda visit: visits.append(visit) or Page({}))
    await (tab := await page.context.new_page()).goto(f"http://{neighbour.address}/api/users")
    assert await tab.evaluate("localStorage.length") == 0
    await tab.close()
    async with httpx.AsyncClient(headers={"cookie": visits[0].headers["cookie"]}, trust_env=False) as replaying:
        assert (await replaying.get(f"{web.address}/api/sessions")).status_code == 401

    release = threading.Event()
    web.model.script(Reply("one two three four", thinking="hmm", pace=lambda number: number == 3 and release.wait()))
    await terminal.submit("from the terminal")
    await expect(page.locator(".streaming")).to_contain_text("one two")
    await composer(page).fill("not yet sent")
    os.kill(web.state["pid"], signal.SIGKILL)
    await expect(page.get_by_text("cannot be reached")).to_be_visible()
    release.set()
    await expect(said(page)).to_have_text(["from the page", "ok", "from the terminal", "one two three four"])
    await page.reload()
    await expect(composer(page)).to_have_value("not yet sent")

    await terminal.submit("/pick")
    await page.goto("/#/inbox")
    await button(page, "right").click()
    await terminal.shows("picked right")
    await expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.alone
@pytest.mark.parametrize("size", ["desktop", "phone"])
async def test_a_browser_session_from_pairing_to_deletion(web, size):
    web.sandbox.install(PROGRAMS / "asker.py")
    web.sandbox.add_model("second", input=["text", "image"])
    web.sandbox.write("a.txt", "old\n")
    for command in (["init"], ["add", "."], ["commit", "-m", "first"]):
        web.sandbox.run("git", *command)
    await web.start()
    page = await web.page(size, paired=False)
    await page.goto("/")
    await page.get_by_label("Pairing code").fill((await web.post("/invitations"))["code"])
    await button(page, "Pair").click()
    await button(page, "New session").click()
    await page.get_by_label("Directory").fill("~/pro")
    await button(page, "~/project").click()
    await button(page, "Start").click()

    await page.get_by_title("Model and effort").click()
    await page.get_by_role("button", name="second").click()
    await button(page, "Close").click()
    await page.locator("[type=file]").set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": base64.b64decode(PIXEL)}
    )
    await expect(page.get_by_alt_text("Attachment 1")).to_be_visible()
    web.model.script(call("edit", path="a.txt", edits=[{"oldText": "old", "newText": "new"}]), "Edited.")
    await send(page, "change it")
    await expect(said(page)).to_have_text(["change it", "Edited."])
    await expect(page.locator(".diff del, .diff ins")).to_have_text(["old", "new"])
    await expect(page.locator(".bubble img")).to_have_js_property("naturalWidth", 1)
    assert web.model.requests[0].model == "second"
    await page.get_by_role("link", name="Changes").click()
    await expect(page.locator(".page .diff ins")).to_have_text("new")
    await page.get_by_role("link", name="Conversation").click()

    await composer(page).fill("/boa")
    await page.get_by_role("option", name="/board").click()
    await button(page, "Send").click()
    await expect(page.get_by_text("the board as text")).to_be_visible()

    # The reply to the first attempt is lost, and so is the daemon, with this session's Pi.
    async def lose_reply(route):
        await route.fetch()
        await expect(said(page).last).to_have_text("ok")
        os.kill(web.state["pid"], signal.SIGKILL)
        await web.start()
        await route.abort()

    await page.route("**/prompt?*", lose_reply, times=1)
    await send(page, "just once")
    await send(page, "resumed")
    await expect(said(page)).to_have_text(["change it", "Edited.", "just once", "ok", "resumed", "ok"])

    await button(page, "Session actions").click()
    await button(page, "Fork from a message…").click()
    await button(page, "just once").click()
    await expect(composer(page)).to_have_value("just once")
    await expect(said(page)).to_have_text(["change it", "Edited."])
    await button(page, "Session actions").click()
    await button(page, "Delete…").click()
    await button(page, "Delete").click()
    await expect(page.get_by_role("navigation", name="Sessions").get_by_role("link")).to_have_count(1)


@pytest.mark.alone
async def test_a_long_history_the_list_and_hostile_text(web):
    lure = f"{web.model.url}/lure"
    hostile = (
        f'<img src="{lure}" onerror="alert(1)"><script>alert(2)</script>\n\n![x]({lure}) [click](javascript:alert(3)) '
        "<b>bold</b> &constructor; [fine](https://example.com)\n\n| a |\n|--|\n| <i>b</i> |\n\n- [x] done"
    )
    web.save("hostile", "<u>title</u>", hostile, ">" * 5000, ">" * 5000 + " deep")
    web.save("long", *(f"turn {number}." for number in range(1500)))
    await web.start()
    page = await web.page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    await page.goto("/#/s/hostile")
    await expect(said(page).nth(1)).to_contain_text("<script>alert(2)</script>")
    await expect(said(page).nth(1)).to_contain_text("<b>bold</b> &constructor; fine")
    assert await page.locator("main :is(img, script, b, i, u)").count() == 0
    assert await page.locator(".markdown a").evaluate_all("all => all.map(a => a.href)") == [
        lure,
        "https://example.com/",
    ]
    assert all(url.startswith(web.address) for url in requests)

    rows = page.get_by_role("navigation", name="Sessions").get_by_role("link")
    await expect(rows).to_contain_text(["turn 0.", "<u>title</u>"])
    await rows.first.drag_to(rows.last)
    await expect(page.get_by_label("Order")).to_have_value("custom")
    await page.reload()
    await expect(rows).to_contain_text(["<u>title</u>", "turn 0."])
    await page.get_by_label("Filter sessions").fill("turn")
    await expect(rows).to_have_count(1)

    await rows.click()
    await expect(page.get_by_text("turn 1499.")).to_be_in_viewport()
    await page.wait_for_function(
        """() => {
        document.querySelector(".scroller").scrollTop = -1e9;
        return document.querySelector(".bubble")?.textContent === "turn 0.";
    }""",
        polling=30,
        timeout=90_000,
    )
    assert await page.locator("article").count() < 300

    await page.keyboard.press("Control+k")
    await page.get_by_label("Phrase").fill("turn 421.")
    await page.keyboard.press("Enter")
    await page.locator("a.card").click()
    await expect(page.locator(".found")).to_contain_text("turn 421.")
    await expect(page.locator(".found")).to_be_in_viewport()

    await page.evaluate("navigator.serviceWorker.ready")
    await page.reload()
    await expect(rows).to_have_count(2)
    await web.cli("stop")
    await page.reload()
    await expect(page.get_by_text("Trying again")).to_be_visible()


@pytest.mark.alone
async def test_a_reader_keeps_their_place(web):
    await web.start()
    session, watcher = await web.create()
    page = await web.page("phone")
    await page.goto(f"/#/s/{session}")
    release, text = threading.Event(), "\n\n".join(f"Part {number}" for number in range(120))
    web.model.script(Reply(text, pace=lambda number: number == 150 and release.wait()), Reply("short", thinking=text))
    await send(page, "go")
    await expect(page.get_by_text("Part 74", exact=True)).to_be_in_viewport()
    await page.get_by_text("Part 30", exact=True).scroll_into_view_if_needed()
    await expect(button(page, "Go to the end")).to_be_visible()
    release.set()
    await expect(page.locator("article:not(.streaming)").last).to_contain_text("Part 119")
    await expect(page.get_by_text("Part 30", exact=True)).to_be_in_viewport()

    await watcher.idle()
    await send(page, "more")
    await expect(page.locator("article:not(.streaming)").last).to_contain_text("short")
    await expect(page.locator(".streaming, .activity")).to_have_count(0)
    await button(page, "Thinking").click()
    await expect(page.locator(".fold p").first).to_be_in_viewport()
    await expect(button(page, "Thinking")).to_be_in_viewport()
