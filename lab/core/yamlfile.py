"""Reads the YAML that users write. Every scalar stays the text that was typed, and every error has its line."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from lab.core.errors import BadInput, suggest

MAX_BYTES = 256_000
MAX_DEPTH = 24
MAX_EXPANDED = 2_000_000  # characters, once aliases are written out

Place = tuple[str | int, ...]
_Model = TypeVar("_Model", bound=BaseModel)


def fold(key: str) -> str:
    """`Role`, `not-contains` and `Not contains` mean what they seem to."""
    return re.sub(r"[\s-]+", "_", key.strip().lower())


class Form(BaseModel):
    """A mapping with fixed keys. A key with nothing after it counts as absent."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def shorthand(cls, data: Any) -> Any:
        """Turns a short way of writing the mapping into the long one."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        data = cls.shorthand(data)
        if not isinstance(data, dict):
            return data
        known = [info.alias or name for name, info in cls.model_fields.items()]
        folded: dict[str, Any] = {}
        for key, value in data.items():
            if fold(key) not in known:
                raise problem(f"unknown key {key!r}. {suggest(key, known)}", key)
            if fold(key) in folded:
                raise problem(f"the key {fold(key)!r} is given twice. Keep one.", key)
            folded[fold(key)] = value
        return {key: value for key, value in folded.items() if value is not None}


def problem(message: str, *place: str | int) -> PydanticCustomError:
    """An error for a validator to raise, at a place below the mapping that it validates."""
    return PydanticCustomError("placed", "{message}", {"message": message, "place": place})


@dataclass(frozen=True)
class Document:
    label: str
    text: str
    data: Any
    lines: dict[Place, int]

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(read_text(path), str(path))

    @classmethod
    def of(cls, data: Any, label: str) -> Self:
        """For data that the lab made. JSON is YAML too."""
        return cls(label, json.dumps(data, ensure_ascii=False), data, {})

    @classmethod
    def parse(cls, text: str, label: str) -> Self:
        text = re.sub(r"\r\n?", "\n", text)
        builder = _Builder(label, yaml.parse(text, yaml.BaseLoader))
        try:
            return cls(label, text, builder.document(), builder.lines)
        except yaml.YAMLError as error:
            raise _syntax_error(error, text, label) from None
        except (ValueError, OverflowError):
            line = max(builder.lines.values(), default=1)
            raise BadInput(
                f"{label}:{line}: has an escape that is not a valid character. Type the character itself."
            ) from None

    def at(self, place: Sequence[str | int]) -> str:
        """`file:line` for the deepest part of a place that the file has."""
        path: Place = ()
        for step in place:
            deeper = (*path, fold(step) if isinstance(step, str) else step)
            path = deeper if deeper in self.lines else path
        return f"{self.label}:{self.lines.get(path, 1)}"

    def error(self, place: Sequence[str | int], message: str) -> BadInput:
        return BadInput(f"{self.at(place)}: {message}")

    def validate(self, model: type[_Model], data: Any = None, context: object = None) -> _Model:
        try:
            return model.model_validate(self.data if data is None else data, context=context)
        except ValidationError as error:
            messages: dict[str, str] = {}
            for item in error.errors():
                place = (*item["loc"], *item.get("ctx", {}).get("place", ()))
                messages.setdefault(self.at(place), _explain(item["type"], item["msg"], item["loc"], item["input"]))
            raise BadInput("\n".join(f"{at}: {message}" for at, message in list(messages.items())[:5])) from None


def _explain(kind: str, message: str, place: Place, given: object) -> str:
    # Pydantic adds the branch of a union, such as `list[str]`, to the place.
    names = [step for step in place if isinstance(step, str) and step != "str" and "[" not in step]
    key = f"`{names[-1]}`" if names else "the file"
    if kind == "placed":
        return message
    if kind == "missing":
        return f"{key} is missing. Add it."
    if kind == "literal_error" and isinstance(given, str):
        allowed = re.findall(r"'([^']*)'", message)
        return f"{key} cannot be {given!r}. {suggest(given, allowed)}"
    if kind == "string_type" and isinstance(given, dict):
        return f"{key} should be text, but reads as a mapping. Put text that contains ': ' in quotes."
    if kind in {"model_type", "dict_type"}:
        return f"{key} should be a mapping of `key: value` lines."
    return f"{key} {message.removeprefix('Value error, ').replace('Input should', 'should')}."


def read_text(path: Path, most_bytes: int = MAX_BYTES) -> str:
    """With plain line ends, whatever the file's encoding."""
    try:
        with path.open("rb") as file:
            raw = file.read(most_bytes + 1)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}. Check the path and its permissions.") from None
    if len(raw) > most_bytes:
        raise BadInput(f"{path}: is larger than the limit of {most_bytes // 1000:,} kB. Split it.")
    return re.sub(r"\r\n?", "\n", _decode(raw, str(path)))


def read_prompt(path: Path) -> str:
    """A text that takes the place of one of ours. If it were blank, ours would run under its name."""
    if not (text := read_text(path)).strip():
        raise BadInput(f"{path}: is empty. Put the text in it, or leave that setting out.")
    return text


def encoding_of(head: bytes) -> str:
    """From a file's first four bytes."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in head[:2]:
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def _decode(raw: bytes, label: str) -> str:
    try:
        return raw.decode(encoding_of(raw))
    except UnicodeDecodeError as error:
        # A legacy code page cannot be told from its bytes, and a wrong guess would change the marks.
        line = raw[: error.start].count(b"\n") + 1
        raise BadInput(f"{label}:{line}: is not UTF-8 or UTF-16 text. Save the file as UTF-8.") from None


def _syntax_error(error: yaml.YAMLError, text: str, label: str) -> BadInput:
    if isinstance(error, yaml.reader.ReaderError):
        line = text.count("\n", 0, error.position) + 1
        return BadInput(f"{label}:{line}: contains a control character. Remove it.")
    assert isinstance(error, yaml.MarkedYAMLError) and error.problem_mark
    mark = error.problem_mark
    source = [*text.split("\n"), ""][mark.line]
    if "\t" in source:
        return BadInput(f"{label}:{mark.line + 1}: has a tab, which YAML does not allow here. Use spaces.")
    if source.startswith("```"):
        return BadInput(f"{label}:{mark.line + 1}: has a Markdown fence. Remove the lines of backticks.")
    # It looks like a space, and the parser stumbles only on a later line.
    if pasted := re.search(r"^ *\xa0|:\xa0", text, re.MULTILINE):
        line = text.count("\n", 0, pasted.start()) + 1
        return BadInput(f"{label}:{line}: has a no-break space, as pasted text often does. Type a plain one.")
    began = f" (in the part that starts on line {error.context_mark.line + 1})" if error.context_mark else ""
    return BadInput(
        f"{label}:{mark.line + 1}: is not valid YAML: {error.problem}{began}. "
        "Check the indentation, and put text that contains ': ', '#' or '{{' in quotes."
    )


@dataclass
class _Builder:
    """Builds plain data from the parser's events, so that a limit stops the reading as soon as it is passed."""

    label: str
    events: Iterator[yaml.Event]
    lines: dict[Place, int] = field(default_factory=dict)
    anchors: dict[str, tuple[Any, int, int]] = field(default_factory=dict)  # value, size, depth
    size: int = 0
    deepest: int = 0

    def document(self) -> Any:
        data = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent) and (value := self.node(event, ())) is not None:
                if data is not None:
                    raise self.error(event, "a second document begins here. Give it a file of its own.")
                data = value
        if data is None:
            raise BadInput(f"{self.label}:1: the file is empty.")
        return data

    def error(self, event: yaml.Event, message: str) -> BadInput:
        return BadInput(f"{self.label}:{_line(event)}: {message}")

    def grow(self, event: yaml.Event, size: int, depth: int) -> None:
        self.size += size
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self.error(event, f"is nested more than {MAX_DEPTH} levels deep. Flatten it.")
        if self.size > MAX_EXPANDED:
            raise self.error(event, f"aliases expand to more than {MAX_EXPANDED:,} characters. Use fewer.")

    def node(self, event: yaml.Event, place: Place) -> Any:
        assert isinstance(event, yaml.NodeEvent)
        self.lines.setdefault(place, _line(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.error(event, f"unknown alias *{event.anchor}. {suggest(str(event.anchor), self.anchors)}")
            value, size, depth = self.anchors[event.anchor]
            self.grow(event, size, len(place) + depth)
            return value
        if (tag := getattr(event, "tag", None)) not in {None, "tag:yaml.org,2002:str"}:
            raise self.error(event, f"the tag {tag} is not supported. Remove it, or put the text in quotes.")
        size, deepest, self.deepest = self.size, self.deepest, 0
        self.grow(event, 8 + len(getattr(event, "value", "")), len(place))
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in {"", "~", "null"} else _whole(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                value.append(self.node(item, (*place, len(value))))
        else:
            value = self.mapping(place)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size, self.deepest - len(place)
        self.deepest = max(deepest, self.deepest)
        return value

    def mapping(self, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self.error(key, 'text that begins with {{ must be in quotes: "{{ name }}".')
            below = (*place, fold(key.value))
            if key.value in own:
                raise self.error(key, f"the key {key.value!r} is repeated (first on line {self.lines[below]}).")
            self.lines[below] = _line(key)
            self.grow(key, len(key.value), len(below))
            own[_whole(key.value)] = self.node(next(self.events), below)
        merged = own.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise self.error(key, "`<<` merges mappings only.")
            own = {**base, **own}
        return own


def _whole(text: str) -> str:
    """JSON writes an emoji as two escapes, which YAML leaves apart."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16")


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
