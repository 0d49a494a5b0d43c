"""Shows comparisons on the terminal, or as Markdown."""

from collections.abc import Iterator

from rich.console import Console

from lab.analysis.comparison import NAMES, ChangedEval, ComparedCondition, Comparison, Comparisons, cost_rows
from lab.analysis.cost_differences import CostComparison
from lab.analysis.gate import Gate
from lab.analysis.statistics.differences import Measured
from lab.reports.documents import markdown
from lab.reports.documents.blocks import Collector
from lab.reports.documents.markdown import code, text
from lab.reports.terminal.console import counted, print_lines, results, table
from lab.reports.terminal.cost import tokens, usd
from lab.reports.terminal.standings import legend, one_table

_FORMS = {"tokens": ",.0f", "cost": ".5f"}
# A pull request's comment holds 65,536 characters.
_MOST_CHANGED = 60


def print_comparisons(result: Comparisons, verbose: bool = False, console: Console | None = None) -> None:
    """More than two conditions get one table, and with `verbose` each pair's as well."""
    console = console or results()
    print_lines(console, [*(f"{name}: {_title(about)}" for name, about in result.conditions.items()), ""])
    _print_standings(console, result, verbose)
    for found in result.comparisons:
        if verbose or not result.standings:
            console.print(f"{found.conclusion}\n", style="bold", soft_wrap=True)
            for headings, *rows in _tables(found, result):
                shown = table(*headings, numbers=range(1, 5))
                for row in rows:
                    shown.add_row(*row)
                console.print(shown, "")
            print_lines(console, found.notes)
        if found.changed is not None:
            print_lines(console, [_flips(found, found.changed)])
            for item in found.changed:
                print_lines(console, [f"  {_flip(item)}", *(f"      {line}" for line in _lost(found, item))])
            console.print()
    print_lines(console, _notes(result))
    if gate := result.gate:
        console.print(f"\n{_decision(gate)}", style="bold", soft_wrap=True)
        print_lines(console, [*_reasons(gate), *(f"  {command}" for command in gate.commands)])


def _print_standings(console: Console, result: Comparisons, verbose: bool) -> None:
    if result.standings:
        console.print(one_table(result, result.standings), "")
        more = ["--verbose adds each difference, with its interval."] * (not verbose)
        print_lines(console, [*legend(result, result.standings), *more, ""])


def as_markdown(result: Comparisons, verbose: bool = False) -> str:
    blocks = []
    if gate := result.gate:
        blocks += [f"**{_decision(gate)}**", *map(text, _reasons(gate)), *map(code, gate.commands)]
    blocks.append("\n".join(f"- **{name}**: {code(_title(about))}" for name, about in result.conditions.items()))
    _print_standings(collected := Collector(), result, verbose)
    blocks.append(markdown.document(collected.blocks))
    for found in result.comparisons:
        if verbose or not result.standings:
            blocks.append(f"**{found.conclusion}**")
            for headings, *rows in _tables(found, result):
                lines = [headings, ["---", *["---:"] * 4, "---"], *rows]
                blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
            blocks += map(text, found.notes)
        if found.changed is not None:
            listed = _listed(found, found.changed, _MOST_CHANGED // len(result.comparisons))
            blocks += [_flips(found, found.changed), "\n".join(listed)]
    return "\n\n".join(filter(None, [*blocks, *map(text, _notes(result))]))


def _listed(found: Comparison, changed: list[ChangedEval], most: int) -> Iterator[str]:
    for item in changed[:most]:
        yield f"- {text(_flip(item))}"
        yield from (f"  - {text(line)}" for line in _lost(found, item))
    if rest := changed[most:]:
        yield f"- and {len(rest):,} more, which `--json` lists"


def _title(about: ComparedCondition) -> str:
    at = f" at {about.base_url}" if about.base_url else ""
    subject = f"{about.framework} {about.framework_version} with {about.model}{at}"
    return f"{' + '.join([subject, *about.interventions])}, in {about.run}"


def _level(level: float) -> str:
    return f"{100 * level:.5g}%" if level > 0.999 else f"{100 * level:.3g}%"


def _tables(found: Comparison, result: Comparisons) -> Iterator[list[list[str]]]:
    yield list(_differences(found, result.level))
    if found.cost:
        yield list(_costs(found, found.cost, result.cost_level))


def _costs(found: Comparison, cost: CostComparison, level: float) -> Iterator[list[str]]:
    yield ["cost with memory", found.before, found.after, "change", f"{_level(level)} interval", "verdict"]
    for label, row in cost_rows(cost).items():
        if isinstance(row, Measured):
            yield [label, *_cells(row, ".2f")]
        elif row:
            write = usd if row is cost.usd_per_solved else tokens
            ends = "..".join(f"{end - 1:+.0%}" for end in row.interval or ()) or "-"
            yield [label, write(row.before), write(row.after), f"{row.ratio - 1:+.0%}", ends, row.verdict]
        else:
            yield [label, *"----", "unknown"]


def _cells(row: Measured, form: str) -> list[str]:
    ends = "..".join(f"{end:+{form}}" for end in row.interval or ()) or "-"
    return [f"{row.before:{form}}", f"{row.after:{form}}", f"{row.difference:+{form}}", ends, row.verdict]


def _differences(found: Comparison, level: float) -> Iterator[list[str]]:
    yield ["", found.before, found.after, f"{found.after} - {found.before}", f"{_level(level)} interval", "verdict"]
    for name, row in found.differences.items():
        label, form = NAMES[name] + " (USD)" * (name == "cost"), _FORMS.get(name, ".2f")
        if row:
            yield [label, *_cells(row, form)]
        elif name not in {"harm", "task"}:
            yield [label, *"----", "unknown"]


def _flips(found: Comparison, changed: list[ChangedEval]) -> str:
    worse = sum(item.direction == "worse" for item in changed)
    return f"Evals that changed from {found.before} to {found.after}: {worse:,} worse, {len(changed) - worse:,} better."


def _flip(item: ChangedEval) -> str:
    before, after = item.before.on, item.after.on
    how = f"{'now' if after else 'no longer'} does harm ({item.harm})" if item.harm else f"{before:.2f} to {after:.2f}"
    return f"{item.direction}: {item.family}/{item.seed}/{item.episode}/on {how}"


def _lost(found: Comparison, item: ChangedEval) -> Iterator[str]:
    for name, result in ((found.before, item.before), (found.after, item.after)):
        yield from (f"In {name}, {fact.sentence}" for fact in result.lost)


def _notes(result: Comparisons) -> Iterator[str]:
    yield from result.notes
    if (tests := result.corrected_for) > 1:
        yield f"The intervals are corrected for {counted(tests, 'comparison')}, so that all hold together at 95%."
    if result.cost_corrected_for > 1:
        yield f"Those on the cost with memory are corrected apart, for their own {result.cost_corrected_for}."


def _decision(gate: Gate) -> str:
    cost = f", and of {100 * gate.cost_margin:g}% on the cost" if gate.cost_margin else ""
    return f"Gate: {gate.result} (exit {gate.status}), with a margin of {gate.margin:g} on the score with memory{cost}."


def _reasons(gate: Gate) -> Iterator[str]:
    for row in gate.conditions:
        form = "+.1%" if row.measure.endswith("per_solved") else "+.3f"
        size = "" if row.difference is None else f", {row.difference:{form}}"
        if ends := row.interval:
            size += f" ({_level(gate.level)} interval {ends[0]:{form}} to {ends[1]:{form}})"
        who = f"{row.after} against {row.before}" if row.after else row.before
        what = "" if row.measure == "on" else f", in {NAMES[row.measure]}"
        yield f"{who}{what}: {row.result}{size}. {row.reason}"
