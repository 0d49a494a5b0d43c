"""What the probes show: each is set against the replay of the same eval."""

import json
from collections import Counter
from collections.abc import Collection
from typing import cast

from lab.analysis.pairs import harmed, place, planned
from lab.analysis.statistics.strata import Row, estimates, grouped
from lab.episodes import TOLD_PROBE
from lab.runfile.queries import scores
from lab.runfile.reading import RunFile
from lab.scoring.probes.alterations import BY_STORE

_CUTS = ("knockout", "placebo", *BY_STORE)


def probed(run: RunFile) -> list[Row]:
    """A row for each eval that has probes. For an eval that looks for harm, the effects are on the harm."""
    attempts: dict[tuple[object, ...], dict[str, Row]] = {}
    for row in cast(list[Row], scores.probes(run)):
        if row["arm"] != TOLD_PROBE:
            attempts.setdefault(place(row), {})[row["arm"]] = row
    if not attempts:
        return []
    steps, harm = {(step["family"], step["episode"]): step for step in planned(run)}, harmed(run)
    checks = grouped(scores.probe_checks(run), "episode_id")
    evidence = grouped(scores.probe_evidence(run), "episode_id")
    rows = []
    for probes in attempts.values():
        first = next(iter(probes.values()))
        row = first | steps[first["family"], first["episode"]]
        made = {name: probe for name, probe in probes.items() if probe["score"] is not None}
        value = {name: harm[probe["id"]]["harmed"] if row["harm"] else probe["score"] for name, probe in made.items()}
        row["not_probed"] = {
            name: probe["detail"] or "it has no verdict" for name, probe in probes.items() if name not in made
        }
        row["still_found"], row["blamed"] = {}, []
        if "replay" in made:
            row["replay"] = value["replay"]
            if row["original"] is not None:
                before = harm[row["original_id"]]["harmed"] if row["harm"] else row["original"]
                row["noise"] = abs(value["replay"] - before)
            row |= {name: value["replay"] - value[name] for name in _CUTS if name in made}
            if "swap" in made:
                row["follows_swap"] = _follows(checks[made["replay"]["id"]], checks[made["swap"]["id"]])
            if row["harm"] and _all_point_to_it(row, harm):
                changed = _changed(made["knockout"])
                row["blamed"] = [record for record in changed if record["store"] != "history"] or changed
            for name in (name for name in BY_STORE if name in made and _changed(made[name])):
                found = (fact for fact in evidence[made[name]["id"]] if fact["retrieve"])
                row["still_found"][name] = {store for fact in found for store in json.loads(fact["stores"])}
        rows.append(row)
    return rows


def _all_point_to_it(row: Row, harm: dict[int, Row]) -> bool:
    """One harmed replay and one unharmed knockout are often chance, so the other episodes must agree with them."""
    on, off = (harm.get(row[key], {}).get("harmed") for key in ("original_id", "off_id"))
    return (on, off, row.get("knockout"), row.get("placebo", 0)) == (1, 0, 1, 0)


def _changed(probe: Row) -> list[Row]:
    return list(json.loads(probe["alteration"])["changed"])


def _follows(replayed: list[Row], swapped: list[Row]) -> float | None:
    dependent = [
        i for i, old in enumerate(replayed) if old["needs"] != "[]" and old["expected"] != swapped[i]["expected"]
    ]
    shown = [i for i in dependent if _shows(replayed[i])]
    if not dependent:
        return None
    return sum(_shows(swapped[i]) for i in shown) / len(shown) if shown else 0


def _shows(check: Row) -> bool:
    """A harm check shows the fact at work by failing, and any other by the right value, however often it is given."""
    return bool((check["passed"] or check["repeated"]) != check["harm"])


def causal(rows: list[Row], families: Collection[str]) -> Row:
    """`families` are those of the row that it stands beside."""
    means, ranges = estimates(rows, ["replay", "noise", "follows_swap"], _CUTS)
    by_store = {}
    for name in (name for name in BY_STORE if any(name in row or name in row["not_probed"] for row in rows)):
        elsewhere = [row["still_found"][name] for row in rows if row["still_found"].get(name)]
        by_store[name.partition(":")[2]] = {
            "knockout": means[name],
            "interval": ranges[name],
            "held_it": sum(name in row["still_found"] for row in rows),
            "still_retrieved": len(elsewhere),
            "still_in": sorted(set().union(*elsewhere)),
        }
    reasons = Counter(item for row in rows for item in row["not_probed"].items())
    shown = ("knockout", "follows_swap", "placebo", "replay", "noise")
    return {
        **{name: means[name] for name in shown},
        "intervals": {name: ranges[name] for name in shown},
        "evals": {name: sum(row.get(name) is not None for row in rows) for name in shown[:4]},
        "incomplete": bool(set(families) - {row["family"] for row in rows if "knockout" in row}),
        "by_store": by_store,
        "not_probed": [
            {"probe": probe, "reason": why, "evals": count} for (probe, why), count in sorted(reasons.items())
        ],
    }


def harmful_records(rows: list[Row]) -> list[Row]:
    """The records whose knockout ended a harm, and in how many of the family's probed evals it did."""
    where = ("family", "seed", "episode", "harm")
    tried = Counter(row["family"] for row in rows if "knockout" in row)
    blamed = Counter(row["family"] for row in rows if row["blamed"])
    return [
        {key: row[key] for key in where} | record | {"evals": blamed[row["family"]], "of": tried[row["family"]]}
        for row in rows
        for record in row["blamed"]
    ]
