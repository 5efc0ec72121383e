"""One session's children: starting them within the limits, and seeing that the parent hears of each ending once.

An ending is written to the ledger in the same transaction as the run's state, and is owed until the parent's session
holds its receipt. Whatever is killed, the next host to open that session delivers what is still owed.
"""

import asyncio
import os
import re
import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from .._errors import PiError, PikitError, SessionEndedError, describe
from .._services import CHECKOUTS
from .._session import Session
from .._storage import RETRY_SECONDS, may_pass, persistently
from .._wire import ModelRef, ThinkingLevel
from ._aftermath import as_ended, as_found, collect_receipts
from ._answers import check_schema
from ._ledger import Ending, Job, Run, State
from ._leftovers import end_commands_of, is_alive
from ._limits import Limits
from ._reports import headline, report
from ._transcripts import begin_transcript
from ._worker import Worker
from ._workforce import OTHER_PROCESS_SECONDS, Workforce

CONTINUE = "You were interrupted. Check what was left half done, and continue."
_DYING_HOST_SECONDS = 3


class Supervisor:
    def __init__(self, session: Session[Limits]) -> None:
        self._session = session
        self._workforce = session.shared(Workforce)
        self.ledger = self._workforce.ledger
        self.watchers = self._workforce.watchers
        """Called whenever a child in this Pi does anything."""
        self.followers = self._workforce.followers
        """Called with the id of one that is put in line, starts, gives a receipt or ends."""
        self._recovering = asyncio.Lock()
        self._more_to_come = False
        self._own: dict[str, Worker] = {}
        self._line: list[str] = []
        self._posted: set[str] = set()
        self._keeping: asyncio.Task[None] | None = None
        self._itself = self.ledger.get(session.id) if session.agent_name else None

    @classmethod
    def of(cls, session: Session) -> "Supervisor":
        return session.state(cls, lasting=True)

    @property
    def depth(self) -> int:
        return self._itself.depth if self._itself else int(self._session.id != self._session.origin.id)

    def children(self) -> list[Run]:
        return self.ledger.children(self._session.id, self._session.feature.name)

    def tree(self) -> list[Run]:
        return self.ledger.in_tree(self._session.origin.id)

    def at_work(self) -> list[str]:
        """The names of this session's active children, whichever feature started them."""
        runs = (self.ledger.as_it_stands(run) for run in self.tree() if run.parent == self._session.id)
        return [run.name for run in runs if run.active]

    def worker(self, run: Run) -> Worker | None:
        """Has the live `activity` and `streaming` text of a run that is active in this Pi."""
        return self._workforce.workers.get(run.id)

    def refreshed(self, run: Run) -> Run:
        return self.ledger.get(run.id) or run

    async def check(self, job: Job) -> Path:
        """Raise what `start` would for a job that can never run. Returns its directory."""
        cwd = (self._session.cwd / Path(job.cwd or "").expanduser()).resolve()
        if not cwd.is_dir():
            raise PikitError(f"{cwd} is not a directory. {_directories_near(cwd)}")
        if job.answer_schema:
            await asyncio.to_thread(check_schema, job.answer_schema)
        if job.isolated and not self._session.service(CHECKOUTS):
            raise CHECKOUTS.missing("An isolated worktree")
        return cwd

    async def start(self, job: Job, *, run_id: str | None = None, letters: Mapping[str, str] | None = None) -> Run:
        """Record a child and return. It starts when its turn comes; on `letters`, if given, in place of its prompt."""
        session, cwd = self._session, await self.check(job)
        self._check_room()
        if self._itself and self._itself.job.read_only:
            job = job.model_copy(update={"read_only": True, "isolated": False})
        name = re.sub(r"[^\w.-]+", "-", job.name).strip("-.")[:40] or "agent"
        if job.isolated and (checkouts := session.service(CHECKOUTS)):
            cwd = await checkouts.open(name, cwd, job.checkouts_in)
        run = Run(
            run_id or str(uuid.uuid4()),
            session.origin.id,
            session.id,
            session.feature.name,
            "",
            "",
            self.depth + 1,
            time.time(),
            os.getpid(),
        )
        begin_transcript(run, cwd)
        if job.fork:
            await session.copy_conversation(run.transcript)
        with self.ledger.transaction():
            self._check_room()
            name = _unused(name, self.ledger.names(run.tree))
            job = job.model_copy(update={"name": name, "cwd": cwd, "model": job.model or session.model})
            run = replace(run, name=name, spec=job.model_dump_json(), own_from=run.transcript.stat().st_size)
            self.ledger.add(run)
            if not (letters and self.ledger.post_once(run.id, letters)):
                self.ledger.post(run.id, job.prompt)
        self._launch(run)
        return run

    async def send(self, run: Run, text: str, *, urgent: bool = False) -> None:
        """Urgent, at its next tool boundary; otherwise when it would finish. One that has ended goes on from there."""
        run = self.refreshed(run)
        if not run.active:
            self.check_revivable(run)
        with self.ledger.transaction():
            number = self.ledger.post(run.id, text)
            self._requeue(run)
        if not run.active:
            self._launch(run)
        elif urgent and (worker := self.worker(run)):
            with suppress(PiError):
                await worker.steer({number: text})

    async def pass_on(self, run: Run, letters: Mapping[str, str]) -> None:
        """Send texts, by receipt, urgently and once however often this is called. `ledger.has_read` tells the rest."""
        run = self.refreshed(run)
        if not run.active and not all(map(self.ledger.has_read, letters)):
            self.check_revivable(run)
        with self.ledger.transaction():
            if posted := self.ledger.post_once(run.id, letters):
                self._requeue(run)
        if posted and not run.active:
            self._launch(run)
        elif posted and (worker := self.worker(run)):
            with suppress(PiError):
                await worker.steer_together(posted)

    def adopt(self, run: Run) -> None:
        """Become the parent of another session's child. That session must have ended."""
        self.ledger.update(run.id, parent=self._session.id, tree=self._session.origin.id)

    def expect(self, more: bool) -> None:
        """`session.expect`, for a feature that delivers news of its silent children itself."""
        self._more_to_come = more
        self._session.spawn(self._update_expectation(), lasting=True)

    async def configure(self, run: Run, model: ModelRef | None, level: ThinkingLevel | None) -> None:
        """Takes effect with its next request."""
        job = self.refreshed(run).job
        job = job.model_copy(update={"model": model or job.model, "thinking_level": level or job.thinking_level})
        self.ledger.update(run.id, spec=job.model_dump_json())
        if (worker := self.worker(run)) and (agent := worker.agent):
            with suppress(PiError):
                if model:
                    await agent.set_model(model)
                if job.thinking_level:
                    await agent.set_thinking_level(job.thinking_level)
        self._workforce.changed()

    async def stop(self, runs: Iterable[Run], why: str, *, wake: bool = True) -> None:
        """Also ends what they and their descendants have left running in the background."""
        tasks, runs = [], [*runs]
        for run in runs:
            if (worker := self.worker(run)) and worker.task:
                worker.wakes_parent = wake
                worker.stop("stopped", why)
                tasks.append(worker.task)
            elif self.refreshed(run).active:
                # In another process, which watches for this.
                self.ledger.update(run.id, detail=why)
        if tasks:
            await asyncio.wait(tasks)
        for _ in range(_DYING_HOST_SECONDS * 10):
            if not any(self.refreshed(run).active for run in runs):
                break
            await asyncio.sleep(0.1)
        if runs:
            await asyncio.to_thread(end_commands_of, {run.id for run in self._with_descendants(runs)})

    def _with_descendants(self, runs: Sequence[Run]) -> list[Run]:
        found = {run.id: run for run in runs}
        found.update((run.id, run) for run in self.tree() if run.parent in found)
        return [*found.values()]

    async def remove(self, runs: Sequence[Run], why: str) -> None:
        """Stop them, and delete them with their transcripts and their descendants'."""
        await self.stop(runs, why, wake=False)
        for run in self._with_descendants(runs):
            self.ledger.remove(run)
        self._workforce.changed()

    async def wait(self, runs: Iterable[Run], timeout: float | None = None, *, first: bool = False) -> None:
        if tasks := [worker.task for run in runs if (worker := self.worker(run)) and worker.task]:
            await asyncio.wait(tasks, timeout=timeout, return_when="FIRST_COMPLETED" if first else "ALL_COMPLETED")

    def owed(self, runs: Iterable[Run]) -> list[Ending]:
        """Their endings that the parent has not had. A tool that reports them puts the receipts in its details."""
        wanted = {run.id for run in runs}
        return [each for each in self.ledger.owed(self._session.id, self._session.feature.name) if each.run in wanted]

    async def recover(self, *, go_on: bool, wake: bool) -> None:
        """Take over from an earlier host: record what it left unfinished, and deliver what it still owed."""
        async with self._recovering:
            await persistently(lambda: self._recover(go_on=go_on, wake=wake))

    async def _recover(self, *, go_on: bool, wake: bool) -> None:
        for _ in range(_DYING_HOST_SECONDS * 10):
            orphans = [run for run in self.children() if run.active and run.id not in self._own]
            if not any(self.worker(run) or (run.host != os.getpid() and is_alive(run.host)) for run in orphans):
                break
            await asyncio.sleep(0.1)
        else:
            orphans = []
        if orphans:
            await asyncio.to_thread(end_commands_of, {run.id for run in orphans})
        # Meanwhile the session may have been opened again, and its new supervisor have had them go on.
        for run in (each for each in orphans if self.refreshed(each) == each and not self.worker(each)):
            collect_receipts(self.ledger, run)
            self._record_end(run, *as_found(self.ledger, run), "")
        for ending in self.ledger.owed(self._session.id, self._session.feature.name):
            if go_on and ending.state == "interrupted" and (unfinished := self.ledger.get(ending.run)):
                self.ledger.settle(ending)
                await self.send(unfinished, CONTINUE)
            else:
                self._post(ending, wake=wake and ending.state != "interrupted")
        if self.children():
            self._keep_watching()
        await self._session.spawn(self._update_expectation(), lasting=True)
        self._workforce.changed()

    def objection(self, run: Run) -> str | None:
        """Why a run may make no further request."""
        return run.detail or self._session.settings.exceeded(self.ledger, run.tree, run)

    @property
    def _expecting(self) -> bool:
        return self._more_to_come or any(not worker.run.job.silent for worker in self._own.values())

    def _check_room(self) -> None:
        limits, tree = self._session.settings, self._session.origin.id
        if self.depth >= limits.max_depth:
            raise PikitError(f"This agent may not start others: maxDepth is {limits.max_depth}. Do the work yourself.")
        if self.ledger.totals(tree)["count"] >= limits.max_count:
            raise PikitError(f"This session has started {limits.max_count} agents, which is maxCount.")
        if excess := limits.exceeded(self.ledger, tree):
            raise PikitError(f"No agent can be started: {excess}. The user can raise that in settings.json.")

    def check_revivable(self, run: Run) -> None:
        """Raise if it could not be made to go on once it has ended."""
        if run.parent != self._session.id:
            raise PikitError(f"Only the agent that started {run.name} can have it go on.")
        if run.owner != self._session.feature.name:
            raise PikitError(f"{run.name} is run by pikit-{run.owner}, and only that can have it go on.")
        if excess := self._session.settings.exceeded(self.ledger, run.tree):
            raise PikitError(f"{run.name} cannot go on: {excess}. The user can raise that in settings.json.")

    def _requeue(self, run: Run) -> None:
        if not run.active:
            # What a silent one had answered before it was interrupted has reached nobody, and leads its next answer.
            untold = run.answer * (run.state == "interrupted" and run.job.silent and not run.job.answer_schema)
            self.ledger.update(run.id, state="queued", answer=untold, detail="", started=0, host=os.getpid())

    def _launch(self, run: Run) -> None:
        worker = Worker(
            self._session,
            self.ledger,
            run,
            on_change=self._workforce.changed,
            on_spend=self._enforce,
            on_read=lambda: self._workforce.advanced(run),
        )
        self._own[run.id] = self._workforce.workers[run.id] = worker
        self._line.append(run.id)
        worker.task = self._session.spawn(self._supervise(worker), lasting=True)
        # A task that is cancelled before its first step never runs its own clean-up.
        worker.task.add_done_callback(lambda _: self._finish(worker, *worker.stopping or ("interrupted", "")))
        self._session.expect(self._expecting)
        self._workforce.changed()
        self._workforce.advanced(run)
        self._keep_watching()

    def _keep_watching(self) -> None:
        self._keeping = self._keeping or self._session.spawn(self._keep_watch(), lasting=True)

    async def _keep_watch(self) -> None:
        """Take orders from the user's process, if this is another; and leave nothing running after their session."""
        try:
            while self._session.root.id != self._session.origin.id:
                await asyncio.sleep(OTHER_PROCESS_SECONDS)
                for worker in [*self._own.values()]:
                    if why := self.refreshed(worker.run).detail:
                        worker.stop("stopped", why)
            await asyncio.Event().wait()
        finally:
            if not self.depth:
                end_commands_of({run.id for run in self._with_descendants(self.children())})

    async def _supervise(self, worker: Worker) -> None:
        run = worker.run
        outcome: tuple[State, str]
        try:
            await self._take_turn(run)
            async with asyncio.timeout(self._session.settings.max_minutes * 60):
                outcome = await self._work(worker)
        except TimeoutError:
            outcome = ("over budget", self._session.settings.out_of_time)
        except (asyncio.CancelledError, SessionEndedError):
            outcome = worker.stopping or ("interrupted", "")
        except Exception as error:
            outcome = ("failed", describe(error))
        if outcome[0] in ("interrupted", "over budget") and run.id not in self._line:
            end_commands_of({run.id})
        self._finish(worker, *outcome)

    async def _work(self, worker: Worker) -> tuple[State, str]:
        run, note = worker.run, ""
        while True:
            if objection := self.objection(self.refreshed(run)):
                return self._objected(run, objection)
            reply = await worker.work(lambda: self.refreshed(run).job)
            if not reply or reply.stop_reason in ("error", "aborted"):
                if objection := self.objection(self.refreshed(run)):
                    return self._objected(run, objection)
                return "failed", (reply and reply.error_message) or "it gave no reply"
            if run.job.isolated and run.job.cwd and (checkouts := self._session.service(CHECKOUTS)):
                note = await checkouts.hand_back(run.job.cwd)
            # A message may have come while the checkout was being saved.
            if not self.ledger.inbox(run.id):
                return "done", note

    def _objected(self, run: Run, objection: str) -> tuple[State, str]:
        return "stopped" if self.refreshed(run).detail else "over budget", objection

    async def _take_turn(self, run: Run) -> None:
        def try_to_start() -> None:
            with self.ledger.transaction():
                free = self.ledger.totals(run.tree)["running"] < self._session.settings.max_concurrent
                # A child that waits for its own children holds a place, which one of them may use.
                lent = self.depth > 0 and len(self._own) == len(self._line)
                if not (run.job.at_once or (self._line[0] == run.id and (free or lent))):
                    return
                self.ledger.update(run.id, state="running", started=time.time())
            self._line.remove(run.id)

        await persistently(try_to_start)
        while run.id in self._line:
            await self._workforce.until_one_ends()
            await persistently(try_to_start)
        self._workforce.one_ended()
        self._workforce.advanced(run)

    def _enforce(self) -> None:
        """Once the tree's budget is spent, those in the middle of a tool or a reply stop too."""
        if excess := self._session.settings.exceeded(self.ledger, self._session.origin.id):
            # Later, so that a reply which was the last of its run still counts as an answer.
            asyncio.get_running_loop().call_later(0.2, self._stop_all, excess)

    def _stop_all(self, excess: str) -> None:
        for worker in [*self._workforce.workers.values()]:
            if worker.run.tree == self._session.origin.id and (worker.agent or worker.run.id in self._line):
                worker.stop("over budget", excess)

    def _finish(self, worker: Worker, state: State, detail: str) -> None:
        if not worker.outcome:
            worker.outcome = (state, detail)
            if worker.run.id in self._line:
                self._line.remove(worker.run.id)
            self._conclude(worker, state, detail)

    def _conclude(self, worker: Worker, state: State, detail: str) -> None:
        run = worker.run
        try:
            with self.ledger.transaction():
                ending = self._record_end(run, *as_ended(self.ledger, worker, state, detail))
        except Exception as error:
            if not may_pass(error):
                raise
            asyncio.get_running_loop().call_later(RETRY_SECONDS, self._conclude, worker, state, detail)
            return
        del self._own[run.id], self._workforce.workers[run.id]
        if ending:
            self._post(ending, wake=worker.wakes_parent)
        self._session.spawn(self._update_expectation(), lasting=True)
        self._workforce.one_ended()
        self._workforce.changed()
        self._workforce.advanced(run)

    async def _update_expectation(self) -> None:
        """In a task, so that it follows the delivery that was started just before."""
        self._session.expect(self._expecting)

    def _record_end(self, run: Run, state: State, answer: str, detail: str) -> Ending | None:
        run = self.refreshed(run)
        answer = "\n\n".join(filter(None, (run.answer, answer)))
        run = replace(run, state=state, answer=answer, detail=detail)
        with self.ledger.transaction():
            self.ledger.update(run.id, state=state, answer=answer, detail=detail, ended=time.time())
            # Its descendants end with it, and one in a process that has gone cannot say so itself.
            for orphan in (each for each in self.ledger.children(run.id, run.owner) if each.active):
                if orphan.id not in self._workforce.workers:
                    self.ledger.update(orphan.id, state="interrupted", ended=time.time())
            return None if run.spec == "{}" or run.job.silent else self.ledger.owe(run, report(run))

    def _post(self, ending: Ending, *, wake: bool) -> None:
        async def deliver() -> None:
            with suppress(PiError):
                await self._session.deliver(ending.text, receipt=ending.receipt, wake=wake, shown=headline(ending.text))
                await persistently(lambda: self.ledger.settle(ending))
            self._posted.discard(ending.receipt)

        if ending.receipt not in self._posted:
            self._posted.add(ending.receipt)
            self._session.spawn(deliver(), lasting=True)


def _unused(name: str, taken: set[str]) -> str:
    numbered = (f"{name}-{number}" for number in range(1 if name == "agent" else 2, len(taken) + 3))
    lower = {each.lower() for each in taken}
    return next(each for each in (*[name] * (name != "agent"), *numbered) if each.lower() not in lower)


def _directories_near(missing: Path) -> str:
    parent = next(each for each in missing.parents if each.is_dir())
    names = sorted(entry.name for entry in os.scandir(parent) if entry.is_dir() and not entry.name.startswith("."))
    return f"{parent} has: {', '.join(names[:40]) or 'no directories'}."
