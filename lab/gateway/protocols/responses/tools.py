"""The tools that a Responses request may offer. The lab knows each as a function with a name of its own."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, field_validator

from lab.core.messages import Message, Tool
from lab.gateway.protocols.wire import given
from lab.gateway.provider.translated import CUSTOM, INPUT

SEARCH = "tool_search"
_DEFAULT_NAMESPACE = "functions"


def full_name(namespace: str | None, name: str) -> str:
    return f"{namespace.rstrip('_')}__{name}" if namespace and namespace != _DEFAULT_NAMESPACE else name


class _Callable(BaseModel):
    name: str
    description: str | None = None
    defer_loading: bool | None = None
    namespace: str | None = None

    @property
    def full_name(self) -> str:
        return full_name(self.namespace, self.name)


class Function(_Callable):
    type: Literal["function"]
    parameters: dict[str, Any] | None = None
    strict: bool | None = None

    def entry(self) -> Message:
        entry = Tool(self.full_name, self.description or "", self.parameters or {}).entry()
        return entry | {"function": entry["function"] | given(strict=self.strict)}


class _Grammar(BaseModel):
    type: Literal["text", "grammar"]
    syntax: str | None = None
    definition: str | None = None


class Custom(_Callable):
    """It takes free text, such as a patch. That becomes a function's one argument."""

    type: Literal["custom"]
    format: _Grammar | None = None

    def entry(self) -> Message:
        about = "The tool's whole input, as plain text. Whatever the tool says of JSON, it goes in this argument."
        if self.format and self.format.definition:
            about += f" It must match this {self.format.syntax} grammar:\n{self.format.definition}"
        schema = {"type": "object", "properties": {INPUT: {"type": "string", "description": about}}}
        entry = Tool(self.full_name, self.description or "", schema | {"required": [INPUT]}).entry()
        return entry | {CUSTOM: self.model_dump(include={"format"}, exclude_none=True)}


class Search(_Callable):
    """The framework's own search for its deferred tools."""

    type: Literal["tool_search"]
    execution: str | None = Field(None, validate_default=True)
    name: str = SEARCH
    parameters: dict[str, Any] | None = None

    @field_validator("execution")
    @classmethod
    def _not_hosted(cls, execution: str | None) -> str:
        if execution != "client":
            raise ValueError("the gateway serves only the framework's own search for tools, and not a provider's.")
        return execution

    def entry(self) -> Message:
        return Tool(self.name, self.description or "", self.parameters or {}).entry()


class _Namespace(BaseModel):
    type: Literal["namespace"]
    name: str
    description: str | None = None
    tools: list[Annotated[Function | Custom, Field(discriminator="type")]]


Offered = Function | Custom | Search
AnyTool = Annotated[Offered | _Namespace, Field(discriminator="type")]


def flattened(tools: Iterable[AnyTool]) -> Iterator[Offered]:
    """What a namespace says of itself is said once, by its first tool."""
    for tool in tools:
        if not isinstance(tool, _Namespace):
            yield tool
            continue
        for place, member in enumerate(tool.tools):
            about = "\n\n".join(filter(None, [None if place else tool.description, member.description]))
            yield member.model_copy(update={"namespace": tool.name, "description": about})
