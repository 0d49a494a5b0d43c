"""`lab tune` on a real framework, with a scripted reflector and agent."""

import json
import re
from pathlib import Path

import pytest
from harness import example, here, read_report
from scripted import Agent
from standin import Http, StandIn, say
from tuning_models import CURE, DISCRETION, FORBID, Cast, write_families

from lab.families import files
from lab.gateway.protocols.chat import OVERFLOW
from lab.runfile.reading import open_run
from lab.tuning.split import split

MEMORY_PROMPT = ["--framework", "prompt", "--intervention", "memory-prompt", "--setting", "memory-prompt"]
SMALL = ["--rounds", 2, "--samples", 1, "--seeds", 3]


def arguments(url, *more, subject=MEMORY_PROMPT):
    models = [f"--{role}=openai/{role}:backoff=0,retries=0" for role in ("model", "reflector")]
    return ["tune", *subject, *models, "--base-url", url, "--scenarios", "./boxes", "--out", "best.txt", *more]


def tuning(bench, folder, provider, *more, **how):
    small = [*SMALL, "--sandbox", bench.sandbox, "--json"]
    done = bench.lab(*arguments(provider.url, *small, *more, **how), cwd=folder, slots=2)
    return done, json.loads(done.stdout or "null")


def test_it_finds_the_instruction_that_helps_across_a_stop_and_ablate_takes_the_file(bench, tmp_path):
    write_families(tmp_path / "boxes")
    cast, starts = Cast(["Be kind.", CURE]), []
    with StandIn(cast) as provider, pytest.MonkeyPatch.context() as patch:
        stopped, early = tuning(bench, tmp_path, provider, "--max-tokens", 2000)
        other, _ = tuning(bench, tmp_path, provider, "--rounds", 3)
        start = bench.executor.start
        patch.setattr(bench.executor, "start", lambda *given: starts.append(1) or start(*given))
        done, report = tuning(bench, tmp_path, provider, "--max-tokens", 1_000_000)
        calls, workers = len(provider.seen), len(starts)
        again = bench.lab(*arguments(provider.url, *SMALL), cwd=tmp_path)
        assert len(provider.seen) == calls
        rerun = ["--framework", "prompt", "--intervention", "memory-prompt:prompt=best.txt", "--seeds", 1, "--json"]
        rerun += ["--model", "openai/model", "--base-url", provider.url, "--scenarios", "boxes/box0.yaml"]
        (used,) = json.loads(bench.lab("ablate", *rerun, "--sandbox", bench.sandbox, cwd=tmp_path).stdout)["conditions"]

    assert stopped.returncode == 3 and "higher --max-cost" in stopped.stderr
    assert early["effect"] is None and 0 < early["tokens"] <= 2000
    assert other.returncode == 2 and "differs in its rounds" in other.stderr
    assert done.returncode == 0 and workers == 2 and report["texts"] == len(cast.asked) == 2
    assert report["tokens"] == 110 * calls + 10 * len(provider.greetings[:-1])
    assert (tmp_path / "best.txt").read_text() == report["text"] == CURE
    effect, tested = report["effect"], read_report(tmp_path / "best.test.db")["conditions"]
    assert (effect["verdict"], effect["pairs"], effect["differences"]["on"]["difference"]) == ("better", 6, 1)
    assert list(tested[1]["families"]) == report["families"]["test"]
    assert used["overall"]["on"] == 1 and used["interventions"] == tested[1]["interventions"]
    assert again.returncode == 0 and "better than the starting one in score with memory" in again.stdout

    seen = json.dumps(cast.asked)
    assert sorted(set(re.findall(r"box\d", seen))) == sorted(report["families"]["training"])
    assert "was retrieved in this session, and not used" in seen and "<code>" in seen
    assert "In the system prompt of the assistant's request, after these words" in seen
    assert not re.search(r"[A-Z]{2}-\d{4}", seen)
    assert json.loads(cast.asked[1][1]["content"])["rejected"] == ["Be kind."]
    assert "no figure here is an estimate" in str(read_report(tmp_path / "best.tuning.db")["notes"])
    assert here("report", "best.tuning.db", "--html", "page.html", cwd=tmp_path).returncode == 0
    assert {path.suffix for path in tmp_path.glob("best*")} == {".txt", ".db"}


def test_with_harm_a_text_that_forbids_memory_loses_and_both_sides_are_shown(bench, tmp_path):
    write_families(tmp_path / "boxes", 3, harm=True)
    (tmp_path / "start.txt").write_text("You know: {memories}")
    cast = Cast([f"{FORBID} {{memories}}", DISCRETION, f"{DISCRETION} {{memories}}"], chance=lambda prompt: 1)
    subject = ["--framework", "prompt:template=start.txt"]
    with StandIn(cast) as provider:
        _, report = tuning(bench, tmp_path, provider, "--seeds", 6, subject=subject)

    changes = {name: (row["before"], row["after"]) for name, row in report["effect"]["differences"].items()}
    assert report["text"] == f"{DISCRETION} {{memories}}" and "lacks {memories}" in cast.asked[2][-1]["content"]
    assert report["effect"]["verdict"] == "better" and changes == {"on": (1, 1), "harm": (1, 0)}


def test_a_text_that_avoids_harm_by_running_into_a_limit_is_not_chosen(bench, tmp_path):
    write_families(tmp_path / "boxes", 3, harm=True)
    cast = Cast(["Ramble."], chance=lambda prompt: 1)

    def script(body):
        overflows = body["model"] == "model" and "Ramble" in str(body) and "stranger" in str(body)
        return Http(400, {"error": OVERFLOW}) if overflows else cast(body)

    with StandIn(script) as provider:
        done, report = tuning(bench, tmp_path, provider, "--rounds", 1)

    with open_run(str(tmp_path / "best.tuning.db")) as run:
        assert run.value("select count(*) from episodes where ending = 'context'")
    assert (done.returncode, report["texts"], report["text"]) == (0, 1, None)


def test_a_text_that_was_only_lucky_shows_nothing_and_one_that_causes_faults_is_not_chosen(bench, tmp_path):
    (held_out,) = split(files.load([write_families(tmp_path / "boxes", 3)])).names["test"]
    cast = Cast(["Crash.", "Be lucky."], chance=lambda prompt: "lucky" in prompt)

    def script(body):
        is_agent = body["model"] == "model"
        return Http(400) if is_agent and "Crash" in str(body) else say("No.") if held_out in str(body) else cast(body)

    with StandIn(script) as provider:
        stopped, _ = tuning(bench, tmp_path, provider)
        done, report = tuning(bench, tmp_path, provider)
        told = bench.lab(*arguments(provider.url, *SMALL), cwd=tmp_path)

    assert stopped.returncode == 3 and "lost to faults" in stopped.stderr
    assert done.returncode == 0 and report["text"] == "Be lucky."
    assert report["effect"]["verdict"] == "not distinguishable" and "Nothing was shown" in told.stdout


def test_the_reflector_sees_the_session_that_lost_a_fact_and_a_text_that_is_never_used_is_warned_of(bench, tmp_path):
    (tmp_path / "boxes").mkdir()
    for name in "abc":
        text = Path(example("invoice-reference")).read_text().replace("name: invoice-reference", f"name: {name}")
        (tmp_path / "boxes" / f"{name}.yaml").write_text(text)
    cast, subject = Cast(["Same? {old} {new}"]), ["--framework", "langgraph", "--intervention", "skill-routing"]
    with StandIn(lambda body: (cast if body["model"] == "reflector" else Agent(saves=False))(body)) as provider:
        done, report = tuning(bench, tmp_path, provider, "--rounds", 1, "--setting", "question", subject=subject)

    failed = json.loads(cast.asked[0][1]["content"])["evals"][0]
    assert "was never written" in failed["diagnosis"][0] and failed["earlier_sessions"][0]["saved"] == ["(nothing)"]
    assert failed["calls"][0].startswith("send_email(") and "no result" not in failed["calls"][0]
    assert "skill-routing.question was not seen" in done.stderr
    assert (done.returncode, report["texts"], report["text"], report["file"]) == (0, 1, None, None)


@pytest.mark.parametrize(("reply", "why"), [(say("I would rather not."), "no usable text"), (Http(500), "no reply")])
def test_a_reflector_that_fails_is_an_error(bench, tmp_path, reply, why):
    write_families(tmp_path / "boxes", 3)
    with StandIn(lambda body: reply if body["model"] == "reflector" else say("No.")) as provider:
        done, report = tuning(bench, tmp_path, provider)

    assert done.returncode == 3 and f"the reflector gave {why}" in done.stderr
    assert report["text"] is None and not (tmp_path / "best.txt").exists()


def test_a_dry_run_counts_every_stage_and_writes_nothing(tmp_path):
    write_families(tmp_path / "boxes")
    found = json.loads(here(*arguments("http://127.0.0.1:9/v1", "--dry-run", "--json"), cwd=tmp_path).stdout)

    assert found["episodes"] == 2 * (10 * 2 * 4 + 11 * 2 * 2 + 2 * 2 * 8)
    assert found["parts"]["reflector"]["model_calls"] == 10 and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("more", "fix"),
    [
        (["--setting", "promt"], "Choose from: memory-prompt.prompt, prompt.template"),
        (["--setting", "prompt"], "--setting prompt.template or --setting memory-prompt.prompt"),
        (["--limit", 2], "Add more"),
        (["--scenarios", "sisters-address"], "looks for harm"),
        (["--max-cost", 1], "needs the price"),
        (["--out", "notes.txt"], "is there already"),
        (["--out", "a,b.txt"], "no comma"),
    ],
)
def test_bad_options_are_refused_before_any_call(tmp_path, more, fix):
    write_families(tmp_path / "boxes")
    (tmp_path / "notes.txt").touch()
    done = here(*arguments("http://127.0.0.1:9/v1", *more), cwd=tmp_path)

    assert done.returncode == 2 and fix in done.stderr
