"""Shows a report on the terminal: the answer, a table, what to fix first, and the warnings."""

from rich.console import Console

from lab.core.text import printable
from lab.reports.conclusion import findings, has_own_gain
from lab.reports.schema import ConditionReport, Report
from lab.reports.terminal import details, scores, warnings
from lab.reports.terminal.causes import all_losses, first_fix, print_probes
from lab.reports.terminal.console import counted, print_lines, print_paragraph, results
from lab.reports.terminal.cost import cost_summary, print_cost
from lab.reports.terminal.effects import print_effects
from lab.reports.terminal.harm import judge_lines, print_harm
from lab.reports.terminal.suites import print_suites
from lab.reports.terminal.variance import detect_lines, variance_lines


def print_report(report: Report, verbose: bool = False, probes: bool = False, console: Console | None = None) -> None:
    """`probes` shows those too, as `verbose` does."""
    console, several = console or results(), len(report.conditions) > 1
    for condition in report.conditions:
        console.print(printable(_title(condition, report.seeds)), style="bold", soft_wrap=True)
        print_paragraph(console, [" ".join(findings(condition, report.seeds))])
        # With several conditions, the one table sets them side by side.
        if condition.families and (verbose or (has_own_gain(condition) and not several)):
            console.print(scores.by_family(condition, verbose), "")
        if condition.harm and (verbose or not several):
            print_harm(console, condition.harm, verbose)
        for curve, points in condition.curves.items() if verbose or not several else ():
            console.print(scores.curve(curve, points), "")
        print_suites(console, (condition.suite_displays or {}).values())
        print_paragraph(console, first_fix(condition, report.run))
        print_paragraph(console, cost_summary(condition) if verbose or not several else ())
        if verbose or probes:
            print_probes(console, condition)
        if verbose:
            _print_details(console, condition)
        print_paragraph(console, warnings.of_condition(condition))
    if several:
        console.print(scores.by_condition(report.conditions), "")
    print_effects(console, report)
    print_lines(console, [*(judge_lines(report.judges) if verbose else ()), *warnings.of_run(report)])
    if report.detect:
        print_lines(console, detect_lines(report.detect, len(report.conditions)))
    if report.reuse:
        print_lines(console, [details.reuse(report.reuse)])
    if not verbose:
        print_lines(console, [details.summary(report)])


def _title(condition: ConditionReport, seeds: int) -> str:
    at = f" at {condition.base_url}" if condition.base_url else ""
    name = "" if condition.model_name in condition.model else f" ({condition.model_name})"
    title = f"{condition.framework} {condition.framework_version} with {condition.model}{name}{at}"
    return f"{' + '.join([title, *condition.interventions])}, {counted(seeds, 'seed')}"


def _print_details(console: Console, condition: ConditionReport) -> None:
    if condition.cost:
        print_cost(console, condition.cost)
    print_paragraph(console, all_losses(condition.diagnosis))
    print_paragraph(console, variance_lines(condition.variance) if condition.variance else ())
    print_paragraph(console, details.lines(condition))
