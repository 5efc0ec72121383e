"""One child at work: from its first message until it has nothing left to answer."""

import asyncio
from collections.abc import Callable

from .._agent import Agent, AgentEvent, spend_of
from .._errors import PikitError
from .._session import Session
from .._storage import may_pass, persistently
from .._wire import Message, Usage, text_of
from ._answers import conform, request_for
from ._ledger import Job, Ledger, Run, State
from ._transcripts import describe_call, read_session, read_transcript, render_transcript, save_message

_CORRECTIONS = 2
_REPLAY_CHARS = 200_000


def answer_in(message: Message) -> str:
    """Its text, if the agent meant to end with it."""
    cut = "\n[Cut off at the model's limit on output.]" * (message.stop_reason == "length")
    return message.text + cut if message.stop_reason in ("stop", "length") and message.text else ""


class Worker:
    def __init__(
        self,
        session: Session,
        ledger: Ledger,
        run: Run,
        *,
        on_change: Callable[[], None],
        on_spend: Callable[[], None],
        on_read: Callable[[], None],
    ) -> None:
        self.run = run
        self.task: asyncio.Task[None] | None = None
        self.agent: Agent | None = None
        self.stopping: tuple[State, str] | None = None
        """How it is to end, once its task has been cancelled."""
        self.outcome: tuple[State, str] | None = None
        """How it did end. It counts as active until that is on record."""
        self.wakes_parent = True
        self.activity = "waiting for its turn"
        self.streaming = ""
        """The reply so far."""
        self.answers: list[str] = []
        self._session = session
        self._ledger = ledger
        self._on_change = on_change
        self._on_spend = on_spend
        self._on_read = on_read
        self._arrived: tuple[float, list[int]] | None = None
        """The time of a message that Pi has announced, and those in it that have receipts."""
        self._read: list[int] = []
        self._spent: list[Usage] = []
        """These two wait here while the ledger cannot be written."""
        self._sent_from = 0
        """The size of the transcript before those in `_sent`."""
        self._sent: dict[str, list[int]] = {}
        self._last_entry: str | None = None

    def stop(self, state: State, why: str) -> None:
        if self.task and not self.stopping:
            self.stopping = (state, why)
            self.task.cancel()

    async def steer(self, messages: dict[int, str]) -> None:
        """If the agent has just finished, they stay in the inbox for its next round."""
        if self.agent:
            await self.agent.steer(self._outgoing(messages))

    async def steer_together(self, messages: dict[int, str]) -> None:
        """With those that are still queued, of which Pi would take one at each boundary.

        A shared agent has a setting for that. A process would save the setting as the user's.
        """
        agent = self.agent
        if agent and self._sent and self.run.job.transport == "process":
            queued = (await agent.command("clear_queue"))["steering"]
            numbers = {*messages, *(number for text in queued for number in self._sent.pop(text, ()))}
            messages = {number: text for number, text in self._ledger.inbox(self.run.id).items() if number in numbers}
        if agent is self.agent and messages:
            await self.steer(messages)

    async def work(self, job_now: Callable[[], Job]) -> Message | None:
        """Answer every message in the inbox. Returns the last reply."""
        reply, corrections = None, 0
        while self._ledger.inbox(self.run.id):
            job = job_now()
            reply = await self._round(job)
            await persistently(self._save)
            if not reply or reply.stop_reason in ("error", "aborted"):
                break
            try:
                if job.answer_schema:
                    self.answers.append(await asyncio.to_thread(conform, reply.text, job.answer_schema))
            except ValueError as problem:
                if (corrections := corrections + 1) > _CORRECTIONS:
                    raise PikitError(f"its answer does not match the schema: {problem}") from problem
                self._ledger.post(
                    self.run.id, f"That does not match the schema: {problem}. Answer again, with only the JSON."
                )
        return reply

    async def _round(self, job: Job) -> Message | None:
        schema = request_for(job.answer_schema) if job.answer_schema else ""
        instructions = f"{job.instructions or ''}\n\n{schema}".strip()
        # A launcher's Pi cannot reach the transcript, so it is kept from here and replayed as text.
        earlier = render_transcript(read_transcript(self.run, inherited=True)) if job.launcher else ""
        replay = f"Your conversation so far:\n{earlier[-_REPLAY_CHARS:]}\n\nNow:\n" * bool(earlier)
        changes = {"instructions": instructions or None, "session_file": None if job.launcher else self.run.transcript}
        self.activity = "starting"
        async with self._session.agent(job.model_copy(update=changes)) as agent:
            agent.listen(self._note)
            self.agent = agent
            self._sent.clear()
            try:
                # Read only now, so that what came while it was starting is not overtaken.
                return await agent.run(self._outgoing(self._ledger.inbox(self.run.id), replay))
            finally:
                self.agent, self.streaming = None, ""

    def _outgoing(self, messages: dict[int, str], lead: str = "") -> str:
        text = lead + "\n\n".join(messages.values())
        # Pi would run it as a command, and a model must not be able to type /allow.
        text = f"Message: {text}" if text.lstrip().startswith("/") else text
        if not (self._sent or self._arrived):
            self._sent_from = self.run.transcript.stat().st_size
        self._sent[text] = [*messages]
        return text

    def _note(self, event: AgentEvent) -> None:
        kind = event["type"]
        if self._arrived:
            (stamp, numbers), self._arrived = self._arrived, None
            # Those that Pi could not save stay in the inbox.
            saved = read_session(self.run.transcript, start=self._sent_from)
            self._read += numbers * any(each.role == "user" and each.timestamp == stamp for each in saved)
        if kind == "message_update" and (update := event["assistantMessageEvent"])["type"] == "text_delta":
            self.activity, self.streaming = "writing", self.streaming + update["delta"]
        elif kind == "turn_start":
            self.activity = "thinking"
        elif kind == "tool_execution_start":
            self.activity = describe_call(event["toolName"], event.get("args") or {})
        elif kind == "message_end":
            self._note_message(event["message"])
        # Usage entries stand for descendants, which have runs of their own.
        if kind != "entry_appended" and (spent := spend_of(event)):
            self._spent.append(Usage.model_validate(spent["usage"]))
        try:
            self._save()
        except Exception as error:
            if not may_pass(error):
                raise
        self._on_change()

    def _save(self) -> None:
        if self._read:
            self._ledger.mark_read(self._read)
            self._read = []
            self._on_read()
        while self._spent:
            self._ledger.spend(self.run.id, self._spent[0])
            del self._spent[0]
            self._on_spend()

    def _note_message(self, message: dict[str, object]) -> None:
        self.streaming = ""
        if message["role"] == "user" and self._sent:
            # Messages arrive in the order in which they were sent, though an extension may have reworded one.
            heard = Message.model_validate(message)
            text = text_of(heard.content)
            numbers = self._sent.pop(text if text in self._sent else next(iter(self._sent)))
            # Pi announces a message before it saves it, so a receipt waits for the next event.
            awaited = self._ledger.inbox(self.run.id, with_receipts=True)
            if with_receipts := [number for number in numbers if number in awaited]:
                self._arrived = (heard.timestamp, with_receipts)
            self._read += [number for number in numbers if number not in awaited]
        # A message that arrives as it finishes has it answer twice, and the first is often the one that matters.
        if message["role"] == "assistant" and (answer := answer_in(Message.model_validate(message))):
            self.answers.append(answer)
        if self.run.job.launcher:
            self._last_entry = save_message(self.run, message, self._last_entry)
