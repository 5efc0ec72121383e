"""This feature's line in /pikit."""

from pikit_core import plural

from ._report import UNCONFIGURED
from ._settings import PROVIDER, RouterSession, key_of


def status(session: RouterSession) -> str:
    if not (models := {key_of(entry) for _, entry in session.settings.entries}):
        return UNCONFIGURED
    count, budget = plural(len(models), "model"), session.settings.budget
    selected = session.model and session.model.provider == PROVIDER
    routing = f"Auto is choosing from {count}." if selected else f"Auto has {count}. Pick it in /model."
    limits = [
        f"${dollars:,.2f} a {span}" for span, dollars in (("day", budget.daily), ("session", budget.session)) if dollars
    ]
    return f"{routing} {'Budget: ' + ', '.join(limits) if limits else 'No budget is set'}."
