"""Reads a Responses request into the lab's form."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, PositiveInt, TypeAdapter, field_validator

from lab.core.messages import Call, Message, from_assistant, from_system, from_tool, from_user
from lab.gateway.protocols.backend import Prompt
from lab.gateway.protocols.responses.tools import SEARCH, AnyTool, Offered, Search, flattened, full_name
from lab.gateway.protocols.wire import Json, given, parts, typed
from lab.gateway.provider.translated import PROTOCOL, RESPONSES, wrapped

_BY_TYPE = Field(discriminator="type")


class _Text(BaseModel):
    type: Literal["input_text", "output_text", "text"]
    text: str


class _Refusal(BaseModel):
    type: Literal["refusal"]
    text: str = Field(alias="refusal")


_Content = Annotated[list[Annotated[_Text | _Refusal, _BY_TYPE]], parts("input_text")]


class _Said(BaseModel):
    type: Literal["message"]
    role: Literal["user", "assistant", "system", "developer"]
    content: _Content
    phase: str | None = None


class _Reasoning(BaseModel):
    type: Literal["reasoning"]
    id: str | None = None
    summary: list[dict[str, str]] | None = None
    encrypted_content: str | None = None


class _FunctionCall(BaseModel):
    type: Literal["function_call"]
    call_id: str
    name: str
    namespace: str | None = None
    arguments: str

    def call(self) -> Call:
        return Call(self.call_id, full_name(self.namespace, self.name), self.arguments)


class _CustomCall(BaseModel):
    type: Literal["custom_tool_call"]
    call_id: str
    name: str
    namespace: str | None = None
    input: str

    def call(self) -> Call:
        return Call(self.call_id, full_name(self.namespace, self.name), wrapped(self.input))


class _SearchCall(BaseModel):
    type: Literal["tool_search_call"]
    call_id: str
    arguments: object

    def call(self) -> Call:
        return Call(self.call_id, SEARCH, json.dumps(self.arguments, ensure_ascii=False))


class _Output(BaseModel):
    type: Literal["function_call_output", "custom_tool_call_output"]
    call_id: str
    output: _Content


class _Found(BaseModel):
    type: Literal["tool_search_output"]
    call_id: str
    tools: list[AnyTool]


class _MoreTools(BaseModel):
    type: Literal["additional_tools"]
    tools: list[AnyTool]


_Called = _FunctionCall | _CustomCall | _SearchCall
Item = Annotated[_Said | _Reasoning | _Called | _Output | _Found | _MoreTools, _BY_TYPE, typed("message")]
items_in = TypeAdapter(list[Item]).validate_python


class _Chosen(BaseModel):
    type: Literal["function", "custom"]
    name: str
    namespace: str | None = None

    def setting(self) -> Json:
        return {"type": "function", "function": {"name": full_name(self.namespace, self.name)}}


class _Allowed(BaseModel):
    type: Literal["allowed_tools"]
    mode: Literal["auto", "required"]
    tools: list[Annotated[_Chosen, _BY_TYPE]]


class _Mode(BaseModel):
    type: Literal["auto", "required", "none"]


_Choice = Annotated[
    _Mode | _Chosen | _Allowed, _BY_TYPE, BeforeValidator(lambda it: {"type": it} if isinstance(it, str) else it)
]


class _Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    name: str = "output"
    description: str | None = None
    json_schema: dict[str, Any] | None = Field(None, alias="schema")
    strict: bool | None = None

    def setting(self) -> Json | None:
        if self.type != "json_schema":
            return None if self.type == "text" else {"type": self.type}
        schema = given(name=self.name, description=self.description, schema=self.json_schema, strict=self.strict)
        return {"type": self.type, "json_schema": schema}


class _TextSettings(BaseModel):
    format: _Format | None = None
    verbosity: str | None = None


class Request(BaseModel):
    """All that is taken from it. The model and its reasoning are the run's to choose."""

    input: Annotated[list[Item], BeforeValidator(lambda it: [from_user(it)] if isinstance(it, str) else it)]
    instructions: str | None = None
    tools: list[AnyTool] | None = None
    tool_choice: _Choice | None = None
    parallel_tool_calls: bool | None = None
    text: _TextSettings | None = None
    stream: bool | None = None
    store: bool | None = None
    previous_response_id: str | None = None
    max_output_tokens: PositiveInt | None = None
    temperature: float | None = None
    top_p: float | None = None
    conversation: object = None
    prompt_id: object = Field(None, alias="prompt")
    background: object = None

    @field_validator("conversation", "prompt_id", "background")
    @classmethod
    def _not_hosted(cls, value: object) -> None:
        if value:
            raise ValueError("this needs OpenAI's own storage, which the gateway does not have. Leave it out.")

    def prompt(self) -> Prompt:
        messages = [from_system(self.instructions)] if self.instructions else []
        for by_the_model, run in groupby(self.input, _is_the_models):
            items = list(run)
            messages += [_reply(items)] if by_the_model else [made for item in items for made in _messages(item)]
        tools, text = self.offered(), self.text or _TextSettings()
        settings = given(max_tokens=self.max_output_tokens, temperature=self.temperature, top_p=self.top_p)
        settings |= given(response_format=text.format and text.format.setting(), verbosity=text.verbosity)
        if tools:
            settings |= given(tool_choice=self._choice(), parallel_tool_calls=self.parallel_tool_calls)
        return Prompt(messages, [tool.entry() for tool in tools.values()], settings | {PROTOCOL: RESPONSES})

    def offered(self) -> dict[str, Offered]:
        """By their full names. A deferred tool is offered once the framework's search has found it."""
        added = [tool for item in self.input if isinstance(item, _MoreTools) for tool in item.tools]
        found = [tool for item in self.input if isinstance(item, _Found) for tool in item.tools]
        listed = list(flattened([*(self.tools or []), *added]))
        if any(isinstance(tool, Search) for tool in listed):
            listed = [tool for tool in listed if not tool.defer_loading]
        tools = {tool.full_name: tool for tool in [*listed, *flattened(found)]}
        if isinstance(self.tool_choice, _Allowed):
            allowed = {full_name(tool.namespace, tool.name) for tool in self.tool_choice.tools}
            return {name: tool for name, tool in tools.items() if name in allowed}
        return tools

    def _choice(self) -> str | Json | None:
        if isinstance(choice := self.tool_choice, _Chosen):
            return choice.setting()
        return choice.mode if isinstance(choice, _Allowed) else choice.type if choice else None


def _is_the_models(item: Item) -> bool:
    return isinstance(item, _Reasoning | _Called) or (isinstance(item, _Said) and item.role == "assistant")


def _reply(items: list[Item]) -> Message:
    """The model's items of one turn are one message."""
    said = [item for item in items if isinstance(item, _Said)]
    calls = [item.call() for item in items if isinstance(item, _Called)]
    text = "\n\n".join("".join(part.text for part in item.content) for item in said)
    thoughts = [item.model_dump() for item in items if isinstance(item, _Reasoning) and item.encrypted_content]
    own = given(reasoning_items=thoughts or None, phase=said[-1].phase if said else None)
    return from_assistant(text or (None if calls else ""), calls) | own


def _messages(item: Item) -> Iterator[Message]:
    """Each part is a message, so that a manifest's `background` can name how one opens."""
    if isinstance(item, _Said):
        yield from ((from_user if item.role == "user" else from_system)(part.text) for part in item.content)
    elif isinstance(item, _Output):
        yield from_tool(item.call_id, "\n".join(part.text for part in item.output))
    elif isinstance(item, _Found):
        names = ", ".join(tool.full_name for tool in flattened(item.tools))
        yield from_tool(item.call_id, f"These tools can now be called: {names}." if names else "No tool was found.")
