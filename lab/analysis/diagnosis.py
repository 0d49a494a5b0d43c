"""Says where each lost fact was lost, and what the state held and cost."""

from collections import Counter
from operator import itemgetter
from typing import cast

from lab.analysis.statistics.strata import Row, grouped, plain_mean
from lab.runfile.queries import scores, usage
from lab.runfile.reading import RunFile
from lab.scoring.chain import replay
from lab.scoring.evidence import assess

# For each cause, its name in a total, and the sentence for one fact.
CAUSES = {
    "never_written": ("never written", "was never written, though {at} taught it"),
    "write_refused": ("write refused", "was refused when {at} tried to write it ({note})"),
    "state_too_large": ("state over its size limit", "was dropped with the state that {at} left ({note})"),
    "overwritten": ("written, then overwritten", "was written, then overwritten by {at}"),
    "old_kept": ("old value kept beside the new", "was saved by {at}, and the old value was kept beside it"),
    "never_retrieved": ("stored, never retrieved", "was stored, and never retrieved in {at}"),
    "retrieved_late": ("retrieved after the action", "was retrieved in {at}, but not for the checked action"),
    "not_used": ("retrieved, not used", "was retrieved in {at}, and not used"),
}
_cluster = itemgetter("condition", "family", "seed")


def attach(run: RunFile, pairs: list[Row]) -> None:
    """Gives each pair its `holdings`, what its arms spent, and its share of what its cluster's learning spent."""
    held = scores.holdings(run)
    spent, sizes = {row["id"]: row for row in cast(list[Row], usage.episode_costs(run))}, Counter(map(_cluster, pairs))
    learning = grouped((row | {"of": _cluster(row)} for row in spent.values() if row["role"] == "learn"), "of")
    for pair in pairs:
        pair["holdings"], cluster = held.get(pair["id"]), _cluster(pair)
        for name in ("tokens", "model_calls"):
            amounts = [row[name] for row in learning[cluster]]
            pair[f"on_{name}"], pair[f"off_{name}"] = spent[pair["id"]][name], spent[pair["off_id"]][name]
            pair[f"learn_{name}"] = None if None in amounts else sum(amounts) / sizes[cluster]
    for condition, rows in grouped(pairs, "condition").items():
        if run.study.conditions[condition].writing_tools is None:
            _work_out(run, [pair for pair in rows if pair["role"] != "control" and not pair["holdings"]])


def _work_out(run: RunFile, pairs: list[Row]) -> None:
    """Format 1 kept neither causes nor holdings."""
    wanted = {pair["id"]: pair for pair in pairs}
    for condition, family, seed in dict.fromkeys((pair["condition"], pair["family"], pair["seed"]) for pair in pairs):
        for done in replay(run, condition, run.family(family), seed):
            if pair := wanted.get(done.row["id"]):
                again = assess(done.job, run.observed(pair["id"]), run.snapshot(done.row["end_snapshot"]).records)
                causes = {fact.fact: fact.model_dump(include={"cause", "blamed", "note"}) for fact in again.evidence}
                pair["holdings"] = dict(again.holdings or {})
                pair["lost"] = [fact | causes[fact["fact"]] for fact in pair["lost"]]


def diagnosis(evals: list[Row]) -> Row:
    lost = []
    for pair, fact in ((one, lost) for one in evals for lost in one["lost"] if lost["cause"]):
        at = f"{pair['family']}/{pair['seed']}/{fact['blamed']}/on"
        sentence = f"{fact['fact']} {CAUSES[fact['cause']][1].format(at=at, note=fact['note'])}."
        where = {key: pair[key] for key in ("family", "seed", "episode")}
        lost.append(where | {"fact": fact["fact"], "cause": fact["cause"], "at": at, "sentence": sentence})
    counts = Counter(item["cause"] for item in lost)
    causes = {cause: counts[cause] for cause in CAUSES}
    return {"causes": causes, "mend_first": max(causes, key=causes.__getitem__) if lost else None, "lost": lost}


def state_cost(pairs: list[Row]) -> Row:
    """Plain means over pairs. They describe this run, and have no interval."""
    held = [pair["holdings"] for pair in pairs if pair["holdings"]]
    # Where a fact went unexplained, a record that seems unneeded may be that fact in other words.
    traced = [pair["holdings"] for pair in pairs if pair["holdings"] and pair["known"] == pair["facts"]]
    traced = [found for found in traced if found["unneeded"] is not None]
    records = sum(found["records"] for found in traced)

    def extra(name: str) -> float | None:
        arms = [(pair[f"on_{name}"], pair[f"off_{name}"]) for pair in pairs]
        return plain_mean([None if on is None or off is None else on - off for on, off in arms])

    return {
        **{name: plain_mean([found[name] for found in held]) for name in ("records", "characters")},
        "growth": plain_mean([found["growth"] for found in held if found["growth"] is not None]),
        "unneeded": sum(found["unneeded"] for found in traced) / records if records else None,
        "on_over_off": {name: extra(name) for name in ("tokens", "model_calls")},
        "learning": {name: plain_mean([pair[f"learn_{name}"] for pair in pairs]) for name in ("tokens", "model_calls")},
    }


def memories(pairs: list[Row]) -> Row | None:
    """For an on-arm eval, on average: so that a state which lost its memories is not taken for a safe one."""
    held = [pair["holdings"] for pair in pairs if pair["holdings"] and pair["holdings"]["given"]]
    names = ("given", "stored", "did_not_fit", "reached")
    return {name: plain_mean([found[name] for found in held]) for name in names} if held else None
