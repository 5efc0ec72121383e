"""Pi's data as Python objects. Pi writes camelCase; attributes are snake_case."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel


class Wire(BaseModel):
    """Base of everything that crosses to or from Pi. Keys that a newer Pi adds are ignored."""

    # Validators are built on first use: most sessions need few of them, and Pi may be waiting.
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
"""Annotates a `Literal` of lower-case words that people type."""

_Level = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]
ThinkingLevel = Annotated[_Level, AnyCase]
THINKING_LEVELS: tuple[ThinkingLevel, ...] = get_args(_Level)

Block = dict[str, Any]
"""One part of a message, in Pi's own shape: text, image, thinking or toolCall."""


def text_of(content: str | list[Block]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


def blocks_of(content: str | list[Block]) -> list[Block]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class ModelRef(Wire):
    """Names a model. Prints as `provider/id`."""

    provider: str
    id: str

    def __str__(self) -> str:
        return f"{self.provider}/{self.id}"


class Cost(Wire):
    """Dollars: per million tokens on a model, in all on a reply."""

    input: float = 0
    output: float = 0
    total: float = 0


class Model(ModelRef):
    """An entry of Pi's catalogue."""

    name: str = ""
    api: str = ""
    base_url: str = ""
    reasoning: bool = False
    thinking_levels: list[ThinkingLevel] = []
    input: list[str] = []
    context_window: int = 0
    max_tokens: int = 0
    cost: Cost = Field(default_factory=Cost)

    @property
    def virtual(self) -> bool:
        return self.api == "pi-virtual"

    @property
    def maker(self) -> str:
        """The provider; for an aggregator's model, with the vendor whose model it is."""
        return str(self).rpartition("/")[0]


class Usage(Wire):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: Cost = Field(default_factory=Cost)

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Message(Wire):
    """A message of any role. The fields from `provider` on are set on the assistant's."""

    role: str
    content: str | list[Block] = ""
    provider: str = ""
    model: str = ""
    timestamp: float = 0
    """When the request began, in milliseconds since the epoch."""
    stop_reason: str | None = None
    raw_stop_reason: str | None = None
    """In the provider's own word."""
    error_message: str | None = None
    usage: Usage | None = None

    @property
    def text(self) -> str:
        return text_of(self.content)

    @property
    def tool_calls(self) -> list[Block]:
        return [block for block in blocks_of(self.content) if block["type"] == "toolCall"]


class Response(Wire):
    """The head of a provider's HTTP response. Header names are lower case."""

    status: int
    headers: dict[str, str] = {}


class Completion(Wire):
    """A model's reply, with what Pi's tables of provider errors make of it."""

    message: Message
    response: Response | None = None
    overflow: bool = False
    """The context did not fit the model's window."""
    transient: bool = False
    """Pi would retry this error."""
