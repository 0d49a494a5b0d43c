"""What a suite's report is worked out from: one condition's pairs, and their families, replies and verdicts."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from lab.analysis.baselines import is_baseline
from lab.analysis.cost import Cost, cost
from lab.analysis.pairs import Pair, evidence
from lab.analysis.result import Result
from lab.analysis.statistics.estimators import ArmIntervals, Rate
from lab.analysis.statistics.strata import Sample, group_by
from lab.families.checks import CODE, tests_name
from lab.families.schema import Episode, Family
from lab.runfile import study
from lab.runfile.queries import episodes, verdicts
from lab.runfile.reading import RunFile
from lab.runfile.rows import EvidenceRow


class Comparability(Result):
    """Whether the figures can be set beside those of the suite's paper."""

    subset: tuple[int, int] | None
    comparable: bool
    departures: list[str]
    sampled_at_zero: bool

    def notes(self, suite: str) -> Iterator[str]:
        if self.sampled_at_zero:
            yield "Warning: the samples were drawn at temperature 0, so figures over 2 or more samples mean little."
        verdict = f"not comparable with the paper ({'; '.join(self.departures)})"
        yield f"{suite}: {'comparable with the paper' if self.comparable else verdict}."


@dataclass(frozen=True)
class Results:
    _run: RunFile
    _suite: study.Suite
    _condition: study.Condition
    evals: Sequence[tuple[Family, Episode]]
    """All that the run was to do, scored or not. A generated family is as it was for seed 0."""
    pairs: Sequence[Pair]
    """Those with a score in both arms."""
    _index: int
    _every: Mapping[int, Sequence[Pair]]
    """The pairs of all the run's conditions."""

    @classmethod
    def of(
        cls, run: RunFile, suite: study.Suite, index: int, every: Mapping[int, Sequence[Pair]], role: str = "eval"
    ) -> Self:
        families = [run.family(name).family for name in episodes.families_of_suite(run, suite.name)]
        steps = [(family, episode) for family in families for episode in family.episodes]
        whole = cls(run, suite, run.study.conditions[index], steps, every[index], index, every)
        return whole.where(lambda _, episode: episode.role == role)

    @property
    def controls(self) -> Self:
        """The same for all of the suite's controls, in place of its evals."""
        return self.of(self._run, self._suite, self._index, self._every, "control")

    @property
    def baselines(self) -> dict[str, Self]:
        """The same for each baseline that ran beside this condition with its model, by the framework's label."""
        return {
            other.framework: replace(self, _condition=other, _index=at, pairs=self._every[at]).where(lambda *_: True)
            for at, other in enumerate(self._run.study.conditions)
            if at != self._index and is_baseline(other) and other.model.label == self._condition.model.label
        }

    def where(self, wanted: Callable[[Family, Episode], object]) -> Self:
        evals = [(family, episode) for family, episode in self.evals if wanted(family, episode)]
        return replace(self, evals=evals, pairs=[pair for found in evals for pair in self.pairs_of(*found)])

    def pairs_of(self, family: Family, episode: Episode) -> list[Pair]:
        """In the order of their seeds."""
        return self._by_eval.get((family.name, episode.id), [])

    @cached_property
    def _by_eval(self) -> dict[tuple[str, str], list[Pair]]:
        return group_by(self.pairs, lambda pair: (pair.family, pair.episode))

    @property
    def families(self) -> list[Family]:
        return list({family.name: family for family, _ in self.evals}.values())

    @property
    def seeds(self) -> int:
        return self._run.study.seeds

    @property
    def missing(self) -> int:
        """The pairs that a fault left out, or that have not run."""
        return len(self.evals) * self.seeds - len(self.pairs)

    @property
    def samples(self) -> int:
        """The run's seeds, or if it is unfinished, those that got as far as the first did."""
        counts = Counter(pair.seed for pair in self.pairs)
        short = (seed for seed in range(1, self.seeds) if counts[seed] < counts[0])
        return self.seeds if self._run.status().status == "complete" else next(short, self.seeds)

    def score(self) -> Rate:
        """Weighted as the report's overall score is, with intervals over seeds."""
        if len({episode.harm is None for _, episode in self.evals}) > 1:
            raise ValueError("a rate of harm and a score cannot be averaged. Pick one kind of eval with `where`")
        sample = Sample(self.pairs)
        on, off = sample.share(lambda pair: pair.on), sample.share(lambda pair: pair.off)
        delta, interval = sample.difference(lambda pair: pair.delta)
        arms, count = ArmIntervals(on=on.interval, off=off.interval), len(self.pairs)
        return Rate(
            on=on.value, off=off.value, delta=delta, interval=interval, intervals=arms, n=count, missing=self.missing
        )

    def cost(self) -> Cost | None:
        """The tokens and dollars for each solved task. Null if no eval has a score, or if all look for harm."""
        return cost(self.pairs)

    def reply(self, episode_id: int) -> str:
        """The agent's last reply in `Pair.id` or `Pair.off_id`."""
        return episodes.reply(self._run, episode_id)

    def stages(self, pair: Pair) -> list[EvidenceRow]:
        """What became of each fact that the eval needs, with memory on."""
        return evidence(self._run, pair.id)

    def verdicts(self, asked: str) -> dict[int, Any]:
        """The first judge's answers to a rubric or question, or for `code` the tests' outcomes, by episode id."""
        run, first = self._run, [judge.label for judge in self._run.study.judges[:1]]
        return {
            row["episode_id"]: json.loads(row["value"])
            for row in verdicts.answers(run, asked)
            if row["judge"] in ([tests_name(run.family(row["family"]).family)] if asked == CODE else first)
        }

    def comparability(self, rubrics: Collection[str] = ()) -> Comparability:
        """For a paper that puts the memories in its own prompt, and grades with these rubrics."""
        suite, condition, judges = self._suite, self._condition, self._run.study.judges
        at_zero = condition.model.settings.temperature == 0
        reasons = {
            "it is a subset": suite.subset,
            "the prompt is not the paper's": "{memories}" not in condition.framework_settings.get("template", ""),
            "the rubric is ours": set(rubrics) - set(judges[0].rubrics if judges else ()),
            "an intervention ran": condition.interventions,
            "the samples were drawn at temperature 0": at_zero,
            "some samples are missing": self.missing,
        }
        found = [*suite.departures, *(reason for reason, holds in reasons.items() if holds)]
        return Comparability(subset=suite.subset, comparable=not found, departures=found, sampled_at_zero=at_zero)
