"""A person's browser: a real Chromium page on the lead's session."""

from contextlib import suppress

from playwright.async_api import Browser, Error, Page

from .marks import marks_in

_PATIENCE_MS = 60_000
_SETTLED = """() => {
    const field = document.querySelector(".composer textarea");
    return !field.readOnly && (field.value === "" || document.querySelector(".composer .problem")?.textContent);
}"""


class Tab:
    def __init__(self, page: Page) -> None:
        self.errors: list[str] = []
        self._page = page
        page.on("pageerror", lambda error: self.errors.append(str(error)))

    @classmethod
    async def open(cls, browser: Browser, pairing_link: str, session: str, width: int) -> "Tab":
        tab = cls(page := await browser.new_page(viewport={"width": width, "height": 800}, reduced_motion="reduce"))
        page.set_default_timeout(_PATIENCE_MS)
        await page.goto(pairing_link)
        await page.wait_for_function("() => localStorage.getItem('key') && !location.href.includes('pair=')")
        await page.evaluate("hash => { location.hash = hash }", f"#/s/{session}")
        await page.get_by_label("Message", exact=True).wait_for()
        return tab

    async def reload(self) -> None:
        await self._page.reload()
        await self._page.get_by_label("Message", exact=True).wait_for()

    async def prompt(self, text: str) -> str | None:
        """What the page says if it was not taken."""
        field = self._page.locator(".composer textarea")
        await field.fill(text)
        await field.press("Control+Enter")
        outcome = await (await self._page.wait_for_function(_SETTLED)).json_value()
        return outcome if isinstance(outcome, str) else None

    async def answer(self, mark: str, choice: str, seconds: float) -> bool:
        card = self._page.locator(".question", has_text=f"{mark} ")
        with suppress(Error):
            await card.get_by_role("button", name=choice, exact=True).click(timeout=seconds * 1000)
            await card.wait_for(state="detached", timeout=seconds * 1000)
            return True
        return False

    async def shown(self) -> list[str]:
        """The marks of the prompts and answers that are drawn, and whatever says that work is going on."""
        said = self._page.locator("article.user .bubble, article.assistant > .markdown")
        busy = self._page.locator(".streaming, .question, .queued, .transcript .activity")
        return marks_in(" ".join(await said.all_text_contents()), "prompt", "answer") + await busy.all_text_contents()
