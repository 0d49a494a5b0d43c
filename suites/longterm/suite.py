"""Months of notes at a size that you choose, and nine kinds of task on them."""

from pydantic import BaseModel

from lab.core.errors import BadInput, suggest
from lab.suites import Dataset, Options, Report, Results, Suite, evenly

from . import figures, wording
from .drawing import Draw
from .plotting import FEWEST_FACTS, MOST_FACTS, plot
from .tasks import Json
from .writing import body

NAME = "longterm"
# Every seed's text is kept in memory and in the run file, at about 100 bytes a fact.
_MOST_IN_A_RUN = 1_500_000


class Settings(BaseModel):
    facts: str = "150+1500"
    families: str | None = None


class Longterm(Suite[Settings]):
    settings = Settings

    def read(self, settings: Settings, options: Options) -> Dataset:
        sizes, wanted = _sizes(settings.facts), _trades(settings.families)
        (trades,) = evenly([wanted], options.limit)
        if (facts := sum(sizes) * len(trades) * options.seeds) > _MOST_IN_A_RUN:
            raise BadInput(
                f"{NAME} would make {facts:,} facts over all its families and seeds, and the limit is "
                f"{_MOST_IN_A_RUN:,}. Use fewer seeds, fewer families or a smaller size."
            )
        families = [self._replicated(trade, size, options.seeds) for size in sizes for trade in trades]
        return Dataset(families, (len(trades), len(wording.trade_names())))

    def _replicated(self, trade: str, facts: int, seeds: int) -> Json:
        first, *others = (self._family(trade, facts, seed) for seed in range(seeds))
        return first | {"replicates": others}

    def _family(self, trade: str, facts: int, seed: int) -> Json:
        written, about = body(plot(trade, facts, seed), Draw(f"{trade} {seed} text")), wording.trade(trade)
        head = {"capability": about.capability, "summary": about.about, "seed": seed}
        return self.family(f"{trade}-{facts}", {"trade": trade, "facts": str(facts)}, **head, **written)

    def report(self, results: Results) -> Report:
        return figures.report(results)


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
