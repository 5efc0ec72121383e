"""What a feature offers to Pi. Decorators record a function and leave it callable."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeVar

from ._conditions import ALWAYS, When
from ._errors import FeatureError
from ._questions import Answer, Question
from ._routing import Route, RouteRequest
from ._services import Service
from ._settings import S, Settings, SettingsKey, files_in_effect, is_trusted
from ._tools import Exposure, Tool
from .events import Decision, Event, Refuse, ReplaceResult, ToolCall, ToolResult

if TYPE_CHECKING:
    from ._session import Session

E = TypeVar("E", bound=Event)
T = TypeVar("T")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

Handler = Callable[["Session[Any]", T], Awaitable[R] | R]
Onlooker = Callable[["Session[Any]", Question], AbstractContextManager[object]]
Decorator = Callable[[T], T]
SettingsEdit = Callable[[dict[str, Any]], None]
Phase = Literal["observe", "intercept", "guard", "redact"]

Children = bool | Literal["only"]

HOOK_SECONDS = 10.0
SURFACE = "surface"


class ToolDecorator(Protocol):
    def __call__(self, function: F, /) -> F: ...


@dataclass(frozen=True)
class Hook:
    handler: Callable[..., Any]
    event: type[Event]
    phase: Phase
    only: tuple[str, ...] | None
    timeout: float | None
    children: Children
    when: When


@dataclass(frozen=True)
class Action:
    """A command or a shortcut."""

    handler: Callable[..., Any]
    complete: Callable[..., Any] | None = None

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.handler) or "").partition("\n")[0]


@dataclass(frozen=True)
class VirtualModel:
    handler: Callable[..., Any]
    name: str
    when: tuple[str, ...] | None


class Feature(Generic[S]):
    """A Pi extension. Name it in the entry point group `pikit.features`, or as `feature` in a file.

    `settings` is the model of its key in settings.json, which is `settings_key` or else its name. `resources` is a
    directory with `prompts`, `skills` or `themes` in it. `cli` (a Typer app), `demo` (a `DemoStep`), `check` (a
    function that yields problems, for `pikit doctor`) and `status` (a handler that gives its state in a sentence, for
    /pikit) are `module:attribute` strings, imported only when used.

    An `on_demand` feature's hooks apply only to a session that was started with one of its flags, holds one of its
    records, or has used one of its tools or commands. Other sessions neither wait for it nor import it.
    """

    def __init__(
        self,
        name: str,
        *,
        settings: type[S] = Settings,  # type: ignore[assignment]
        settings_key: str | None = None,
        resources: Path | None = None,
        cli: str | None = None,
        demo: str | None = None,
        check: str | None = None,
        status: str | None = None,
        on_demand: bool = False,
    ) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
            raise FeatureError(f"{name!r} cannot name a feature. Use lower-case letters, digits, - and _.")
        self.name = name
        self.settings = SettingsKey(settings_key or name, settings)
        self.resources = resources
        self.cli = cli
        self.demo = demo
        self.check = check
        self.status = status
        self.on_demand = on_demand
        self.tools: dict[str, Tool] = {}
        self.commands: dict[str, Action] = {}
        self.shortcuts: dict[str, Action] = {}
        self.flags: dict[str, dict[str, Any]] = {}
        self.virtual_models: dict[str, VirtualModel] = {}
        self.instructions: dict[str, object] | None = None
        self.hooks: list[Hook] = []
        self.services: dict[str, Callable[[Session[Any]], Any]] = {}
        self.surfaces: list[Handler[Question, Answer]] = []
        self.onlookers: list[Onlooker] = []
        self.installers: list[SettingsEdit] = []
        self.uninstallers: list[SettingsEdit] = []

    def read_settings(self, project: Path | None = None) -> S:
        """The settings in effect in a directory, for use outside Pi. Inside, use `session.settings`."""
        project = project or Path.cwd()
        return self.settings.read(*files_in_effect(project, trusted=is_trusted(project)))

    def tool(
        self,
        name: str | None = None,
        *,
        exposure: Exposure = "direct",
        read_only: bool = False,
        writes: str | None = None,
        sequential: bool = False,
        publishes: bool = False,
    ) -> ToolDecorator:
        """Offer a function to the model.

        `deferred` tools cost no prompt bytes until the model searches for them. `writes` names the parameter that
        holds a file the tool changes, so that Pi's own edits to that file wait their turn. A reply that calls a
        `sequential` tool has its calls run in order, not at once. An `inactive` one cannot even be found until
        `session.set_tools_active` names it. One that `publishes` changes something at an outside service, which a
        guard is told.
        """
        if callable(name):
            raise FeatureError("Write @feature.tool(), with the parentheses.")

        def register(function: F) -> F:
            tool = Tool(function, name, exposure, read_only, writes, sequential, publishes)
            self._add(self.tools, tool.name, tool)
            return function

        return register

    def command(
        self, name: str, *, complete: Handler[str, Iterable[str]] | None = None
    ) -> Decorator[Handler[str, str | None]]:
        """Add `/name`. The handler gets the text after it, and what it returns is shown to the user only."""
        return self._recorder(lambda handler: self._add(self.commands, name.lstrip("/"), Action(handler, complete)))

    def shortcut(self, key: str) -> Decorator[Callable[["Session[Any]"], Awaitable[str | None] | str | None]]:
        """Bind a key, written as Pi writes it: `ctrl+shift+u`."""
        return self._recorder(lambda handler: self._add(self.shortcuts, key, Action(handler)))

    def flag(self, name: str, description: str, *, default: bool | str = False) -> None:
        """Add `--name` to Pi's command line; see `session.flags`. With a string default it needs a value; without,
        it is True, or the word that follows it.
        """
        kind = "boolean" if isinstance(default, bool) else "string"
        self._add(self.flags, name.lstrip("-"), {"description": description, "type": kind, "default": default})

    def instruct(self, text: str, *, more: str | None = None, children: bool = True) -> None:
        """Add a fixed section to the system prompt. Unlike a hook, it never makes the first prompt wait for Python.

        `more` is a file in `state_dir()`, whose text follows whenever it exists.
        """
        self.instructions = {"text": text, "more": more, "children": children}

    def on(
        self, event: type[E], *, only: Sequence[str] | None = None, children: Children = False, when: When = ALWAYS
    ) -> Decorator[Handler[E, None]]:
        """Observe an event. Pi does not wait. With `children`, also or only for child agents."""
        return self._hook(event, "observe", only, None, children, when)

    def intercept(
        self,
        event: type[E],
        *,
        only: Sequence[str] | None = None,
        timeout: float | None = HOOK_SECONDS,
        children: Children = False,
        when: When = ALWAYS,
    ) -> Decorator[Handler[E, Decision | None]]:
        """Have Pi wait for a decision. A handler that fails or overruns is skipped."""
        return self._hook(event, "intercept", only, timeout, children, when)

    def guard(
        self, *, only: Sequence[str] | None = None, timeout: float | None = HOOK_SECONDS, children: Children = True
    ) -> Decorator[Handler[ToolCall, Refuse | None]]:
        """Judge each tool call, children's too, after all rewrites. If the handler cannot answer, it is refused."""
        return self._hook(ToolCall, "guard", only, timeout, children)

    def redactor(
        self, *, only: Sequence[str] | None = None, timeout: float | None = HOOK_SECONDS
    ) -> Decorator[Handler[ToolResult, ReplaceResult | None]]:
        """See each tool result before any other hook. If the handler cannot answer, the result is withheld."""
        return self._hook(ToolResult, "redact", only, timeout)

    def virtual_model(
        self, model: str, name: str, *, setting: Sequence[str] | None = None
    ) -> Decorator[Handler[RouteRequest, Route]]:
        """List `provider/id` in /model and choose a real model for each of its requests.

        With `setting`, a path within the feature's settings, it is listed only while something is set there.
        """
        path = None if setting is None else (self.settings.name, *setting)
        return self._recorder(lambda handler: self._add(self.virtual_models, model, VirtualModel(handler, name, path)))

    def surface(self, handler: Handler[Question, Answer]) -> Handler[Question, Answer]:
        """Show every question somewhere besides the terminal. The handler is cancelled when another place answers."""
        self.surfaces.append(handler)
        return handler

    def while_asking(self, onlooker: Onlooker) -> Onlooker:
        """Hold a context for as long as a question is open, without being a place where it can be answered."""
        self.onlookers.append(onlooker)
        return onlooker

    def offer(self, service: Service[T], factory: Callable[["Session[Any]"], T]) -> None:
        """Provide what other features get from `session.service`, without their importing this one."""
        self._add(self.services, service.name, factory)

    def on_install(self, handler: SettingsEdit) -> SettingsEdit:
        """Change, in place, the settings.json in which `pikit install` is registering the feature."""
        self.installers.append(handler)
        return handler

    def on_uninstall(self, handler: SettingsEdit) -> SettingsEdit:
        """Take back what `on_install` did."""
        self.uninstallers.append(handler)
        return handler

    def _hook(
        self,
        event: type[Event],
        phase: Phase,
        only: Sequence[str] | None,
        timeout: float | None,
        children: Children = True,
        when: When = ALWAYS,
    ) -> Decorator[F]:
        subjects = (only,) if isinstance(only, str) else None if only is None else tuple(only)
        return self._recorder(
            lambda handler: self.hooks.append(Hook(handler, event, phase, subjects, timeout, children, when))
        )

    @staticmethod
    def _recorder(record: Callable[[F], None]) -> Decorator[F]:
        def register(handler: F) -> F:
            record(handler)
            return handler

        return register

    def _add(self, table: dict[str, T], name: str, entry: T) -> None:
        if name in table:
            raise FeatureError(f"{self.name} defines {name} twice. Rename one.")
        table[name] = entry
