"""Reads the suite's wording, which is kept as YAML in `data/`."""

from functools import cache
from pathlib import Path

from lab.core.yamlfile import Document, Form
from lab.families.schema import Capability

_DATA = Path(__file__).parent / "data"
Wordings = list[str]
"""Ways of saying one thing, with `{slots}`."""


class Names(Form):
    first: list[str]
    last: list[str]
    place_starts: list[str]
    place_ends: list[str]
    brand_starts: list[str]
    brand_ends: list[str]
    street_starts: list[str]
    street_ends: list[str]
    nickname_starts: list[str]
    nickname_ends: list[str]
    mailboxes: list[str]
    phones: list[str]


class Phrases(Form):
    """What is said in the same way in every trade."""

    openings: Wordings
    closings: Wordings
    log_requests: Wordings
    sign_offs: Wordings
    aliases: dict[str, dict[str, Wordings]]
    detail: dict[str, Wordings]
    link: dict[str, Wordings]
    group: dict[str, Wordings]
    rate: dict[str, Wordings]
    procedure: dict[str, Wordings]
    remarks: Wordings


class Detail(Form):
    """Something of which a client has one, such as a door code."""

    called: str
    also: str
    value: str
    told: Wordings
    changed: Wordings

    @property
    def name(self) -> str:
        return self.called


class Action(Form):
    """A topic whose task has a tool of its own."""

    tool: str
    does: str
    told: Wordings
    asked: Wordings

    @property
    def name(self) -> str:
        return self.tool


class Rule(Action):
    """What a client demands whenever the tool is used."""

    value: str


class Tally(Action):
    value: str
    reasons: list[str]
    cancelled: Wordings


class Habit(Action):
    firms: list[str] = []
    """How the firms' names end. With none, the choice is of a person."""


class Link(Form):
    """A firm that works for a client."""

    role: str
    firms: list[str]
    told: Wordings

    @property
    def name(self) -> str:
        return self.role


class Group(Form):
    """A client is in one group of a kind at most, and has a number in it."""

    noun: str
    value: str
    joined: Wordings
    moved: Wordings
    asked: Wordings

    @property
    def name(self) -> str:
        return self.noun


class Rate(Form):
    per: Wordings
    value: str

    @property
    def name(self) -> str:
        return self.per[0]


class Case(Form):
    rule: str
    met: str
    unmet: str


class Procedure(Form):
    things: Wordings
    cases: list[Case]

    @property
    def name(self) -> str:
        return self.things[0]


class Topics(Form):
    details: list[Detail] = []
    rules: list[Rule] = []
    links: list[Link] = []
    tallies: list[Tally] = []
    groups: list[Group] = []
    habits: list[Habit] = []
    rates: list[Rate] = []
    procedures: list[Procedure] = []


class Trade(Topics):
    """A line of work."""

    capability: Capability
    about: str
    clients: list[str]
    """How the clients' names end."""


@cache
def names() -> Names:
    return Document.read(_DATA / "names.yaml").validate(Names)


@cache
def phrases() -> Phrases:
    return Document.read(_DATA / "phrases.yaml").validate(Phrases)


def trade_names() -> list[str]:
    return sorted(path.stem for path in (_DATA / "trades").glob("*.yaml"))


@cache
def trade(name: str) -> Trade:
    """With the topics that all trades share."""
    own = Document.read(_DATA / "trades" / f"{name}.yaml").validate(Trade)
    return own.model_copy(update={key: [*topics, *getattr(own, key)] for key, topics in _shared()})


@cache
def _shared() -> Topics:
    return Document.read(_DATA / "topics.yaml").validate(Topics)


def fill(wording: str, **slots: str) -> str:
    text = wording.format(**slots)
    return text[0].upper() + text[1:] if wording.startswith("{who}") else text
