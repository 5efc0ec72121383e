"""This feature's line in /pikit."""

from pikit_core import plural

from ._settings import ContextSession


def status(session: ContextSession) -> str:
    settings = session.settings
    limits = {"Reads stop at": settings.read_limit, "Output is cut to": settings.output_lines}
    return (
        " ".join(f"{what} {plural(lines, 'line')}." for what, lines in limits.items() if lines)
        or "Reads and output are not limited."
    )
