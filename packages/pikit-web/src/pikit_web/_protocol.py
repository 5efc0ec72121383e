"""What a session tells the daemon. Most of it goes on to the browser as it is."""

from pathlib import Path
from typing import Literal

from pikit_core import Model, Wire

VERSION = 1
BROWSER_FLAG = "web-session"


class Health(Wire):
    ok: bool = True
    pid: int
    port: int
    assets: bool
    """It can serve the app."""
    outdated: bool
    """pikit-web has been installed anew, and nothing would be lost by a restart."""

    @property
    def fit(self) -> bool:
        return self.assets and not self.outdated


class Publication(Wire):
    """The state of Tailscale Serve."""

    installed: bool = False
    enabled: bool = False
    available: bool = False
    published: bool = False
    url: str | None = None
    error: str | None = None
    notice: str | None = None

    def __str__(self) -> str:
        if self.published:
            return " ".join(filter(None, (f"Published to your tailnet at {self.url}", self.notice)))
        return f"Tailscale: {self.error}" if self.error else "Not published to a tailnet."


class Identity(Wire):
    id: str
    file: Path | None
    cwd: Path
    token: str
    """Set if the daemon started this Pi."""


class Position(Wire):
    """Pi is on this entry for as long as its file has this size. Otherwise it is on the file's last."""

    leaf: str | None
    size: int


class Draft(Wire):
    """The reply that is being streamed; or, unless `whole`, what has been added to it."""

    stamp: float = 0
    """The message's timestamp. Zero for no reply."""
    thinking: str = ""
    text: str = ""
    whole: bool = True

    def since(self, old: "Draft | None") -> "Draft | None":
        if old == self:
            return None
        if not (old and old.stamp == self.stamp and self.text.startswith(old.text)):
            return self
        thinking, text = self.thinking[len(old.thinking) :], self.text[len(old.text) :]
        return Draft(stamp=self.stamp, thinking=thinking, text=text, whole=False)

    def after(self, old: "Draft") -> "Draft":
        if self.whole:
            return self
        return Draft(stamp=self.stamp, thinking=old.thinking + self.thinking, text=old.text + self.text)


class Asked(Wire):
    id: str
    kind: Literal["confirm", "select", "checkbox", "input", "text", "terminal"]
    """`terminal` is another extension's dialog, which only the terminal can answer."""
    title: str
    asker: str = ""
    detail: str = ""
    options: list[str] = []
    initial: str = ""
    ticked: list[str] = []


class Queued(Wire):
    text: str
    steer: bool


class Status(Wire):
    name: str = ""
    activity: Literal["idle", "working", "compacting"] = "idle"
    model: str = ""
    routed: str = ""
    """Where a virtual model sent the latest request."""
    effort: str = ""
    context: float | None = None
    """Percent of the window."""
    cost: float = 0
    running: dict[str, str] = {}
    """The end of each running tool call's output, by its id."""
    queue: list[Queued] = []
    questions: list[Asked] = []
    dialog: str | None = None
    """The title of the dialog that Pi has open."""
    dialogs: int = 0
    """How many it has opened."""
    position: Position | None = None
    finished: int = 0
    """How many runs have ended without being stopped."""


class Command(Wire):
    name: str
    description: str | None = None


class Choices(Wire):
    models: list[Model]
    commands: list[Command]
