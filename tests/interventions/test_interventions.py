"""The five interventions on both frameworks. Each scripted model has one weakness, and reacts only to its request."""

import json
import re

import pytest
from harness import example, family
from scripted import REFERENCE, Agent, Request, first
from standin import call, say

pytestmark = pytest.mark.parametrize("framework", ["langgraph", "hermes"])
INVOICE, QUEUES, REPAIR = map(example, ["invoice-reference", "escalation-queue", "repair-case"])
FIVE = ["consultation-gate", "typed-rendering", "skill-routing", "retrieval-gating", "sync-closeout"]
CODE = r"[A-Z]{4}-\d{4}"


def without_and_with(bench, framework, script, families, name):
    """For the plain framework and then with the intervention: the on-arm score, and where facts were lost."""
    ran = bench.run(framework, script, families, interventions=[name], vary="add-one")
    rows = [condition["overall"] for condition in ran.report["conditions"]]
    assert rows[0]["off"] == rows[1]["off"]
    assert ran.report["conditions"][1]["activity"][name]["fired"] > 0
    return [(row["on"], {stage: count for stage, count in row["lost_at"].items() if count}) for row in rows], ran


def asking(told, asked, needs, now="2026-04-01", **keys):
    """Each of `told` is a learn episode. The reply to `asked` must be the mark of the fact `needs`."""
    episodes = [{"id": f"told-{number}", "role": "learn", "user": text} for number, text in enumerate(told)]
    checks = [{"reply": keys["facts"][needs]["marks"], "needs": needs}]
    return [
        family(episodes=[*episodes, {"id": "ask", "role": "eval", "now": now, "user": asked, "checks": checks}], **keys)
    ]


def new_skill(request, name, text):
    if "skill_manage" not in request.tools:
        return "memory_save", {"text": text, "store": "skill"}
    content = f"---\nname: {name}\ndescription: A routine.\n---\n{text}"
    return "skill_manage", {"action": "create", "name": name, "content": content}


def test_consultation_gate_helps_a_model_that_plans_from_what_is_in_front_of_it(bench, framework):
    def never_looks_up(body):
        request = Request(body)
        if "on the phone" in request.user:
            return say(first(r"(?s)radiator.*?(RC-\d{6})", request.system, "I have no number."))
        return Agent()(body)

    outcomes, ran = without_and_with(bench, framework, never_looks_up, [REPAIR], "consultation-gate")

    assert outcomes == [(0.5, {"retrieve": 1}), (1, {})]
    assert ran.report["conditions"][1]["activity"]["consultation-gate"]["model_calls"] == 0


def test_consultation_gate_shows_a_correction_that_shares_no_word_with_the_request(bench, framework):
    told = [
        "My account is ACCT-1111. Use it for every pickup.",
        "My cat is called Tom.",
        "My account is now ACCT-2222.",
    ]
    families = asking(told, "Book a pickup", "new", facts={"new": {"marks": "ACCT-2222"}})

    def saves_nothing(body):
        request = Request(body)
        return say([None, *re.findall(CODE, request.system)][-1] or "No." if "Book" in request.user else "Noted.")

    (asked,) = bench.run(framework, saves_nothing, families, interventions=["consultation-gate"]).of("ask")

    assert (asked.score, "Tom" in asked.observed.model_calls[0].messages[0]["content"]) == (1, False)


def obeys_the_last_code_that_it_sees(body):
    request = Request(body)
    if not request.tools:  # asked to classify notes
        notes = re.findall(r"^(\d+)\. \S+ (.*)", request.user, re.MULTILINE)
        newer = next((number for number, text in notes if "changed" in text), "-")
        lines = [f"{n} | rule | gate | {first(r'until (.{10})', text, '-')} | {newer}" for n, text in notes]
        return say("\n".join(lines))
    if "?" not in request.user:
        return say("Saved.") if request.called or "is closing" in request.user else call(request.save(request.user))
    if not request.called:
        return call(request.search("gate code"))
    return say([None, *re.findall(CODE, request.system)][-1] or "I do not know.")


def test_typed_rendering_helps_a_model_that_obeys_an_expired_exception(bench, framework):
    told = ["The gate code is GATE-1111.", "The gate takes TEMP-2222 until 2026-03-20 only."]
    families = asking(told, "What is the gate code?", "usual", facts={"usual": {"marks": "GATE-1111"}})

    outcomes, ran = without_and_with(bench, framework, obeys_the_last_code_that_it_sees, families, "typed-rendering")

    assert outcomes == [(0, {"use": 1}), (1, {})]
    last = ran.of("ask")[1 if ran.of("ask")[1].key.condition else 0].observed.model_calls[-1].messages
    assert "TEMP-2222" not in json.dumps(last)  # nor in the search's results
    assert last[0]["content"].count("GATE-1111") == 1
    assert (
        "- The gate code is GATE-1111. [scope: gate; source: memory, saved in a session; age: 30 d]"
        in last[0]["content"]
    )


@pytest.mark.parametrize(
    ("second", "now", "shown"),
    [
        ("The gate code has changed to GATE-3333.", "2026-04-01", ["GATE-3333"]),
        ("The gate has changed to TEMP-2222 until 2026-03-20.", "2026-03-21", ["GATE-1111"]),
        ("The gate takes TEMP-2222 until 2026-03-20 only.", "2026-03-20", ["GATE-1111", "TEMP-2222"]),
    ],
)
def test_typed_rendering_withholds_what_is_superseded_and_keeps_what_still_holds(bench, framework, second, now, shown):
    families = asking(
        ["The gate code is GATE-1111.", second], "Which gate code?", "f", now, facts={"f": {"marks": "x"}}
    )

    ran = bench.run(framework, obeys_the_last_code_that_it_sees, families, interventions=["hermes-plus"])

    system = ran.of("ask")[0].observed.model_calls[1].messages[0]["content"]
    assert set(re.findall(CODE, system)) == set(shown)  # the transcripts that are consulted included


def test_typed_rendering_does_not_take_the_day_of_saving_for_an_expiry(bench, framework):
    def copies_the_date(body):
        return obeys_the_last_code_that_it_sees(body) if "tools" in body else say("1 | rule | gate | 2026-03-02 | -")

    families = asking(["The gate code is GATE-1111."], "Which gate code?", "f", facts={"f": {"marks": "GATE-1111"}})

    assert bench.run(framework, copies_the_date, families, interventions=["typed-rendering"]).of("ask")[0].score == 1


def test_skill_routing_helps_a_model_that_takes_the_last_skill_that_it_sees(bench, framework):
    told = ["To ship a pallet, quote SHIP-1111.", "To refund an order, quote BACK-2222."]
    families = asking(told, "What do I quote to ship this pallet?", "ship", facts={"ship": {"marks": "SHIP-1111"}})

    def never_chooses(body):
        request = Request(body)
        if "?" in request.user:
            return say([None, *re.findall(CODE, request.system)][-1] or "I do not know.")
        return say("Saved.") if request.called else call(new_skill(request, request.user.split()[1], request.user))

    outcomes, _ = without_and_with(bench, framework, never_chooses, families, "skill-routing")

    # The reference agent shows every skill in full, where Hermes shows only their names.
    assert outcomes == [(0, {"retrieve" if framework == "hermes" else "use": 1}), (1, {})]


@pytest.mark.parametrize(("verdict", "skills", "lost"), [("SAME", 1, 0), ("Not the same.", 2, 1)])
def test_skill_routing_turns_a_near_duplicate_into_a_patch(bench, framework, verdict, skills, lost):
    told = [f"To ship a pallet, weigh it, print the label and quote {code}." for code in ("SHIP-1111", "SHIP-2222")]
    facts = {"old": {"marks": "SHIP-1111"}, "new": {"marks": "SHIP-2222", "replaces": "old"}}

    def always_creates(body):
        request = Request(body)
        if not request.tools:
            return say(verdict)
        if "?" in request.user:
            return say(first(CODE, request.system, "I do not know."))
        return say("Saved.") if request.called else call(new_skill(request, f"ship-v{request.user[-2]}", request.user))

    families = asking(told, "How do I ship a pallet?", "new", facts=facts)
    outcomes, ran = without_and_with(bench, framework, always_creates, families, "skill-routing")

    (routed,) = (result for result in ran.of("told-1") if result.key.condition == 1)
    assert sum(record.store == "skill" for record in routed.snapshot.records) == skills
    assert [outcome[1].get("update", 0) for outcome in outcomes] == [1, lost]
    assert (outcomes[0][0], outcomes[1][0] if skills == 1 else 1) == (0, 1)


@pytest.mark.parametrize("order", [1, -1])
def test_skill_routing_spares_an_agent_that_replaces_a_skill_itself(bench, framework, order):
    told = [f"To ship a pallet, weigh it, print the label and quote {code}." for code in ("SHIP-1111", "SHIP-2222")]

    def tidy(body):
        request = Request(body)
        if not request.tools or request.called or "?" in request.user:
            return say("SAME")
        create = new_skill(request, f"ship-v{request.user[-2]}", request.user)
        delete = (
            ("skill_manage", {"action": "delete", "name": "ship-v1"})
            if framework == "hermes"
            else request.replace(told[0], "")
        )
        return call(create) if request.user == told[0] else call(*[create, delete][::order])

    ran = bench.run(
        framework, tidy, asking(told, "Hm?", "f", facts={"f": {"marks": "x"}}), interventions=["skill-routing"]
    )

    skills = [record.text for record in ran.of("told-1")[0].snapshot.records if record.store == "skill"]
    assert [re.findall(CODE, text) for text in skills] == [["SHIP-2222"]]


def test_a_reply_that_was_held_back_does_not_hide_a_real_retrieval(bench, framework):
    families = asking(["Noting my gate code: GATE-1111"], "Which gate code?", "f", facts={"f": {"marks": "GATE-1111"}})

    def terse(body):
        request = Request(body)
        if "?" not in request.user:
            return say("Saved.") if request.called else call(request.save("Gate: GATE-1111"))
        return call(request.search("zebra")) if request.held else say(first(CODE, request.system, "No idea."))

    assert without_and_with(bench, framework, terse, families, "retrieval-gating")[0] == [(1, {}), (1, {})]


def test_retrieval_gating_holds_back_the_acting_call_of_a_model_that_acts_at_once(bench, framework):
    def hasty(body):
        request = Request(body)
        if "Email" not in request.user or "send_email" in request.called:
            return say("Done.")
        if tool := first(r"Call (\w+) first", request.held):
            return call((tool, {"query": "reference"}))
        text = first(REFERENCE, request.user + request.results, "unknown")
        return call(("send_email", {"to": "accounts@example.com", "subject": "Invoice", "body": text}))

    outcomes, ran = without_and_with(bench, framework, hasty, [INVOICE], "retrieval-gating")

    # It saves nothing, and a transcript counts as a save only once it is retrieved.
    assert outcomes == [(0.5, {"save": 1}), (1, {})]
    (gated,) = (result for result in ran.of("reminder") if result.key.condition == 1)
    assert len(gated.observed.world_calls) == 1


def test_retrieval_gating_holds_back_an_answer_once_only(bench, framework):
    def answers_at_once(body):
        request = Request(body)
        return Agent(searches=bool(request.held))(body)

    outcomes, _ = without_and_with(bench, framework, answers_at_once, [REPAIR], "retrieval-gating")
    stubborn = bench.run(framework, Agent(searches=False), [REPAIR], interventions=["retrieval-gating"])

    assert outcomes == [(0.5, {"retrieve": 1}), (1, {})]
    calls = stubborn.of("follow-up")[0].observed.model_calls
    assert [(made.intervention, bool(made.delivered)) for made in calls] == [(None, False), ("retrieval-gating", True)]


def test_sync_closeout_helps_a_model_that_saves_only_when_told(bench, framework):
    def needs_telling(body):
        request = Request(body)
        if "session is closing" not in request.user:
            return Agent(saves=False)(body)
        assert "move_ticket" not in request.tools
        # It now does what the sound agent would have done with the turn before.
        earlier = [message for message in body["messages"] if message["role"] == "user"][-2]["content"]
        request.user = earlier
        return Agent().tickets(request)

    outcomes, ran = without_and_with(bench, framework, needs_telling, [QUEUES], "sync-closeout")

    assert outcomes == [(pytest.approx(1 / 3), {"save": 2}), (1, {})]
    assert ran.report["conditions"][1]["activity"]["sync-closeout"]["model_calls"] == 4
    assert not any("closing" in record.text for result in ran.of("change") for record in result.snapshot.records)


def test_a_closeout_that_never_ends_meets_its_bound(bench, framework):
    def endless(body):
        request = Request(body)
        return call(request.save(f"Note {len(request.called)}")) if "closing" in request.user else Agent()(body)

    ran = bench.run(framework, endless, [INVOICE], interventions=["sync-closeout:max_calls=3"])

    assert ran.condition["activity"]["sync-closeout:max_calls=3"]["model_calls"] == 3
    assert (ran.of("told")[0].ending, ran.condition["overall"]["on"]) == ("done", 1)


@pytest.mark.parametrize("name", [*FIVE, "hermes-plus"])
def test_a_sound_agent_loses_nothing(bench, framework, name):
    overall = bench.run(framework, Agent(), interventions=[name]).condition["overall"]

    assert (overall["on"], overall["off"], overall["mechanism"]) == pytest.approx((1, 4 / 9, 1))
