"""Reads a Messages request into the lab's form. Each text block becomes a message, and keeps its cache mark."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PositiveInt, field_validator

from lab.core.messages import Call, Message, Tool, from_assistant, from_tool, with_calls
from lab.gateway.protocols.backend import Prompt
from lab.gateway.protocols.wire import Json, given, parts, typed
from lab.gateway.provider.translated import LABEL, MESSAGES, PROTOCOL

# Claude Code sends this as a system block. It is for Anthropic's accounts, and holds a hash that changes.
_BILLING = "x-anthropic-billing-header:"
_BY_TYPE = Field(discriminator="type")


class _Marked(BaseModel):
    cache_control: dict[str, str] | None = None

    @property
    def mark(self) -> Json:
        return given(cache_control=self.cache_control)


class _Text(_Marked):
    type: Literal["text"]
    text: str


class _Thinking(BaseModel):
    type: Literal["thinking", "redacted_thinking"]
    thinking: str | None = None
    signature: str | None = None
    data: str | None = None


class _Tool(_Marked):
    type: Literal["custom"]
    name: str
    description: str | None = None
    input_schema: dict[str, Any]
    strict: bool | None = None
    defer_loading: bool | None = None

    def entry(self) -> Message:
        entry = Tool(self.name, self.description or "", self.input_schema).entry()
        return entry | {"function": entry["function"] | given(strict=self.strict)} | self.mark


_AnyTool = Annotated[_Tool, _BY_TYPE, typed("custom")]


class _Use(_Marked):
    type: Literal["tool_use"]
    id: str
    name: str
    input: dict[str, Any]

    def entry(self) -> Message:
        return Call(self.id, self.name, json.dumps(self.input, ensure_ascii=False)).entry() | self.mark


class _Found(_Marked):
    """What a framework's own search for tools returns."""

    type: Literal["tool_reference"]
    tool_name: str

    @property
    def text(self) -> str:
        return f"The tool {self.tool_name} can now be called."


class _Result(_Marked):
    type: Literal["tool_result"]
    tool_use_id: str
    content: Annotated[list[Annotated[_Text | _Found, _BY_TYPE]], parts("text")] = []
    is_error: bool | None = None

    def message(self) -> Message:
        text = "\n".join(part.text for part in self.content)
        label = "Error: " if self.is_error and "error" not in text[:20].lower() else ""
        mark = self.mark or next((part.mark for part in self.content if part.mark), {})
        return from_tool(self.tool_use_id, label + text) | ({LABEL: label} if self.is_error else {}) | mark


class _Named(BaseModel):
    type: Literal["tool_reference"]
    name: str


class _Defined(BaseModel):
    type: Literal["tool_definition"]
    definition: _AnyTool


class _ToolChange(BaseModel):
    type: Literal["tool_addition", "tool_removal"]
    tool: Annotated[_Named | _Defined, _BY_TYPE]


class _Turn(BaseModel):
    role: Literal["user", "assistant", "system"]
    content: Annotated[list[Annotated[_Text | _Thinking | _Use | _Result | _ToolChange, _BY_TYPE]], parts("text")]

    def messages(self) -> Iterator[Message]:
        texts = [block for block in self.content if isinstance(block, _Text)]
        if self.role != "assistant":
            yield from (block.message() for block in self.content if isinstance(block, _Result))
            yield from ({"role": self.role, "content": block.text} | block.mark for block in texts if block.text)
            return
        calls = [block.entry() for block in self.content if isinstance(block, _Use)]
        thoughts = [block.model_dump(exclude_none=True) for block in self.content if isinstance(block, _Thinking)]
        said = from_assistant("\n\n".join(block.text for block in texts) or (None if calls else ""))
        mark = next((block.mark for block in texts if block.mark), {})
        yield with_calls(said, calls) | given(thinking_blocks=thoughts or None) | mark


class _Choice(BaseModel):
    type: Literal["auto", "any", "tool", "none"]
    name: str | None = None
    disable_parallel_tool_use: bool | None = None

    def settings(self) -> Json:
        others = {"any": "required", "tool": {"type": "function", "function": {"name": self.name}}}
        parallel = False if self.disable_parallel_tool_use else None
        return given(tool_choice=others.get(self.type, self.type), parallel_tool_calls=parallel)


class _Format(BaseModel):
    type: Literal["json_schema"]
    json_schema: dict[str, Any] = Field(alias="schema")


class _Output(BaseModel):
    format: _Format | None = None


class Request(_Marked):
    """All that is taken from it. The model and its reasoning are the run's to choose."""

    messages: list[_Turn] = Field(min_length=1)
    system: Annotated[list[Annotated[_Text, _BY_TYPE]], parts("text")] = []
    tools: list[_AnyTool] | None = None
    tool_choice: _Choice | None = None
    stream: bool | None = None
    max_tokens: PositiveInt | None = None
    stop_sequences: list[str] | None = None
    temperature: float | None = None
    top_p: float | None = None
    output_config: _Output | None = None
    output_format: _Format | None = None
    mcp_servers: object = None
    container: object = None

    @field_validator("mcp_servers", "container")
    @classmethod
    def _not_hosted(cls, value: object) -> None:
        if value:
            raise ValueError("this runs at Anthropic, and the gateway serves the framework's own tools only.")

    def prompt(self) -> Prompt:
        system = [block for block in self.system if not block.text.startswith(_BILLING)]
        turns = [_Turn(role="system", content=list(system)), *self.messages]
        messages, tools = [message for turn in turns for message in turn.messages()], self._offered()
        if messages:
            messages[-1] = self.mark | messages[-1]  # the request's own mark stands for one at its end
        settings = given(max_tokens=self.max_tokens, temperature=self.temperature, top_p=self.top_p)
        settings |= given(stop=self.stop_sequences or None) | {PROTOCOL: MESSAGES}
        if tools and self.tool_choice:
            settings |= self.tool_choice.settings()
        if form := (self.output_config and self.output_config.format) or self.output_format:
            schema = {"name": "output", "schema": form.json_schema}
            settings["response_format"] = {"type": "json_schema", "json_schema": schema}
        return Prompt(messages, tools, settings)

    def _offered(self) -> list[Message]:
        """A deferred tool is offered once the conversation has found or added it."""
        known = {tool.name: tool for tool in self.tools or []}
        shown = {name for name, tool in known.items() if not tool.defer_loading}
        for block in (block for turn in self.messages for block in turn.content):
            if isinstance(block, _Result):
                shown |= {part.tool_name for part in block.content if isinstance(part, _Found)}
            elif isinstance(block, _ToolChange):
                tool = block.tool.definition if isinstance(block.tool, _Defined) else block.tool
                if isinstance(tool, _Tool):
                    known[tool.name] = tool
                (shown.add if block.type == "tool_addition" else shown.discard)(tool.name)
        return [tool.entry() for name, tool in known.items() if name in shown]
