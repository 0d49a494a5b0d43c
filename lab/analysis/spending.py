"""What episodes spent. One model call without a count or a price makes an amount unknown, which is null."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lab.analysis.result import Result
from lab.analysis.statistics.strata import tidy, total
from lab.runfile.queries import episodes, usage
from lab.runfile.reading import RunFile


class Spent(NamedTuple):
    tokens: float | None
    """Input and output together."""
    usd: float | None
    model_calls: int
    seconds: float
    reused_calls: int = 0


@dataclass(slots=True)
class Bill:
    """One episode that a report counts."""

    id: int
    condition: int
    capability: str
    family: str
    seed: int
    episode: str
    arm: str
    role: str
    spent: Spent

    @property
    def task(self) -> tuple[str, int, str, str]:
        return self.family, self.seed, self.episode, self.arm


def bills(run: RunFile) -> list[Bill]:
    priced = [condition.model.priced for condition in run.study.conditions]
    capabilities = {step["family"]: step["capability"] for step in episodes.steps(run)}
    return [
        Bill(
            row["id"],
            row["condition"],
            capabilities[row["family"]],
            row["family"],
            row["seed"],
            row["episode"],
            row["arm"],
            row["role"],
            Spent(
                row["tokens"],
                row["cost"] if priced[row["condition"]] else None,
                row["model_calls"],
                row["seconds"],
                row["reused_calls"],
            ),
        )
        for row in usage.episode_costs(run)
    ]


def together(amounts: Sequence[Spent]) -> Spent:
    return Spent(
        total(one.tokens for one in amounts),
        total(one.usd for one in amounts),
        sum(one.model_calls for one in amounts),
        sum(one.seconds for one in amounts),
        sum(one.reused_calls for one in amounts),
    )


class Usage(Result):
    """All that a condition's episodes spent. Faults are counted too, since they were paid for."""

    episodes: int
    model_calls: int
    background_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None

    @property
    def amounts(self) -> tuple[int | None, int | None, float | None]:
        return self.input_tokens, self.output_tokens, self.cost_usd


def usage_of(run: RunFile, condition: int, probes: bool = False) -> Usage:
    found = Usage(**usage.of_condition(run, condition, probes))
    known = run.study.conditions[condition].model.priced and found.cost_usd is not None
    found.cost_usd = tidy(found.cost_usd or 0) if known else None
    return found
