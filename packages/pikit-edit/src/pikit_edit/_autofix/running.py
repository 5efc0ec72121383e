"""Asking once, running the fixers, and saying what they did."""

import asyncio
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from pikit_core import PikitError, ProgramError, approve_project_file, checkout_of, plural, run_program
from pikit_core.events import Append

from .._settings import EditSession
from .fixers import Job, jobs_for

# A linter exits with 1 for what it could not fix.
_FINE = (0, 1)
_FILES_AT_ONCE, _FILES_NAMED = 200, 50


class Declined(set[Job]):
    """Not asked about again in this Pi."""


async def fix_files(session: EditSession, written: list[Path]) -> Append | None:
    root = checkout_of(session.cwd).root
    files = [each for each in written if each.is_relative_to(root) and each.is_file()]
    jobs = await asyncio.to_thread(jobs_for, files, root, session.settings.fixers, partial(_warn, session))
    allowed = {job: own for job, own in jobs.items() if await _is_allowed(session, job)}
    changed: dict[Path, None] = {}
    names: dict[str, None] = {}
    for job, own in allowed.items():
        async with session.holding_files(own):
            before = [*map(_content, own)]
            await _run(session, job, own)
            if differing := [file for file, was in zip(own, before, strict=True) if _content(file) != was]:
                changed |= dict.fromkeys(differing)
                names[job.name] = None
    if not changed:
        return None
    listed = ", ".join(os.path.relpath(each, session.cwd.resolve()) for each in [*changed][:_FILES_NAMED])
    listed += f" and {len(changed) - _FILES_NAMED} more" * (len(changed) > _FILES_NAMED)
    summary = f"Auto-fix ({', '.join(names)}) changed {plural(len(changed), 'file')}: {listed}"
    if session.mode == "print":
        session.notify(summary)
        return None
    return Append(f"{summary}. Read such a file again before you edit it.", shown=summary)


async def _is_allowed(session: EditSession, job: Job) -> bool:
    declined = session.shared(Declined)
    if job.config and job not in declined:
        try:
            await approve_project_file(session, job.config, job.terms, f"has {job.name} fix the files that Pi writes")
        except PikitError as error:
            declined.add(job)
            session.notify(f"{job.name} was not run. {error} To turn auto-fix off: pikit config set edit.autoFix false")
    return job not in declined


async def _run(session: EditSession, job: Job, files: list[Path]) -> None:
    try:
        for command in job.commands:
            for start in range(0, len(files), _FILES_AT_ONCE):
                words = [*command, *map(str, files[start : start + _FILES_AT_ONCE])]
                await run_program(words, cwd=job.cwd, timeout=session.settings.fix_seconds, codes=_FINE)
    except ProgramError as error:
        _warn(session, str(error))


def _warn(session: EditSession, problem: str) -> None:
    session.notify(f"Auto-fix: {problem}", "warning", once=True)


def _content(file: Path) -> bytes | None:
    with suppress(OSError):
        return file.read_bytes()
    return None
