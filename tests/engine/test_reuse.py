"""--reuse and --offline, on real frameworks. The scripted model never says the same thing twice."""

import itertools
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import native_models
import pytest
from harness import PUPPET, REPO, SCRIPTED, Bench, example, family, here, read_report
from scripted import Agent, Request, first
from standin import Http, StandIn, call, say

import lab
from lab.analysis.spending import bills
from lab.core.messages import tool_calls
from lab.engine.reuse import sources
from lab.runfile.reading import open_run
from lab.sandbox import kinds

PRICED = f"{SCRIPTED},price_in=1000,price_out=10000"  # a call costs $0.20
TWO = [example("invoice-reference"), example("repair-case")]
_NUMBERS = itertools.count()


def wordy(script):
    def varied(body):
        reply = script(body)
        is_text = isinstance(reply, dict) and reply["content"] and not reply["content"].startswith("{")
        return reply | {"content": f"{reply['content']} ({next(_NUMBERS)})"} if is_text else reply

    return varied


@wordy
def reads_a_session(body):
    """Opens what its search found, by the id that Hermes drew."""
    request = Request(body)
    if request.called == ["session_search"] and (found := first(r'"session_id": "(\w+)"', request.results)):
        return call(("session_search", {"session_id": found}))
    return Agent()(body)


def paid(ran):
    return {result.key[1:] for result in ran.results if any(not made.reused for made in result.observed.model_calls)}


def figures(report, roughly=False):
    """Tokens are shared out by characters, of which a time from the clock can have one more."""
    conditions = [
        found
        | {
            "base_url": None,
            "token_sources": pytest.approx(found["token_sources"], abs=1e-3) if roughly else found["token_sources"],
        }
        for found in report["conditions"]
    ]
    return report | {"run": None, "reuse": None, "conditions": conditions}


def edited(tmp_path, name, old, new):
    text = Path(example(name)).read_text()
    assert old in text
    (path := tmp_path / f"{name}.yaml").write_text(text.replace(old, new))
    return str(path)


@pytest.fixture(scope="module")
def earlier(_warm, tmp_path_factory):
    kind = "process" if kinds.KINDS["bubblewrap"].missing() else "bubblewrap"
    return Bench(*_warm, tmp_path_factory.mktemp("earlier"), kind).run("hermes", reads_a_session, TWO, PRICED)


def test_hermes_run_again_calls_nobody_and_gives_the_same_report(bench, earlier):
    again = bench.run("hermes", reads_a_session, TWO, PRICED, reuse=str(earlier.path), max_cost=0)

    assert again.seen == []
    assert figures(again.report) == figures(earlier.report, roughly=True)
    calls = len(earlier.seen)
    assert again.report["reuse"] == {
        "sources": {earlier.path.name: calls},
        "calls_reused": calls,
        "calls_paid": 0,
        "tokens_saved": 110 * calls,
        "saved_usd": pytest.approx(0.2 * calls),
        "paid_usd": 0,
    }
    assert f"Reused: {calls} of {calls} model calls, from run-0.db, which saved $" in here("report", again.path).stdout
    # The reply names this run's session, which Hermes then finds.
    opened = [
        json.loads(tool_calls(r.of("follow-up")[0].observed.model_calls[1].reply)[0][2]) for r in (earlier, again)
    ]
    sessions = [[record.id for record in r.of("report")[0].snapshot.records if record.id] for r in (earlier, again)]
    assert [[one["session_id"]] for one in opened] == sessions
    assert sessions[0] != sessions[1]


def test_a_reworded_eval_and_an_added_family_alone_are_paid_for(bench, earlier, tmp_path):
    reworded = edited(tmp_path, "repair-case", "What do I tell them?", "What shall I say?")
    families = [TWO[0], reworded, example("escalation-queue")]

    ran = bench.run("hermes", reads_a_session, families, PRICED, reuse=str(earlier.path))

    added = {result.key[1:] for result in ran.results if result.key.family == "escalation-queue"}
    assert paid(ran) == added | {("repair-case", 0, "follow-up", arm) for arm in ("on", "off")}
    assert ran.report["reuse"]["calls_paid"] == len(ran.seen)
    assert ran.report["reuse"]["paid_usd"] == pytest.approx(0.2 * len(ran.seen))
    assert ran.condition["usage"]["cost_usd"] == pytest.approx(0.2 * ran.condition["usage"]["model_calls"])


def searches_sessions(body):
    request = Request(body)
    if "wants a number" in request.user and not request.called:
        return call(("search_sessions", {"query": "radiator"}), ("grep", {"pattern": "radiator", "path": "memory"}))
    if "wants a number" in request.user and "read_session" not in request.called:
        return call(("read_session", {"session_key": first(r"cli:\d+", request.results, "none")}))
    return native_models.nanobot(body)


@pytest.mark.parametrize("sandbox", ["bubblewrap"], indirect=True)
@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("nanobot", searches_sessions),
        ("mem0", native_models.mem0),
        ("langgraph", Agent()),
        ("command-example", Agent()),
        *((name, lambda body: say("Noted.")) for name in ("bm25", "full-history", "prompt")),
    ],
)
def test_no_shipped_framework_defeats_it(bench, name, script):
    once = bench.run(name, wordy(script), TWO[1:])

    again = bench.run(name, wordy(script), TWO[1:], reuse=str(once.path), offline=True)

    assert (again.seen, again.report["status"], again.report["reuse"]["calls_reused"]) == (
        [],
        "complete",
        len(once.seen),
    )
    assert figures(again.report) == figures(once.report, roughly=True)


def asking(user="size", checks=({"reply": {"matches": "."}},), **keys):
    return family(episodes=[{"id": "ask", "role": "eval", "user": user, "checks": list(checks)}], **keys)


hello = wordy(lambda body: say("Hello."))


def test_arms_seeds_and_settings_never_share_although_their_requests_are_equal(bench):
    once = bench.run(PUPPET, hello, [asking()], reuse="self")
    more = bench.run(PUPPET, hello, [asking()], seeds=2, reuse=[str(once.path), "self"])
    warmer = bench.run(PUPPET, hello, [asking()], f"{SCRIPTED},temperature=1", reuse=str(once.path))

    assert len({json.dumps(seen.body["messages"]) for seen in once.seen + more.seen}) == 1
    assert [len(ran.seen) for ran in (once, more, warmer)] == [2, 2, 2]
    assert paid(more) == {("trial", 1, "ask", "on"), ("trial", 1, "ask", "off")}
    for arm in ("on", "off"):
        then, now = (ran.of("ask", arm)[0].observed.model_calls[0].reply for ran in (once, more))
        assert then == now


def test_a_fault_is_never_reused_and_an_overflow_is(bench):
    refusal = {
        "error": {"message": "This model's maximum context length is 10 tokens.", "code": "context_length_exceeded"}
    }
    crashed = bench.run(PUPPET, hello, [asking("crash")])
    overflowed = bench.run(PUPPET, lambda body: Http(400, refusal), [asking()])

    assert len(bench.run(PUPPET, hello, [asking()], reuse=str(crashed.path)).seen) == 2
    again = bench.run(PUPPET, hello, [asking()], reuse=str(overflowed.path))
    assert (again.seen, [result.ending for result in again.results]) == ([], ["context"] * 2)


def test_an_id_that_the_family_or_the_model_wrote_is_no_noise(bench):
    one, other = (f"{digit * 8}-1b2c-4d3e-8f40-{digit * 12}" for digit in "12")
    once = bench.run("prompt", hello, [asking(f"Open {one}.")])
    assert len(bench.run("prompt", hello, [asking(f"Open {other}.")], reuse=str(once.path)).seen) == 2

    def invents(id_):
        def script(body):
            request = Request(body)
            return call(request.save(id_)) if "Invent" in request.user and not request.called else say("Done.")

        return script

    def teaching(user):
        ask = {"id": "ask", "role": "eval", "user": "Which?", "checks": [{"reply": {"matches": "."}}]}
        return [family(episodes=[{"id": "tell", "role": "learn", "user": user}, ask])]

    once = bench.run("langgraph", invents(one), teaching("Invent an id."))
    again = bench.run("langgraph", invents(other), teaching("Invent one."), reuse=str(once.path))
    assert paid(again) == {("trial", 0, "tell", "on"), ("trial", 0, "ask", "on")}


def test_conditions_share_what_an_intervention_left_alone(bench, tmp_path):
    (plugin := tmp_path / "hint.py").write_text(
        "from lab.interventions import Intervention\n\n\nclass Hint(Intervention):\n"
        "    async def on_request(self, request):\n"
        "        if 'wants a number' in str(request.messages):\n"
        "            request.add_note('Look it up.')\n"
    )

    ran = bench.run(
        "langgraph", wordy(Agent()), TWO, slots=3, interventions=[str(plugin)], vary="add-one", reuse="self"
    )

    payers = [r.key[1:] for r in ran.results if any(not made.reused for made in r.observed.model_calls)]
    assert {key for key in payers if payers.count(key) > 1} == {
        ("repair-case", 0, "follow-up", a) for a in ("on", "off")
    }
    replies = {(r.key[1:], r.observed.reply) for r in ran.results}
    assert len(replies) == len(ran.results) // 2 + 2
    plain, hinted = (condition["usage"] for condition in ran.report["conditions"])
    assert plain == hinted
    with open_run(str(ran.path)) as run:  # from which `lab compare` knows that calls were shared
        assert sum(bill.spent.reused_calls for bill in bills(run)) == ran.report["reuse"]["calls_reused"]
    assert ran.report["reuse"]["sources"] == {"self": 2 * plain["model_calls"] - len(ran.seen)}


def test_verdicts_are_reused_and_a_new_question_is_asked(bench):
    def script(body):
        if body["model"] != "judge":
            return hello(body)
        return say(json.dumps({"reasoning": f"Reason {next(_NUMBERS)}.", "yes": True}))

    def judged(question, **options):
        checks = [{"judge": {"question": question}}]
        return bench.run("prompt", script, [asking("Hi.", checks)], judge="openai/judge", **options)

    once = judged("Is it polite?")
    again, other = (judged(question, reuse=str(once.path)) for question in ("Is it polite?", "Is it kind?"))

    assert [seen.body["model"] for seen in once.seen].count("judge") == 2
    assert (again.seen, again.report["reuse"]["calls_reused"], figures(again.report)) == ([], 4, figures(once.report))
    assert [seen.body["model"] for seen in other.seen] == ["judge"] * 2


def approves(body):
    return say(json.dumps({"reasoning": "It is.", "yes": True})) if body["model"] == "judge" else hello(body)


def test_a_second_judge_of_the_same_model_is_asked_itself(bench):
    families = [asking("Hi.", [{"judge": {"question": "Is it polite?"}}])]
    once = bench.run("prompt", approves, families, judge="openai/judge")
    again = bench.run("prompt", approves, families, judge="openai/judge", reuse=str(once.path))

    with StandIn(approves) as provider:
        done = bench.lab("rescore", again.path, "--judge", "openai/judge:temperature=0", "--base-url", provider.url)

    assert done.returncode == 0, done.stderr
    assert again.seen == []
    with open_run(str(again.path)) as run:
        verdicts = run.tuples("select judge, count(*), count(reused) from verdicts group by judge order by judge")
    assert [row[1:] for row in verdicts] == [(2, 2), (2, 0)]


def test_a_judge_at_another_address_is_reused_with_a_warning(bench):
    families = [asking("Hi.", [{"judge": {"question": "Is it polite?"}}])]
    once = bench.run("prompt", approves, families, judge="openai/judge")
    with open_run(str(once.path)) as run:
        study = run.study.model_copy(update={"id": "another"}, deep=True)
    study.judges[0].model.url, said = "http://127.0.0.1:1/v1", []

    sources.choose(study, [str(once.path)], said.append)

    assert [text.endswith("the same model at http://127.0.0.1:1/v1.") for text in said] == [True]


def ablating(bench, out, scenarios, *more):
    common = ["--framework", "prompt", "--seeds", 1, "--sandbox", bench.sandbox, "--scenarios", scenarios]
    return bench.lab("ablate", *common, "--out", out, *more)


def as_hosted(path):
    """As if the provider itself had answered."""
    flag = "$.conditions[0].model.own_server"
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("update run set value = json_set(value, ?, json('false')) where key = 'study'", [flag])


def test_offline_needs_no_key_and_shows_where_a_request_differs(bench, tmp_path):
    once = bench.run("prompt", hello, TWO[1:], "gpt")
    offline = ["--model", "gpt", "--reuse", once.path, "--offline"]
    stand_in = ablating(bench, tmp_path / "stand-in.db", TWO[1], *offline)
    as_hosted(once.path)

    same = ablating(bench, tmp_path / "same.db", TWO[1], *offline)
    changed = ablating(bench, tmp_path / "changed.db", edited(tmp_path, "repair-case", "I tell", "we tell"), *offline)

    assert (stand_in.returncode, same.returncode, changed.returncode) == (3, 0, 3), same.stderr
    assert "it called a server at --base-url" in stand_in.stderr
    assert "differs from run-0.db in message 2 (user), at character" in changed.stderr
    assert 'What do I tell them?", and is now "' in changed.stderr
    assert 'What do we tell them?"' in changed.stderr
    assert "OPENAI_API_KEY" in bench.lab("resume", tmp_path / "changed.db").stderr
    assert "--reuse RUN" in ablating(bench, tmp_path / "no.db", TWO[1], "--model", "gpt", "--offline").stderr


def test_it_survives_a_resume_and_a_missing_source_is_not_paid_for_in_silence(bench, tmp_path):
    once, out = bench.run("prompt", hello, TWO[:1], seeds=3), tmp_path / "new" / "again.db"
    with StandIn(hello) as provider:
        began = ablating(bench, out, TWO[0], "--model", SCRIPTED, "--base-url", provider.url, "--reuse", once.path)
        resumed = bench.lab("resume", out, "--seeds", 2)
        moved = once.path.rename(tmp_path / "moved.db")
        refused = bench.lab("resume", out, "--seeds", 3)
        found = bench.lab("resume", out, "--seeds", 3, "--reuse", moved)
        assert (provider.seen, provider.greetings) == ([], [])
        assert bench.lab("resume", out, "--seeds", 4, "--reuse", "none").returncode == 0

    assert [done.returncode for done in (began, resumed, refused, found)] == [0, 0, 2, 0]
    assert "run-0.db, which was moved or removed" in refused.stderr
    assert read_report(out)["reuse"]["calls_paid"] == len(provider.seen) == len(once.seen) / 3
    assert str(tmp_path).encode() not in out.read_bytes()


def test_a_study_file_and_python_take_it_through_ray_from_a_folder_of_namesakes(bench, tmp_path, monkeypatch):
    once = bench.run("prompt", hello, TWO[:1], "gpt")
    as_hosted(once.path)
    keys = {"framework": "prompt", "model": "gpt", "scenarios": TWO[0], "seeds": 1, "reuse": once.path.name}
    (study := tmp_path / "study.yaml").write_text(json.dumps(keys | {"sandbox": bench.sandbox, "out": "again.db"}))
    (tmp_path / "lab").mkdir()
    for name in ("lab/__init__.py", "filelock.py"):
        (tmp_path / name).write_text("raise ImportError('a file of the user was imported')")
    monkeypatch.chdir(tmp_path)

    run = lab.ablate(study, offline=True)

    assert (run.report["status"], run.report["reuse"]["calls_reused"]) == ("complete", len(once.seen))


@pytest.mark.parametrize("old", ["format-1.db", "format-2.db"])
def test_an_old_run_of_the_local_model_is_a_source(bench, tmp_path, old):
    with open_run(source := str(REPO / "tests" / old)) as run:
        (tmp_path / "gate-code.yaml").write_text(run.family("gate-code").document.text)
        calls = sum(len(run.observed(row["id"]).model_calls) for row in run.finished(0, "gate-code", 0).values())

    out = tmp_path / "new.db"
    flags = ["--framework", "langgraph", "--model", "local", "--seeds", 1, "--sandbox", bench.sandbox, "--offline"]
    done = bench.lab("ablate", *flags, "--scenarios", tmp_path / "gate-code.yaml", "--reuse", source, "--out", out)

    assert done.returncode == 0, done.stderr
    assert read_report(out)["reuse"]["sources"] == {old: calls}


def test_a_dry_run_prices_the_cache_where_there_is_one():
    def costs(model):
        done = here("ablate", "--framework", "hermes", "--model", model, "--scenarios", TWO[0], "--dry-run", "--json")
        (condition,) = json.loads(done.stdout)["conditions"]
        return condition, condition["estimate"]

    condition, found = costs("sonnet:price_in=4,price_cached=0,price_out=0")

    calls, first_calls = found["model_calls"], condition["episodes"]
    written = first_calls * found["input_tokens"] / calls + (calls - first_calls) * 250
    assert found["cost_usd_with_cache"] == pytest.approx(written * 5 / 1e6, rel=0.01)
    assert found["cost_usd"] == pytest.approx(found["input_tokens"] * 4 / 1e6, abs=1e-4)
    _, found = costs("openai/gpt-5.4:price_in=4,price_out=0")
    assert found["cost_usd_with_cache"] == found["cost_usd"]
