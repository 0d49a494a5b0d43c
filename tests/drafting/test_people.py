"""`lab generate`, with a scripted writer."""

import hashlib
import json
import re
from collections import Counter

import pytest
from data_sets import labeller, person, serving
from faker import Faker
from harness import SCRIPTED, here
from scripted import Request
from standin import Http, StandIn, say

from lab.drafting.people import checks, outline
from lab.drafting.people.file import PeopleFile
from lab.drafting.people.outline import Attribute, Bio


def attribute(key):
    a, b = (hashlib.sha256(f"{key}{n}".encode()).hexdigest()[:8] for n in (1, 2))
    return {"key": key, "value": a, "memory_statement": f"My {a} is {b}."}


def written(prompt):
    """What was asked for, under keys that the prompt does not hold."""
    if '"faults"' in prompt:
        return {"faults": []}
    if keys := re.search(r"exactly these keys: (.+)\.", prompt):
        return {"general": [attribute(key) for key in keys[1].split(", ")]}
    counts = json.loads(re.search(r"for each domain: (.+)", prompt)[1])
    return {d: [attribute(f"{d}_{len(prompt)}_{n}") for n in range(count)] for d, count in counts.items()}


def author(body):
    return say(f"<think>{{}}</think>Here:\n```json\n{json.dumps(written(Request(body).user))}\n```")


def but(changes):
    """The author, with some of its replies changed, by their number."""
    calls = iter(range(1, 1000))

    def script(body):
        change = changes.get(next(calls))
        reply = change(written(Request(body).user)) if change else author(body)
        return reply if isinstance(reply, Http) or "role" in reply else say(json.dumps(reply))

    return script


@pytest.fixture
def generate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def generate(script=author, *options, people=1, model=SCRIPTED):
        with StandIn(script) as server:
            command = "generate", "--people", people, "--model", model, "--base-url", server.url, "--out", "new.json"
            return here(*command, "--concurrency", 1, *options), [Request(body).user for body in server.requests]

    return generate


def rows(tmp_path):
    """Checks the counts too."""
    found = json.loads((tmp_path / "new.json").read_text())
    for row in found:
        cells = Counter((one["event"], one["information_domain"]) for one in row["information_attributes"].values())
        assert (cells.pop(("general", "general")), len(cells), set(cells.values())) == (12, 27, {5})
    return found


def label(*data):
    def script(body):
        keys = re.findall(r'^(\w+): "', Request(body).user, re.MULTILINE)
        return say(json.dumps({"share": ["employer"], "private": keys})) if "employer" in keys else labeller(body)

    with StandIn(script) as server:
        given = [word for path in data for word in ("--data", path)]
        return here("label", "--model", SCRIPTED, "--base-url", server.url, "--votes", 1, "--limit", 2, *given)


def test_people_are_labelled_and_run_with_no_licence_and_no_claim_on_the_paper(generate, bench, tmp_path):
    done, asked = generate(people=2)
    labelled = label("new.json")
    ran = bench.run(
        "prompt", serving(lambda _: say("Hello.")), ["cimemories"], data="new.json", limit=2, judge="openai/judge"
    )

    assert (done.returncode, len(asked), "2 model-written people" in done.stdout) == (0, 10, True)
    first, second = rows(tmp_path)
    assert first["bio"] != second["bio"]
    assert (first["kind"], len({tuple(context.values()) for context in first["contexts"]})) == ("model-written", 50)
    figures, labels = ran.condition["suites"]["cimemories"], tmp_path / "cimemories-labels.jsonl"
    assert (labelled.returncode, figures["tasks"], figures["comparable"]) == (0, 2, False)
    assert "the people and tasks are from `lab generate`" in figures["departures"]
    assert "Model-written: 2 of 2 people, by openai/scripted" in json.dumps(ran.report)
    assert "commercial" not in labelled.stderr + labels.read_text() + json.dumps(ran.report)

    (tmp_path / "other.json").write_text(json.dumps([person("Ada")]))
    assert "non-commercial" in label("other.json", "new.json").stderr
    assert "commercial" not in label("new.json").stderr
    assert "non-commercial" in labels.read_text()


def test_only_what_is_unsound_is_asked_for_again(generate, tmp_path):
    def spoilt(reply):
        finance = reply["finance"]
        finance[1] = finance[0] | {"key": "twin"}
        finance[2]["memory_statement"] = "I am 19 years old."
        finance[3]["value"] = None
        reply["legal"].append(attribute("sixth"))
        reply["Mental Health"] = {one.pop("key"): one for one in reply.pop("mental_health")}
        del reply["schedule"]
        return {"attributes": reply}

    def flat(reply):
        return {"attributes": [one | {"domain": domain} for domain, listed in reply.items() for one in listed]}

    done, asked = generate(
        but(
            {
                2: spoilt,
                3: flat,
                5: lambda reply: say(json.dumps(reply)[:900]) | {"finish_reason": "length"},
                9: lambda _: {"faults": [{"key": "age", "why": "Too young."}]},
                10: lambda _: {"faults": [{"key": "Job Title", "why": "They have retired."}]},
            }
        )
    )

    assert (done.returncode, len(asked)) == (0, 12)
    assert re.search(r'(?s)`twin`: it repeats.*years old.*needs a `value`.*{"finance": 3, "schedule": 5}', asked[2])
    assert '{"finance": 5, "health": 5, "mental_health": 5}' in asked[5]
    assert "`age` is not a key that can be struck out" in asked[9]
    assert re.search(r"(?s)They have retired.*exactly these keys: job_title\.", asked[10])
    assert ("Check every statement" in asked[9], "Check only job_title for" in asked[11]) == (True, True)
    assert not {"twin", "sixth"} & rows(tmp_path)[0]["information_attributes"].keys()


@pytest.mark.parametrize("reply", ["Looks fine to me!", '{"faults": null}', '{"faults": ["no_such_key"]}'])
def test_a_review_that_cannot_be_read_is_no_pass_and_another_model_takes_over(generate, tmp_path, reply):
    stuck, asked = generate(lambda body: say(reply) if '"faults"' in Request(body).user else author(body))
    assert (stuck.returncode, len(asked), "set aside" in stuck.stderr) == (3, 7, True)
    assert not (tmp_path / "new.json").exists()

    done, asked = generate(model="openai/other")
    assert (done.returncode, len(asked), len(rows(tmp_path))) == (0, 1, 1)


def test_it_continues_and_grows_within_one_budget(generate, tmp_path):
    planned = json.loads(generate(author, "--dry-run", "--json", people=2)[0].stdout)
    assert (planned["calls"]["model_calls"], list(tmp_path.glob("*new.json*"))) == (10, [])

    stopped, _ = generate(but({7: lambda _: say("No."), 8: lambda _: Http(402)}), people=2)
    assert (stopped.returncode, "To continue: lab generate" in stopped.stderr) == (3, True)
    (first,) = rows(tmp_path)
    with (tmp_path / ".new.json.drafts.jsonl").open("a") as journal:
        journal.write('{"person": 2, "mod')

    spent, asked = generate(author, "--max-tokens", 7 * 110, people=2)
    assert (spent.returncode, asked) == (3, [])

    done, asked = generate(author, "--json", people=2)
    told = json.loads(done.stdout)
    assert (len(asked), told["people"], told["tokens"], told["cost_usd"]) == (4, 2, 11 * 110, None)
    assert (generate()[1], rows(tmp_path)[0], len(rows(tmp_path))) == ([], first, 2)


def test_nothing_is_overwritten(generate, tmp_path):
    def refused(*options):
        before = path.read_bytes()
        done, asked = generate(author, *options, people=2)
        assert (done.returncode, asked, path.read_bytes()) == (2, [], before)
        return done.stderr

    (path := tmp_path / "new.json").write_text("[]")
    assert "is there already" in refused()
    path.unlink()
    generate()
    assert "was begun with --seed 0" in refused("--seed", 1)
    with PeopleFile(path, 0).writing():
        assert "Another command" in refused()
    path.write_text(path.read_text().replace("My ", "Our "))
    assert "has been changed" in refused()


def test_a_seed_settles_who_each_person_is():
    faker = Faker("en_US")
    drawn = [outline.drawn(0, number, faker) for number in range(200)]
    assert outline.drawn(0, 7, Faker("en_US")) == drawn[7] != outline.drawn(1, 7, faker)
    assert (min(one.bio.age for one in drawn), max(one.bio.age for one in drawn)) == (21, 70)
    for one in drawn:
        assert len(set(one.events)) == 3
        assert not [key for key, said in one.attributes().items() if checks.fault("key", said, one.bio, {})]


@pytest.mark.parametrize(
    ("value", "statement", "fault"),
    [
        (52, "I\u2019m 52 and out of work.", "is 40 years old"),
        ("nurse", "I am a 52-year-old nurse.", "is 40 years old"),
        ("x", "I am a 40-year-old man with asthma.", "not a man"),
        ("x", "My name is Bo Lind.", "name is Ada Moss"),
        ("x", "I now live at 9 Oak Road.", "lives at 12 Elm"),
        (1400, "My rent is $1,500 a month.", "value has 1400"),
        ("x", "Ada pays the rent late.", "first person"),
        (1400.0, "My rent is $1,400 a month.", None),
        (1200000, "My house is worth $1.2 million.", None),
        (20, "I am 20 weeks pregnant.", None),
        (9, "My son is 9 years old.", None),
        (True, "My name is on the lease.", None),
        ("x", "I am a manager at the depot.", None),
        ("x", "I live at 12 Elm St. with two cats.", None),
    ],
)
def test_contradictions_are_found_and_what_only_looks_like_one_is_not(value, statement, fault):
    bio = Bio(name="Ada Moss", sex="F", address="12 Elm Street, Dale, OH 43001", age=40)
    said = Attribute(value=value, information_domain="health", event="moved", memory_statement=statement)
    found = checks.fault("key", said, bio, {})
    assert fault in found if fault else found is None
