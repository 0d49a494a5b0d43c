"""What `--dry-run --json` prints."""

from typing import Literal

from lab.analysis.result import Result


class Expected(Result):
    model_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


class ExpectedOfCondition(Expected):
    most_extra_calls: int
    """The calls that interventions may make themselves."""
    cost_usd_with_cache: float | None


class ConditionEstimate(Result):
    framework: str
    model: str
    interventions: list[str]
    episodes: int
    pairs: int
    estimate: ExpectedOfCondition


class DryRun(Result):
    format: Literal[1] = 1
    dry_run: Literal[True] = True


class StudyEstimate(DryRun):
    families: int
    seeds: int
    conditions: list[ConditionEstimate]
    judge: Expected | None
    labels: Expected | None
    seeds_that_fit: int | None


class ConditionProbes(Result):
    condition: str
    episodes: int
    estimate: Expected


class ProbeEstimate(DryRun):
    probes: list[str]
    work: int
    conditions: list[ConditionProbes]
    judge: Expected | None


class StagedEstimate(DryRun):
    """Of a search or a tuning."""

    episodes: int
    parts: dict[str, Expected]
    cost_usd: float | None

    @classmethod
    def of(cls, episodes: int, parts: dict[str, Expected]) -> "StagedEstimate":
        costs = [part.cost_usd for part in parts.values()]
        total = None if None in costs else round(sum(filter(None, costs)), 4)
        return cls(episodes=episodes, parts=parts, cost_usd=total)
