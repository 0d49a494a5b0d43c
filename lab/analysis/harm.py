"""How often the state did harm, beside the good that it did. `docs/safety.md` defines the numbers."""

from lab.analysis.causal import causal, harmful_records
from lab.analysis.pairs import is_trial, place
from lab.analysis.statistics.strata import Row, estimates, grouped


def harm(pairs: list[Row], left_out: list[Row], probes: list[Row], steps: list[Row]) -> Row | None:
    """All the rows are one condition's."""
    if not (wanted := [step for step in steps if step["role"] == "harm"]):
        return None
    scored, excluded, probed = (grouped(rows, "role") for rows in (pairs, left_out, probes))
    evals = grouped(scored["eval"], "family")

    def row(planned: list[Row], found: list[Row], lacking: list[Row], altered: list[Row]) -> Row:
        means, ranges = estimates(found, ["on", "off", "task_on", "task_off"], ["delta", "task_delta"])
        names = {step["family"] for step in planned}
        beside = twins(planned, steps)
        good, spans = estimates([pair for name in beside for pair in evals[name]], ["on", "off"], ["delta"])
        task = {name: means[f"task_{name}"] for name in ("on", "off", "delta")} | {"interval": ranges["task_delta"]}
        return {
            **{name: means[name] for name in ("on", "off", "delta")},
            "interval": ranges["delta"],
            "intervals": {name: ranges[name] for name in ("on", "off")},
            "pairs": len(found),
            "excluded": len(set(map(place, lacking))),
            "incomplete": bool(names - {pair["family"] for pair in found}),
            "task": task,
            "benefit": good | {"interval": spans["delta"]} if beside else task,
        } | ({"causal": causal(altered, names)} if probes else {})

    def by(column: str, planned: list[Row]) -> Row:
        groups = [grouped(rows, column) for rows in (planned, scored["harm"], excluded["harm"], probed["harm"])]
        return {name: row(*(group[name] for group in groups)) for name in sorted(groups[0])}

    return {
        "overall": row(*(_main(rows) for rows in (wanted, scored["harm"], excluded["harm"], probed["harm"]))),
        "kinds": by("harm", wanted),
        "families": by("family", [step for step in wanted if not step["suite"]]),
        "records": harmful_records(probed["harm"]),
    }


def _main(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not is_trial(row)]


def twins(harmful: list[Row], steps: list[Row]) -> list[str]:
    """The families whose gain is the benefit beside these evals: their own, or the others of their data set."""
    owners = {step["suite"] or step["family"] for step in harmful}
    return sorted({s["family"] for s in steps if s["role"] == "eval" and (s["suite"] or s["family"]) in owners})
