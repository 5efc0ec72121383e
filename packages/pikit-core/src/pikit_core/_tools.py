"""A function as a tool: its hints give the schema, and its docstring the description."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from ._calls import run_handler
from ._errors import FeatureError, ToolError
from ._text import one_line
from ._wire import Block, blocks_of

if TYPE_CHECKING:
    from ._session import Session

Exposure = Literal["direct", "deferred", "codemode", "model-only", "inactive"]


@dataclass(frozen=True)
class ToolOutput:
    """Return this from a tool to say more than text."""

    content: str | list[Block]
    details: Any = None
    """Stored in the session, and not shown to the model."""
    stop: bool = False
    """End the run without asking the model again."""


@dataclass(frozen=True)
class Tool:
    """Made by `Feature.tool`, or directly to give one child agent a tool of its own."""

    function: Callable[..., Any]
    rename: str | None = None
    exposure: Exposure = "direct"
    read_only: bool = False
    writes: str | None = None
    sequential: bool = False
    publishes: bool = False

    @property
    def name(self) -> str:
        return self.rename or self.function.__name__

    def spec(self) -> dict[str, Any]:
        description = inspect.getdoc(self.function)
        if not description:
            raise FeatureError(f"The tool {self.name} needs a docstring: it is what the model reads.")
        schema = self._arguments.model_json_schema(schema_generator=_CompactSchema)
        if self.writes and self.writes not in schema["properties"]:
            raise FeatureError(f"The tool {self.name} has no parameter {self.writes!r}, which `writes` names.")
        definition = {
            "name": self.name,
            "label": self.name,
            "description": description,
            "parameters": _inline(schema, schema.pop("$defs", {}), self.name),
            **(
                {"exposure": "direct", "defaultActive": False}
                if self.exposure == "inactive"
                else {"exposure": self.exposure}
            ),
            "annotations": {"readOnlyHint": self.read_only} | ({"openWorldHint": True} if self.publishes else {}),
            **({"executionMode": "sequential"} if self.sequential else {}),
        }
        return {"definition": definition, "writes": self.writes}

    def warm_up(self) -> None:
        _ = self._arguments

    async def run(self, session: "Session", given: dict[str, Any]) -> dict[str, Any]:
        try:
            arguments = self._arguments.model_validate(given)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise ToolError(f"Bad arguments for {self.name}: {'; '.join(problems)}") from error
        unknown = self._unknown(given)
        if unknown and not self.read_only:
            raise ToolError(f"Nothing was done. {unknown}")
        values = {name: getattr(arguments, f"p_{name}") for name in self._parameters}
        takes_session = len(inspect.signature(self.function).parameters) > len(values)
        result = await run_handler(self.function, *[session] * takes_session, **values)
        if not isinstance(result, ToolOutput):
            result = ToolOutput(
                "Done." if result is None else result if isinstance(result, str) else to_json(result).decode()
            )
        content = [*blocks_of(result.content), *(blocks_of(f"[Ignored: {unknown}]") if unknown else ())]
        return {"content": content, "details": result.details, "terminate": result.stop}

    def _unknown(self, given: dict[str, Any]) -> str:
        """What to say of arguments, at any depth, that no parameter takes. A null loses nothing."""
        try:
            self._arguments.model_validate(given, extra="forbid")
        except ValidationError as error:
            extra = (each for each in error.errors() if each["type"] == "extra_forbidden" and each["input"] is not None)
            if names := one_line(", ".join(".".join(map(str, each["loc"])) for each in extra)):
                known = ", ".join(str(field.alias) for field in self._arguments.model_fields.values())
                return f"{self.name} does not take {names}. Its parameters are: {known or 'none'}."
        return ""

    @cached_property
    def _parameters(self) -> dict[str, tuple[Any, Any]]:
        """Hint and default of each parameter that the model fills: all but a leading `Session`."""
        from ._session import Session

        hints = get_type_hints(self.function, include_extras=True)
        found = {}
        for index, (name, parameter) in enumerate(inspect.signature(self.function).parameters.items()):
            hint = hints.get(name)
            if index == 0 and (get_origin(hint) or hint) is Session:
                continue
            if hint is None or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise FeatureError(f"The parameter {name} of the tool {self.name} must be named and have a type hint.")
            found[name] = (hint, ... if parameter.default is parameter.empty else parameter.default)
        return found

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        # Prefixed, so that a parameter may be called `schema`, `json` or `copy`.
        fields: dict[str, Any] = {f"p_{name}": field for name, field in self._parameters.items()}
        config = ConfigDict(alias_generator=lambda name: name.removeprefix("p_"))
        return create_model(self.name, __config__=config, **fields)


class _CompactSchema(GenerateJsonSchema):
    """Every byte of a schema is sent with every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> Any:
        """A model leaves an optional argument out; it need not be told that null would do as well."""
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Any:
        unremarkable = schema.get("default") is None or schema["default"] is False
        return self.generate_inner(schema["schema"]) if unremarkable else super().default_schema(schema)


def _inline(node: Any, definitions: dict[str, Any], tool: str, *, within: tuple[str, ...] = ()) -> Any:
    """Resolve `$ref`, which some providers reject, and drop the titles of models."""
    if isinstance(node, list):
        return [_inline(each, definitions, tool, within=within) for each in node]
    if not isinstance(node, dict):
        return node
    if isinstance(reference := node.get("$ref"), str):
        if reference in within:
            raise FeatureError(f"The tool {tool} has a recursive parameter type, which providers do not accept.")
        rest = {key: value for key, value in node.items() if key != "$ref"}
        return _inline(definitions[reference.rpartition("/")[2]] | rest, definitions, tool, within=(*within, reference))
    return {
        key: _inline(value, definitions, tool, within=within)
        for key, value in node.items()
        if not (key == "title" and isinstance(value, str))
    }
