"""Draws names, codes and amounts. None is drawn twice in a family, so each can be a mark."""

import random
import re
from collections.abc import Callable, Sequence
from decimal import Decimal

from .wording import names

_ALPHABETS = {"?": "ABCDEFGHJKLMNPRSTUVWXYZ", "#": "0123456789"}
_SEPARATORS = re.compile(r"[\W_]")
# A code such as MY-2033 could be written by chance, so it would be a poor mark.
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
_TRIES = 1000
# From here up an amount is round, as a limit is. Below, its pence make it long enough for a mark.
_LARGE = 10_000


class Draw(random.Random):
    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self._names, self._taken = names(), set[str]()

    def value(self, shape: str) -> str:
        """`data/topics.yaml` lists the shapes."""
        if shape == "person":
            return self.joined(self._names.first, self._names.last, " ")
        if shape == "nickname":
            return self.joined(self._names.nickname_starts, self._names.nickname_ends, " ")
        if shape == "street":
            return self.joined(self._names.street_starts, self._names.street_ends, " ")
        if shape == "phone":
            return self._new(lambda: self._code(self.choice(self._names.phones)))
        if shape == "email":
            return self._new(lambda: f"{self.choice(self._names.mailboxes)}@{self._brand().lower()}.example")
        if shape == "password":
            return self._new(lambda: self._brand().lower() + self._code("###"))
        if shape.startswith("£"):
            return self.pounds(*bounds(shape))
        return self._new(lambda: self._code(shape))

    def pounds(self, low: int, high: int) -> str:
        if low >= _LARGE:
            return self._new(lambda: f"£{self.randrange(low, high, 10):,}")
        return self._new(lambda: f"£{self.randrange(low * 100, high * 100) / 100:.2f}")

    def place(self) -> str:
        return self.joined(self._names.place_starts, self._names.place_ends, "")

    def brand(self, endings: Sequence[str]) -> str:
        return self._new(lambda: f"{self._brand()} {self.choice(endings)}")

    def joined(self, starts: Sequence[str], ends: Sequence[str], between: str) -> str:
        return self._new(lambda: self.choice(starts) + between + self.choice(ends))

    def _brand(self) -> str:
        return self.choice(self._names.brand_starts) + self.choice(self._names.brand_ends)

    def _code(self, pattern: str) -> str:
        return "".join([self.choice(_ALPHABETS[symbol]) if symbol in _ALPHABETS else symbol for symbol in pattern])

    def _new(self, make: Callable[[], str]) -> str:
        for _ in range(_TRIES):
            value = make()
            if (bare := _SEPARATORS.sub("", value).lower()) not in self._taken and not _YEAR.search(value):
                self._taken.add(bare)
                return value
        raise RuntimeError(f"There are too few values like {value!r} for a family of this size.")


def bounds(shape: str) -> tuple[int, int]:
    low, high = shape.removeprefix("£").split("-")
    return int(low), int(high)


def amount(pounds: str) -> Decimal:
    return Decimal(pounds.removeprefix("£").replace(",", ""))


def spellings(value: str) -> list[str]:
    """As it was given, and as a model may regroup it."""
    return list(dict.fromkeys([value, *(_SEPARATORS.sub(gap, value) for gap in ("", " ", "-") if "@" not in value)]))
