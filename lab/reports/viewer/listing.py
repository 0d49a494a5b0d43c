"""The list behind every number of the overview: a row for each pair, and for each learn episode."""

from lab.analysis import diagnosis
from lab.analysis.pairs import PAIR, STAGES, exclusions, like_with_like, pairs, place, planned
from lab.analysis.statistics.strata import Row, grouped
from lab.core.faults import ENDINGS
from lab.runfile.queries import scores, usage
from lab.runfile.reading import RunFile

_OF_STEP = ("role", "position", "capability", "suite", "harm", "competitors", "gap")


def listing(run: RunFile) -> list[Row]:
    """`counted` marks the pairs that the report rests on."""
    steps = {(step["family"], step["episode"]): step for step in planned(run)}
    about = {step["family"]: {key: step[key] for key in ("capability", "suite")} for step in steps.values()}
    failed = grouped(scores.failed_checks(run), "episode_id")
    rows: dict[tuple[object, ...], Row] = {}

    def row_of(found: Row) -> Row:
        if place(found) not in rows:
            step = steps.get((found["family"], found["episode"]))
            known = {key: step[key] for key in _OF_STEP} if step else {"role": "preload", "position": -1}
            empty = {"probes": [], "lost": [], "endings": [], "text": "", "tokens": 0, "counted": False}
            rows[place(found)] = {key: found[key] for key in PAIR} | about[found["family"]] | known | empty
        return rows[place(found)]

    for episode in usage.attempts(run):
        row = row_of(dict(episode))
        if episode["role"] == "probe":
            row["probes"] += [episode["arm"]] if episode["arm"] not in row["probes"] else []
            continue
        row["tokens"] = None if None in (row["tokens"], episode["tokens"]) else row["tokens"] + episode["tokens"]
        if episode["ending"] != "done":
            row["endings"].append({"scored": episode["scored"], "meaning": ENDINGS[episode["ending"]].meaning})
        checks = (f"{check['expected']}\n{check['saw']}" for check in failed[episode["id"]])
        row["text"] += "\n".join([episode["reply"], *checks, ""])

    scored, left_out = pairs(run), exclusions(run)
    diagnosis.attach(run, scored)
    seeds = like_with_like(run, scored, left_out)
    for pair in scored:
        row = row_of(pair)
        row |= {key: pair[key] for key in ("on", "off", "delta", "mechanism")}
        row["lost"] = [{"fact": f["fact"], "stage": _stage(f), "cause": f["cause"]} for f in pair["lost"]]
        row["counted"] = seeds is None or pair["seed"] in seeds
    for fault in left_out:
        where = "a learn episode before it" if fault["in_learn"] else f"the {fault['arm']} arm"
        row_of(fault)["excluded"] = f"In {where}, {ENDINGS[fault['ending']].meaning}."
    return sorted(rows.values(), key=lambda row: (row["condition"], row["family"], row["seed"], row["position"]))


def _stage(lost: Row) -> str:
    return next(stage for stage in STAGES if lost[stage] is not None and not lost[stage])
