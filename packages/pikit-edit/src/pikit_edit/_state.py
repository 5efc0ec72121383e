"""This feature's line in /pikit."""

from ._settings import EditSession


def status(session: EditSession) -> str:
    return f"Edits apply whole or not at all. Auto-fix is {'on' if session.settings.auto_fix else 'off'}."
