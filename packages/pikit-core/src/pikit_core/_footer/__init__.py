"""Core's own segments of the footer."""

import asyncio

from .._session import Session
from .compose import Facts, compose
from .git import GitStatus, read_status
from .mode import MODES, read_mode, save_mode

__all__ = ["MODES", "Facts", "draw", "refresh_git", "status", "switch_mode"]

_GIT_PAUSE_SECONDS = 1


class Footer:
    def __init__(self, session: Session) -> None:
        # Slow to import, and only a terminal has a footer.
        from importlib.metadata import version

        self._session = session
        self._facts: Facts | None = None
        self._git: GitStatus | None = None
        self._git_stale = False
        self._git_reader: asyncio.Task[None] | None = None
        self._version = version("pikit-core")
        self.mode = read_mode(lambda problem: session.notify(problem, "warning", once=True))

    def draw(self, facts: Facts | None = None) -> None:
        if facts and (not self._facts or facts.branch != self._facts.branch):
            self.refresh_git()
        self._facts = facts or self._facts
        self._session._link.show_expert_segments(self.mode == "expert")
        if self._facts:
            for key, segment in compose(self._facts, self._session.cwd, self.mode, self._git, self._version).items():
                self._session.set_segment(key, segment)

    def refresh_git(self) -> None:
        """On activity only, so that an idle Pi does no work; and one `git status` at a time."""
        self._git_stale = self.mode == "expert" and self._session.mode == "tui"
        if self._git_stale and (not self._git_reader or self._git_reader.done()):
            self._git_reader = self._session.spawn(self._read_git())

    async def _read_git(self) -> None:
        while self._git_stale:
            self._git_stale = False
            self._git = await read_status(self._session.cwd)
            self.draw()
            await asyncio.sleep(_GIT_PAUSE_SECONDS)


async def draw(session: Session, facts: Facts) -> None:
    session.state(Footer).draw(facts)


async def refresh_git(session: Session, _event: object) -> None:
    session.state(Footer).refresh_git()


def status(session: Session) -> str:
    return f"The footer is {session.state(Footer).mode}."


async def switch_mode(session: Session, wanted: str) -> None:
    """Switch between the basic and the expert footer"""
    footer = session.state(Footer)
    footer.mode = save_mode(wanted or ("basic" if footer.mode == "expert" else "expert"))
    footer.refresh_git()
    footer.draw()
    session.notify(f"Footer: {footer.mode}")
