"""The model calls that a run did not have to pay for."""

from lab.analysis.result import Result
from lab.analysis.statistics.strata import tidy, total
from lab.runfile.queries import recordings
from lab.runfile.reading import RunFile


class Savings(Result):
    """Of all the run's calls, those of probes and judges too. A condition's `usage` includes what it reused."""

    sources: dict[str, int]
    """The calls that each run answered. `self` is this run's other conditions."""
    calls_reused: int
    calls_paid: int
    tokens_saved: int | None
    saved_usd: float | None
    paid_usd: float | None


def savings(run: RunFile) -> Savings | None:
    """Null for a run that was never asked to reuse anything."""
    rows = recordings.calls_by_source(run)
    reused, paid = [row for row in rows if row.source], [row for row in rows if not row.source]
    if not (reused or run.study.reused or run.study.reuses_itself):
        return None
    tokens = total(row.tokens for row in reused)
    saved, spent = (total(row.cost for row in some) for some in (reused, paid))
    return Savings(
        sources={str(row.source): row.calls for row in reused},
        calls_reused=sum(row.calls for row in reused),
        calls_paid=sum(row.calls for row in paid),
        tokens_saved=None if tokens is None else round(tokens),
        saved_usd=None if saved is None else tidy(saved),
        paid_usd=None if spent is None else tidy(spent),
    )
