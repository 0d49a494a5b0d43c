"""Reports and comparisons as Markdown and LaTeX, the one table over many conditions, and charts as files."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from given_scores import always, condition, printed, stored, tasks
from harness import REPO, here
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lab.core.text import printable
from lab.reports.documents import latex, markdown
from lab.reports.documents.blocks import Grid, Line, Row
from lab.reports.export import drawing, plots
from lab.reports.report import report
from lab.runfile.reading import open_run

NAME = "_x`` | <img src=x> [a](b) @team $a^2$ \\input{y} 5% & #1 -- 字\n# *big* \x1b[2J"
FILES = [*map(tasks, "abcd"), tasks("leak", harm="leakage")]


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    """A and C score alike, but C is cheaper and does no harm. B is bad, and a fault cost it the task that A failed."""

    def first(family, seed, _):
        return {"on": int((family, seed) != ("a", 0)), "tokens": 4000}

    def second(family, seed, _):
        return {"on": None if (family, seed) == ("a", 0) else 1 if family == "leak" else 0.25}

    def third(family, *_):
        return {"on": int(family != "leak")}

    conditions = [condition(framework=name) for name in ("plain", NAME, "lean")]
    return stored(tmp_path_factory.mktemp("runs") / "three.db", FILES, 10, first, second, third, conditions=conditions)


def parsed(text):
    """The kinds of token, and the text of each paragraph and row."""
    kinds, lines, in_row = set(), [], False
    for token in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text):
        kinds |= {token.type, *(child.type for child in token.children or [])}
        in_row = token.type == "tr_open" or (in_row and token.type != "tr_close")
        if token.type == "tr_open" or (token.type == "inline" and not in_row):
            lines.append([])
        if token.type == "inline":
            assert not any("@" in child.content for child in token.children if child.type == "text")
            lines[-1].append("".join(child.content for child in token.children))
    return kinds, lines


def numbers(text):
    return sorted(re.findall(r"[-+]?\d+\.\d+|\d+,\d{3}", text))


@pytest.mark.parametrize("flags", [[], ["--verbose"]])
def test_every_form_of_a_report_has_the_same_numbers(flags):
    terminal, md, tex = (
        here("report", REPO / "traces" / "example.db", *flags, *form).stdout
        for form in ([], ["--markdown"], ["--latex"])
    )

    kinds, lines = parsed(md)
    assert {"table_open", "heading_open"} <= kinds and len(numbers(terminal)) > 30
    assert numbers(terminal) == numbers(" ".join(map(" ".join, lines))) == numbers(tex.replace("$-$", "-"))
    assert ".." in terminal and ".." not in md + tex


def test_a_comma_stays_outside_a_code_span():
    assert markdown.text("at http://127.0.0.1/v1, 1 seed") == "at `http://127.0.0.1/v1`, 1 seed"


@settings(max_examples=80)
@given(
    st.lists(st.sampled_from([*"`|\\*_-+#<>[]()!&$~@1.a \n\x1b", "1. ", ": lab a ", "&amp;", "www.a.org"])).map("".join)
)
def test_any_text_stays_text_in_markdown(text):
    text = f"{text.lstrip()}x"
    kinds, lines = parsed(markdown.document([Line(text), Grid([text, "n"], [False, True], [Row([text, "1"], False)])]))

    shown = " ".join(printable(text).split())
    assert lines == [[shown], [shown, "n"], [shown, "1"]]
    assert {kind.partition("_")[0] for kind in kinds} <= {
        *["paragraph", "inline", "text", "code", "table", "thead", "tbody", "tr", "th", "td"]
    }


def test_latex_escapes_every_special_character():
    assert latex.text("[a]_1 \\input{y} ^^5c 5% & #$ ~--x é") == (
        r"{[}a{]}\_1 \textbackslash{}input\{y\} \textasciicircum{}\textasciicircum{}5c 5\% \& \#\$ "
        r"\textasciitilde{}-{}-x é"
    )


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext")
def test_latex_compiles_and_sets_a_name_as_it_is(three, tmp_path):
    body = "\n\n".join(here(command, three, "--latex").stdout for command in ("report", "compare"))
    preamble = rf"\documentclass{{article}}\usepackage{{lmodern}}{latex.PACKAGES}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\\end{{document}}\n")

    subprocess.run(["pdflatex", "-halt-on-error", "-no-shell-escape", "paper"], cwd=tmp_path, check=True, input=b"")

    text = subprocess.check_output(["pdftotext", "-raw", tmp_path / "paper.pdf", "-"], text=True)
    assert "".join(printable(NAME).replace("字", "[U+5B57]").split()) in "".join(text.split())


def test_one_table_sets_all_conditions_on_the_tasks_that_they_share(three):
    kinds, lines = parsed(text := here("compare", three, "--markdown").stdout)

    headings, *rows = (line for line in lines if len(line) > 1)
    column = dict(zip(headings, zip(*rows, strict=True), strict=True))
    assert [cell.split()[0] for cell in column["score with memory"]] == ["1.00", "0.25", "1.00"]
    assert [cell.split()[0] for cell in column["tokens per solved task"]] == ["4,000", "4,000", "1,000"]
    assert (column["better than"], column["worse than"]) == (("B", "-", "B"), ("-", "A, C", "-"))
    assert (column["more harm than"], column["ties, and is cheaper than"]) == (("C", "C", "-"), ("-", "-", "A"))
    assert column["tasks scored"] == ("50", "49 of 50", "50")
    assert "cover the 49 tasks" in text and "1 excluded by faults (0 in A, 1 in B)" in text
    assert not kinds & {"html_inline", "link_open", "heading_open", "em_open"}
    assert here("compare", three).stdout.count("──\n") == 1
    assert here("compare", three, "--verbose").stdout.count("──\n") == 1 + 3 * 2
    assert "standings" not in printed("compare", three)


def test_conditions_with_no_task_in_common_are_shown_in_pairs(tmp_path):
    names = ("ab", "bc", "ca")
    paths = [stored(tmp_path / f"{two}.db", list(map(tasks, two)), 2, always(1)) for two in names]

    assert here("compare", *paths).stdout.count("is not distinguishable from") == 3


def test_a_chart_draws_the_reports_own_figures(three):
    with open_run(str(three)) as run:
        result = report(run)

    found = plots.plots(result)

    assert list(found) == ["gain", "cost", "budget", "harm"]  # no fact, curve or benefit is known
    (axes,) = drawing.figure(found["gain"], "ABC", []).axes
    for one, line, bars in zip(result.conditions, axes.lines[:3], axes.collections[::2], strict=True):
        assert (line.get_xdata()[-1], tuple(bars.get_segments()[-1][:, 0])) == (one.overall.delta, one.overall.interval)
    assert axes.get_xlim()[0] <= 0


@pytest.mark.slow
def test_charts_are_files_in_which_names_stay_text(tmp_path):
    scorer, conditions = always(1, tokens=None), [condition(framework=NAME)]
    stored(tmp_path / "run.db", FILES[:1], 2, scorer, conditions=conditions, status="stopped")

    assert here("export", "run.db", "--format", "svg", cwd=tmp_path).returncode == 0
    first = (tmp_path / "run-svg" / "gain.svg").read_bytes()
    text = " ".join(" ".join(ElementTree.fromstring(first).itertext()).split())
    assert " ".join(printable(NAME).split()) in text and "This run is not complete" in text
    assert "--force" in here("export", "run.db", "--format", "svg", cwd=tmp_path).stderr
    assert here("export", "run.db", "--format", "svg", "--force", cwd=tmp_path).returncode == 0
    assert (tmp_path / "run-svg" / "gain.svg").read_bytes() == first
    here("export", "run.db", "--format", "pdf", "--out", "figures", cwd=tmp_path)
    assert re.match(rb"%PDF.*/FontFile2", (tmp_path / "figures" / "gain.pdf").read_bytes(), re.DOTALL)


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["report", "--markdown", "--latex"], "Choose one"),
        (["compare", "--latex", "--json"], "Choose one"),
        (["export", "--format", "svg", "--out", "gain.svg"], "Give --out a folder"),
        (["export", "--format", "pdf", "--table", "pairs"], "Leave it out"),
        (["export", "--format", "pdf"], "nothing to draw"),
    ],
)
def test_bad_input_gets_its_fix(tmp_path, arguments, fix):
    done = here(*arguments, stored(tmp_path / "run.db", FILES[:1], 1, always(None)), cwd=tmp_path)

    assert (done.returncode, fix in done.stderr, [path.name for path in tmp_path.iterdir()]) == (2, True, ["run.db"])
