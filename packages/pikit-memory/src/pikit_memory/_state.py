"""This feature's line in /pikit."""

from pikit_core import plural

from ._notes.candidates import Queue
from ._notes.memory import Memory
from ._settings import MemorySession


def status(session: MemorySession) -> str:
    memory = Memory(session.cwd)
    notes, waiting = sum(count for *_, count in memory.ask(lambda view: view.counts())), len(Queue(memory).pending())
    kept = f"{plural(notes, 'note')} to recall here." if notes else "No notes yet. /memory add saves one."
    return f"{kept} {plural(waiting, 'candidate')}: /memory accept or reject." if waiting else kept
