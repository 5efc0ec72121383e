"""A definition that a whole session takes on: the hub's dispatcher, or a peer started with `--persona`."""

from pikit_core.supervision import READING_TOOLS, Definition, role_named

from ._hiring import definitions
from ._settings import TeamSession

FLAG = "persona"


class Persona:
    def __init__(self, session: TeamSession) -> None:
        self._session = session
        self.role: Definition | None = None

    @classmethod
    def of(cls, session: TeamSession) -> "Persona":
        return session.state(cls, lasting=True)

    async def take_on(self, name: str) -> None:
        """Its prompt and its tools, of those that the session has. The model stays the user's choice."""
        session = self._session
        role = role_named(definitions(session.cwd), name)
        active = await session.call("pi.getActiveTools")
        usable = [*active, *READING_TOOLS * ("read" in active), *role.extra_tools]
        listed = [*(active if role.tools is None else role.tools), *role.extra_tools]
        wanted = [each for each in dict.fromkeys(listed) if each not in role.without_tools]
        # It only narrows what the session can do, so a project's needs no approval.
        await session.call("pi.setActiveTools", [each for each in wanted if each in usable])
        self.role = role
