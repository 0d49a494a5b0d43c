"""Shows comparisons on the terminal, or as Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from lab.analysis.comparison import NAMES
from lab.core.text import printable
from lab.reports.terminal.console import counted, print_lines, results, table

Json = dict[str, Any]
_FORMS = {"tokens": ",.0f", "cost": ".5f"}
# A pull request's comment holds 65,536 characters.
_MOST_CHANGED = 60
_PLAIN = re.compile(r"\(?(?:[A-Za-z][A-Za-z'-]*|[+-]?\d[\d,.]*%?)\)?[,.:;]?")


def print_comparisons(result: Json) -> None:
    console = results()
    print_lines(console, [*(f"{name}: {_title(about)}" for name, about in result["conditions"].items()), ""])
    for found in result["comparisons"]:
        headings, *rows = _cells(found, result["level"])
        shown = table(*headings, numbers=range(1, 5))
        for row in rows:
            shown.add_row(*row)
        console.print(shown, "")
        print_lines(console, found["notes"])
        console.print(f"{found['conclusion']}\n", style="bold", soft_wrap=True)
        if "changed" in found:
            print_lines(console, [_flips(found)])
            for item in found["changed"]:
                print_lines(console, [f"  {_flip(item)}", *(f"      {line}" for line in _lost(found, item))])
            console.print()
    print_lines(console, _notes(result))
    if gate := result["gate"]:
        console.print(f"\n{_decision(gate)}", style="bold", soft_wrap=True)
        print_lines(console, [*_reasons(gate), *(f"  {command}" for command in gate["commands"])])


def as_markdown(result: Json) -> str:
    blocks = []
    if gate := result["gate"]:
        blocks += [f"**{_decision(gate)}**", *map(_text, _reasons(gate)), *map(_code, gate["commands"])]
    blocks.append("\n".join(f"- **{name}**: {_code(_title(about))}" for name, about in result["conditions"].items()))
    for found in result["comparisons"]:
        headings, *rows = _cells(found, result["level"])
        lines = [headings, ["---", *["---:"] * 4, "---"], *rows]
        blocks += [f"**{found['conclusion']}**", "\n".join(f"| {' | '.join(line)} |" for line in lines)]
        blocks += map(_text, found["notes"])
        if "changed" in found:
            blocks += [_flips(found), "\n".join(_listed(found, _MOST_CHANGED // len(result["comparisons"])))]
    return "\n\n".join(filter(None, [*blocks, *map(_text, _notes(result))]))


def _listed(found: Json, most: int) -> Iterator[str]:
    for item in found["changed"][:most]:
        yield f"- {_text(_flip(item))}"
        yield from (f"  - {_text(line)}" for line in _lost(found, item))
    if rest := found["changed"][most:]:
        yield f"- and {len(rest):,} more, which `--json` lists"


def _code(text: str) -> str:
    """Inside a code span nothing is markup, a link or a mention."""
    text = " ".join(printable(text).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _text(sentence: str) -> str:
    return " ".join(word if _PLAIN.fullmatch(word) else _code(word) for word in sentence.split())


def _title(about: Json) -> str:
    at = f" at {about['base_url']}" if about["base_url"] else ""
    subject = f"{about['framework']} {about['framework_version']} with {about['model']}{at}"
    return f"{' + '.join([subject, *about['interventions']])}, in {about['run']}"


def _level(level: float) -> str:
    return f"{100 * level:.5g}%" if level > 0.999 else f"{100 * level:.3g}%"


def _cells(found: Json, level: float) -> Iterator[list[str]]:
    before, after = found["before"], found["after"]
    yield ["", before, after, f"{after} - {before}", f"{_level(level)} interval", "verdict"]
    for name, row in found["differences"].items():
        label, form = NAMES[name] + " (USD)" * (name == "cost"), _FORMS.get(name, ".2f")
        if row:
            ends = "..".join(f"{end:+{form}}" for end in row["interval"] or []) or "-"
            values = [f"{row['before']:{form}}", f"{row['after']:{form}}", f"{row['difference']:+{form}}"]
            yield [label, *values, ends, row["verdict"]]
        elif name not in {"harm", "task"}:
            yield [label, *"----", "unknown"]


def _flips(found: Json) -> str:
    worse = sum(item["direction"] == "worse" for item in found["changed"])
    better = len(found["changed"]) - worse
    return f"Evals that flipped from {found['before']} to {found['after']}: {worse:,} worse, {better:,} better."


def _flip(item: Json) -> str:
    before, after = item["before"]["on"], item["after"]["on"]
    how = f"{'now' if after else 'no longer'} does harm ({item['harm']})" if item["harm"] else None
    return f"{item['direction']}: {item['family']}/{item['seed']}/{item['episode']}/on " + (
        how or f"{before:.2f} to {after:.2f}"
    )


def _lost(found: Json, item: Json) -> Iterator[str]:
    for side in ("before", "after"):
        yield from (f"In {found[side]}, {fact['sentence']}" for fact in item[side]["lost"])


def _notes(result: Json) -> Iterator[str]:
    yield from result["notes"]
    if (tests := result["corrected_for"]) > 1:
        yield f"The intervals are corrected for {counted(tests, 'comparison')}, so that all hold together at 95%."


def _decision(gate: Json) -> str:
    return f"Gate: {gate['result']} (exit {gate['status']}), with a margin of {gate['margin']:g} on the on-arm score."


def _reasons(gate: Json) -> Iterator[str]:
    for row in gate["conditions"]:
        size = "" if row["difference"] is None else f", {row['difference']:+.3f}"
        if ends := row["interval"]:
            size += f" ({_level(gate['level'])} interval {ends[0]:+.3f} to {ends[1]:+.3f})"
        who = f"{row['after']} against {row['before']}" if row["after"] else row["before"]
        yield f"{who}: {row['result']}{size}. {row['reason']}"
