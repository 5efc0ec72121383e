"""This feature's line in /pikit."""

from pikit_core import plural

from ._gate import Gate
from ._settings import GateSession


async def status(session: GateSession) -> str:
    gate = session.state(Gate)
    frozen = " Edits are confined; /unfreeze lifts that." * bool(gate.store.frozen(session.origin.id))
    grants = f" {plural(count, 'grant')}." if (count := len(gate.all_grants())) else ""
    return f"Asks from {gate.settings.block_level} risk, and hides secrets.{grants}{frozen}"
