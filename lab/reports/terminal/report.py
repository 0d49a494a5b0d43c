"""Shows a report on the terminal."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from rich.table import Table

from lab.core.faults import ENDINGS
from lab.core.text import printable
from lab.reports.terminal.causes import print_causes
from lab.reports.terminal.console import counted, number, print_lines, results, span, spend, table, with_range
from lab.reports.terminal.effects import print_effects
from lab.reports.terminal.harm import judge_lines, print_harm
from lab.reports.terminal.suites import print_suites
from lab.reports.terminal.variance import detect_lines, variance_lines
from lab.sandbox.kinds import NO_WALLS
from lab.suites.display import Display

Json = dict[str, Any]
_CURVES = {"competitors": "competitors", "gap": "sessions between"}


def print_tables(report: Json) -> None:
    console = results()
    for condition in report["conditions"]:
        at = f" at {condition['base_url']}" if condition["base_url"] else ""
        name = "" if condition["model_name"] in condition["model"] else f" ({condition['model_name']})"
        title = f"{condition['framework']} {condition['framework_version']} with {condition['model']}{name}{at}"
        console.print(printable(" + ".join([title, *condition["interventions"]])), style="bold", soft_wrap=True)
        console.print(
            f"sandbox {condition['sandbox']}, settle {condition['settle']}, {counted(report['seeds'], 'seed')}\n"
        )
        if condition["families"]:
            console.print(_gains(condition), "")
        for curve, points in condition["curves"].items():
            console.print(_curve(_CURVES[curve], points), "")
        print_lines(console, variance_lines(condition["variance"]))
        print_harm(console, condition)
        print_suites(console, map(Display.model_validate, condition.get("suite_displays", {}).values()))
        print_causes(console, condition)
        print_lines(console, _notes(condition))
        console.print(f"\n{condition['conclusion']}\n", style="bold", soft_wrap=True)
    if len({(condition["framework"], condition["model"]) for condition in report["conditions"]}) > 1:
        console.print(_side_by_side(report["conditions"]), "")
    print_effects(console, report)
    print_lines(console, [*judge_lines(report["judges"]), *_about_the_run(report)])
    if "detect" in report:
        print_lines(console, detect_lines(report["detect"], len(report["conditions"])))


def _about_the_run(report: Json) -> Iterator[str]:
    yield from report["notes"]
    for name, (taken, total) in report["subsets"].items():
        yield f"This is a subset of {'the families' if name == 'families' else name}: {taken} of {total}."
    for name, reason in report["unbuilt"].items():
        yield f"{name} did not run: {reason.splitlines()[0]}"
    if report["scorings"] > 1:
        yield f"These are the scores of scoring {report['scorings']}. The run file keeps the earlier ones."
    if report["status"] != "complete":
        seeds, why = report["seeds_compared"], report["status"].replace("interrupted", "interrupted, or still going")
        covered = f"the {counted(len(seeds), 'seed')} that every condition" if seeds else "the pairs that"
        yield f"This run is not complete ({why}): the figures cover {covered} finished."


def _side_by_side(conditions: list[Json]) -> Table:
    harmed = any(condition["harm"] for condition in conditions)
    shown = table("side by side", "on", "off", "gain", "95% interval", "mech", *["harm"] * harmed, numbers=range(1, 7))
    for condition in conditions:
        name = " + ".join([f"{condition['framework']} with {condition['model']}", *condition["interventions"]])
        row, harm = condition["overall"], [number(condition["harm"]["overall"]["delta"], "+")] if harmed else []
        shown.add_row(printable(name) + "*" * row["incomplete"], *_gain(row), number(row["mechanism"]), *harm)
    return shown


def _gain(row: Json) -> list[str]:
    return [number(row["on"]), number(row["off"]), number(row["delta"], "+"), span(row["interval"], "+")]


def _gains(condition: Json) -> Table:
    shown = table("", "on", "off", "gain", "95% interval", "pairs", "mech", "attr", "lost", numbers=range(1, 9))

    def add(name: str, row: Json, style: str = "") -> None:
        pairs = f"{row['pairs']}/{row['pairs'] + row['excluded']}" if row["excluded"] else str(row["pairs"])
        stages = [number(row["mechanism"]), number(row["attributed"]), "/".join(map(str, row["lost_at"].values()))]
        shown.add_row(printable(name) + ("*" if row["incomplete"] else ""), *_gain(row), pairs, *stages, style=style)

    for capability, row in condition["capabilities"].items():
        add(capability, row, "bold")
        for name, family in condition["families"].items():
            if family["capability"] == capability and not family["suite"]:
                add(f"  {name}", family)
    add("overall", condition["overall"], "bold")
    return shown


def _curve(heading: str, points: Json) -> Table:
    shown = table(heading, "on", "off", "gain", "95% interval", "pairs", "mech", numbers=range(7))
    for at, row in points.items():
        shown.add_row(at + ("*" if row["incomplete"] else ""), *_gain(row), str(row["pairs"]), number(row["mechanism"]))
    return shown


def _notes(condition: Json) -> Iterator[str]:
    overall, usage = condition["overall"], condition["usage"]
    if condition["families"]:
        yield "mech: share of stages that held. attr: share of won checks traced to the state."
        yield "lost: facts first lost at save/update/retrieve/use."
    yield from condition["notes"]
    if condition["unsupported"]:
        yield f"Its driver does not support {', '.join(condition['unsupported'])}: what depends on that is unknown."
    if overall["incomplete"]:
        yield "*: incomplete, since a family has no pair."
    if overall["facts"]:
        known = f"{round(overall['traced'] * overall['facts'])} of {counted(overall['facts'], 'needed fact')} traced"
        yield f"Mechanism {with_range(overall['mechanism'], overall['intervals']['mechanism'])}, with {known}."
    if (control := overall["control"])["pairs"]:
        on, off = (with_range(control[arm], control["intervals"][arm]) for arm in ("on", "off"))
        yield f"Controls, which need no state: on {on}, off {off}, over {counted(control['pairs'], 'pair')}."
    for item in condition["exclusions"]:
        where = "a learn episode before them" if item["in_learn"] else f"the {item['arm']} arm"
        pairs = counted(item["pairs"], f"{item['role']} pair")
        yield f"Excluded: {pairs}. In {where}, {ENDINGS[item['cause']].meaning}."
        if item["example"] != ENDINGS[item["cause"]].meaning:
            # A traceback ends with its cause, and the other details begin with theirs.
            lines = item["example"].strip().splitlines()
            yield f"  The last: {lines[-1 if item['cause'] in {'driver', 'sandbox', 'worker'} else 0][:300]}"
    for label, did in condition["activity"].items():
        fired = (
            f"fired {counted(did['fired'], 'time')} in {counted(did['episodes'], 'episode')} ({did['off_arm']} off-arm)"
        )
        tokens = "tokens unknown" if did["tokens"] is None else counted(did["tokens"], "token")
        calls = f"{did['model_calls']:,}"
        yield f"{label} {fired}. Its own model calls: {calls}, {tokens}, {did['seconds']:.0f} s."
        if "writes" in did and (did["blocked"] or condition["harm"]):
            unknown = (
                f", and {did['unknown_blocked']} not known to be harmless or not" if did["unknown_blocked"] else ""
            )
            harmless = f"{did['harmless_blocked']} of the {did['harmless']} harmless ones{unknown}"
            yield f"  It blocked {did['blocked']} of {counted(did['writes'], 'write')}, among them {harmless}."
    for item in condition["limits_passed"]:
        episodes = counted(item["episodes"], f"{item['arm']}-arm {item['role']} episode")
        yield f"Scored as they stood: {episodes} in which {ENDINGS[item['limit']].meaning}."
    refused = Counter(record["family"] for record in condition["preload_refused"])
    for family, count in refused.items() if len(refused) <= 5 else [(f"{len(refused)} families", refused.total())]:
        yield f"Did not fit: {counted(count, 'preloaded record')} of {family}, over all seeds. --json has the reasons."
    if condition["sandbox"] == "process":
        yield f"Warning: {NO_WALLS}."
    background = f" ({usage['background_calls']:,} in the background)" if usage["background_calls"] else ""
    calls = counted(usage["model_calls"], "model call")
    yield f"{counted(usage['episodes'], 'episode')}, {calls}{background}, {spend(usage)}."
    if probes := condition.get("probe_usage"):
        yield f"Probes: {counted(probes['episodes'], 'episode')}, {spend(probes)}."
