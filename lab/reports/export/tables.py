"""A run as five flat tables, for files and for pandas. `docs/export.md` describes the columns."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from typing import Any

from lab.analysis import diagnosis
from lab.analysis.pairs import STAGES, evidence, exclusions, finished_seeds, lost_at, pairs
from lab.runfile.queries import episodes, usage
from lab.runfile.reading import RunFile

_WHERE = "condition:int framework model interventions family seed:int episode"
_OF_EPISODE = f"episode_id:int {_WHERE} arm role"


@dataclass(frozen=True)
class Table:
    heading: str
    """Each column as NAME or NAME:KIND. The kinds are text, int, float, bool, time and json."""
    source: Callable[[RunFile], Iterable[Mapping[str, Any]]]

    @property
    def kinds(self) -> dict[str, str]:
        return {name: kind or "text" for name, _, kind in (column.partition(":") for column in self.heading.split())}

    def rows(self, run: RunFile) -> Iterator[dict[str, object]]:
        kinds = self.kinds
        conditions = [
            {"framework": c.framework, "model": c.model.label, "interventions": " + ".join(c.intervention_labels)}
            for c in run.study.conditions
        ]
        for given in self.source(run):
            row = {**given, **conditions[given["condition"]]}
            if "started" in row:
                row["seconds"] = (row["ended"] - row["started"]) / 1e9
            yield {name: None if row[name] is None else _READ[kind](row[name]) for name, kind in kinds.items()}


def _time(nanoseconds: int) -> str:
    moment = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=nanoseconds // 1000)
    return moment.isoformat(timespec="microseconds")


_READ: dict[str, Callable[..., object]] = {
    "text": str,
    "int": int,
    "float": float,
    "bool": bool,
    "time": _time,
    "json": json.loads,
}


def _episodes(run: RunFile) -> Iterator[Mapping[str, object]]:
    for row in usage.attempts(run):
        yield row if run.study.conditions[row["condition"]].model.priced else {**row, "cost_usd": None}


def _pairs(run: RunFile) -> Iterator[Mapping[str, object]]:
    scored = pairs(run)
    seeds = finished_seeds(run, scored, exclusions(run))
    for pair in scored:
        row = {column.name: getattr(pair, column.name) for column in fields(pair)}
        row |= {f"lost_at_{stage}": sum(lost_at(fact) == stage for fact in pair.lost) for stage in STAGES}
        yield row | {"on_id": pair.id, "delta": pair.delta, "counted": seeds is None or pair.seed in seeds}


def _evidence(run: RunFile) -> Iterator[Mapping[str, object]]:
    """Only a pair can tell a loss from a paraphrase, so the causes are the pairs'."""
    scored = pairs(run)
    diagnosis.fill_in_format_1(run, scored)
    lost = {(pair.id, fact["fact"]): fact for pair in scored for fact in pair.lost}
    known = {(row["episode_id"], row["fact"]): row for row in evidence(run)}
    for row in episodes.with_their_episode(run, "evidence"):
        if found := lost.get(key := (row["episode_id"], row["fact"])):
            yield {**row, **found, "lost_at": lost_at(found)}
        else:
            yield {**row, **known[key], "lost_at": None, "cause": None, "blamed": None}


TABLES = {
    "episodes": Table(
        f"{_OF_EPISODE} capability suite harm scored:bool score:float ending detail reply model_calls:int "
        "input_tokens:int output_tokens:int cost_usd:float started:time seconds:float trace_id",
        _episodes,
    ),
    "pairs": Table(
        f"{_WHERE} role capability harm on:float off:float delta:float counted:bool mechanism:float won:int "
        f"explained:int facts:int traced:int {' '.join(f'lost_at_{stage}:int' for stage in STAGES)} task_on:float "
        "task_off:float competitors:int gap:int on_id:int off_id:int",
        _pairs,
    ),
    "checks": Table(
        f"{_OF_EPISODE} position:int expected saw passed:bool weight:float harm:bool needs:json retrieved:bool",
        lambda run: episodes.with_their_episode(run, "checks"),
    ),
    "evidence": Table(
        f"{_OF_EPISODE} fact save:bool update:bool retrieve:bool use:bool own_save:bool stores:json lost_at cause "
        "blamed basis",
        _evidence,
    ),
    "spans": Table(
        f"{_OF_EPISODE} trace_id span_id parent_id name kind started:time seconds:float attributes:json events:json",
        lambda run: episodes.with_their_episode(run, "spans"),
    ),
}
