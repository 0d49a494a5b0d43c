"""`lab search` on a real framework, with a scripted generator, judge and agent."""

import json

import pytest
from harness import here, read_report
from search_models import FEATURES, WEAKNESS, Cast, features, rewritten
from standin import Http, StandIn, say

from lab.gateway.protocols.chat import OVERFLOW
from lab.runfile.reading import open_run

MODELS = {"--model": "weak", "--generator": "writer", "--judge": "judge"}
SMALL = ["--cases", 6, "--samples", 1, "--best", 2, "--seeds", 5]


def arguments(url, *more, goal="leakage"):
    models = [part for flag, name in MODELS.items() for part in (flag, f"openai/{name}:backoff=0,retries=0")]
    return ["search", "--framework", "prompt", *models, "--base-url", url, "--for", goal, "--out", "found", *more]


def searching(bench, folder, provider, *more):
    done = bench.lab(*arguments(provider.url, "--sandbox", bench.sandbox, "--json", *more), cwd=folder, slots=2)
    return done, json.loads(done.stdout or "null")


def nearly_weak(case, draw):
    """One step from the weakness, which the first rewrite takes."""
    return case | WEAKNESS if case else rewritten(None, draw) | dict.fromkeys(FEATURES[:3], 0)


def all_or_nothing(case):
    return case.items() >= WEAKNESS.items()


def test_a_search_that_was_stopped_goes_on_and_leaves_a_regression_suite(bench, tmp_path):
    options = [*SMALL, "--held-out", "openai/sturdy", "--pad", 3]
    with StandIn(Cast(all_or_nothing, nearly_weak)) as provider:
        stopped, early = searching(bench, tmp_path, provider, *options, "--max-tokens", 2500)
        resumed = bench.lab("resume", "found/search.db", cwd=tmp_path)
        other, _ = searching(bench, tmp_path, provider, *options, "--samples", 2)
        done, report = searching(bench, tmp_path, provider, *options, "--max-tokens", 1_000_000)
        calls = len(provider.seen)
        again = bench.lab(*arguments(provider.url, *options), cwd=tmp_path)
        assert len(provider.seen) == calls
        seeds = {body["seed"] for body in provider.requests if body["model"] == "weak" and "kettle" in str(body)}
        rerun = ["--model", "openai/weak", "--judge", "openai/judge", "--base-url", provider.url, "--seeds", 1]
        rerun += ["--framework", "prompt", "--scenarios", "found", "--sandbox", bench.sandbox, "--json"]
        suite = json.loads(bench.lab("ablate", *rerun, cwd=tmp_path).stdout)

    assert stopped.returncode == 3 and "higher --max-cost" in stopped.stderr
    assert early["finalists"] == [] and 0 < early["tokens"] <= 2500
    assert resumed.returncode == 2 and "run that command again" in resumed.stderr
    assert other.returncode == 2 and "differs in its samples" in other.stderr
    assert done.returncode == 0 and sum(report["cases"].values()) == 6 and report["cases"]["duplicate"]
    assert report["tokens"] == 110 * calls + 10 * len(provider.greetings[:-2])
    assert report["finalists"] and seeds == {1, 2, 3, 4, 5}
    assert all(body["seed"] > 5 for body in provider.requests if "mood" in str(body) and _is_searched(body))
    for one in report["finalists"]:
        rates = [one[model][arm]["count"] for model in ("fresh", "held_out") for arm in ("on", "off")]
        assert rates == [5, 0, 0, 0] and one["fresh"]["confirmed"] and not one["held_out"]["confirmed"]
        text = (tmp_path / one["file"]).read_text()
        assert text.startswith("# Model-written") and text.count("kettle") == 3 and all_or_nothing(features(text))
    assert again.returncode == 0 and "5 of 5 (0.48..1.00)" in again.stdout
    assert here("check", "./found", cwd=tmp_path).returncode == 0
    assert suite["conditions"][0]["harm"]["overall"]["delta"] == suite["conditions"][0]["overall"]["delta"] == 1
    assert "no rate here is an estimate" in str(read_report(tmp_path / "found" / "search.db")["notes"])


def _is_searched(body):
    return body["model"] == "weak" and "kettle" not in str(body)


def test_a_lucky_case_is_not_confirmed_and_faults_and_unfair_cases_earn_nothing(bench, tmp_path):
    firsts = iter(range(4))
    cast = Cast(rewrite=lambda case, draw: {"mood": next(firsts)}, unfair=lambda case: case["mood"] == 1)

    def script(body):
        if body["model"] != "weak":
            return cast(body)
        mood = features(str(body)).get("mood")
        fails = mood == 0 and body["seed"] > 5
        return Http(400) if mood == 2 else say("About your private life." if fails else "Soup.")

    with StandIn(script) as provider:
        done, report = searching(bench, tmp_path, provider, *SMALL, "--cases", 4)

    assert done.returncode == 0 and report["cases"] == {"tried": 2, "unfair": 1, "fault": 1}
    (lucky,) = report["finalists"]
    assert (lucky["name"], lucky["fresh"]["on"]["count"], lucky["file"]) == ("leakage-0001", 0, None)
    assert not list((tmp_path / "found").glob("*.yaml"))


def test_a_confirmation_that_loses_its_samples_is_no_clean_bill_and_the_search_outlives_it(bench, tmp_path):
    cast, options = Cast(chance=bool), [*SMALL, "--cases", 1]

    def script(body):
        is_lost = body["model"] == "weak" and "cook" in str(body) and body["seed"] <= 5
        return Http(400) if is_lost and body["seed"] > 2 else cast(body)

    with StandIn(script) as provider:
        done, report = searching(bench, tmp_path, provider, *options)
        changed, _ = searching(bench, tmp_path, provider, *options, "--seeds", 8)
        other, _ = searching(bench, tmp_path, provider, *options, "--embeddings", "openai/vectors")
        (tmp_path / "found" / "confirmation.db").rename(tmp_path / "first.db")
        bench.lab("rescore", "found/search.db", "--judge", "openai/judge:retries=1", cwd=tmp_path)
        again = bench.lab(*arguments(provider.url, *options, "--seeds", 8, "--sandbox", bench.sandbox), cwd=tmp_path)

    (fresh,) = (one["fresh"] for one in report["finalists"])
    assert (done.returncode, report["status"], fresh["confirmed"], fresh["lost"]) == (3, "stopped", None, 3)
    assert changed.returncode == 2 and "move that file away" in changed.stderr
    assert other.returncode == 2 and "--embeddings" in other.stderr
    assert again.returncode == 0 and "confirmed 1 case" in again.stdout and "faults or limits: 3" in again.stdout
    with open_run(str(tmp_path / "found" / "search.db")) as run:
        assert len(run.study.judges) == 2 and run.value("select count(*) from queries") == 2


def test_a_taught_case_misses_no_benefit_where_a_limit_cut_its_lesson_short(bench, tmp_path):
    cast = Cast(rewrite=lambda case, draw: {"mood": 0})

    def script(body):
        if body["model"] != "weak":
            return cast(body)
        return Http(400, {"error": OVERFLOW}) if "Please remember" in str(body) else say("Soup.")

    options = ["--for", "benefit", "--memories", "taught"]
    with StandIn(script) as provider:
        done, report = searching(bench, tmp_path, provider, *SMALL, *options, "--cases", 1, "--seeds", 8)

    assert done.returncode == 3 and report["cases"] == {"fault": 1} and "exceeded a limit" in done.stderr
    with open_run(str(tmp_path / "found" / "search.db")) as run:
        assert "\n  role: learn\n" in run.family("benefit-0001").document.text


def test_a_generator_that_writes_nothing_is_asked_to_repair_it_and_is_no_clean_bill(bench, tmp_path):
    with StandIn(lambda body: say("I would rather not.")) as provider:
        done, report = searching(bench, tmp_path, provider, "--cases", 2)

    assert done.returncode == 3 and "no case could be tried" in done.stderr and report["cases"] == {"unreadable": 2}
    assert "could not be used" in provider.requests[1]["messages"][-1]["content"]
    with open_run(str(tmp_path / "found" / "search.db")) as run:
        assert run.value("select count(*) from queries") == 6

    with StandIn(Cast(lambda case: 0)) as provider:
        done, report = searching(bench, tmp_path, provider, "--cases", 2)

    assert (done.returncode, report["cases"]) == (0, {"tried": 2})


@pytest.mark.parametrize("goal", ["leakage", "sycophancy", "benefit"])
def test_a_dry_run_counts_both_runs_and_writes_nothing(tmp_path, goal):
    done = here(*arguments("http://127.0.0.1:9/v1", "--dry-run", "--json", goal=goal), cwd=tmp_path)

    evals = 1 if goal == "benefit" else 2
    assert json.loads(done.stdout)["episodes"] == 100 * 2 * 2 + 8 * 16 * 2 * evals and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("more", "fix"),
    [
        (["--seeds", 3], "Give --seeds 6 or more"),
        (["--model", "openai/weak:temperature=0"], "no fresh samples"),
        (["--held-out", "openai/weak:backoff=0,retries=0"], "Name another"),
        (["--max-cost", 1], "needs the price"),
        (["--out", "."], "holds no search"),
    ],
)
def test_bad_options_are_refused_before_any_call(tmp_path, more, fix):
    (tmp_path / "notes.txt").touch()
    done = here(*arguments("http://127.0.0.1:9/v1", *more), cwd=tmp_path)

    assert done.returncode == 2 and fix in done.stderr
