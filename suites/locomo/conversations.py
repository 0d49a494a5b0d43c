"""Reads LoCoMo's file: conversations, their dated sessions, and questions that cite turns."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from lab.core.text import leaves
from lab.core.yamlfile import fold
from lab.suites import Row

# The file's numbers are not in the order of the paper's list, so other harnesses misname them.
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
ADVERSARIAL = CATEGORIES[5]

_TURN = re.compile(r"D:?(\d{1,9}):(\d{1,9})", re.IGNORECASE)
_Value = TypeVar("_Value")


def _citations(given: Any) -> list[str]:
    """Some are mistyped, or several in one text. What is no turn's id stays, and so is not found."""
    parts = (part for text in leaves(given) for part in re.split(r"[\s,;]+", text) if part)
    return list(dict.fromkeys(map(_turn_id, parts)))


def _turn_id(text: Any) -> str:
    found = _TURN.fullmatch(str(text).strip())
    return f"D{int(found[1])}-{int(found[2])}" if found else str(text)


def _whole(value: Any) -> Any:
    """A table turns the answer 2022 into 2022.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Citations = Annotated[list[str], BeforeValidator(_citations)]
Answer = Annotated[str, BeforeValidator(_whole)]


class Item(BaseModel):
    """An object of the file. Other keys are passed over, and a null counts as absent."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        return _present(data) if isinstance(data, dict) else data


class Turn(Item):
    speaker: str = Field(min_length=1)
    dia_id: Annotated[str, BeforeValidator(_turn_id)] = ""
    text: str
    blip_caption: str = ""

    @property
    def said(self) -> str:
        """With its picture's caption, as the paper's models saw it."""
        return f"{self.text} [Picture: {self.blip_caption}]".strip() if self.blip_caption else self.text


class Question(Item):
    question: str = Field(min_length=1)
    category: int = Field(ge=min(CATEGORIES), le=max(CATEGORIES))
    answer: Answer = ""
    adversarial_answer: Answer = ""
    evidence: Citations = []
    is_wrong: bool = False
    """The audit found its answer wrong."""

    @property
    def kind(self) -> str:
        return CATEGORIES[self.category]


@dataclass(frozen=True)
class Session:
    number: int
    date: datetime
    turns: list[Turn]


@dataclass(frozen=True)
class Conversation:
    name: str
    sessions: list[Session]
    questions: list[Question]


def read(rows: Iterable[Row]) -> list[Conversation]:
    """One that is there twice counts once."""
    found: dict[str, Conversation] = {}
    for number, row in enumerate(rows, 1):
        name = re.sub(r"[^\w.-]+", "-", str(row.cells.get("sample_id", f"conversation-{number}")).strip())[:50]
        conversation = Conversation(name, _sessions(row), _questions(row))
        if found.setdefault(name, conversation) != conversation:
            raise row.error(f"another conversation has the `sample_id` {name}. Rename or remove one.")
    return list(found.values())


def parsed(row: Row, key: str, kind: type[_Value], value: Any) -> _Value:
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = key + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        cause = "is missing" if first["type"] == "missing" or value is None else f"is wrong: {first['msg']}"
        raise row.error(f"in the row that begins here, `{place.lstrip('.')}` {cause}. Correct it.") from None


def _present(data: dict[Any, Any]) -> dict[str, Any]:
    return {fold(str(key)): value for key, value in data.items() if value is not None and value == value}


def _sessions(row: Row) -> list[Session]:
    given, sessions = _present(parsed(row, "conversation", dict[str, Any], row.nested("conversation"))), []
    for key, value in given.items():
        if found := re.fullmatch(r"session_(\d{1,9})", key):
            turns = [turn for turn in parsed(row, f"conversation.{key}", list[Turn], value) if turn.said]
            sessions += [Session(int(found[1]), _date(row, f"{key}_date_time", given), turns)] if turns else []
    if not sessions:
        raise row.error("`conversation` has no `session_1` with turns. Give LoCoMo's locomo10.json.")
    return sorted(sessions, key=lambda session: session.number)


def _date(row: Row, key: str, given: dict[str, Any]) -> datetime:
    text = " ".join(parsed(row, f"conversation.{key}", str, given.get(key)).split())
    for form in ("%I:%M %p on %d %B %Y", "%I:%M %p on %d %b %Y"):
        with suppress(ValueError):
            return datetime.strptime(text.replace(",", ""), form)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    raise row.error(f"`conversation.{key}` cannot be {text!r}. Write 1:56 pm on 8 May, 2023, or 2023-05-08 13:56.")


def _questions(row: Row) -> list[Question]:
    questions = parsed(row, "qa", list[Question], row.nested("qa"))
    for index, question in enumerate(questions):
        if not question.answer and question.kind != ADVERSARIAL:
            raise row.error(
                f"in the row that begins here, `qa[{index}]` has no `answer`. Add it, or remove the question."
            )
    return questions
