"""Daily and per-session limits on spend, checked before each request of a session or of any of its children."""

import asyncio
import time
from datetime import date, datetime

from pikit_core import PikitError
from pikit_core.sessions import SessionIndex, Totals

from ._settings import KEY, RouterSession

_SCAN_SECONDS = 3


class Budgets:
    """Kept by the topmost session in a Pi."""

    def __init__(self, session: RouterSession) -> None:
        self._session = session
        self._index = SessionIndex(session.origin.cwd)
        self._scanned = 0.0
        self._warned: set[object] = set()

    async def objection(self) -> str | None:
        """Why no further request may be made. On the way there, each budget warns once."""
        session = self._session
        try:
            budget = session.settings.budget
            if not (budget.daily or budget.session):
                return None
            here = await session.spent()
            today, origins = await asyncio.to_thread(self._read)
        except (PikitError, OSError) as error:
            return f"No request was sent, because the budget cannot be checked. {error}"
        unsaved = 0 if session.file else here
        for key, period, limit, spent in (
            ("session", "in this session", budget.session, max(here, origins)),
            ("daily", "today", budget.daily, today + unsaved),
        ):
            if not limit or spent < limit * budget.warn_at:
                continue
            state = f"${spent:,.2f} has been spent {period}, and the budget is ${limit:,.2f}."
            if spent >= limit:
                return f"{state} No request was sent. To go on, raise {KEY}.budget.{key} in settings.json."
            if (warning := (key, limit, date.today())) not in self._warned and not session.agent_name:
                self._warned.add(warning)
                session.notify(state, "warning")
        return None

    def _read(self) -> tuple[float, float]:
        """What all sessions have spent today, and the user's session in all."""
        # A child in a process of its own spends through its parent's file.
        if self._session.id != self._session.origin.id or time.monotonic() - self._scanned > _SCAN_SECONDS:
            self._index.refresh()
            self._scanned = time.monotonic()
        elif self._session.file:
            self._index.refresh(only=self._session.file)
        midnight = datetime.combine(date.today(), datetime.min.time()).timestamp()
        sums = self._index.totals(since=midnight), self._index.totals(session=self._session.origin.id)
        today, origins = (each.get((), Totals()).cost for each in sums)
        return today, origins
