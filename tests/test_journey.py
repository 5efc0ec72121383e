"""The whole kit as a new user meets it."""

import asyncio
import re
from collections import Counter
from pathlib import Path

import pytest
from playwright.async_api import expect

from pikit_all import story
from pikit_core._demo.steps import find_steps, prepare
from pikit_core._sources import installed_sources
from pikit_voice._config import SpeechSettings


def complaints(screen):
    """Besides Pi's own, that it may not download fd and ripgrep."""
    return [line for line in screen.splitlines() if re.search("Warning|Error|issues", line) and "Offline" not in line]


async def test_one_change_from_install_to_bill(web):
    sandbox = web.sandbox
    sandbox.settings_file.unlink()
    del sandbox.env["PI_WEB_AUTOSTART"]
    prepare(sandbox, [story.step])
    web.configure()
    sandbox.configure(defaultProvider="scripted", defaultModel="default")
    await asyncio.to_thread(sandbox.run, "pikit", "install")
    worktree = sandbox.project / ".pi/worktrees/stats"
    terminal = sandbox.terminal("pi", "--model", "auto/auto", size=(80, 60))

    async def tell(text, *expected):
        await terminal.submit(text)
        screen = await terminal.shows(*expected)
        assert not complaints(screen)
        return screen

    # The sign of the web app's link is the last thing to appear.
    await terminal.shows("[Extensions]", "Auto (auto)", "⧉")
    await tell(story.PLAN, "Auto is moving on from", "came from backup", "(scripted) backup")
    assert [each.reply.status for each in sandbox.model.requests if each.tools] == [429, 200]
    await tell("/worktree stats", "Moved to ~/project/.pi/worktrees/stats", "stats is new", "⧉ ~/project/.pi/")

    link = re.search(r"http://\S+", await tell("/web", "?pair="))[0]
    phone = await web.page("phone", paired=False)
    await phone.goto(link)
    await expect(phone.get_by_text("came from backup")).to_be_visible()
    await tell(story.DELEGATE, "writer: Allow this?")
    await expect(phone.locator(".question")).to_contain_text("git commit")
    await phone.get_by_role("button", name="Allow once").click()
    await terminal.shows(story.REPORT)
    await terminal.hides("Allow once")

    await tell("/pikit", "Auto is choosing from 3 models", "1 done.", "In the worktree stats.", "Serving on port")

    await tell(story.MISTAKE, "I have rewritten README.md")
    await expect(phone.get_by_text("I have rewritten README.md")).to_be_visible()
    await expect(phone.get_by_role("button", name="Stop")).to_be_hidden()
    await tell("/rewind", "Go back to before", "-# Something else entirely")
    terminal.press("f")
    await terminal.shows("Restored 1 file.")
    assert (worktree / "README.md").read_text() == "# A scratch project\n"

    terminal.resize(120, 60)
    await tell("/review", "P1 stats.py:2", "The agent has been told of 1 finding")
    await phone.get_by_role("textbox").fill(story.FIX)
    await phone.get_by_role("button", name="Send").click()
    await terminal.shows("The divisor is right now")
    assert not (sandbox.project / "stats.py").exists()
    await tell("/worktree finish", "Commit and merge 1 uncommitted file too?")
    await phone.get_by_role("button", name="Yes").click()
    await terminal.shows("Merged stats into main", "~/project (main)")
    assert (sandbox.project / "stats.py").read_text() == story.FIXED
    assert not worktree.exists()
    merged = phone.get_by_text("Merged stats into main")
    assert await merged.evaluate("box => box.scrollWidth <= box.clientWidth")

    served = [each for each in sandbox.model.requests if each.reply.status == 200]
    await tell("/usage", "Today: $0.", f"{len(served)} responses, 1 session")


@pytest.mark.timeout(600)
async def test_the_tour_tells_the_story_and_then_plays_every_step(sandbox):
    tour = sandbox.run("pikit", "demo", "--tour", timeout=540).stdout
    assert re.findall(r"\n\n(\S.*)", tour) == [step.title for step in find_steps().values()]
    assert tour.index("Merged stats into main") < tour.index("Python in Pi")


async def test_a_first_start_with_no_model_and_no_repository_says_what_to_do_next(sandbox):
    sandbox.settings_file.unlink()
    (sandbox.agent_dir / "models.json").unlink()
    sandbox.install()
    terminal = sandbox.terminal(size=(80, 100))
    await terminal.shows("[Extensions]", "pikit 0.")
    await terminal.submit("/pikit")
    screen = await terminal.shows("explains one", "pikit router init", "Not in a git project", "No notes yet")
    assert not complaints(screen)
    assert "Not working" not in screen
    table = screen[screen.index("\n context ") : screen.index("\n\n /pikit NAME")]
    assert sorted(re.findall(r"^ (\S+)", table, re.MULTILINE)) == sorted(installed_sources())
    # Looking made nothing: a memory folder, for one, would have every later session load that package.
    assert not [*sandbox.project.iterdir(), *sandbox.agent_dir.glob("memory/*")]
    await terminal.submit("hello")
    await terminal.shows("Start with /login")
    assert not sandbox.host_log


async def test_no_command_key_tool_or_flag_is_taken_twice_or_is_pis_own(sandbox):
    sandbox.settings_file.unlink()
    sandbox.install()
    pi = await sandbox.rpc()
    # With no default model too, installing must not change which one answers.
    assert (await pi.reply_to("hello")).text == "ok"
    docs = Path(re.search(r"/\S+/docs\b", sandbox.model.requests[0].system)[0])
    pis_commands = set(re.findall(r"^\| `/([\w-]+)", (docs / "slash-commands.md").read_text(), re.MULTILINE))
    # The sections from there on are for pickers, in which the editor's keys do not apply.
    tables = (docs / "keybindings.md").read_text().partition("### Tree Navigation")[0]
    defaults = " ".join(re.findall(r"^\| `(?:tui|app)\.[^|]+\|([^|]+)\|", tables, re.MULTILINE))
    pis_keys = {frozenset(key.split("+")) for key in re.findall("`(.+?)`", defaults)}
    pis_flags = set(re.findall(r"--([\w-]+)", sandbox.run("pi", "--no-extensions", "--help").stdout))
    assert {"new", "model"} <= pis_commands
    assert frozenset({"ctrl", "l"}) in pis_keys
    assert "model" in pis_flags

    features = [source.load() for source in installed_sources().values()]
    commands = [name for each in features for name in each.commands]
    commands += [file.stem for file in Path(__file__).parents[1].glob("packages/*/src/**/prompts/*.md")]
    # Dictation and the footer take their keys while Pi runs.
    keys = [*(key for each in features for key in each.shortcuts), SpeechSettings.model_fields["keybind"].default]
    for ours, pis in [
        (commands, pis_commands),
        ([frozenset(key.split("+")) for key in [*keys, "alt+down"]], pis_keys),
        ([name for each in features for name in each.flags], pis_flags),
        ([name for each in features for name in each.tools], ()),
    ]:
        assert not [name for name, count in Counter([*ours, *pis]).items() if count > 1]
