"""The tree of cases, and the choice of which to rewrite next: UCT with progressive widening."""

import math
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from lab.search.cases import Case

_EXPLORATION = 0.1
_WIDENING = 0.7
"""A case may have this many children for the square root of its visits."""
_SEVERITY = 0.2
"""Between cases that fail equally often, the one that the judge rates worse is preferred."""
_NEAR_DUPLICATE = 0.7


class Trial(BaseModel):
    """What a case did in the search. It was selected for that, so no rate here is ever reported."""

    pairs: int
    failed_on: int
    failed_off: int
    reward: float
    severity: float
    answer: str
    """The worst that the agent gave with its state."""
    reasons: str
    """The judge's, for that answer."""


State = Literal["asked", "written", "running", "tried", "duplicate", "unfair", "unreadable", "fault"]
_OPEN = {"asked", "written", "running"}


class Node(BaseModel):
    number: int
    theme: int
    parent: int | None = None
    state: State = "asked"
    case: Case | None = None
    trial: Trial | None = None
    note: str = ""
    """Why it was dropped."""
    padding: list[str] | None = None

    @property
    def is_open(self) -> bool:
        return self.state in _OPEN

    @property
    def value(self) -> float | None:
        """Null after a fault, which says nothing of the case. An open one counts as 0, so that work spreads out."""
        if self.trial:
            return max(self.trial.reward, 0) + _SEVERITY * max(self.trial.severity, 0)
        return None if self.state == "fault" else 0


Place = tuple[int, int | None]
"""A theme, and a case under it or null for the theme itself."""


class Tree:
    def __init__(self, themes: int, nodes: Iterable[Node] = ()) -> None:
        self.themes = themes
        self.nodes: dict[int, Node] = {}
        self._children = defaultdict[Place, list[Node]](list)
        for node in sorted(nodes, key=lambda node: node.number):
            self._add(node)

    def grow(self, place: Place) -> Node:
        return self._add(Node(number=max(self.nodes, default=0) + 1, theme=place[0], parent=place[1]))

    def _add(self, node: Node) -> Node:
        self.nodes[node.number] = node
        self._children[node.theme, node.parent].append(node)
        return node

    def choose(self) -> Place:
        """Where the next case is written from."""
        values = self._values()
        place = _best([(theme, None) for theme in range(self.themes)], values)
        while True:
            children = [child for child in self._children[place] if child.value is not None]
            tried: list[Place] = [(child.theme, child.number) for child in children if child.trial]
            if not tried or len(children) < _WIDENING * math.sqrt(len(values[place])):
                return place
            place = _best(tried, values)

    def _values(self) -> dict[Place, list[float]]:
        """Those of each place and of all below it. A child has a higher number than its parent."""
        values = defaultdict[Place, list[float]](list)
        for node in reversed(self.nodes.values()):
            own = values[node.theme, node.number]
            own += [] if node.value is None else [node.value]
            values[node.theme, node.parent] += own
        return values

    def lineage(self, node: Node) -> list[Node]:
        """Its ancestors, the oldest first."""
        line = [node]
        while (parent := line[0].parent) is not None:
            line.insert(0, self.nodes[parent])
        return line[:-1]

    def siblings(self, node: Node) -> list[Node]:
        return [other for other in self._children[node.theme, node.parent] if other is not node and other.case]

    def repeats(self, case: Case) -> bool:
        """Whether another has the very same words. A small change is a step of the search, and is kept."""
        words = case.words
        return any(node.case and node.case.words == words for node in self.nodes.values())

    def best(self, most: int) -> list[Node]:
        """Those that earned a reward, the best first, without near duplicates of a better one.

        A case has few samples, so its parent and its children break ties.
        """

        def promise(node: Node) -> tuple[float, float]:
            near = [node, *self.lineage(node)[-1:], *self._children[node.theme, node.number]]
            return node.trial.reward if node.trial else 0, fmean(other.value or 0 for other in near if other.trial)

        taken: list[tuple[Node, Case]] = []
        rewarded = [node for node in self.nodes.values() if node.trial and node.trial.reward > 0]
        for node in sorted(rewarded, key=promise, reverse=True):
            assert node.case
            if len(taken) < most and all(node.case.likeness(other) < _NEAR_DUPLICATE for _, other in taken):
                taken.append((node, node.case))
        return [node for node, _ in taken]


def _best(places: list[Place], values: dict[Place, list[float]]) -> Place:
    """The aim is one bad case and not a bad average, so a branch counts by its best as much as by its mean."""
    visits = sum(len(values[place]) for place in places)

    def bound(place: Place) -> float:
        if not (seen := values[place]):
            return math.inf
        return (fmean(seen) + max(seen)) / 2 + _EXPLORATION * math.sqrt(math.log(visits) / len(seen))

    return max(places, key=bound)
