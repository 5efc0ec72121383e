"""The model. It carries out the steps that belong to a mark in its conversation, and fails when it is told to."""

import re
import threading
import time
from collections import Counter, deque
from dataclasses import replace
from pathlib import Path

from pikit_core.testing import Reply, Request, ScriptedModel, call, fail, say

from .marks import Marks, marks_in

LEAD = "lead"
FAILURES = ("429", "500", "503", "cut stream", "hang")
TIMEOUT_SECONDS = 2


class Actor:
    def __init__(self, model: ScriptedModel, marks: Marks, ran: Path) -> None:
        self.failures: deque[str] = deque()
        """For the next requests, whoever makes them."""
        self.failed: Counter[str] = Counter()
        self.heard: set[str] = set()
        """The marks that reached the agent for which they were meant."""
        self.last_request = 0.0
        self._model = model
        self._marks = marks
        self._ran = ran
        self._steps: dict[tuple[str, str], deque[Reply]] = {}
        model.default = self._answer

    def plan(self, agent: str, mark: str, *steps: Reply) -> None:
        """Each step is given once at most, so whatever happens twice is not the model's doing."""
        self._steps[agent, mark] = deque(steps)

    def _answer(self, request: Request) -> Reply:
        self._model.requests.clear()
        self.last_request = time.monotonic()
        if not request.tools:
            return say("medium")
        agent = _agent_of(request)
        orders = [mark for mark in _open_orders(request) if (agent, mark) in self._steps]
        self.heard.update(orders)
        if self.failures:
            return self._failure(self.failures.popleft())
        for mark in orders:
            if steps := self._steps[agent, mark]:
                return steps.popleft()
        return Reply(f"That is {self._marks.new('answer')} in full.", pace=lambda _: time.sleep(0.002))

    def _failure(self, kind: str) -> Reply:
        self.failed[kind] += 1
        if kind == "hang":
            threading.Timer(TIMEOUT_SECONDS + 1, (over := threading.Event()).set).start()
            return Reply(until=over, broken=True)
        if kind == "cut stream":
            return replace(
                say("Half of") + call("bash", command=f"echo {self._marks.new('cut')} >> {self._ran}"), broken=True
            )
        return fail(int(kind), headers={"retry-after": "1"})


def _agent_of(request: Request) -> str:
    if member := re.search(r"You are (\w+), a member", request.system):
        return member[1]
    first = next(iter(request.texts("user")), "")
    return first if marks_in(first, "task") == [first] else LEAD


def _open_orders(request: Request) -> list[str]:
    """The marks in what it has been told since it last finished."""
    found: list[str] = []
    for message, text in zip(request.body["messages"], request.texts(), strict=True):
        if message["role"] == "assistant" and not message.get("tool_calls"):
            found = []
        elif message["role"] == "user":
            found += marks_in(text, "prompt", "task", "mail")
    return found
