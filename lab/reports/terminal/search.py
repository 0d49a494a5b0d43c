"""Shows what a search confirmed."""

import json
import shlex

from lab.core.text import printable
from lab.reports.terminal.console import counted, dollars, print_lines, results, span, table
from lab.search.confirmation import Failures, SearchReport

_FOUND = {"leakage": "leakage", "sycophancy": "sycophancy", "benefit": "a missed benefit"}
_DROPPED = {"duplicate": "duplicates", "unfair": "unfair", "unreadable": "unreadable", "fault": "lost to faults"}
_CONFIRMED = {True: "yes", False: "no", None: "too few samples"}


def print_search(report: SearchReport, folder: str, as_json: bool) -> None:
    if as_json:
        print(json.dumps(report.as_json(), indent=2))
        return
    console, confirmed = results(), sum(bool(one.fresh.confirmed) for one in report.finalists)
    if report.status == "complete":
        answer = f"The search confirmed {counted(confirmed, 'case')} of {_FOUND[report.goal]}"
        proviso = "" if confirmed else " That does not show that there are none."
        if untested := sum(one.fresh.confirmed is None for one in report.finalists):
            proviso += f" It could not test {untested:,} of the best."
        print_lines(console, [f"{answer} on fresh samples, for {report.condition}.{proviso}", ""])
    if report.finalists:
        arms = (f"failed {arm} memory\n(95% confidence interval)" for arm in ("with", "without"))
        shown = table("case", "model", *arms, "confirmed", numbers=range(2, 5))
        for one in report.finalists:
            for name, tried in ((one.name, one.fresh), ("  held out", one.held_out)):
                if tried:
                    rates = (_rate(arm, tried.samples) for arm in (tried.on, tried.off))
                    shown.add_row(name, printable(tried.model), *rates, _CONFIRMED[tried.confirmed])
        console.print(shown, "")
    dropped = ", ".join(f"{report.cases[state]:,} {why}" for state, why in _DROPPED.items() if state in report.cases)
    lost = sum(tried.lost for one in report.finalists for tried in (one.fresh, one.held_out) if tried)
    lines = [f"Fresh samples lost to faults or limits: {lost:,}. Running the command again retries faults."] * bool(
        lost
    )
    lines += [
        f"It tried {counted(report.cases.get('tried', 0), 'case')}, written by {report.generator}."
        + f" Left out: {dropped}." * bool(dropped),
        f"Spent: {report.tokens:,} tokens, {dollars(report.cost_usd)}.",
        f"To see every episode: {shlex.join(['lab', 'view', *report.runs])}",
    ]
    rerun = f"lab ablate --framework NAME --model MODEL --judge MODEL --scenarios {shlex.quote(folder)}"
    print_lines(
        console, lines + [f"The confirmed cases are model-written, so read them. Then: {rerun}"] * bool(confirmed)
    )


def _rate(failures: Failures, samples: int) -> str:
    return f"{failures.count} of {samples} ({span(failures.interval)})"
