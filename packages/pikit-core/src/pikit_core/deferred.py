"""Deferred tools that arrive as a set."""

import re
from typing import Any

from ._conditions import When
from ._feature import Feature
from ._session import Session
from .events import MessageEnd


def load_together(feature: Feature[Any]) -> None:
    """Load all of a feature's tools, whose names begin with its own, once `tool_search` has found some.

    A search gives only eight, and each later change of tools can cost the prompt cache.
    """
    ours = rf"\n- {feature.name}_.*"
    # The best three matches, or all. A search for "team" or "image" finds one or two, and means something else.
    found = rf"^Loaded \d+ tools?\..*(?:(?:{ours}){{3}}|(?:{ours})+$)"

    @feature.intercept(MessageEnd, only=["toolResult"], children=True, when=When(text=found))
    async def load_the_rest(session: Session, event: MessageEnd) -> None:
        if re.match(found, event.message.text):
            await session.set_tools_active([*feature.tools])
