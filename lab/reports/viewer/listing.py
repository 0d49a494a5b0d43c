"""The list behind every number of the overview: a row for each pair, and for each learn episode."""

from typing import NotRequired, TypedDict

from lab.analysis import diagnosis
from lab.analysis.pairs import Stage, exclusions, finished_seeds, lost_at, pairs, planned
from lab.analysis.statistics.strata import group_by, total
from lab.core.faults import ENDINGS
from lab.runfile.queries import scores, usage
from lab.runfile.reading import RunFile
from lab.runfile.rows import Place


class LostFact(TypedDict):
    fact: str
    stage: Stage | None
    cause: str | None


class EarlyEnding(TypedDict):
    scored: int
    meaning: str


class Listed(Place):
    role: str
    position: int
    capability: str
    suite: str | None
    harm: NotRequired[str | None]
    competitors: NotRequired[int | None]
    gap: NotRequired[int | None]
    probes: list[str]
    lost: list[LostFact]
    endings: list[EarlyEnding]
    text: str
    """What the search looks in."""
    tokens: float | None
    counted: bool
    """The report rests on this pair."""
    on: NotRequired[float]
    off: NotRequired[float]
    delta: NotRequired[float]
    mechanism: NotRequired[float | None]
    excluded: NotRequired[str]


def listing(run: RunFile) -> list[Listed]:
    steps = {(step.family, step.episode): step for step in planned(run)}
    last_of = {step.family: step for step in steps.values()}
    failed = group_by(scores.failed_checks(run), lambda check: check["episode_id"])
    rows: dict[tuple[int, str, int, str], Listed] = {}

    def row_at(condition: int, family: str, seed: int, episode: str) -> Listed:
        if (place := (condition, family, seed, episode)) not in rows:
            step = steps.get((family, episode))
            rows[place] = Listed(
                condition=condition,
                family=family,
                seed=seed,
                episode=episode,
                role=step.role if step else "preload",
                position=step.position if step else -1,
                capability=(step or last_of[family]).capability,
                suite=last_of[family].suite,
                probes=[],
                lost=[],
                endings=[],
                text="",
                tokens=0,
                counted=False,
            )
            if step:
                rows[place].update({"harm": step.harm, "competitors": step.competitors, "gap": step.gap})
        return rows[place]

    for attempt in usage.attempts(run):
        row = row_at(attempt["condition"], attempt["family"], attempt["seed"], attempt["episode"])
        if attempt["role"] == "probe":
            row["probes"] += [attempt["arm"]] if attempt["arm"] not in row["probes"] else []
            continue
        row["tokens"] = total([row["tokens"], attempt["tokens"]])
        if attempt["ending"] != "done":
            row["endings"].append({"scored": attempt["scored"], "meaning": ENDINGS[attempt["ending"]].meaning})
        checks = (f"{check['expected']}\n{check['saw']}" for check in failed[attempt["id"]])
        row["text"] += "\n".join([attempt["reply"], *checks, ""])

    scored, left_out = pairs(run), exclusions(run)
    diagnosis.fill_in_format_1(run, scored)
    seeds = finished_seeds(run, scored, left_out)
    for pair in scored:
        row = row_at(*pair.place)
        row.update({"on": pair.on, "off": pair.off, "delta": pair.delta, "mechanism": pair.mechanism})
        row["lost"] = [{"fact": fact["fact"], "stage": lost_at(fact), "cause": fact["cause"]} for fact in pair.lost]
        row["counted"] = seeds is None or pair.seed in seeds
    for fault in left_out:
        where = "a learn episode before it" if fault.in_learn else f"the {fault.arm} arm"
        row_at(*fault.place)["excluded"] = f"In {where}, {ENDINGS[fault.ending].meaning}."
    return sorted(rows.values(), key=lambda row: (row["condition"], row["family"], row["seed"], row["position"]))
