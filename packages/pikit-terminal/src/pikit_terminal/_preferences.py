"""The commands that change a setting: `/notify` and `/theme-pair`."""

from pikit_core import PikitError, edit_json, settings_file, spelling

from ._settings import TerminalSession

PAIRS = ("nord", "tokyo-night")


async def notify(session: TerminalSession, text: str) -> str:
    """A toast when Pi is done, fails or waits for you: on, off or test"""
    match text.lower():
        case "on" | "off" as word:
            with session.feature.settings.edit(settings_file()) as section:
                section[spelling(section, "notify")] = word == "on"
        case "test":
            from ._toasts import toast

            return f"Shown {await toast('Pi', 'This is how a notification looks.')}."
        case "" | "status":
            pass
        case _:
            raise PikitError("Use /notify on, off or test.")
    return f"Notifications are {'on' if session.settings.notify else 'off'}."


async def theme_pair(session: TerminalSession, text: str) -> None:
    """Use a theme that turns light and dark with the terminal: nord or tokyo-night"""
    if (name := text.lower()) not in PAIRS:
        raise PikitError(f"Use /theme-pair {' or '.join(PAIRS)}.")
    with edit_json(settings_file()) as values:
        values["theme"] = f"{name}-light/{name}"
    await session.call("ctx.reload")
