"""The score of each kind of eval, and score and cost against size."""

from lab.suites import Chart, Number, Rate, Report, Results, Table

from .kinds import KINDS


def report(results: Results) -> Report:
    sizes = {size: _at(results, size) for size in sorted({int(family.labels["facts"]) for family in results.families})}
    scores, kinds = {size: part.score() for size, part in sizes.items()}, _kinds(results)
    kinds_at = {size: _kinds(part) for size, part in sizes.items()}
    tables = [
        Table.of_rates("score by kind", kinds),
        Table.of_rates("score by facts", {f"{size:,}": rate for size, rate in scores.items()}),
        *(Table.of_rates(f"kinds at {size:,} facts", kinds_at[size], detail=True) for size in sizes if len(sizes) > 1),
    ]
    lines = {
        "memory on": [(size, Number.of_arm(rate, "on")) for size, rate in scores.items()],
        "memory off": [(size, Number.of_arm(rate, "off")) for size, rate in scores.items()],
    }
    charts = [Chart(title="Score against size", x="facts", y="score", lines=lines, log_x=True)]
    notes = ["Some pairs are missing, so the sizes may be scored on different evals."] * bool(results.missing)
    by_size = {size: {"score": scores[size], "kinds": kinds_at[size]} for size in sizes}
    return Report({"kinds": kinds, "sizes": by_size}, tables, charts, notes)


def _at(results: Results, size: int) -> Results:
    return results.where(lambda family, _: family.labels["facts"] == str(size))


def _kinds(results: Results) -> dict[str, Rate]:
    def score(kind: str) -> Rate:
        # A seed has the same evals at every size, so a trade's sizes are not independent samples.
        return results.where(lambda _, episode: episode.kind == kind).score(cluster="trade")

    return {kind: score(kind) for kind in KINDS}
