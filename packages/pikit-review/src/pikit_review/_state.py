"""This feature's line in /pikit."""

import shutil

from ._settings import ReviewSession


def status(session: ReviewSession) -> str:
    missing = "" if shutil.which("gh") else " Pull requests need gh."
    return f"Reviews with {session.settings.model or 'the selected model'}.{missing}"
