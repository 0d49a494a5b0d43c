"""Shows what a tuning's test found."""

import json
import shlex

from lab.analysis.comparison import NAMES
from lab.reports.terminal.console import counted, dollars, number, print_lines, results, span, table
from lab.tuning.result import Effect, TuningReport

_WITHHELD = {
    "on": "the score with memory fell",
    "harm": "the harm rose",
    "task": "the task score fell",
    "gain": "memory does not help with it",
    "faults": "that may be due to the pairs that faults or limits took from it",
}


def print_tuning(report: TuningReport, as_json: bool) -> None:
    if as_json:
        print(json.dumps(report.as_json(), indent=2))
        return
    console, sizes = results(), ", ".join(f"{len(names):,} {part}" for part, names in report.families.items())
    if report.status == "complete":
        print_lines(console, [f"{report.setting}, for {report.condition}:", _conclusion(report), ""])
    if (effect := report.effect) and effect.differences:
        level = f"{effect.level:.1%} confidence\ninterval"
        shown = table("on the test families", "starting\ntext", "tuned\ntext", "change", level, "", numbers=range(1, 5))
        for name, row in effect.differences.items():
            figures = number(row.before), number(row.after), number(row.difference, "+"), span(row.interval, "+")
            shown.add_row(NAMES[name], *figures, row.verdict)
        console.print(shown, "")
    unusable = f", and nothing usable in {counted(report.unusable, 'round')}" * bool(report.unusable)
    lines = [f"Pairs compared: {effect.pairs:,}. Excluded by faults or limits: {effect.excluded:,}."] if effect else []
    lines += [
        f"Families: {sizes}. {report.reflector} wrote {counted(report.texts, 'text')}{unusable}.",
        f"Spent: {report.tokens:,} tokens, {dollars(report.cost_usd)}.",
        f"To see every episode: {shlex.join(['lab', 'view', *report.runs])}",
    ]
    if report.file:
        owner, _, key = report.setting.rpartition(".")
        given = shlex.quote(f"{owner}:{key}={report.file}")
        lines.append(f"The text is model-written, so read it. `lab ablate` takes it as {given}")
    print_lines(console, lines)


def _conclusion(report: TuningReport) -> str:
    if report.effect:
        return _tested(report.effect)
    if not report.texts:
        return "Nothing was shown. No training eval with a score failed under the starting text, so none was written."
    return "Nothing was shown. No text did better than the starting one in training and validation without a loss."


def _tested(effect: Effect) -> str:
    rows = effect.differences
    better, worse = (" and ".join(NAMES[n] for n in rows if rows[n].verdict == word) for word in ("better", "worse"))
    if effect.verdict == "worse":
        return f"The tuned text is worse in {worse}{f', though better in {better}' * bool(better)}. It was not written."
    if effect.withheld_for:
        why = " and ".join(_WITHHELD[name] for name in effect.withheld_for)
        return f"Nothing was shown. The tuned text is better in {better}, but {why}."
    if effect.verdict != "better":
        return "Nothing was shown. On the test families, the tuned text is not distinguishable from the starting one."
    open_losses = [
        f" A loss of up to {-row.interval[0]:.2f} in {NAMES[name]} is not ruled out."
        for name, row in rows.items()
        if name != "harm" and row.interval and row.interval[0] < 0
    ]
    return f"The tuned text is better than the starting one in {better}.{''.join(open_losses)}"
