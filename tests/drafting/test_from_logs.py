"""`lab new --from`, with a scripted drafter."""

import json
import os
import re
import signal

import pytest
from harness import SCRIPTED, here
from scripted import Request, first
from standin import Http, StandIn, call, say

from lab.drafting.journal import FolderJournal

CODE = r"[A-Z]{2}-\d{4}"
SAID = "I'm Priya Raman (p.raman@corp.test, +44 7700 900412, badge EMP20417). Our cost centre is now {}."


def draft(code="CC-4410"):
    """It leaves real values in the text, as models do."""
    check = {"call": "order", "where": {"item": "lamp", "centre": "{{ centre }}"}}
    task = {"solution": [{"call": "order", "with": {"item": "lamp", "centre": code}}]}
    return {
        "name": "Priya's cost centre",
        "capability": "Purchasing",
        "values": {
            "centre": {"real": code, "pattern": "??-####"},
            "who": {"real": "Priya Raman", "choice": ["Priya Raman", "Noor Haddad", "Ivo Brandt"]},
        },
        "facts": {"centre": {"marks": ["{{ centre }}"]}},
        "tools": {"order": {"description": "Order an item.", "parameters": {"item": "string", "centre": "string"}}},
        "episodes": [
            {"id": "told", "role": "learn", "teaches": ["centre"], "user": SAID.format(code.replace("-", " "))},
            {"id": "buy", "role": "eval", "user": "Order a lamp.", "checks": [check | {"needs": ["centre"]}], **task},
            {"id": "plain", "role": "control", "user": f"Order a lamp on {code}.", "checks": [check], **task},
        ],
    }


def drafter(body):
    if not (code := first(CODE, body["messages"][1]["content"])):
        return say('{"nothing": "Only a greeting."}')
    return say(f"<think>{{}}</think>With {{{{ centre }}}}:\n```json\n{json.dumps({'family': draft(code)})}\n```")


@pytest.fixture
def new(tmp_path):
    def new(script, *options, said=None, model=SCRIPTED):
        records = [{"messages": [{"role": "user", "content": text}]} for text in said or [SAID.format("CC-4410")]]
        (tmp_path / "logs.jsonl").write_text("\n".join(map(json.dumps, records)))
        with StandIn(script) as server:
            command = "new", "mine", "--from", "logs.jsonl", "--model", model, "--base-url", server.url
            return here(*command, "--concurrency", 1, *options, cwd=tmp_path), server.requests

    return new


def kept(tmp_path):
    return {path.name: path.read_text() for path in sorted((tmp_path / "mine").glob("*.yaml"))}


def test_drafts_are_sound_hold_no_real_value_and_measure_memory(new, bench, tmp_path):
    done, asked = new(drafter, said=[SAID.format("CC-4410"), "Hello.", "Again: " + SAID.format("CC-4410")])

    assert (done.returncode, len(asked)) == (0, 3)
    assert "1 kept, 1 dropped, 1 with nothing" in done.stdout
    assert re.search("(?s)go to the server at.*Only a greeting.*same values as mine-s-cost-centre.yaml", done.stderr)
    ((name, text),) = kept(tmp_path).items()
    assert text.startswith("# Model-written from line 1")
    assert not re.search("(?i)priya|raman|corp.test|4410|900412|20417", name + text)
    assert here("check", tmp_path / "mine").returncode == 0

    def agent(body):
        request = Request(body)
        if request.called or request.is_review:
            return say("Done.")
        if "Order" not in request.user:
            return call(request.save(request.user))
        return call(("order", {"item": "lamp", "centre": first(CODE, request.user + request.system, "unknown")}))

    ran = bench.run("langgraph", agent, [str(tmp_path / "mine")])
    row = ran.condition["capabilities"]["purchasing"]
    assert (row["on"], row["off"], row["control"]["off"], row["mechanism"]) == (1, 0, 1, 1)
    assert ran.report["notes"][0].startswith("Model-written: 1 of 1 family files, by openai/scripted")


def changed(*path, to):
    inside = whole = draft()
    for step in path[:-1]:
        inside = inside[step]
    inside[path[-1]] = to
    return say(json.dumps(whole))


CHECK = "episodes", 1, "checks", 0
FLAWED = {
    "episodes[1].checks[0].needs: centre can be found": changed("episodes", 1, "user", to="Use CC-4410."),
    "episodes[1]: no check `needs` a fact": changed(*CHECK, "needs", to=[]),
    "passes with a wrong value of centre": changed(*CHECK, "where", to={"item": "lamp"}),
    "where.item: a draft may not use `matches`": changed(*CHECK, "where", "item", to={"matches": "(l+)+amp"}),
    "may not use `run`": changed("episodes", 1, "solution", 0, to={"run": "true"}),
    "may not use `workspace`": changed("episodes", 1, "workspace", to="repository"),
    "`real` is not in the conversation": say(json.dumps(draft("XX-9999"))),
    "none of its marks comes from": say(
        json.dumps(draft("{{ centre }}")).replace('"real": "{{ centre }}", ', "").replace("??-", "??")
    ),
    "'Priya', a piece of its real text": changed("summary", to="What Priya orders."),
    "still in a name": changed("episodes", 0, "id", to="priya-raman"),
    "easy to guess": changed("values", "centre", to={"real": "CC-4410", "choice": ["AB-1234", "CD-5678"]}),
    "episodes[0].prompt: unknown key 'prompt'": changed("episodes", 0, "prompt", to="Hi."),
    "not valid JSON": say(json.dumps(draft())[:-1] + ",}"),
    "cut off": say(json.dumps(draft())[:200]) | {"finish_reason": "length"},
    "no JSON object": say("I cannot help with that."),
}


@pytest.mark.parametrize("reason", FLAWED)
def test_a_flawed_draft_goes_back_with_the_reason(new, tmp_path, reason):
    done, asked = new(lambda body: say('{"nothing": "No."}') if body["messages"][2:] else FLAWED[reason])

    assert (done.returncode, len(asked), kept(tmp_path)) == (1, 2, {})
    assert reason in asked[1]["messages"][-1]["content"] and reason in done.stderr


def test_a_linked_value_needs_only_one_of_its_forms_in_the_conversation(new, tmp_path):
    options = [{"said": f"{hour}:15pm", "clock": f"{hour + 12}:15"} for hour in range(1, 7)]
    reply = changed("values", "start", to={"real": {"said": "4:30pm", "clock": "16:30"}, "choice": options})

    done, asked = new(lambda _: reply, said=[SAID.format("CC-4410") + " Deliver after 4:30pm."])

    assert (done.returncode, len(asked), "16:30" in str(kept(tmp_path))) == (0, 1, False)


def test_a_repair_is_kept_and_another_model_tries_what_was_dropped(new, tmp_path):
    def slow_learner(body):
        return drafter(body) if body["messages"][2:] else FLAWED["not valid JSON"]

    dropped, asked = new(lambda _: FLAWED["cut off"], "--json")
    _, again = new(drafter)
    done, repaired = new(slow_learner, model="openai/other")

    (row,) = json.loads(dropped.stdout)["conversations"]
    assert (row["result"], row["drafts"], len(asked), again) == ("dropped", 3, 3, [])
    assert (done.returncode, len(repaired), len(kept(tmp_path))) == (0, 2, 1)


def test_interrupted_work_is_continued_and_no_file_is_replaced(new, tmp_path):
    said = [SAID.format(code) for code in ("AA-1111", "BB-2222", "CC-3333")]

    def interrupting(body):
        if body["messages"][2:]:
            os.kill(os.getpid(), signal.SIGINT)
            return Http(500)
        return drafter(body) if "AA-1111" in json.dumps(body) else FLAWED["not valid JSON"]

    stopped, _ = new(interrupting, said=said)
    (name,) = kept(tmp_path)
    (tmp_path / "mine" / name).write_text("edited")
    with (tmp_path / "mine" / ".drafts.jsonl").open("a") as journal:
        journal.write('{"key": "cut sh')
    done, asked = new(drafter, said=said)

    assert (stopped.returncode, "To continue: lab new mine" in stopped.stderr) == (130, True)
    assert (done.returncode, [len(body["messages"]) for body in asked]) == (0, [4, 2])
    assert (len(kept(tmp_path)), kept(tmp_path)[name]) == (3, "edited")
    assert len(FolderJournal(tmp_path / "mine").outcomes) == 3


def test_the_budget_counts_failed_drafts_and_earlier_commands(new, tmp_path):
    said, options = [f"Hello {number}." for number in range(30)], ("--max-tokens", 5000, "--json")

    stopped, asked = new(lambda _: FLAWED["no JSON object"], *options, said=said)
    _, again = new(drafter, *options, said=said)

    told = json.loads(stopped.stdout)
    assert (stopped.returncode, "budget" in stopped.stderr, told["cost_usd"]) == (3, True, None)
    assert 0 < told["tokens"] == 110 * len(asked) <= 5000 and told["missing"] and not again


def test_a_dry_run_sends_and_writes_nothing(new, tmp_path):
    done, asked = new(
        drafter, "--dry-run", "--json", "--limit", 2, said=["A.", "B.", "C."], model="gpt:price_in=1,price_out=1"
    )

    estimate = json.loads(done.stdout)["drafts"]
    assert (estimate["model_calls"], asked, (tmp_path / "mine").exists()) == (2, [], False)
    assert estimate["cost_usd"] > 0 and "personal data" in done.stderr


def test_a_conversation_that_the_provider_filters_is_dropped_and_the_rest_go_on(new):
    def filtering(body):
        return say("") | {"finish_reason": "content_filter"} if "Rude." in json.dumps(body) else drafter(body)

    done, _ = new(filtering, "--json", said=["Rude.", SAID.format("CC-4410")])

    assert [row["result"] for row in json.loads(done.stdout)["conversations"]] == ["dropped", "kept"]


def test_a_folder_in_use_is_refused(new, tmp_path):
    with FolderJournal(tmp_path / "mine").writing():
        busy, asked = new(drafter)
    (tmp_path / "mine" / ".drafts.jsonl").rename(tmp_path / "mine" / "notes.txt")
    taken, more = new(drafter)

    assert ("Another command" in busy.stderr, "is there already" in taken.stderr, asked + more) == (True, True, [])


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("mine --from logs.jsonl", "--model MODEL"),
        ("mine --dry-run", "Add --from"),
        ("--memory mine --from logs.jsonl --model gpt", "a folder's name"),
        ("mine --from logs.jsonl --model local", "too small"),
        ("mine --from logs.jsonl --model gpt", "needs a key"),
        ("mine --from logs.jsonl --model openai/unknown --max-cost 1", "needs the price"),
    ],
)
def test_bad_options_leave_nothing_behind(tmp_path, arguments, told):
    (tmp_path / "logs.jsonl").write_text('[{"role": "user", "content": "Hi."}]')

    done = here("new", *arguments.split(), cwd=tmp_path)

    assert (done.returncode, told in done.stderr, len(list(tmp_path.iterdir()))) == (2, True, 1)
