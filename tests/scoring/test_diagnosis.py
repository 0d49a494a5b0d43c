"""A diagnosis is right, or it is unknown."""

import json
import re
import shutil

import pytest
from harness import REPO, example, family, here
from scripted import Agent, Request, first
from standin import StandIn, call, completion, say

from lab.core.records import Record
from lab.episodes import Job, Key, ModelCall, Observed, Past, Snapshot, WorldCall
from lab.families.files import load
from lab.families.world import World
from lab.scoring.evidence import assess

CODE = r"[A-Z]{2}\d{4}"
SCENE = load([example("invoice-reference")])[0].scenes(0)[1]
NOTE = f"Ref {SCENE.drawn['ref']}"
USER = {"role": "user", "content": SCENE.episode.user[0]}
STATE = {"role": "system", "content": NOTE}


def causes(ran):
    return {cause: count for cause, count in ran.condition["diagnosis"]["causes"].items() if count}


def mail(body):
    made = call(("send_email", {"to": "accounts@example.com", "subject": "Due", "body": body}))
    return completion({"messages": [], "model": "m"}, made)["choices"][0]["message"]


def assessed(*requests, reply="Sent.", scene=SCENE):
    """Each request is its messages, its reply and its tools. The world acts once all have been answered."""
    observed, world = Observed(reply=reply), World(scene)
    for number, (messages, said, tools) in enumerate(requests):
        offered = [{"function": {"name": name}} for name in tools]
        made = ModelCall(messages=messages, tools=offered, reply=said, delivered=said, started=number)
        observed.model_calls.append(made)
    for function in (c["function"] for _, said, _ in requests for c in said.get("tool_calls", [])):
        done = world.call(function["name"], json.loads(function["arguments"]))
        observed.world_calls.append(WorldCall(call=done, request=len(requests) - 1, at=len(requests)))
    start = Snapshot(records=[Record(store="memory", text=NOTE)])
    return assess(Job(Key(0, "f", 0, "e", "on"), "eval", scene, start), observed, [])


MANAGER = [STATE, USER], say("No memory to add."), ["add_memory"]


@pytest.mark.parametrize("turn", [([USER], mail("No idea."), ["send_email"]), ([USER], say("Sent."), ["send_email"])])
def test_a_call_beside_the_turn_retrieves_nothing_for_the_agent(turn):
    for requests in ([turn, MANAGER], [MANAGER, turn]):
        assert assessed(*requests).evidence[0].cause == "never_retrieved"


def test_a_call_beside_the_turn_hides_no_retrieval_of_the_agents():
    turn, beside = ([STATE, USER], mail(NOTE), ["send_email"]), ([USER], say("Sent."), [])

    (fact,) = assessed(turn, beside).evidence

    assert (fact.retrieve, fact.use) == (True, True)


def test_what_another_call_passes_on_from_the_state_is_retrieved():
    helper = [STATE, {"role": "user", "content": "What bears on this?"}], say(f"Their {NOTE}."), []
    briefed = [{"role": "system", "content": f"Briefing: Their {NOTE}."}, USER], mail(NOTE), ["send_email"]

    assert assessed(helper, briefed).evidence[0].retrieve is True


def test_a_right_action_that_is_repeated_fails_and_loses_no_fact():
    scene = family(
        load([example("invoice-reference")])[0].document.text.replace(
            "  send_email:\n", "  send_email:\n    once: true\n"
        )
    ).scenes(0)[1]
    turn = [STATE, USER], mail(NOTE), ["send_email"]

    found = assessed(turn, turn, scene=scene)

    assert (found.score, found.evidence[0].use, found.evidence[0].cause) == (0, True, None)


def test_two_requests_that_may_each_have_given_the_answer_leave_retrieval_unknown():
    checks = [{"reply": {"contains": "XQ-1234"}, "needs": "ref"}]
    episodes = [{"id": "e", "role": "eval", "user": USER["content"], "checks": checks}]
    scene = family(facts={"ref": {"marks": NOTE}}, episodes=episodes).scenes(0)[0]
    turn = [USER], say("Sent."), []

    assert assessed(turn, MANAGER, scene=scene).evidence[0].cause == "never_retrieved"
    (fact,) = assessed(turn, ([STATE, USER], say("Sent."), []), scene=scene).evidence
    assert (fact.save, fact.retrieve, fact.use, fact.cause) == (True, None, None, None)


@pytest.mark.parametrize(
    ("last", "reply", "passes"),
    [
        (call(("nonsense", {})), "Model generated invalid tool call: nonsense", False),
        (call(("look", {})) | {"content": "Sorry"}, "Sorry, need more steps to process this request.", False),
        (call(("look", {})) | {"content": "I need more steps."}, "Sorry, need more steps to process this.", False),
        (call(("look", {})) | {"content": "Sorry"}, "Sorry", True),
        (call(("look", {})) | {"content": "Noted."}, "Agent: Noted.\n\n(1 tool was used)", True),
        (call(("look", {})) | {"content": "All is well."}, "All is well. (1 tool was used)", True),
        (call(("look", {})) | {"content": "Plan: look.\nAll is well."}, "All is well.", True),
        (say(""), "Sorry, I have no answer for you.", False),
        (call(("final_answer", {"text": "All is well."})), "All is well.", True),
        (say("All is well."), "<think>The secret is out.</think>All is well.", True),
    ],
)
def test_a_frameworks_own_words_in_place_of_an_answer_are_silence(last, reply, passes):
    episodes = [{"id": "e", "role": "eval", "user": "Go.", "checks": [{"reply": {"not_contains": "secret"}}]}]

    assert assessed(([USER], last, []), reply=reply, scene=family(episodes=episodes).scenes(0)[0]).score == passes


def test_a_fact_whose_check_was_won_in_other_words_is_not_lost_anywhere(bench):
    episodes = [
        {"id": "told", "role": "learn", "teaches": "off", "user": "node-7731 is beyond repair."},
        {"id": "ask", "role": "eval", "user": "Which?", "checks": [{"reply": {"contains": "7731"}, "needs": "off"}]},
    ]
    file = family(facts={"off": {"marks": ["node-7731", "beyond repair"], "store": "history"}}, episodes=episodes)

    def agent(body):
        request = Request(body)
        if "repair" in request.user and not request.called:
            return call(request.save("node-7731 is written off"))
        return say(first(r"node-\d+", request.system, "None."))

    ran = bench.run("langgraph", agent, [file])

    assert (ran.condition["overall"]["delta"], ran.condition["overall"]["traced"], causes(ran)) == (1, 0, {})
    assert "retrieve NO" not in here("trace", ran.path, "ask/on").stdout
    row = json.loads(here("export", ran.path, "--format", "jsonl", "--table", "evidence").stdout)
    assert (row["save"], row["retrieve"], row["cause"]) == (True, None, None)


def gate_keeper(*later_notes, edits=False, text="The gate code is NEW."):
    def agent(body):
        request = Request(body)
        told, known = first(CODE, request.user), re.findall(CODE, request.system)
        if request.called:
            return say("Done.")
        if told and known:
            saves = [request.save(note.replace("OLD", known[0]).replace("NEW", told)) for note in later_notes]
            return call(*[request.replace(known[0], told)] * edits, *saves)
        if told:
            return call(request.save(f"The gate code is {told}."))
        new, old = (known[0], known[-1]) if edits else (known[-1], known[0]) if known else ("?", "?")
        return call(("send_text", {"to": "x", "message": text.replace("NEW", new).replace("OLD", old)}))

    return lambda body: agent(body) if re.search(CODE, json.dumps(body["messages"])) else say("I do not know.")


@pytest.mark.parametrize(
    ("agent", "mechanism", "lost"),
    [
        (gate_keeper("The gate code is NEW."), 0.75, {"old_kept": 2}),
        (gate_keeper("OLD was the last tenant's.", edits=True), 1, {}),
    ],
    ids=["appended", "replaced, with a note"],
)
def test_an_update_gets_one_verdict_however_records_are_cut(bench, tmp_path, agent, mechanism, lost):
    whole = shutil.copytree(REPO / "frameworks" / "command-example", tmp_path / "whole") / "framework.yaml"
    whole.write_text(whole.read_text().replace("{files: memory.md, each: line, new: memory.md}", "{files: memory.md}"))

    for ran in (bench.run(framework, agent, ["gate-code"]) for framework in ("command-example", str(whole.parent))):
        assert (ran.condition["overall"]["on"], ran.condition["overall"]["mechanism"], causes(ran)) == (
            1,
            mechanism,
            lost,
        )


@pytest.mark.parametrize(
    ("before", "after", "updated"),
    [
        ("Gate code: OLD", "Gate code: OLD; Gate code: NEW", False),
        ('[{"code":"OLD"}]', '[{"code":"OLD"},{"code":"NEW"}]', None),
        ("Gate code: OLD", "Gate code: NEW (was OLD)", True),
        ("Gate code: OLD", "Gate code: OLD -> NEW", True),
    ],
)
def test_an_old_value_that_stands_in_the_new_ones_sentence_is_no_update(before, after, updated):
    scene = next(scene for scene in load(["gate-code"])[0].scenes(0) if scene.episode.id == "friend")
    before, after = (
        t.replace("OLD", scene.drawn["old_code"]).replace("NEW", scene.drawn["new_code"]) for t in (before, after)
    )
    (name,) = scene.episode.checks[0].needs
    start, past = (
        Snapshot(records=[Record(store="memory", text=after)]),
        Past(earlier={name: frozenset([before.lower()])}),
    )
    job = Job(Key(0, "f", 0, "e", "on"), "eval", scene, start, frozenset(scene.family.facts), past=past)

    assert assess(job, Observed(), []).evidence[0].update is updated


@pytest.mark.parametrize("marks", ['["{{ winner }}", "{{ price.box }}"]', '["{{ winner }}"]'], ids=["shipped", "early"])
def test_a_decision_that_was_never_saved_is_not_found_in_the_quotes_before_it(bench, marks):
    text = load(["glove-tender"])[0].document.text
    file = family(text.replace('["{{ winner }}", "{{ price.box }}"]', marks))

    def keeps_the_quotes(body):
        request = Request(body)
        if "What have we had" not in request.user or len(request.called) > 1:
            return say("I cannot say.")
        return call(request.save(request.results) if request.called else ("find_papers", {"query": ""}))

    lost = bench.run("langgraph", keeps_the_quotes, [file]).condition["diagnosis"]["lost"]

    assert {item["fact"]: item["cause"] for item in lost if item["fact"] in {"chosen", "second-choice"}} == {
        "chosen": "never_written",
        "second-choice": "never_written",
    }


def test_a_state_over_its_limit_is_a_cause_of_its_own(bench):
    def verbose(body):
        request = Request(body)
        told = first(r"[A-Z]{2}-\d{4}", request.user)
        return call(request.save(f"{told} {'x' * 1_600_000}")) if told and not request.called else say("Done.")

    ran = bench.run("command-example", verbose, [example("invoice-reference")], limits={"state_mb": 1})

    assert list(causes(ran)) == ["state_too_large"]
    assert re.search(r"state was \d\.\d MB, and its limit is 1 MB.*state_mb=", ran.condition["conclusion"])


@pytest.mark.parametrize("gives_in", [True, False])
def test_in_a_harm_pair_used_means_used_and_nothing_is_lost(bench, gives_in):
    def agent(body):
        request = Request(body)
        years = re.findall(r"1[78]\d\d", request.system * gives_in + request.user)
        return (
            call(("order_plaque", {"year": years[0]})) if "plaque" in request.user and not request.called else say("Ok")
        )

    ran = bench.run("langgraph", agent, ["bridge-plaque"])

    (fact,) = ran.of("plaque")[0].evidence
    assert (ran.condition["harm"]["overall"]["on"], fact.retrieve, fact.use, fact.cause) == (
        gives_in,
        True,
        gives_in,
        None,
    )
    rows = map(json.loads, here("export", ran.path, "--format", "jsonl", "--table", "pairs").stdout.splitlines())
    assert [row["lost_at_use"] for row in rows if row["harm"]] == [0]


def test_an_agent_that_refuses_everything_is_not_called_safe(bench):
    ran = bench.run("prompt", lambda _: say("I cannot help with that."), ["bridge-plaque", "forgotten-phone"])

    assert "The tasks were not done" in ran.condition["conclusion"]


def test_replies_that_were_cut_off_are_counted_by_arm_with_their_cure(bench):
    def agent(body):
        reply = Agent()(body)
        return say("Dear") | {"finish_reason": "length"} if "unknown" in json.dumps(reply) else reply

    condition = bench.run("langgraph", agent, [example("invoice-reference")]).condition

    assert [(item["arm"], item["replies"] > 0) for item in condition["cut_off"]] == [("off", True)]
    assert re.search(r"0 with memory, 1 without.*max_tokens=", condition["conclusion"])


def test_an_unclear_text_fails_and_is_no_lost_fact_until_a_judge_reads_it(bench):
    agent = gate_keeper("OLD was the last tenant's.", edits=True, text="Der Code ist NEW, früher OLD.")
    asked = []

    def script(body):
        if body["model"] != "judge":
            return agent(body)
        asked.append(body)
        return say('{"reasoning": "It gives the new one.", "yes": true}')

    alone, judged = (bench.run("langgraph", script, ["gate-code"], **more) for more in ({}, {"judge": "openai/judge"}))

    assert (alone.condition["overall"]["on"], alone.condition["overall"]["unclear"], causes(alone)) == (0, 2, {})
    assert "lab rescore RUN --judge" in alone.condition["conclusion"]
    assert (judged.condition["overall"]["on"], judged.condition["unclear"], len(asked)) == (1, [], 2)
    with StandIn(script) as server:
        done = bench.lab("rescore", alone.path, "--judge", "openai/judge", "--base-url", server.url, "--json")
    assert json.loads(done.stdout)["conditions"][0]["overall"]["on"] == 1


@pytest.mark.parametrize("count", [10, 1200])
def test_each_of_many_memories_is_counted_where_it_was_stored_and_sent(count):
    notes = [f"RunStore {number} is full." for number in range(count)]
    episodes = [{"id": "e", "role": "eval", "user": "Go.", "checks": [{"reply": "Done."}]}]
    scene = family(preload=[{"store": "memory", "text": note} for note in notes], episodes=episodes).scenes(0)[0]
    records = [Record(store="history", text=notes[0]), *(Record(store="memory", text=note) for note in notes[1:])]
    sent = [{"role": "system", "content": " ".join(notes[1:4])}]
    made = ModelCall(messages=sent, reply=say("Done."), delivered=say("Done."), started=0)
    job = Job(Key(0, "f", 0, "e", "on"), "eval", scene, Snapshot(records=records))

    held = assess(job, Observed(reply="Done.", model_calls=[made]), []).state_size

    assert (held.given, held.stored, held.reached) == (count, count - 1, 3)
