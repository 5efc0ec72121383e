"""What a handler can see and do."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from ._calls import current_call, from_afar
from ._errors import NewerFormatError
from ._questions import Answer, Question
from ._segments import Segment
from ._services import Service
from ._settings import S
from ._text import printable
from ._tools import Tool
from ._versions import check_version
from ._wire import Block, Completion, Message, Model, ModelRef, ThinkingLevel, Usage, Wire, blocks_of

if TYPE_CHECKING:
    from ._agent import Agent, AgentSpec
    from ._feature import Feature
    from ._link import Link

T = TypeVar("T")


class Origin(Wire):
    """The user's session at the top of a tree of agents, in whatever process it runs. Its settings bind them all."""

    id: str
    cwd: Path
    trusted: bool
    approved: bool
    """Pi was started with `--approve`."""
    vouched: bool
    """Trusted by a decision for this run or for the project's Pi files, not merely for want of such files."""


class Session(Generic[S]):
    """One feature's view of one Pi session. Write `Session[MySettings]` to type `settings`.

    After `/new`, `/resume` or `/fork` there is a new one, and calls on the old one raise `PiError`.
    Methods that are not coroutines may be called from a thread, except `spawn`.
    """

    def __init__(self, link: "Link", feature: "Feature[S]") -> None:
        self._link = link
        self._state: dict[Callable[..., Any], Any] = {}
        self._lasting: dict[Callable[..., Any], Any] = {}
        self.feature = feature
        self.id: str = link.info.id
        self.file: Path | None = link.info.file
        self.cwd: Path = link.info.cwd
        self.mode: Literal["tui", "rpc", "json", "print"] = link.info.mode
        self.trusted: bool = link.info.trusted
        """Whether Pi applies the project's own settings."""
        self.flags: Mapping[str, bool | str] = link.info.flags
        self.agent_name: str | None = link.info.name
        """Set in a child agent."""

    @property
    def origin(self) -> Origin:
        return self._link.origin

    def answer_to(self, origin: Origin) -> None:
        """Be bound by another session as its children are, and yet stay a session that the user can type to."""
        self._link.answer_to(origin)

    @property
    def root(self) -> "Session[S]":
        """The topmost session in this Pi: this one, unless it is a shared child's."""
        return self._link.root.session(self.feature.name)

    @property
    def model(self) -> ModelRef | None:
        """The selected model, which may be a virtual one."""
        return self._link.model

    @property
    def at_terminal(self) -> bool:
        """Whether the user sees Pi's TUI: false in other modes, and in a command that came by `submit`."""
        return self.mode == "tui" and not from_afar.get()

    @property
    def settings(self) -> S:
        """The feature's settings, as the files are now. Raises `SettingsError` if they have never been valid."""
        link = self._link
        return link.runtime.settings(
            self.feature.settings, link.settings_files, lambda text: link.tell(text, "warning")
        )

    @property
    def running_commands(self) -> Sequence[str]:
        """The names of all features' commands that have not returned yet."""
        return (*self._link.running_commands,)

    @property
    def expecting(self) -> bool:
        """Whether any feature has said that it will deliver more, such as a child's result."""
        return bool(self._link.expecting)

    def state(self, factory: Callable[["Session[S]"], T], *, lasting: bool = False) -> T:
        """This session's one `factory(session)`. It is made anew after /reload, unless it is `lasting`."""
        made = self._lasting if lasting else self._state
        if factory not in made:
            made[factory] = factory(self)
        value: T = made[factory]
        return value

    def shared(self, factory: Callable[[], T]) -> T:
        """The one `factory()` of all sessions in this Pi process."""
        shared = self._link.runtime.shared
        if factory not in shared:
            shared[factory] = factory()
        value: T = shared[factory]
        return value

    def spawn(self, work: Coroutine[Any, Any, T], *, lasting: bool = False) -> asyncio.Task[T]:
        """Run in the background until the session ends or, unless `lasting`, /reload. A failure is reported once."""
        return self._link.spawn(self.feature.name, work, "session" if lasting else "load")

    def service(self, service: Service[T]) -> T | None:
        """What another feature offers, if one is loaded that does."""
        providers = self._link.providers(service.name)
        return providers[0].state(providers[0].feature.services[service.name]) if providers else None

    def notify(self, message: str, level: Literal["info", "warning", "error"] = "info", *, once: bool = False) -> None:
        """A passing message; on standard error where Pi has no UI."""
        self._link.tell(message, level, once=once)

    def show(self, text: str) -> None:
        """Add text to the conversation that the user sees and the model does not."""
        self._link.notify("output", feature=self.feature.name, text=printable(text))

    def progress(self, text: str) -> None:
        """In a tool: replace what is shown of its output so far."""
        self._link.notify("progress", call=current_call.get(), partial={"content": blocks_of(text), "details": {}})

    def set_segment(self, key: str, segment: Segment | None) -> None:
        """Put a segment in the footer, replace it, or take it away."""
        self._link.set_segment((self.feature.name, key), segment)

    def take_keys(self, handlers: Mapping[str, Callable[[], object]]) -> None:
        """In the TUI, have these keys until the next call, except in pikit's dialogs. Handlers must not block."""

        def press(message: dict[str, Any]) -> None:
            if handler := handlers.get(message.get("key", "")):
                handler()

        self._link.listeners[f"keys.{self.feature.name}"] = press
        self._link.notify("takeKeys", feature=self.feature.name, keys=[*handlers])

    def set_widget(self, key: str, lines: Sequence[str] | None) -> None:
        """Put a few lines above the editor, replace them, or take them away."""
        self._link.notify("widget", key=f"{self.feature.name}.{key}", lines=lines and [*map(printable, lines)])

    async def confirm(self, title: str, detail: str = "") -> Answer:
        return await self.ask(Question("confirm", title, self._asker, detail))

    async def choose(self, title: str, options: Sequence[str], detail: str = "") -> Answer:
        return await self.ask(Question("select", title, self._asker, detail, tuple(options)))

    async def input(self, title: str, detail: str = "") -> Answer:
        return await self.ask(Question("input", title, self._asker, detail))

    async def ask(self, question: Question) -> Answer:
        """Ask in the terminal and on every attached surface. The first answer counts."""
        return await self._link.ask(question)

    async def input_secret(self, title: str, detail: str = "") -> Answer:
        """Masked text, which only the terminal asks for and nothing records."""
        if not self.root.at_terminal:
            return Answer("nobody")
        from ._dialogs import ask_masked

        typed = await ask_masked(self._link.root, Question("input", title, self.feature.name, detail))
        return Answer("answered", typed) if typed else Answer("dismissed")

    def ask_only_surfaces(self) -> None:
        """From now on, no question becomes one of Pi's dialogs: for an RPC client that is itself a surface."""
        self._link.info.has_ui = False

    async def screen(self, app: str | Callable[[], Any], *args: Any, text: str, max_rows: int | None = None) -> Any:
        """Run a Textual app in place of Pi's editor and return what it exits with. Unless `at_terminal`, show `text`.

        `app` is called with `args` to make it. Give it as `module:attribute` to import Textual only now, in a thread.
        """
        if not self.at_terminal:
            return self.show(text)
        from ._screens import show_screen

        return await show_screen(self._link, app, args, max_rows)

    async def models(self, only: Sequence[ModelRef] | None = None) -> list[Model]:
        """The models that have credentials: all, or those of `only`."""
        return [Model.model_validate(each) for each in await self._link.request("models", only=only)]

    async def select(self, model: ModelRef, level: ThinkingLevel | None = None) -> None:
        """For this session alone. The saved defaults stay as they are."""
        await self._link.request("selectModel", feature=self.feature.name, model=model, thinkingLevel=level)

    async def add_to_requests(self, fields: Mapping[str, Mapping[str, Any]]) -> None:
        """Set fields in the body of every request to these models, by `provider/id`, until the next call or /reload."""
        await self._link.request("addToRequests", feature=self.feature.name, fields=fields)

    async def spent(self) -> float:
        """Dollars, as Pi's footer has them."""
        return (await self.usage()).cost.total

    def add_spend(self, model: ModelRef, usage: Mapping[str, Any]) -> None:
        """Count what was spent for this session elsewhere. `usage` is as Pi writes it."""
        self._link.notify("spend", feature=self.feature.name, provider=model.provider, model=model.id, usage=usage)

    async def usage(self) -> Usage:
        """The session's totals, with its children's."""
        return Usage.model_validate(await self._link.request("totalUsage"))

    async def result_in_context(self, tool_call_id: str) -> Message | None:
        """A tool's result as the model's next request would have it; None once it is compacted or on another branch."""
        found = await self._link.request("resultInContext", toolCallId=tool_call_id)
        return Message.model_validate(found) if found else None

    async def set_tools_active(self, names: Sequence[str], active: bool = True) -> None:
        """Declare deferred tools to the model, or withdraw them. A change can cost the prompt cache."""
        before = await self.call("pi.getActiveTools")
        after = [*dict.fromkeys([*before, *names])] if active else [name for name in before if name not in names]
        if after != before:
            await self.call("pi.setActiveTools", after)

    async def complete(
        self, prompt: str, *, model: ModelRef | None = None, system: str = "", max_tokens: int = 1024
    ) -> Completion:
        """One request outside the conversation, with as little thinking as the model allows.

        Its cost joins the session's. A provider's error is returned in the message, not raised.
        """
        params = {"model": model or self.model, "system": system, "prompt": prompt, "maxTokens": max_tokens}
        return Completion.model_validate(await self._link.request("completion", feature=self.feature.name, **params))

    @asynccontextmanager
    async def agent(self, spec: "AgentSpec", tools: Sequence[Tool] = ()) -> AsyncIterator["Agent"]:
        """A child agent, closed when the block ends. `tools` are for it alone, and need the shared transport."""
        from ._children import start_child

        child = await start_child(self, self._link, spec, tools)
        try:
            yield child
        finally:
            await child.close()

    @asynccontextmanager
    async def holding_files(self, paths: Sequence[Path]) -> AsyncIterator[None]:
        """For the length of the block, no other tool in this Pi changes these files."""
        link, listener, held = self._link, os.urandom(8).hex(), asyncio.get_running_loop().create_future()
        link.listeners[listener] = lambda message: held.set_result(None) if message else None
        holding = asyncio.create_task(link.request("holdFiles", listener=listener, paths=paths))
        try:
            done, _ = await asyncio.wait([held, holding], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
            yield
        finally:
            del link.listeners[listener]
            holding.cancel()

    async def command_for(self, spec: "AgentSpec") -> list[str]:
        """The command that starts a Pi like that with this one's features. Run it at once: this waits for its turn."""
        from ._children import command_for

        return await command_for(self, self._link, spec)

    async def send(self, text: str, *, deliver_as: Literal["steer", "followUp"] = "followUp") -> None:
        """Submit a message as the user; `deliver_as` says when, if the agent is busy."""
        await self.call("pi.sendUserMessage", text, {"deliverAs": deliver_as})

    async def submit(
        self, text: str, images: Sequence[Block] = (), *, deliver_as: Literal["steer", "followUp"] = "followUp"
    ) -> None:
        """As if typed, for a user who is not at the terminal. Unlike `send`, it runs commands and expands templates."""
        self._link.submitted.append(text)
        options = {"deliverAs": deliver_as, "expandPromptTemplates": True}
        await self.call("pi.sendUserMessage", [*blocks_of(text), *images], options)

    async def deliver(self, text: str, *, receipt: str, wake: bool = True, shown: str | None = None) -> None:
        """Put a message into the model's context at its next tool boundary, and return once it is there.

        An idle agent is woken if `wake` is set. Nothing is delivered if the session already has the receipt: from
        an earlier delivery, or in the `receipts` of a tool's `details`. The user sees `shown`, until they expand it.
        """
        letter = {"text": text, "receipt": receipt, "wake": wake, "shown": shown and printable(shown)}
        await self._link.request("deliver", feature=self.feature.name, **letter)

    def expect(self, more: bool) -> None:
        """Say whether more is to be delivered. While it is, print mode and child agents do not finish."""
        (self._link.expecting.add if more else self._link.expecting.discard)(self.feature.name)
        self._link.notify("expect", feature=self.feature.name, more=more)

    async def copy_conversation(self, file: Path) -> None:
        """Append the entries of the current branch to a session file, for a child that starts from a fork."""
        await self._link.request("copyConversation", file=file)

    async def duplicate(self, cwd: Path, *, same_id: bool = False) -> Path:
        """Save a self-contained copy of the session as one of another directory's, and return its file."""
        return Path(await self._link.request("duplicateSession", feature=self.feature.name, cwd=cwd, sameId=same_id))

    async def switch(self, file: Path | None) -> "Session[S]":
        """In a command: have Pi open another session, or with None a new one. Go on with the one that is returned."""
        link = await self._link.request("switchSession", call=current_call.get(), file=file)
        return self._link.runtime.links[link].session(self.feature.name)

    async def set_environment(self, variables: Mapping[str, str]) -> None:
        """Set variables for the commands that this session runs."""
        await self._link.request("environment", variables=variables)

    async def record(self, kind: str, data: Any) -> None:
        """Store JSON on the conversation's current branch, so that it follows forks and resumes."""
        name = self.feature.name
        await self._link.request("record", feature=name, customType=f"pikit.{name}.{kind}", data=data)

    async def records(self, kind: str, *, version: int = 1) -> list[Any]:
        """What `record` stored on the current branch, oldest first.

        One with a higher `version` key is left out, with those that it may have replaced, and the user is told.
        """
        name, readable = self.feature.name, list[Any]()
        for data in await self._link.request("entries", customType=f"pikit.{name}.{kind}"):
            try:
                check_version(data, f"This session's saved {kind} ({name})", version)
                readable.append(data)
            except NewerFormatError as error:
                self.notify(str(error), "warning", once=True)
                readable.clear()
        return readable

    async def entries(self, start: int = 0) -> list[dict[str, Any]]:
        """The entries of all branches, in the order of Pi's session file, from this position on."""
        return list(await self._link.request("entriesFrom", start=start))

    async def call(self, path: str, *args: Any, keys: Sequence[str] | None = None) -> Any:
        """Call a method, or read a property, of Pi's extension API: `pi.getCommands`, `ctx.cwd`, `sdk.VERSION`.

        Of a list of objects, only `keys` leave Pi.
        """
        return await self._link.request(
            "invoke", feature=self.feature.name, call=current_call.get(), path=path, args=args, keys=keys
        )

    def _forget(self) -> None:
        self._state.clear()

    @property
    def _asker(self) -> str:
        return self.agent_name or self.feature.name
