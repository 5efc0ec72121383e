"""Child agents that are recorded, limited and never lost; and the Markdown files that define their roles."""

from .._storage import persistently
from ._definitions import READING_TOOLS, STARTING_TOOLS, Definition, find_definitions, models_of_tier
from ._hooks import supervise
from ._ledger import Ending, Job, Ledger, Run
from ._leftovers import commands_of
from ._limits import Limits
from ._reports import report
from ._roles import approve_role, first_model, role_named
from ._supervisor import CONTINUE, Supervisor
from ._switching import ask_to_interrupt
from ._toolset import COMPANION_TOOLS, refuse_unless_reading, toolset_for
from ._transcripts import read_session, read_transcript, render_transcript
from ._worker import answer_in

__all__ = [
    "COMPANION_TOOLS",
    "CONTINUE",
    "READING_TOOLS",
    "STARTING_TOOLS",
    "Definition",
    "Ending",
    "Job",
    "Ledger",
    "Limits",
    "Run",
    "Supervisor",
    "answer_in",
    "approve_role",
    "ask_to_interrupt",
    "commands_of",
    "find_definitions",
    "first_model",
    "models_of_tier",
    "persistently",
    "read_session",
    "read_transcript",
    "refuse_unless_reading",
    "render_transcript",
    "report",
    "role_named",
    "supervise",
    "toolset_for",
]
