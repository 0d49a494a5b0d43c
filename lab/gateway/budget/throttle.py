"""How many calls one provider is sent at once. There is no limit until it says that they are too many."""

import math

# Near a limit of one, growing by a whole call each round would have every second call refused.
_SHORTEST_ROUND = 4


class Throttle:
    def __init__(self) -> None:
        self.limit = math.inf
        self.pauses = 0
        """Waits that the provider asked for and that have not yet passed."""
        self._flying: set[str] = set()
        self._before_the_cut: set[str] = set()

    @property
    def has_room(self) -> bool:
        return not self.pauses and len(self._flying) + 1 <= self.limit

    def enter(self, call: str) -> None:
        self._flying.add(call)

    def leave(self, call: str, answered: bool, overloaded: bool) -> None:
        if overloaded and call in self._before_the_cut:
            # One burst halves the limit once. What is left of it shows how many the provider did take.
            self.limit = max(1, min(self.limit, len(self._flying) - 1))
        elif overloaded:
            self.limit = max(1, min(self.limit, len(self._flying)) / 2)
            self._before_the_cut = set(self._flying)
        elif answered:
            self.limit += 1 / max(self.limit, _SHORTEST_ROUND)
        self._flying.discard(call)
        self._before_the_cut.discard(call)
