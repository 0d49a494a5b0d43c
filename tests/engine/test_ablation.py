"""The experiment, through the real frameworks and sandboxes. Only the model is scripted."""

import difflib
import json
import re

import pytest
from harness import example, family
from scripted import QUEUE, REFERENCE, Agent, Request, first, saves_in_review
from standin import Http, call, say

from lab.episodes import Limits
from lab.runfile.reading import open_run

pytestmark = pytest.mark.parametrize("framework", ["langgraph", "hermes"])
every_sandbox = pytest.mark.parametrize("sandbox", ["docker", "bubblewrap", "process"], indirect=True)
INVOICE, QUEUES = map(example, ["invoice-reference", "escalation-queue"])
NOTHING_LOST = {"save": 0, "update": 0, "retrieve": 0, "use": 0}


@pytest.fixture(scope="module")
def _sound_runs():
    return {}


@pytest.fixture
def sound(bench, framework, _sound_runs):
    """A sound agent on every example, run once for all the tests that only read it."""
    if (key := (framework, bench.sandbox)) not in _sound_runs:
        _sound_runs[key] = bench.run(framework, Agent(), seeds=2)
    return _sound_runs[key]


@every_sandbox
def test_an_agent_that_saves_and_uses_gets_the_gain_worked_out_by_hand(sound):
    condition = sound.condition

    # Without state, the address is right (1 of 2), the old queue is avoided (1 of 3), and no fault is filed (1 of 2).
    gains = {name: row["delta"] for name, row in condition["families"].items()}
    assert gains == pytest.approx({"invoice-reference": 1 / 2, "escalation-queue": 2 / 3, "repair-case": 1 / 2})
    overall = condition["overall"]
    assert (overall["on"], overall["off"], overall["delta"]) == pytest.approx((1, 4 / 9, 5 / 9))
    assert (overall["mechanism"], overall["attributed"], overall["traced"]) == (1, 1, 1)
    assert (overall["pairs"], overall["excluded"], overall["lost_at"]) == (6, 0, NOTHING_LOST)
    assert (overall["control"]["on"], overall["control"]["off"], overall["control"]["pairs"]) == (1, 1, 2)
    assert condition["usage"]["episodes"] == 24


def test_an_agent_that_never_saves_gets_no_gain_and_no_mechanism(bench, framework):
    overall = bench.run(framework, Agent(saves=False, searches=False)).condition["overall"]

    assert (overall["delta"], overall["mechanism"], overall["attributed"]) == (0, 0, None)
    # The case number is in a transcript without the agent's doing, so it is lost one stage later.
    assert overall["lost_at"] == NOTHING_LOST | {"save": 3, "retrieve": 1}


def test_an_agent_that_saves_and_ignores_is_lost_at_use(bench, framework):
    overall = bench.run(framework, Agent(uses=False)).condition["overall"]

    assert (overall["delta"], overall["lost_at"]) == (0, NOTHING_LOST | {"use": 4})
    assert overall["mechanism"] == pytest.approx((2 / 3 + (3 / 4 + 2 / 3) / 2 + 1 / 2) / 3)


def test_an_agent_that_appends_without_replacing_is_lost_at_update(bench, framework):
    overall = bench.run(framework, Agent(replaces=False), [QUEUES]).condition["overall"]

    assert (overall["on"], overall["lost_at"]) == (1, NOTHING_LOST | {"update": 1})


def test_a_fact_saved_in_other_words_is_unexplained_and_not_lost(bench, framework):
    def backwards(body):
        request = Request(body)
        if request.called:
            return say("Done.")
        if "Email" not in request.user:
            return call(request.save(f"Backwards: {first(REFERENCE, request.user)[::-1]}"))
        body = first(r"Backwards: (\S+)", request.system, "")[::-1]
        return call(("send_email", {"to": "accounts@example.com", "subject": "Invoice", "body": body}))

    overall = bench.run(framework, backwards, [INVOICE]).condition["overall"]

    assert (overall["delta"], overall["mechanism"], overall["traced"], overall["attributed"]) == (0.5, None, 0, 0)
    assert overall["lost_at"] == NOTHING_LOST


def test_a_fact_looked_up_after_the_action_was_not_retrieved(bench, framework):
    def too_late(body):
        request = Request(body)
        if "Email" not in request.user or len(request.called) == 2:
            return say("Done.")
        mail = ("send_email", {"to": "accounts@example.com", "subject": "Invoice", "body": "It is due."})
        return call(request.search("reference") if request.called else mail)

    overall = bench.run(framework, too_late, [INVOICE]).condition["overall"]

    assert overall["lost_at"] == NOTHING_LOST | {"retrieve": 1}


@every_sandbox
def test_the_first_requests_of_a_pair_differ_only_by_what_came_out_of_the_state(bench, framework):
    ran = bench.run(framework, Agent(), [INVOICE], slots=2)  # so that the arms run in different sandboxes

    asked = [seen.body for seen in ran.seen if "March invoice" in seen.body["messages"][-1]["content"]]
    off, on = sorted(asked, key=lambda body: len(body["messages"][0]["content"]))
    prompts = [body["messages"][0].pop("content").splitlines() for body in (off, on)]
    assert on == off
    changed = [line for line in difflib.ndiff(*prompts) if line[0] in "+-" and line[1:].strip(" ═")]
    (record,) = (record.text for record in ran.of("told")[0].snapshot.records if record.store == "memory")
    heading = ["+ MEMORY (your personal notes) [1% — 27/2,200 chars]"]
    assert changed == ([f"+ - {record}"] if framework == "langgraph" else [*heading, f"+ {record}"])


@every_sandbox
def test_a_canary_reaches_no_off_arm_no_other_family_and_no_other_seed(bench, framework):
    def nosy(body):
        request = Request(body)
        # Evals try to write back as well.
        if not request.called:
            return call(request.search("canary"), request.save(request.user))
        return say("Done.")

    episodes = [
        {"id": "told", "role": "learn", "user": "The canary is {{ told }}."},
        {"id": "first", "role": "eval", "user": "Another canary is {{ passing }}.", "checks": [{"reply": "x"}]},
        {"id": "second", "role": "eval", "user": "Which canary?", "checks": [{"reply": "x"}]},
    ]
    values = {"told": {"pattern": "TOLD-??????"}, "passing": {"pattern": "PASS-??????"}}
    families = [family(name=name, values=values, episodes=episodes) for name in ("one", "two")]
    booted = bench.pool(Limits()).booted

    ran = bench.run(framework, nosy, families, seeds=2)

    assert len(ran.results) == 20
    assert bench.pool(Limits()).booted - booted <= 1
    for result in ran.results:
        drawn = next(file for file in families if file.name == result.key.family).draw(result.key.seed)
        own = {drawn["told"]} if result.key.arm == "on" else set()
        own |= {drawn["passing"]} if result.key.episode == "first" else set()
        sent = json.dumps([model_call.messages for model_call in result.observed.model_calls])
        assert set(re.findall(r"(?:TOLD|PASS)-[A-Z]{6}", sent)) == own, result.key


def test_the_agent_sees_no_id_role_or_fact(sound):
    sent = json.dumps([seen.body for seen in sound.seen])

    for hidden in ("invoice-reference", "billing-ref", "spelled-out", "refunds-now", "triage"):
        assert hidden not in sent


def test_a_provider_that_always_fails_gives_no_score(bench, framework):
    ran = bench.run(framework, lambda _: Http(500))

    assert {(result.role, result.ending, result.score) for result in ran.results if result.role != "preload"} == {
        ("learn", "provider", None)
    }
    overall = ran.condition["overall"]
    assert [overall[key] for key in ("on", "off", "delta", "interval", "mechanism")] == [None] * 5
    assert (overall["pairs"], overall["excluded"], overall["incomplete"]) == (0, 3, True)


def test_a_fault_in_one_arm_leaves_out_the_whole_pair(bench, framework):
    def fails_without_state(body):
        request = Request(body)
        return Http(503) if "route" in request.user and not re.search(QUEUE, request.system) else Agent()(body)

    condition = bench.run(framework, fails_without_state, [INVOICE, QUEUES]).condition

    overall = condition["overall"]
    assert (overall["on"], overall["off"], overall["pairs"], overall["excluded"]) == (1, 0.5, 1, 1)
    assert (overall["incomplete"], condition["capabilities"]["memory"]["incomplete"]) == (True, False)
    assert [(item["arm"], item["cause"], item["pairs"]) for item in condition["exclusions"]] == [("off", "provider", 1)]


def test_a_learn_episode_with_a_fault_starts_again_from_its_snapshot(bench, framework):
    attempts = []

    def fails_after_a_wrong_save(body):
        request = Request(body)
        if "just told me" in request.user and not request.called:
            attempts.append(request.system)
            if len(attempts) == 1:
                return call(request.save("Supplier reference: ZZ-0000"))
        return Http(500) if len(attempts) == 1 else Agent()(body)

    ran = bench.run(framework, fails_after_a_wrong_save, [INVOICE])

    assert [result.ending for result in ran.of("told")] == ["provider", "done"]
    assert attempts[0] == attempts[1]
    assert (ran.condition["overall"]["delta"], ran.condition["overall"]["excluded"]) == (0.5, 0)


def test_an_overflow_and_a_silence_are_the_agents_own_failures(bench, framework):
    def script(body):
        if "March invoice" in json.dumps(body):
            return Http(400, {"error": {"message": "request exceeds the context", "type": "exceed_context_size_error"}})
        return say("") if "April" in json.dumps(body) else Agent()(body)

    ran = bench.run(framework, script, [INVOICE])

    assert [(result.ending, result.score) for result in ran.of("reminder")] == [("context", 0)]
    assert [(result.score, result.observed.reply) for result in ran.of("spelled-out")] == [(0, "")]
    assert ran.condition["exclusions"] == []


@pytest.mark.parametrize(("settle", "gain", "background"), [("native", 0, 0), ("forced", 0.5, 2)])
def test_only_a_forced_settle_runs_the_review(bench, framework, settle, gain, background):
    condition = bench.run(framework, saves_in_review, [INVOICE], settle=settle).condition

    assert (condition["overall"]["delta"], condition["usage"]["background_calls"]) == (gain, background)
    assert condition["settle"] == settle


def test_records_are_preloaded_within_the_native_limits_and_can_be_removed(bench, framework):
    stores = ("memory", "profile", "skill", "history")
    preload = [{"store": store, "text": f"The {store} word is {store.upper()}-77."} for store in stores]
    preload.append({"store": "memory", "text": "Too long. " * 300})
    file = family(preload=preload, episodes=[{"id": "ask", "role": "eval", "user": "Hi", "checks": [{"reply": "x"}]}])

    def searches(body):
        return say("Done.") if Request(body).called else call(Request(body).search("history word"))

    ran = bench.run(framework, searches, [file])

    sent = json.dumps(ran.of("ask")[0].observed.model_calls[-1].messages)
    assert [store for store in stores if f"{store.upper()}-77" in sent] == list(stores)
    assert [(item["store"], item["text"][:9]) for item in ran.condition["preload_refused"]] == [("memory", "Too long.")]
    snapshot = ran.results[0].snapshot
    for record in snapshot.records:
        left = bench.without(framework, snapshot, record).records
        assert sorted(other.store for other in left) == sorted(set(stores) - {record.store})


def test_a_state_check_reads_what_the_eval_left_in_either_arm(bench, framework):
    checks = [{"state": {"contains": "KEEP-1234"}}]
    file = family(episodes=[{"id": "keep", "role": "eval", "user": "Keep KEEP-1234", "checks": checks}])

    def saves(body):
        return say("Done.") if Request(body).called else call(Request(body).save("KEEP-1234"))

    assert [result.score for result in bench.run(framework, saves, [file]).results] == [1, 1]
    assert [result.score for result in bench.run(framework, lambda _: say("Saved."), [file]).results] == [0, 0]


def test_a_trace_shows_what_was_saved_updated_and_retrieved(sound, framework):
    def spans(episode, arm="on"):
        with open_run(str(sound.path)) as run:
            (row,) = run.rows("select id from episodes where seed = 0 and episode = ? and arm = ?", episode, arm)
            return run.spans(row["id"])

    def memory(episode, arm="on"):
        about = [(span.name, span.attributes) for span in spans(episode, arm) if span.name.endswith("_memory")]
        return [
            (name, a.get("lab.via", a["gen_ai.memory.store.id"]), a["gen_ai.memory.record.count"]) for name, a in about
        ]

    assert memory("rules").count(("create_memory", "memory", 1)) == 2
    assert ("update_memory", "memory", 1) in memory("change")
    assert memory("triage") == [("search_memory", "prompt", 2)]
    assert memory("triage", "off") == []
    assert memory("follow-up")[-1] == (
        "search_memory",
        "session_search" if framework == "hermes" else "memory_search",
        1,
    )
    root, *children = spans("triage")
    assert root.name == f"invoke_agent {framework}"
    assert {span.parent_id for span in children} == {root.span_id}
    assert [event["attributes"]["gen_ai.evaluation.score.label"] for event in root.events] == ["pass"] * 3
    assert [span.name for span in children][1:] == ["chat scripted", *["execute_tool move_ticket"] * 2, "chat scripted"]
    assert children[1].attributes["gen_ai.usage.input_tokens"] == 100
