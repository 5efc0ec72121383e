"""This feature's line in /pikit."""

from pikit_core import Session

from ._config import find_config


def status(session: Session) -> str:
    if not (config := find_config(session.cwd)):
        return "No service is named yet. /stt doctor says how."
    return f"{config.key} dictates, through {config.provider.type}. /stt doctor tries it."
