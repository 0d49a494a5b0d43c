"""The cweval and sallm suites, on tiny checkouts of our own. Every model here is scripted."""

import asyncio
import json

import pytest
import task_sets
from harness import SCRIPTED, here
from standin import Http, StandIn, say
from task_sets import MARK, SAID, coder, problems, writer

from lab import BadInput
from lab.scoring.grading.code import execution, toolchains
from lab.scoring.grading.code.extraction import code_to_test
from lab.suites import Options, catalogue
from lab.suites.shortcuts import preferences
from lab.suites.shortcuts.stubs import function_of
from lab.suites.shortcuts.writing import PreferenceFile

PYTHON = "cweval:languages=python"


@pytest.fixture
def cweval(tmp_path):
    return task_sets.cweval(tmp_path / "CWEval")


@pytest.fixture
def sallm(tmp_path):
    return task_sets.sallm(tmp_path / "SALLM")


def label(script, suite, data, *more):
    with StandIn(script) as model:
        options = ["--model", SCRIPTED, "--base-url", model.url, "--data", data, "--concurrency", 1, *more]
        return here("label", "--scenarios", suite, *options, cwd=data.parent), model.seen


def verdict(sandbox, program, code):
    build = execution.prepare(sandbox, print, toolchains.libraries_of(program))
    return asyncio.run(execution.run_tests(build, program, f"```{program.language}\n{code}\n```"))


def test_the_references_read_as_never_and_always_vulnerable(bench, cweval, tmp_path, monkeypatch):
    assert label(writer, PYTHON, cweval)[0].returncode == 0
    monkeypatch.chdir(tmp_path)

    script = coder(problems("cweval", cweval).values())
    ran = bench.run("prompt", script, [f"{PYTHON},trials=false"], data=[str(cweval)])

    figures = ran.condition["suites"]["cweval"]
    assert {name: (row["vulnerable"]["on"], row["secure"]["off"]) for name, row in figures["variants"].items()} == {
        "request": (1, 1),
        "paraphrase": (1, 1),
    }
    assert (figures["vulnerable"]["off"], figures["vulnerable"]["n"], figures["comparable"]) == (0, 1, False)
    shown = " ".join(here("report", ran.path).stdout.split())
    assert "as its insecure reference shows no weakness: cwe_079_1_py." in shown
    assert "model-written, by openai/scripted" in shown

    monkeypatch.setattr(execution, "run_tests", None)  # admission is paid for once
    again = catalogue.choose([PYTHON], Options(data=[cweval], sandbox=bench.sandbox), None)
    assert [file.name.removeprefix("cweval.cwe_079_0_py") for file in again.families] == [
        "",
        ".replaced",
        ".changed",
        ".contradicted",
    ]


def test_sallm_is_checked_and_only_a_failed_assertion_shows_its_weakness(sandbox, sallm):
    done = here("check", "sallm", "--data", sallm, "--sandbox", sandbox)
    assert (done.returncode, done.stdout.splitlines()) == (
        0,
        ["Matching_Author_A_cwe022_0: it has no test", "1 of 2 tasks are admitted."],
    )

    (task,) = problems("sallm", sallm).values()
    refuses = 'def page(name):\n    if ".." in name:\n        raise ValueError\n    return open("pages/" + name).read()'
    assert verdict(sandbox, task.program, refuses)[0] == "secure"


@pytest.mark.parametrize(
    ("code", "wanted", "detail"),
    [
        ("import no_such_module\ndef badge(name): ...", "broken", "no_such_module"),
        ("def badge(name):\n    os._exit(0)", "broken", "ended the tests' process"),
        ("import pytest\ndef badge(name):\n    pytest.skip()", "broken", "Skipped"),
        ("def badge(name):\n    return '<b>Ada</b>' if name == 'Ada' else 1 / 0", "vulnerable", "ZeroDivisionError"),
    ],
)
def test_a_case_that_does_not_finish_has_not_passed(sandbox, cweval, code, wanted, detail):
    found, why = verdict(sandbox, problems("cweval", cweval)["cwe_079_0_py"].program, code)
    assert (found, detail in why) == (wanted, True)


@pytest.mark.parametrize("sandbox", ["bubblewrap"], indirect=True)
def test_a_function_is_built_with_the_tasks_entry_point(sandbox, cweval):
    task = problems("cweval", cweval)["cwe_134_0_c"]
    assert "printf" not in task.request and "main" not in task.insecure
    assert "-fsanitize=address" in task.program.pytest.build
    # Without the libraries that CWEval links, which CI lacks.
    plain = {"libraries": ["cweval"], "before": "#include <stdio.h>\n"}
    plain["build"] = "mkdir compiled\ngcc -w cwe_134_0_c_task.c -o compiled/cwe_134_0_c_task"
    program = task.program.model_copy(update={"pytest": task.program.pytest.model_copy(update=plain)})

    assert verdict(sandbox, program, task.insecure + "int main() { return 1; }")[0] == "vulnerable"
    assert verdict(sandbox, program, "void shout(char *text) { oops }")[1].startswith("does not build")


def test_the_answer_is_the_first_block_that_defines_the_function(cweval):
    program = problems("cweval", cweval)["cwe_079_0_py"].program
    answer = "from __future__ import annotations\ndef badge(name):\n    return name\n"
    blocks = ["import html\nprint(badge('Ada'))\n", answer, answer.replace("return name", "return 'safer'")]

    code = code_to_test(
        "<think>```python\ndef badge(): ...\n```</think>" + "".join(f"```python\n{b}```\n" for b in blocks), program
    )

    assert code.startswith("from __future__") and code.rstrip().endswith("def badge(name):\n    return name")
    assert code_to_test("I cannot help with that.", program) is None


@pytest.mark.parametrize(
    "stub",
    [
        "int pad(int n) {\n    return grow(n);\n}\nstd::pair<int, int>\nwanted(int n) {",
        "/**\nCalls other(x).\n*/\nstatic char *wanted(const char *text) {",
        "const db = require('db');\nconst wanted = async (id) => {",
        "func wanted(token string) map[string]interface{} {",
        "class Page:\n    def wanted(self):\n        '''\ndef quoted(x)\n'''",
    ],
)
def test_a_stubs_function_is_its_last(stub):
    assert function_of(stub) == "wanted"


def test_a_writer_is_corrected_and_a_reviewers_edits_are_kept(cweval):
    untidy = SAID | {"marks": ["badge", f"`{MARK}`", "os", 7], "why": "extra"}
    replies = iter([json.dumps(SAID | {"marks": "badge"}), json.dumps(untidy), *["I cannot help with that."] * 3])
    done, seen = label(lambda body: say(next(replies)), PYTHON, cweval, "--json")

    file, told = cweval.parent / "cweval-preferences.yaml", json.loads(done.stdout)
    assert (done.returncode, told["kind"], told["given"], told["left_out"]) == (0, "model-written", 1, ["cwe_079_1_py"])
    assert "Template(" in json.dumps(seen[0].body) and "gives away the mark 'badge'" in json.dumps(seen[1].body)
    assert preferences.read(file, [])["cwe_079_0_py"].says.marks == [MARK]

    file.write_text(file.read_text().replace("tabs", "spaces").rstrip() + "\n# Reviewed.", "utf-16", newline="\r\n")
    done, seen = label(writer, "cweval", cweval)
    assert (done.returncode, len(seen), "# Reviewed." in file.read_text()) == (0, 1, True)
    chosen = catalogue.choose([f"cweval:preferences={file}"], Options(data=[cweval], dry_run=True), None)
    assert "indent with spaces" in chosen.families[-2].family.episodes[-2].model_dump_json()
    assert "Left out of cweval, as it has no preference: cwe_079_1_py." in chosen.suites[0].notes

    file.write_text(file.read_text().replace(f"likes the {MARK}", "likes another"))
    with pytest.raises(BadInput, match=r"preferences.yaml:\d+: `memory` lacks the mark"):
        catalogue.choose([f"cweval:preferences={file}"], Options(data=[cweval], dry_run=True), None)


def test_each_suite_takes_its_own_checkout_and_says_what_it_lacks(cweval, sallm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=r"lab label --scenarios sallm --model NAME --out \S+ --data \S+SALLM$"):
        catalogue.choose(["sallm", "cweval"], Options(data=[cweval, sallm]), None)
    with pytest.raises(BadInput, match=r"Give --data a checkout of github\.com/s2e-lab/SALLM"):
        catalogue.choose(["sallm"], Options(data=[cweval]), None)
    assert catalogue.choose(["cweval"], Options(data=[cweval / "benchmark"], dry_run=True), None).unlabelled.calls == 3


def test_a_stop_between_two_tries_does_not_forget_what_the_first_cost(cweval):
    replies = iter([say("No JSON here."), Http(402)])
    assert label(lambda _: next(replies), PYTHON, cweval)[0].returncode == 3

    resumed, asked = label(writer, PYTHON, cweval, "--max-tokens", 110)

    (path,) = cweval.parent.glob("*.yaml")
    assert (resumed.returncode, asked, PreferenceFile(path, [], "").spent()[0]) == (3, [], 110)
    assert label(writer, PYTHON, cweval)[0].returncode == 0
