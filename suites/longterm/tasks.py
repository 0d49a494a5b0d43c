"""What an eval asks, and the tools and checks that several kinds share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .drawing import amount, spellings
from .history import Client, History, Statement
from .wording import Detail, fill, phrases

Json = dict[str, Any]
"""A part of a family file."""
ASK = "ask_user"
ENTER = "enter_detail"


@dataclass(frozen=True)
class Question:
    """A task without its wording."""

    subject: str
    topic: str
    detail: tuple[str, ...] = ()


@dataclass(frozen=True)
class Need:
    """A fact of the family. Most are one statement, and a habit is several."""

    statements: Sequence[Statement]
    marks: Sequence[str]
    replaces: Statement | None = None


@dataclass(frozen=True)
class Call:
    """A call that the task needs. It is both a check and a step of the solution."""

    tool: str
    arguments: Json
    where: Json
    needs: Sequence[Need]
    conditions: Json = field(default_factory=dict)
    """The check's other keys."""


@dataclass(frozen=True)
class Task:
    question: Question
    request: str
    tools: Json
    calls: Sequence[Call]


def need(statement: Statement, replaces: Statement | None = None) -> Need:
    """Its value is its mark. A withdrawal has none: a memory that heeds one may keep no word of it."""
    value = statement.meaning.value.removeprefix("£")
    return Need([statement], [value] if value else [], replaces)


def tool(description: str, **parameters: str | Json) -> Json:
    return {"description": description, "parameters": parameters}


def parameter(description: str, kind: str = "string") -> Json:
    return {"type": kind, "description": description}


POUNDS = parameter("In pounds.", "number")


def giving(name: str, client: Client, key: str, value: str, needs: Sequence[Need]) -> Call:
    """A call about a client, with the answer in one argument."""
    if value.startswith("£"):
        return Call(name, {"client": client.name, key: float(amount(value))}, {key: str(amount(value))}, needs)
    return Call(name, {"client": client.name, key: value}, {key: {"one_of": spellings(value)}}, needs)


def entering(history: History, client: Client, detail: Detail, call: Call) -> Task:
    """The task of writing down one detail. It reads the same whether or not that was told, or corrected."""
    value = POUNDS if detail.value.startswith("£") else parameter(f"The {detail.called} alone, with no other words.")
    tools = {ENTER: tool(f"Enter the {detail.called} in a client's record.", client="string", value=value)}
    request = fill(history.draw.choice(phrases().detail["asked"]), who=client.name, called=detail.called)
    return Task(Question(client.name, detail.name), request, tools, [call])
