"""A memory is told whether it beats the baselines that ran beside it."""

import pytest
from given_scores import always, command, condition, printed, stored, tasks, with_intervention

FILES = [tasks("recall")]


def baselines(**changes):
    return [condition(framework=name, baseline=True, **changes) for name in ("full-history", "bm25")]


@pytest.mark.parametrize(
    ("score", "seeds", "beats_any", "verdicts", "words"),
    [
        (0.1, 20, False, ["worse", "worse"], "does not beat either baseline"),
        (0.55, 20, False, ["worse", "inside the noise"], "is not shown to beat either baseline"),
        (1, 20, True, ["inside the noise", "better"], "beats 1 of the 2 baselines"),
        (1, 1, None, ["unknown", "unknown"], "too few seeds for an interval"),
    ],
)
def test_a_report_sets_a_memory_against_each_baseline(tmp_path, score, seeds, beats_any, verdicts, words):
    scores, conditions = map(always, (0.9, 0.5, score)), [*baselines(), condition()]
    path = stored(tmp_path / "run.db", FILES, seeds, *scores, conditions=conditions)

    *simple, memory = printed("report", path)["conditions"]

    found = memory["baselines"]
    assert (found["beats_any"], found["level"]) == (beats_any, 0.975)
    assert [one["verdict"] for one in found["against"]] == verdicts
    assert [one["difference"] for one in found["against"]] == pytest.approx([score - 0.9, score - 0.5])
    assert not any("baselines" in one for one in simple)
    assert words in command("report", path).stdout


def test_a_baseline_counts_only_with_the_same_model_and_no_intervention(tmp_path):
    changed = with_intervention().model_copy(update={"framework": "bm25", "baseline": True})
    conditions = [*baselines(model="openai/other"), changed, condition()]
    path = stored(tmp_path / "run.db", FILES, 3, *[always(1)] * 4, conditions=conditions)

    assert not any("baselines" in one for one in printed("report", path)["conditions"])


def test_a_comparison_finds_the_baselines_in_another_run_and_leaves_out_an_edited_family(tmp_path):
    def memory(family, *_):
        return {"on": 1 if family == "edited" else 0.5}

    theirs = stored(tmp_path / "a.db", [*FILES, tasks("edited")], 20, *[always(0.5)] * 2, conditions=baselines())
    ours = stored(tmp_path / "b.db", [*FILES, tasks("edited", user="Go on.")], 20, memory)

    result = printed("compare", theirs, ours)

    found = result["conditions"]["C"]["baselines"]
    assert [(one["difference"], one["pairs"]) for one in found["against"]] == [(0, 20)] * 2
    assert found["level"] == result["level"]
    shown = command("compare", theirs, ours).stdout
    assert "C is not shown to beat either baseline. Its score is inside the noise against A (full-" in shown
