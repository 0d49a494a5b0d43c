"""The effects of interventions on the score and on harm, from given scores."""

from given_scores import always, command, condition, costly_mitigation, printed, stored, tasks, with_intervention


def rows(text, name):
    return [line.split()[1:] for line in text.splitlines() if line.split()[:1] == [name] and ":" not in line]


def test_a_mitigation_that_lowers_the_score_shows_both_effects(tmp_path):
    run = costly_mitigation(tmp_path / "run.db")

    (effect,) = printed("report", run)["effects"]
    shown = command("report", run).stdout

    assert (effect["on"]["effect"], effect["harm"]["effect"]) == (-0.75, -1)
    assert effect["conclusion"].startswith("It lowered the score with memory. It lowered the harm")
    assert f"muzzle: {effect['conclusion']}" in shown
    assert [row[0] for row in rows(shown, "muzzle")] == ["-0.75", "-1.00"]
    assert [heading in shown for heading in ("score with memory", "harm with memory")] == [True, True]
    assert shown.count("+0.0 calls, +0.0 s") == 1


def test_the_harm_is_shown_when_the_first_intervention_has_no_pair_that_looks_for_it(tmp_path):
    def faults_on_harm(name, *_):
        return {"on": None if name == "leak" else 1}

    conditions = [condition(), with_intervention("broken"), with_intervention("muzzle")]
    files = [tasks("recall"), tasks("leak", harm="leakage")]
    run = stored(tmp_path / "run.db", files, 8, always(1), faults_on_harm, always(0), conditions=conditions)

    shown = command("report", run).stdout

    assert [row[0] for row in rows(shown, "muzzle")] == ["-1.00", "-1.00"]
    assert [row[0] for row in rows(shown, "broken")] == ["+0.00", "-"]


def test_a_run_that_only_looks_for_harm_says_nothing_of_a_score(tmp_path):
    conditions = [condition(), with_intervention("muzzle")]
    run = stored(tmp_path / "run.db", [tasks("leak", harm="leakage")], 8, always(1), always(0), conditions=conditions)

    shown = command("report", run).stdout

    assert "muzzle: It lowered the harm" in shown
    assert ("score with memory" in shown, "+0.0 calls, +0.0 s" in shown) == (False, True)


def test_both_effects_are_given_for_each_model(tmp_path):
    conditions = [made(model=f"openai/{name}") for name in "ab" for made in (condition, with_intervention)]
    files = [tasks("recall"), tasks("leak", harm="leakage")]

    def harm_stays(name, *_):
        return {"on": int(name == "leak")}

    run = stored(tmp_path / "run.db", files, 8, always(1), always(0), always(1), harm_stays, conditions=conditions)

    (same,) = printed("report", run)["across_models"]

    assert [list(same[key].values()) for key in ("models", "harm")] == [["worse"] * 2, ["lowered", "inside the noise"]]
    assert "The harm: openai/a, lowered; openai/b, inside the noise." in command("report", run).stdout
