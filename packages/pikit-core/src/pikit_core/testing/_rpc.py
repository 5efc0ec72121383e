"""Real Pi in RPC mode, with a record of all that it said."""

import asyncio
import time
from collections import deque

from .._agent import Agent, AgentEvent
from .._process import ProcessTransport
from .._questions import Answer, Question
from .._wire import Message, text_of
from ._waiting import PATIENCE_SECONDS, eventually


class Person:
    """Answers Pi's dialogs from a list. With the list empty, a dialog stays open."""

    def __init__(self) -> None:
        self.asked: list[Question] = []
        self._answers: deque[str | bool | None] = deque()

    def answer(self, *answers: str | bool | None) -> None:
        """None dismisses. A string picks the first option that contains it."""
        self._answers.extend(answers)

    def forget(self) -> None:
        """Drop the answers that were not needed."""
        self._answers.clear()

    async def __call__(self, question: Question) -> Answer:
        self.asked.append(question)
        while not self._answers:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        if (value := self._answers.popleft()) is None:
            return Answer("dismissed")
        return Answer("answered", next((option for option in question.options if str(value) in option), value))


class RpcPi(Agent):
    def __init__(self, transport: ProcessTransport, person: Person) -> None:
        super().__init__(transport)
        self.person = person
        self.process = transport.process
        self.log: list[AgentEvent] = []
        self.listen(self.log.append)

    async def run(self, message: str) -> Message | None:
        async with asyncio.timeout(PATIENCE_SECONDS * 2):
            return await super().run(message)

    async def reply_to(self, message: str) -> Message:
        """Like `run`, for a prompt that must reach the model."""
        reply = await self.run(message)
        assert reply, f"{message!r} did not reach the model. Notices: {self.notices}"
        return reply

    async def output_of(self, command: str) -> str:
        """Run a slash command and return what it showed."""
        before = len(self.notices)
        await self.run(command)
        return "\n".join(self.notices[before:])

    async def comes_to_show(self, command: str, part: str) -> str:
        """Repeat a command until its output has `part`. Features take up a resumed session in their own time."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while part not in (output := await self.output_of(command)):
            assert time.monotonic() < deadline, f"{command} still shows: {output}"
            await asyncio.sleep(0.05)
        return output

    def seen(self, kind: str) -> list[AgentEvent]:
        return [event for event in self.log if event["type"] == kind]

    @property
    def notices(self) -> list[str]:
        return [event["message"] for event in self.seen("extension_ui_request") if event["method"] == "notify"]

    @property
    def tool_results(self) -> list[str]:
        return [text_of(event["result"]["content"]) for event in self.seen("tool_execution_end")]

    async def notice(self, part: str) -> str:
        """Wait for a notice that contains `part`."""
        return await eventually(
            lambda: next((each for each in self.notices if part in each), None), lambda: self.notices
        )
