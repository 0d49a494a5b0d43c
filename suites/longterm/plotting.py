"""Chooses a family's stories: first those that its evals ask about, then more of the same until it has its size."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from . import wording
from .drawing import Draw
from .history import SESSIONS, Client, History, Meaning, NoRoom
from .kinds import KINDS, Story, aggregate
from .tasks import Task

FEWEST_FACTS, MOST_FACTS = 150, 15_000
_EACH_KIND = 2
_MORE_OF = {
    "memory": {"recall": 2, "constraint": 2, "habit": 1, "never-given": 1},
    "procedure": {"procedure": 4, "habit": 1, "constraint": 1},
    "gathering": {"chain": 4, "aggregate": 1, "never-given": 1},
    "update": {"correction": 4, "dated": 2},
}
_FIRST_CLIENTS = 12
_FACTS_A_CLIENT = 20
_REMARKS = 0.2
"""How often a passing remark comes between two stories."""


@dataclass(frozen=True)
class Eval:
    id: str
    kind: str
    task: Task


@dataclass(frozen=True)
class Plot:
    history: History
    evals: list[Eval]


def plot(trade: str, facts: int, seed: int) -> Plot:
    """Each size has a draw of its own, since a report's intervals take families to be independent."""
    history = History(wording.trade(trade), Draw(f"{trade} {facts} {seed}"), facts)
    history.add_clients(_FIRST_CLIENTS)
    counts = Counter(dict.fromkeys(KINDS, _EACH_KIND)) + Counter(_MORE_OF[history.trade.capability])
    evals, asked = [], list[tuple[Story, Client]]()
    for kind, stories in KINDS.items():
        for number in range(counts[kind]):
            story = stories[number % len(stories)]
            client, task = _about_someone(history, story)
            evals.append(Eval(f"{kind}-{number + 1}", kind, task))
            asked.append((story, client))
    history.add_clients(facts // _FACTS_A_CLIENT)
    for story, client in asked:
        with suppress(NoRoom):
            story(history, client.namesake)
    _fill(history)
    return Plot(history, evals)


def _least_mentioned(history: History) -> list[Client]:
    return sorted(history.draw.sample(history.clients, len(history.clients)), key=lambda client: client.mentions)


def _about_someone(history: History, story: Story) -> tuple[Client, Task]:
    for client in _least_mentioned(history):
        with suppress(NoRoom):
            return client, story(history, client)
    raise RuntimeError(f"{history.size} facts leave no room for the evals.")


def _fill(history: History) -> None:
    """Clients come to be mentioned about as often as each other, so those that an eval asks about do not stand out."""
    stories = [story for stories in KINDS.values() for story in stories]
    # A group takes a dozen clients at once.
    weights = [0.2 if story is aggregate.members else 1 for story in stories]
    while history.room:
        for client in _least_mentioned(history)[: len(history.clients) // 4]:
            story = history.draw.choices(stories, weights)[0]
            with suppress(NoRoom):
                story(history, client)
                if history.draw.random() < 0.5:
                    story(history, client.namesake)
            with suppress(NoRoom):
                if history.draw.random() < _REMARKS:
                    _remark(history, client)


def _remark(history: History, client: Client) -> None:
    session, person = history.draw.randrange(SESSIONS), history.draw.value("person")
    history.about(client, "any", session, wording.phrases().remarks, Meaning("remark", ""), person=person)
