"""One Pi session as the host knows it. Features see it through `Session`."""

import asyncio
import logging
import os
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from ._calls import run_handler
from ._dialogs import ask_in_pi
from ._errors import FeatureError, PikitError, SessionEndedError, describe
from ._feature import SURFACE
from ._presence import present
from ._questions import Answer, Place, Question, first_answer
from ._runtime import Runtime
from ._segments import Segment
from ._session import Origin, Session
from ._settings import files_in_effect
from ._sources import Source
from ._text import printable
from ._wire import ModelRef, Wire

_log = logging.getLogger(__name__)
T = TypeVar("T")
Lifetime = Literal["load", "session", "grace"]
"""A task ends at /reload, with the session, or a moment after it."""

_GRACE_SECONDS = 1.0
_WARM_UP_SECONDS = 0.3
# How a child in a process of its own learns where it came from.
ORIGIN_VARIABLE, NAME_VARIABLE = "PIKIT_ORIGIN", "PIKIT_AGENT_NAME"


class Info(Wire):
    id: str
    file: Path | None = None
    directory: Path | None = None
    """Where its sessions are kept, if that is not Pi's default."""
    name: str | None = None
    cwd: Path
    mode: Literal["tui", "rpc", "json", "print"]
    has_ui: bool
    trusted: bool
    approved: bool
    vouched: bool
    flags: dict[str, bool | str]
    pi_command: list[str]


class Link:
    def __init__(self, runtime: Runtime, params: dict[str, Any], parent: "Link | None") -> None:
        self.runtime = runtime
        self.id: str = params["session"]
        self.info = Info.model_validate(params["info"])
        self.parent = parent
        self.root: Link = parent.root if parent else self
        self.answer_to(parent.origin if parent else self._find_origin())
        self.selected: dict[str, str] | None = params.get("selected")
        self.enlist(params["features"])
        self.modal = asyncio.Lock()
        """The terminal shows one dialog at a time, in the order of asking."""
        self.listeners: dict[str, Callable[[dict[str, Any]], None]] = {}
        """Screens, shared agents and the like, by id. An empty message means that the session has ended."""
        self.child_tools: dict[str, dict[str, Callable[[dict[str, Any]], Coroutine[Any, Any, Any]]]] = {}
        self.expecting: set[str] = set()
        """The features that have more to deliver."""
        self.running_commands: list[str] = []
        self._sessions: dict[str, Session] = {}
        self._waiting: dict[str, list[Callable[[Session], None]]] = {}
        self._segments: dict[tuple[str, str], Segment] = {}
        self._segments_changed = self._expert = False
        self._tasks: dict[asyncio.Task[Any], Lifetime] = {}
        self._closed = False
        self.submitted: deque[str] = deque(maxlen=16)
        """What came by `Session.submit` lately. Pi does not say where a command comes from."""
        self._held = ExitStack()
        with suppress(OSError):
            self._held.enter_context(present(self.info.cwd, self.info.file))

    def answer_to(self, origin: Origin) -> None:
        self.origin = origin
        self.settings_files = files_in_effect(origin.cwd, trusted=origin.trusted)

    def enlist(self, features: list[dict[str, Any]]) -> None:
        self.sources = {each["name"]: Source(each["target"]) for each in features}
        self.package_dirs: list[str] = [each["dir"] for each in features]
        self._on_demand = {each["name"] for each in features if each["onDemand"]}
        self._offers: dict[str, list[str]] = {each["name"]: each["offers"] for each in features}

    def providers(self, service: str) -> list[Session]:
        """The features that offer a service, of those that load."""
        names = [name for name, offers in self._offers.items() if service in offers]
        if service == SURFACE:
            names = [name for name in names if name in self._sessions or name not in self._on_demand]
        return [session for name in names if (session := self.try_session(name))]

    def reload(self) -> None:
        """Features start afresh, but for what they asked to keep."""
        for task, lifetime in self._tasks.items():
            if lifetime == "load":
                task.cancel()
        for session in self._sessions.values():
            session._forget()
        self._segments.clear()

    def _find_origin(self) -> Origin:
        if handed_down := os.environ.get(ORIGIN_VARIABLE):
            self.info.name = os.environ.get(NAME_VARIABLE)
            return Origin.model_validate_json(handed_down)
        info = self.info
        return Origin(id=info.id, cwd=info.cwd, trusted=info.trusted, vouched=info.vouched, approved=info.approved)

    @property
    def model(self) -> ModelRef | None:
        return ModelRef.model_validate(self.selected) if self.selected else None

    def session(self, name: str) -> Session:
        """The named feature's view of this session, importing the feature if need be."""
        if name not in self._sessions:
            if name not in self.sources:
                raise FeatureError(f"{name} is not loaded in this session.")
            self._sessions[name] = Session(self, self.runtime.feature(self.sources[name]))
            for work in self._waiting.pop(name, ()):
                work(self._sessions[name])
        return self._sessions[name]

    def try_session(self, name: str) -> Session | None:
        try:
            return self.session(name)
        except FeatureError as error:
            self._waiting.pop(name, None)
            self.report(name, error)
            return None

    def when_loaded(self, name: str, work: Callable[[Session], None]) -> None:
        """An import blocks the loop, so one for which Pi is not waiting gives way to those for which it is."""
        if name not in self._waiting and self.runtime.has_loaded(self.sources[name]):
            if session := self.try_session(name):
                work(session)
            return
        if not self._waiting:
            self.spawn(name, self._load_waiting(), "grace")
        self._waiting.setdefault(name, []).append(work)

    async def _load_waiting(self) -> None:
        while self._waiting:
            await self.runtime.peer.lull()
            if self._waiting and (session := self.try_session(next(iter(self._waiting)))):
                self.spawn(session.feature.name, self._warm_up(session), "load")

    async def _warm_up(self, session: Session) -> None:
        """Build the validators that a first call of its tools or hooks would wait for."""
        await asyncio.sleep(_WARM_UP_SECONDS)
        await self.runtime.peer.lull()
        session.feature.settings.model.model_rebuild()
        for hook in session.feature.hooks:
            hook.event.model_rebuild()
        for tool in session.feature.tools.values():
            if tool.exposure == "direct":
                tool.warm_up()

    async def request(self, method: str, **params: Any) -> Any:
        return await self.runtime.peer.request(method, {"session": self.id, **params})

    def notify(self, method: str, **params: Any) -> None:
        self.runtime.peer.notify(method, {"session": self.id, **params})

    def tell(self, message: str, level: str, *, once: bool = False) -> None:
        if once and message in self.runtime.said:
            return
        if once:
            self.runtime.said.add(message)
        self.notify("tell", message=printable(message), level=level)

    def report(self, feature: str, error: BaseException) -> None:
        """A feature steps aside: log why, and say so once."""
        if isinstance(error, SessionEndedError):
            return
        planned = isinstance(error, PikitError)
        _log.error("%s failed: %s", feature, error, exc_info=None if planned else error)
        if not self._closed:
            hint = "" if planned else " `pikit logs` has the traceback."
            self.tell(f"pikit {feature}: {describe(error)}{hint}", "warning", once=True)

    def spawn(self, feature: str, work: Coroutine[Any, Any, T], lifetime: Lifetime) -> asyncio.Task[T]:

        def done(task: asyncio.Task[T]) -> None:
            del self._tasks[task]
            if not task.cancelled() and (error := task.exception()):
                self.report(feature, error)

        task = asyncio.create_task(work)
        self._tasks[task] = lifetime
        task.add_done_callback(done)
        if self._closed and lifetime != "grace":
            task.cancel()
        return task

    async def close(self) -> None:
        self._held.close()
        for name in [*self._waiting]:
            self.try_session(name)
        self._closed = True
        for task, lifetime in self._tasks.items():
            if lifetime != "grace":
                task.cancel()
        for listener in [*self.listeners.values()]:
            listener({})
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_GRACE_SECONDS)
        for task in self._tasks:
            task.cancel()

    def set_segment(self, key: tuple[str, str], segment: Segment | None) -> None:
        if self._segments.get(key) == segment:
            return
        if segment:
            self._segments[key] = segment
        else:
            del self._segments[key]
        self._redraw()

    def show_expert_segments(self, shown: bool) -> None:
        if shown != self._expert:
            self._expert = shown
            self._redraw()

    def _redraw(self) -> None:
        if self.info.mode == "tui" and not self._segments_changed:
            self._segments_changed = True
            self.runtime.peer.soon(self._send_segments)

    def _send_segments(self) -> None:
        self._segments_changed = False
        ordered = sorted(self._segments.copy().items(), key=lambda item: (item[1].order, item[0]))
        self.notify("footer", segments=[segment for _, segment in ordered if self._expert or not segment.expert])

    async def ask(self, question: Question) -> Answer:
        """A child's questions go where its root's do."""
        root = self.root
        places: list[Place] = [partial(ask_in_pi, root)] if root.info.has_ui else []
        with ExitStack() as marks:
            for session in root.providers(SURFACE):
                places += [partial(run_handler, surface, session) for surface in session.feature.surfaces]
                for onlooker in session.feature.onlookers:
                    try:
                        marks.enter_context(onlooker(session, question))
                    except Exception as error:
                        root.report(session.feature.name, error)
            return await first_answer(question, places)

    def mark_source(self, params: dict[str, Any]) -> None:
        """Pi takes an input that came by `Session.submit` for an extension's own."""
        event = params["event"]
        if params["type"] == "input" and event.get("source") == "extension" and event.get("text") in self.submitted:
            self.submitted.remove(event["text"])
            event["source"] = "remote"
