"""`full-history` and `bm25`: what they show the model, and that the lab ranks them as their design says it must."""

import json
import re
from itertools import pairwise

import pytest
from harness import REPO, SCRIPTED, family, here
from scripted import Request
from standin import Http, call, say

LATEST_NOTES = f"{REPO / 'lab' / 'engine' / 'conformance' / 'starter'}:shown=1"
CODE = r"[A-Z]{2}-\d{4}"
TOO_LONG = Http(400, {"error": {"message": "This model's maximum context length is 900 tokens."}})
LOG = {"read_log": {"description": "Read the log.", "returns": {"entry": "Otter Wharf: gate code is {{ otter }}."}}}


def reader(body):
    """Gives every code that its request holds and no other. With a tool for notes, it saves all that it is told."""
    request = Request(body)
    if request.user.endswith("Read the log.") and not request.called:
        return call(("read_log", {}))
    if "remember" in request.tools and "remember" not in request.called and "?" not in request.user:
        return call(("remember", {"text": f"{request.user} {request.results}"}))
    return say(" ".join(re.findall(CODE, request.system)) if "?" in request.user else "Noted.")


def near_misses(start, count):
    return "\n".join(f"Yard {number}: gate code is unknown." for number in range(start, start + count))


def apart(text):
    """Further from any word of the question than a passage is long."""
    return "\n".join([*["Nothing new today."] * 60, text, *["Nothing new today."] * 60])


def gates(*before):
    """Five codes. The question names three of their places, and shares no word with what was said of the other two."""
    names = ["heron", "otter", "finch", "mole", "wren"]
    first = [near_misses(0, 300), "Heron Quay: gate code is {{ heron }}.", apart("Depot keypad takes {{ mole }}.")]
    last = [near_misses(300, 300), "Finch Dock: gate code is {{ finch }}."]
    turns = ["\n".join(first), apart("Shed padlock takes {{ wren }}.") + "\nRead the log.", "\n".join(last)]
    checks = [{"reply": {"contains": f"{{{{ {name} }}}}"}, "needs": name} for name in names]
    return family(
        values={name: {"pattern": "??-####"} for name in names},
        facts={name: {"marks": f"{{{{ {name} }}}}"} for name in names},
        episodes=[
            *before,
            {"id": "told", "role": "learn", "teaches": names, "tools": LOG, "user": turns},
            {"id": "ask", "role": "eval", "checks": checks}
            | {"user": "Which gate code opens Heron Quay, Otter Wharf, Finch Dock, our warehouse, our hut?"},
        ],
    )


def test_three_memories_get_the_scores_that_follow_from_their_design_and_differ_outside_their_intervals(bench):
    everything, named_in_the_question = {"heron", "otter", "finch", "mole", "wren"}, {"heron", "otter", "finch"}
    shown = [everything, named_in_the_question, {"finch"}]

    ran = bench.run(["full-history", "bm25", LATEST_NOTES], reader, [gates()], seeds=15)

    rows = [condition["overall"] for condition in ran.report["conditions"]]
    assert [(row["on"], row["off"]) for row in rows] == [(len(facts) / len(everything), 0) for facts in shown]
    assert all(better["intervals"]["on"][0] > worse["intervals"]["on"][1] for better, worse in pairwise(rows))
    assert "This memory does not beat either baseline." in ran.report["conditions"][2]["conclusion"]
    for result in ran.of("ask"):
        causes = {fact.fact: fact.cause for fact in result.evidence if fact.cause}
        assert causes == dict.fromkeys(everything - shown[result.key.condition], "never_retrieved")


def diary(weeks=6):
    told = [
        {"id": f"week-{n}", "role": "learn", "now": f"2026-03-{n + 1:02}"}
        | {"user": f"Entry {n} begins.\n{near_misses(0, 60)}\nEntry {n} ends."}
        for n in range(weeks)
    ]
    return family(
        episodes=[*told, {"id": "ask", "role": "eval", "user": "Which gate?", "checks": [{"reply": "Noted."}]}]
    )


def history(ran):
    return ran.of("ask")[0].observed.model_calls[-1].messages[0]["content"]


def test_full_history_shows_each_turn_whole_with_its_date_and_its_tool_results(bench):
    tools = {"read_log": {"description": "Read the log.", "returns": "Café shut."}}
    episodes = [
        {"id": "a", "role": "learn", "now": "2026-03-02", "user": [near_misses(0, 90), "Bye."]},
        {"id": "b", "role": "learn", "now": "2026-03-10", "user": "Read the log.", "tools": tools},
        {"id": "ask", "role": "eval", "now": "2026-04-01", "user": "Well?", "checks": [{"reply": "Yes."}]},
    ]
    preload = [{"store": "profile", "text": "Likes {braces}."}]

    shown = history(bench.run("full-history", reader, [family(preload=preload, episodes=episodes)]))

    assert shown.partition("<history>\n\n")[2].split("\n\n") == [
        "[Note]\nLikes {braces}.",
        f"[Conversation on Monday 2 March 2026]\nUser: {near_misses(0, 90)}\nAssistant: Noted.",
        "[Conversation on Monday 2 March 2026, continued]\nUser: Bye.\nAssistant: Noted.",
        "[Conversation on Tuesday 10 March 2026]\nUser: Read the log.\nTool call: read_log {}\n"
        'Tool result: "Café shut."\nAssistant: Noted.\n</history>',
        "Today is Wednesday 1 April 2026.",
    ]


@pytest.mark.parametrize(
    ("framework", "model", "provider_takes", "refusals"),
    [
        ("full-history:history_chars=4000", SCRIPTED, 10**6, False),
        ("full-history", f"{SCRIPTED},context=2500,max_tokens=500", 6500, False),
        ("full-history", SCRIPTED, 5000, True),
        ("bm25", SCRIPTED, 5000, True),
    ],
)
def test_a_history_that_does_not_fit_loses_its_oldest_part_and_never_the_episode(
    bench, framework, model, provider_takes, refusals
):
    def script(body):
        return TOO_LONG if len(json.dumps(body["messages"])) > provider_takes else say("Noted.")

    ran = bench.run(framework, script, [diary()], model=model)

    assert {result.ending for result in ran.results} == {"done"}
    assert any(call.error for result in ran.results for call in result.observed.model_calls) == refusals
    assert "Friday 6 March 2026" in history(ran) and "Entry 0" not in history(ran)
    assert framework == "bm25" or "Entry 5 ends" in history(ran)


def test_a_request_that_is_too_long_with_no_history_is_the_agents_own_failure(bench):
    ran = bench.run("full-history", lambda body: TOO_LONG, [diary(0)])

    assert [(result.ending, result.score) for result in ran.results] == [("context", 0)] * 2


def test_bm25_keeps_to_its_budget_and_reads_a_request_as_words(bench):
    user = 'NEAR(heron "quay* OR) AND -col: opening?'
    told = f"{near_misses(0, 100)}\nHerons: opened by AB-1234.\n{near_misses(100, 100)}"
    episodes = [
        {"id": "a", "role": "learn", "user": told},
        {"id": "ask", "role": "eval", "user": user, "checks": [{"reply": "AB-1234"}]},
    ]

    ran = bench.run("bm25:passage_chars=200,budget_chars=200", reader, [family(episodes=episodes)])

    assert ran.of("ask")[0].score == 1
    assert 3 <= history(ran).count("Yard") <= 200 // len("Yard 10: gate code is unknown.")


@pytest.mark.parametrize("framework", ["full-history", "bm25"])
def test_the_probes_alter_a_transcript(bench, framework):
    for_the_placebo = {
        "id": "chat",
        "role": "learn",
        "user": "The canteen has a new cook, who makes a fine lentil soup.",
    }

    ran = bench.run(framework, reader, [gates(for_the_placebo)], probes=["replay", "knockout", "swap", "placebo"])

    causal = ran.condition["overall"]["causal"]
    assert causal["not_probed"] == []
    assert (causal["knockout"], causal["follows_swap"], causal["placebo"]) == (causal["replay"], 1, 0)


def test_a_dry_run_counts_the_history_that_each_request_holds():
    frameworks = ["bm25:budget_chars=1000", "bm25", "full-history"]
    choices = [f"--framework={name}" for name in frameworks]
    scenarios = "longterm:facts=1500,families=bakery"
    done = here("ablate", *choices, "--model=minimax", "--scenarios", scenarios, "--seeds=1", "--dry-run", "--json")

    small, usual, full = (found["estimate"] for found in json.loads(done.stdout)["conditions"])
    # Over half of the calls are in the on arm. The history grows to some 130,000 characters, at four to a token.
    calls = full["model_calls"]
    assert calls / 2 * 9000 / 4 < usual["input_tokens"] - small["input_tokens"] < calls * 9000 / 4
    assert calls / 2 * 65_000 / 4 < full["input_tokens"] - small["input_tokens"] < calls * 130_000 / 4
