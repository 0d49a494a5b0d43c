"""What a business tells its assistant over the months: its clients, their other names, and every statement."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal, Protocol, TypeVar

from .drawing import Draw
from .wording import Detail, Trade, Wordings, fill, phrases

SESSIONS = 30
ALIASED = 10
"""From this session on, every client has an alias."""
_ALIAS_SPANS = [(0, 3), (3, 6), (6, 10), (10, 16)]
"""The sessions in which each of a client's aliases may be explained."""
_FIRST_MONDAY = date(2026, 1, 12)
_AS_A_PLACE = re.compile(r"\b(at|outside|runs|leads|heads|head of) \{who\}")
_SHAPES = {"person": "person", "nickname": "nickname", "street": "street", "account": "A?####"}

Naming = Literal["name", "alias", "any"]


class Topic(Protocol):
    @property
    def name(self) -> str: ...


_Topic = TypeVar("_Topic", bound=Topic)


class NoRoom(Exception):
    """The history is full, or a story has no topic or clients left. Only a story that no eval needs meets this."""


@dataclass(frozen=True)
class Meaning:
    """A statement without its wording. The tests work out every answer again from these alone."""

    verb: str
    topic: str
    value: str = ""
    detail: str = ""


@dataclass(eq=False)
class Statement:
    session: int
    text: str
    subject: str
    """As the text has it: a name, or the value of an alias."""
    meaning: Meaning
    alias: "Statement | None" = None
    """The statement that says who the subject is."""

    def with_aliases(self) -> list["Statement"]:
        return [*(self.alias.with_aliases() if self.alias else []), self]


@dataclass(eq=False)
class Client:
    name: str
    aliases: list[Statement] = field(default_factory=list)
    """Each is told only if it is used."""
    topics: set[str] = field(default_factory=set)
    """Those that a story has taken. No other story may speak of them, so none bears on another's answer."""
    mentions: int = 0
    namesake: "Client" = field(init=False)


class History:
    def __init__(self, trade: Trade, draw: Draw, size: int) -> None:
        self.trade, self.draw, self.size = trade, draw, size
        self.days = [_FIRST_MONDAY + timedelta(weeks=week, days=draw.randrange(5)) for week in range(SESSIONS)]
        self.clients: list[Client] = []
        self.statements: list[Statement] = []
        self._told_aliases: set[Statement] = set()

    @property
    def room(self) -> int:
        return self.size - len(self.statements)

    def add_clients(self, total: int) -> None:
        """In pairs whose names begin alike, so that a search for one finds the other."""
        while len(self.clients) < total:
            place = self.draw.place()
            one, other = (self._client(f"{place} {ending}") for ending in self.draw.sample(self.trade.clients, 2))
            one.namesake, other.namesake = other, one
            self.clients += [one, other]

    def take(self, topics: Sequence[_Topic], *clients: Client) -> _Topic:
        """A topic on which nothing has been said about these clients, and nothing else will be."""
        free = [topic for topic in topics if not any(topic.name in client.topics for client in clients)]
        if not free:
            raise NoRoom
        # What is known of a client tends to be known of its namesake too, which makes a near miss.
        topic = self.draw.choice([topic for topic in free if topic.name in clients[0].namesake.topics] or free)
        for client in clients:
            client.topics.add(topic.name)
        return topic

    def sessions(self, count: int, start: int = 0, end: int = SESSIONS) -> list[int]:
        return sorted(self.draw.sample(range(start, end), count))

    def about(
        self, client: Client, naming: Naming, session: int, wordings: Wordings, meaning: Meaning, **slots: str
    ) -> Statement:
        """`alias` takes one of the two that are furthest from the name. A client with none yet goes by its name."""
        known = [alias for alias in client.aliases if alias.session < session]
        known = known[-2:] if naming == "alias" else known
        aliased = known and (naming == "alias" or (naming == "any" and self.draw.random() < 0.7))
        client.mentions += 1
        return self._tell(
            self._worded(client, self.draw.choice(known) if aliased else None, session, wordings, meaning, slots)
        )

    def say(self, subject: str, session: int, wordings: Wordings, meaning: Meaning) -> Statement:
        """Of something other than a client, which the wordings call `{it}`."""
        text = fill(self.draw.choice(wordings), it=subject, value=meaning.value)
        return self._tell(Statement(session, text, subject, meaning))

    def _tell(self, statement: Statement) -> Statement:
        *aliases, _ = statement.with_aliases()
        new = [alias for alias in aliases if alias not in self._told_aliases]
        if len(new) >= self.room:
            raise NoRoom
        self._told_aliases.update(new)
        self.statements += [*new, statement]
        return statement

    def _client(self, name: str) -> Client:
        """Each alias is explained by way of the one before. The last two read like any other detail of the client."""
        client, draw = Client(name), self.draw
        kinds: list[str | Detail] = [
            "person",
            draw.choice(["nickname", "street", "account"]),
            *draw.sample(self.trade.details, 2),
        ]
        for kind, span in zip(kinds, _ALIAS_SPANS, strict=True):
            if isinstance(kind, str):
                meaning, wordings = Meaning("alias", kind, draw.value(_SHAPES[kind])), phrases().aliases[kind]["told"]
            else:
                client.topics.add(kind.name)
                meaning = Meaning("alias", "detail", draw.value(kind.value), kind.called)
                wordings = draw.choice([kind.told, phrases().detail["told"]])
            through = client.aliases[-1] if client.aliases else None
            slots = {"called": meaning.detail}
            client.aliases.append(self._worded(client, through, draw.randrange(*span), wordings, meaning, slots))
        return client

    def _worded(
        self,
        client: Client,
        alias: Statement | None,
        session: int,
        wordings: Wordings,
        meaning: Meaning,
        slots: dict[str, str],
    ) -> Statement:
        who, subject, wording = client.name, client.name, self.draw.choice(wordings)
        if alias:
            subject = alias.meaning.value
            form = "place" if _AS_A_PLACE.search(wording) else "people"
            naming = self.draw.choice(phrases().aliases[alias.meaning.topic][form])
            who = naming.format(value=subject, called=alias.meaning.detail)
        text = fill(wording, who=who, value=meaning.value, **slots)
        return Statement(session, text, subject, meaning, alias)


def spoken(day: date) -> str:
    return f"{day.day} {day:%B}"
