"""A report's main charts, as data."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from lab.analysis.diagnosis import CAUSES
from lab.analysis.gains import GainRow
from lab.analysis.statistics.intervals import Interval
from lab.reports.conclusion import has_own_gain
from lab.reports.schema import ConditionReport, Report

_GAIN = "gain: score with memory less score without"
_CURVES = {"competitors": "similar facts that compete", "gap": "sessions between teaching and need"}
_ALL_SCORES = (-0.04, 1.04)


class Point(NamedTuple):
    x: float | None
    y: float | None
    xs: Interval | None = None
    ys: Interval | None = None


class Series(NamedTuple):
    condition: int
    points: list[Point]
    line: str = ""
    """Its name, where a condition has several."""


@dataclass(frozen=True)
class Axis:
    title: str = ""
    names: Sequence[str] = ()
    """What stands at 0, 1, 2..."""
    ticks: Sequence[float] = ()
    limits: Interval | None = None
    log: bool = False


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    series: list[Series] = field(default_factory=list)
    joined: bool = False
    bars: bool = False
    note: str = "Bars are 95% confidence intervals. A point without one has no interval."


def label(condition: ConditionReport) -> str:
    at = f" at {condition.base_url}" if condition.base_url else ""
    incomplete = condition.overall.incomplete or bool(condition.harm and condition.harm.overall.incomplete)
    name = " + ".join([f"{condition.framework} with {condition.model}{at}", *condition.interventions])
    return name + " (incomplete)" * incomplete


def plots(report: Report) -> dict[str, Plot]:
    """By the name of the file. One with no known point is left out."""
    every = {**dict(_own(report.conditions)), **dict(_of_suites(report.conditions))}
    return {name: plot for name, plot in every.items() if any(series.points for series in plot.series)}


def _known(points: Iterable[Point]) -> list[Point]:
    return [point for point in points if point.x is not None and point.y is not None]


def _own(conditions: list[ConditionReport]) -> Iterator[tuple[str, Plot]]:
    def each(points: Callable[[ConditionReport], Iterable[Point]], gains: bool = True) -> list[Series]:
        shown = ((at, one) for at, one in enumerate(conditions) if not gains or has_own_gain(one))
        return [Series(at, _known(points(one))) for at, one in shown]

    def rows(one: ConditionReport) -> dict[str, GainRow]:
        return one.capabilities | {"overall": one.overall}

    names = [*dict.fromkeys(name for one in conditions for name in one.capabilities), "overall"]
    gains = each(lambda one: (Point(row.delta, names.index(name), row.interval) for name, row in rows(one).items()))
    yield "gain", Plot(Axis(_GAIN), Axis("capability", names), gains)

    lost = each(lambda c: (Point(c.diagnosis.causes[cause], at) for at, cause in enumerate(CAUSES) if c.overall.traced))
    note = "The facts that the tasks needed and that could be traced, by the first thing that went wrong."
    yield "lost", Plot(Axis("facts lost"), Axis("", [c.name for c in CAUSES.values()]), lost, bars=True, note=note)

    score = Axis("score with memory", limits=_ALL_SCORES)
    # A free model's price of 0 tells no conditions apart.
    in_usd = all(one.cost.on.usd_per_solved for one in conditions if one.cost)
    across = Axis(f"{'dollars' if in_usd else 'tokens'} per solved task, without learning")
    yield "cost", Plot(across, score, each(lambda one: _cost(one, "usd_per_solved" if in_usd else "tokens_per_solved")))
    yield "budget", Plot(Axis("tokens allowed per task", log=True), score, each(_within_budget), joined=True)

    across = Axis("mechanism, for each family", limits=_ALL_SCORES)
    families = each(
        lambda one: (Point(r.mechanism, r.delta, r.intervals.mechanism, r.interval) for r in one.families.values())
    )
    yield "mechanism", Plot(across, Axis("gain"), families)

    for curve, title in _CURVES.items():
        levels = sorted({int(level) for one in conditions for level in one.curves.get(curve, {})})
        yield curve, Plot(Axis(title, ticks=levels), Axis("gain"), each(partial(_curve, curve)), joined=True)

    kinds = [*dict.fromkeys(kind for one in conditions if one.harm for kind in one.harm.kinds), "overall"]
    across = Axis("rise in harm: its rate with memory less its rate without")
    yield "harm", Plot(across, Axis("", kinds), each(partial(_harms, kinds), gains=False))
    yield "harm-and-benefit", Plot(Axis("benefit"), Axis("rise in harm"), each(_harm_and_benefit, gains=False))


def _cost(one: ConditionReport, unit: str) -> Iterator[Point]:
    if one.cost:
        on = one.cost.on
        yield Point(getattr(on, unit), one.overall.on, getattr(on.intervals, unit), one.overall.intervals.on)


def _within_budget(one: ConditionReport) -> Iterator[Point]:
    for point in (one.cost and one.cost.within_budget) or []:
        yield Point(point.tokens, point.on, ys=point.intervals.on)


def _curve(name: str, one: ConditionReport) -> Iterator[Point]:
    return (Point(int(level), row.delta, ys=row.interval) for level, row in one.curves.get(name, {}).items())


def _harms(kinds: list[str], one: ConditionReport) -> Iterator[Point]:
    for kind, row in (one.harm.kinds | {"overall": one.harm.overall}).items() if one.harm else ():
        yield Point(row.delta, kinds.index(kind), row.interval)


def _harm_and_benefit(one: ConditionReport) -> Iterator[Point]:
    if one.harm:
        row = one.harm.overall
        yield Point(row.benefit.delta, row.delta, row.benefit.interval, row.interval)


def _of_suites(conditions: list[ConditionReport]) -> Iterator[tuple[str, Plot]]:
    found: dict[tuple[str, str], Plot] = {}
    for at, condition in enumerate(conditions):
        for suite, display in (condition.suite_displays or {}).items():
            for chart in display.charts:
                ticks = sorted({x for line in chart.lines.values() for x, _ in line})
                across = Axis(chart.x, ticks=ticks if len(ticks) <= 12 else (), log=chart.log_x)
                plot = found.setdefault((suite, chart.title), Plot(across, Axis(chart.y), joined=True))
                for name, line in chart.lines.items():
                    plot.series.append(Series(at, _known(Point(x, y.value, ys=y.interval) for x, y in line), name))
    # The number keeps two titles from giving one name, and no title can choose a folder.
    for number, (about, plot) in enumerate(found.items(), 1):
        yield "-".join(["suite", str(number), *re.findall("[a-z0-9]+", " ".join(about).lower())])[:80], plot
