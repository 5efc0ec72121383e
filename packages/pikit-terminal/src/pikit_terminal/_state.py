"""This feature's line in /pikit."""

from ._settings import TerminalSession


def status(session: TerminalSession) -> str:
    if session.mode != "tui":
        return "This Pi has no terminal, so it sends no notifications."
    return "Notifications are on. /notify test shows one." if session.settings.notify else "Notifications are off."
