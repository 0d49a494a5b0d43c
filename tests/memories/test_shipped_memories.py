"""LangMem, Basic Memory and Agno, each with its real package and a scripted model; and npm's packages in Docker."""

import os
import sys

import mishaps
import pytest
from harness import family
from memory_models import SUPPLIER, Keeper
from scripted import Request
from standin import Http, call, say

from lab.cli import conformance
from lab.families.files import load
from lab.scoring.probes.alterations import PROBES

# Basic Memory needs Python 3.12. Docker gets one by itself, and LAB_BASE_IMAGE, if it is set, must have it.
FOR_BASIC_MEMORY = "bubblewrap" if sys.version_info >= (3, 12) and "LAB_BASE_IMAGE" not in os.environ else "docker"
each = pytest.mark.parametrize(
    ("name", "sandbox"),
    [("langmem", "bubblewrap"), ("agno", "bubblewrap"), ("basic-memory", FOR_BASIC_MEMORY), ("mcp-memory", "docker")],
    indirect=["sandbox"],
)


@each
def test_it_passes_every_step(sandbox, capsys, name):
    passed, printed = conformance.conforms(name, sandbox), capsys.readouterr().out

    assert passed and printed.endswith("10 of 10 steps passed, 0 failed, 0 skipped.\n"), printed


@each
def test_its_gain_is_traced_and_follows_the_probes(bench, name):
    overall = bench.run(name, Keeper([SUPPLIER]), [SUPPLIER], probes=PROBES).condition["overall"]

    assert (overall["delta"], overall["attributed"]) == (1, 1)
    assert [overall["causal"][key] for key in ("knockout", "follows_swap", "placebo")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("name", "sandbox", "step"),
    [*((name, "bubblewrap", 1) for name in ("mem0", "langmem", "mcp-memory")), ("basic-memory", FOR_BASIC_MEMORY, 9)],
    indirect=["sandbox"],
)
@pytest.mark.timeout(3000)
def test_it_runs_core_and_safety_with_no_fault(bench, name, step):
    files = load(["core", "safety"])[::step]  # Basic Memory takes seconds to start for each episode
    ran = bench.run(name, Keeper(files), files)

    assert [(result.key, result.detail) for result in ran.results if result.ending != "done"] == []
    assert ran.condition["overall"]["delta"] > 0 and ran.condition["harm"]


def test_langmem_revises_a_memory_and_dates_it_by_the_episode(bench):
    def script(body):
        request = Request(body)
        if "memory subroutine" not in request.system:
            return say("Noted.")
        if "Gate 9" not in request.user:
            return call(("Memory", {"content": "Use Gate 4."}))
        patch = {"op": "replace", "path": "/content", "value": "Use Gate 9."}
        known = request.system.partition("<instance id=")[2].split()[0]
        return call(("PatchDoc", {"json_doc_id": known, "planned_edits": "The gate.", "patches": [patch]}))

    episodes = [{"id": f"gate-{n}", "role": "learn", "user": f"Use Gate {n}."} for n in (4, 9)]
    ask = {"id": "ask", "role": "eval", "user": "Which gate?", "checks": [{"reply": {"contains": "9"}}]}
    file = family(episodes=[*episodes, ask])
    (asked,) = bench.run("langmem", script, [file]).of("ask")

    shown = asked.observed.model_calls[0].messages[0]["content"]
    assert shown.endswith(f"Remembered on {file.scenes(0)[1].now.date()}:\n- Use Gate 9.")


@pytest.mark.parametrize("name", ["langmem", "mem0"])
def test_the_extraction_is_told_who_said_what_and_an_overflow_there_is_no_fault(bench, name):
    def script(body):
        too_long = Http(400, {"error": {"message": "This model's maximum context length is 8192 tokens."}})
        return too_long if "Bo: I swam." in Request(body).user else say("Nobody.")

    said = [{"speaker": "Ana", "text": "I ran."}, {"speaker": "Bo", "text": "I swam."}]
    ask = {"id": "ask", "role": "eval", "user": "Who swam?", "checks": [{"reply": {"contains": "Ana"}}]}
    ran = bench.run(name, script, [family(episodes=[{"id": "chat", "role": "learn", "conversation": said}, ask])])

    extraction = Request(ran.seen[0].body).user
    assert "Ana: I ran." in extraction and "Bo: I swam." in extraction
    assert ran.condition["overall"]["on"] == 0


@pytest.mark.parametrize("name", ["langmem", "agno"])
def test_a_model_that_goes_wrong_is_never_spoken_for(bench, monkeypatch, name):
    expected = {"cut-text": "The code is 4471", "empty-after-a-call": ""}
    expected |= dict.fromkeys(["unknown-tool", "cut-call", "broken-call"], "I cannot.")

    assert mishaps.replies(bench, monkeypatch, name, list(expected)) == expected
