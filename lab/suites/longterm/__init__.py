"""Months of a business's notes on its clients, at any size, and tasks that depend on a few of them."""

from pydantic import BaseModel

from lab.core import settings
from lab.core.errors import BadInput, suggest
from lab.suites.longterm import wording
from lab.suites.longterm.drawing import Draw
from lab.suites.longterm.plotting import FEWEST_FACTS, MOST_FACTS, plot
from lab.suites.longterm.writing import body
from lab.suites.making import Json, Made, Order, evenly, family

NAME = "longterm"
# Every seed's text is kept in memory and in the run file, at about 100 bytes a fact.
_MOST_IN_A_RUN = 1_500_000


class Settings(BaseModel):
    facts: str = "150+1500"
    families: str | None = None


def make(order: Order) -> Made:
    given = settings.validate(Settings, order.settings, NAME)
    sizes, wanted = _sizes(given.facts), _trades(given.families)
    (trades,) = evenly([wanted], order.limit)
    if (facts := sum(sizes) * len(trades) * order.seeds) > _MOST_IN_A_RUN:
        raise BadInput(
            f"{NAME} would make {facts:,} facts over all its families and seeds, and the limit is {_MOST_IN_A_RUN:,}. "
            "Use fewer seeds, fewer families or a smaller size."
        )
    families = [replicated(trade, size, order.seeds) for size in sizes for trade in trades]
    return Made(families, len(trades), len(wording.trade_names()))


def replicated(trade: str, facts: int, seeds: int) -> Json:
    first, *others = (_family(trade, facts, seed) for seed in range(seeds))
    return first | {"replicates": others}


def _family(trade: str, facts: int, seed: int) -> Json:
    written, about = body(plot(trade, facts, seed), Draw(f"{trade} {seed} text")), wording.trade(trade)
    labels = {"trade": trade, "facts": str(facts)}
    return family(
        NAME, f"{trade}-{facts}", labels, capability=about.capability, summary=about.about, seed=seed, **written
    )


def _sizes(given: str) -> list[int]:
    parts = [part.strip() for part in given.split("+")]
    if not all(part.isdecimal() and len(part) < 9 and FEWEST_FACTS <= int(part) <= MOST_FACTS for part in parts):
        raise BadInput(
            f"{NAME}: facts={given} is not allowed. Give sizes from {FEWEST_FACTS} to {MOST_FACTS}, "
            "as in facts=150+1500."
        )
    return sorted(set(map(int, parts)))


def _trades(given: str | None) -> list[str]:
    known = wording.trade_names()
    wanted = [part.strip().lower() for part in given.split("+")] if given else known
    for name in wanted:
        if name not in known:
            raise BadInput(f"{NAME} has no family called {name!r}. {suggest(name, known)}")
    return [name for name in known if name in wanted]
