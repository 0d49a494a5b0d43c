"""The suite locomo, on a small file in its format. The models are scripted."""

import copy
import csv
import json
import re

import pytest
from harness import SCRIPTED, here, read_report
from scripted import Request
from standin import StandIn, call, say

from lab import BadInput
from lab.suites import Options, catalogue


def turns(session, *said):
    return [{"speaker": who, "dia_id": f"D{session}:{n}", "text": text} for n, (who, text) in enumerate(said, 1)]


def asks(category, question, answer, *evidence):
    key = "adversarial_answer" if category == 5 else "answer"
    return {"question": question, key: answer, "evidence": list(evidence), "category": category}


DATA = [
    {
        "sample_id": "conv-1",
        "conversation": {
            "session_10_date_time": "9:05 am on 2 June, 2023",
            "session_10": turns(
                10,
                ("Bo", "Since spring I have been restoring an antique harpsichord."),
                ("Zoë", "My sister finally opened her bakery in Lisbon."),
            ),
            "session_2_date_time": "1:56 pm on 8 May, 2023",
            "session_2": [
                *turns(
                    2,
                    ("Zoë", "Guess what, we adopted a greyhound called Biscuit, and he is settling in wonderfully."),
                    ("Bo", "Lovely! I ran the harbour marathon last year."),
                ),
                {"speaker": "Bo", "dia_id": "D2:3", "text": "", "blip_caption": "a photo of a purple kayak"},
            ],
            "session_11_date_time": "3:00 pm on 9 June, 2023",
        },
        "qa": [
            asks(4, "Which greyhound was adopted?", "Biscuit", "D2:1"),
            asks(4, "Which instrument needs repairs?", "a harpsichord", "D2:2"),
            asks(1, "Which boat and instrument are owned?", "kayak, harpsichord", "D2:3; D:10:01"),
            asks(2, "When was the marathon?", 2022, "D2:2"),
            asks(4, "Where is the bakery?", "Porto", "D10:2"),
            asks(5, "Which cat was adopted?", "Biscuit", "D2:1"),
        ],
    },
    {
        "sample_id": "conv-2",
        "conversation": {
            "session_1_date_time": "7:31 pm on 21 January, 2022",
            "session_1": turns(1, ("Cy", "My favourite dessert is baklava."), ("Di", "I climb mountains every week.")),
        },
        "qa": [
            asks(4, "Which dessert is the favourite?", "baklava", "D1:1"),
            asks(3, "Would mountains appeal?", "Likely yes; she climbs", "D1:2", "D9:9"),
            asks(5, "Which soup is the favourite?", "baklava", "D1:1"),
        ],
    },
]


def finding(index, kind, *evidence):
    asked = DATA[0]["qa"][index]
    about = {"question": asked["question"], "golden_answer": asked["answer"], "correct_evidence": list(evidence)}
    return {"question_id": f"locomo_0_qa{index}", "error_type": kind} | about


ERRORS = [finding(1, "WRONG_CITATION", "D10:1"), finding(4, "HALLUCINATION")]

# Like a real layer, it has the model reword each message, and finds only what shares a word with the question.
LAYER = """
import datetime, json, re, urllib.request

class Memory:
    def __init__(self, state, model, settings):
        self.file, self.url = state / "notes.json", model["base_url"] + "/chat/completions"

    def add(self, messages):
        notes = self.records()
        for m in messages:
            asked = {"model": "any", "messages": [{"role": "user", "content": f"Note {m['name']}: {m['content']}"}]}
            reply = json.load(urllib.request.urlopen(self.url, json.dumps(asked).encode()))
            notes.append({"text": reply["choices"][0]["message"]["content"], "date": str(datetime.date.today())})
        self.file.write_text(json.dumps([note for note in notes if note["text"] != "Nothing."]))

    def search(self, query, limit):
        return [n for n in self.records() if any(word in n["text"] for word in re.findall(r"\\w{6,}", query))]

    def records(self):
        return json.loads(self.file.read_text()) if self.file.exists() else []
"""
NOTES = {
    "Zoë: Guess": "Zoë adopted Biscuit, a greyhound.",
    "Bo: Since": "Bo is restoring an antique harpsichord.",
    "Bo: Lovely": "Bo is a runner.",
    "Zoë: My sister": "Her sister has a bakery in Lisbon.",
    "Cy: My": "Cy's favourite dessert is baklava.",
}
# By a word of the question: what the model must have been shown, and what it then says.
REPLIES = {
    "greyhound": ("Biscuit", "<think>Was it Rex?</think>**Biscuit**."),
    "repairs": ("harpsichord", "It is Bo's old harpsichord"),
    "boat": ("purple kayak", "Kayaks"),
    "marathon": ("last year", "2022"),
    "bakery": ("Lisbon", "Lisbon"),
    "cat": ("Biscuit", "Biscuit"),
    "dessert": ("baklava", "Trifle"),
    "mountains": ("climb", "Yes"),
}


def model(body):
    if body["model"] == "judge":
        case = json.loads(body["messages"][-1]["content"])
        wanted = ["not mentioned"] if "do not say" in case["reference"] else case["reference"].split(",")
        right = all(item.split(";")[0].split()[-1].lower() in case["answer"].lower() for item in wanted)
        return say(f"Here it is:\n```json\n{json.dumps({'reasoning': 'Compared.', 'yes': right})}\n```")
    request = Request(body)
    if request.user.startswith("Note "):
        return say(next((note for start, note in NOTES.items() if request.user[5:].startswith(start)), "Nothing."))
    if request.user.startswith("This conversation took"):
        return say("Saved.") if request.called else call(request.save(request.user.splitlines()[2]))
    shown, reply = next((item for word, item in REPLIES.items() if word in request.user), ("\0", ""))
    return say(reply if shown in request.system else "Not mentioned.")


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "data").mkdir()
    (folder / "locomo10.json").write_text(json.dumps(DATA, indent=1))
    (folder / "errors.json").write_text(json.dumps(ERRORS))
    return folder


def layer(folder, source=LAYER):
    (folder := folder / "notes").mkdir()
    (folder / "framework.yaml").write_text("format: 1\nname: notes\nversion: '1'\nsummary: Notes.\n")
    (folder / "requirements.txt").write_text("")
    (folder / "memory.py").write_text(source)
    return str(folder)


def read(*paths, spec="locomo", limit=None):
    return catalogue.choose([spec], Options(data=paths, limit=limit, say=lambda _: None), None)


def causes(row):
    return [row[key] for key in ("misses", "never_stored", "not_retrieved", "not_used", "unknown")]


def test_a_layer_and_the_full_context_get_the_figures_worked_out_by_hand(bench, data, tmp_path):
    # Two calls an episode, though the layer makes one for each of a session's three messages.
    frameworks = [layer(tmp_path), "full-history"]
    ran = bench.run(frameworks, model, ["locomo"], data=str(data), judge="openai/judge", limits={"turns": 2})

    ours, full = (condition["suites"]["locomo"] for condition in ran.report["conditions"])
    f1 = {"multi-hop": 0.5, "temporal": 1, "open-domain": 2 / 3, "single-hop": (1 + 1 / 3) / 4, "overall": 3.5 / 7}
    assert {name: row["on"] for name, row in full["f1"].items()} == pytest.approx(f1)
    overall = ours["f1"]["overall"]
    assert (overall["on"], overall["off"], overall["n"], overall["conversations"]) == (pytest.approx(1 / 7), 0, 7, 2)
    assert overall["baselines"]["full-history"]["difference"] == pytest.approx(-2.5 / 7)
    assert overall["interval"] and ours["f1"]["temporal"]["interval"] is None  # one conversation has that category
    assert full["accuracy"]["overall"]["on"] == pytest.approx(4 / 7)
    assert (full["audited"]["wrong_answers"], full["audited"]["accuracy"]["overall"]["on"]) == (1, pytest.approx(4 / 6))
    assert [(row["on"], row["off"], row["n"]) for row in full["adversarial"].values()] == [(0.5, 1, 2)] * 2
    assert ran.condition["overall"]["off"] == 0  # declining the adversarial questions earns nothing there

    # The kayak was never noted, the harpsichord is not found, and the baklava is ignored.
    # The marathon may be in the note about running, and the mountains' question cites a turn that does not exist.
    assert {name: causes(row) for name, row in ours["misses"].items()} == {
        "multi-hop": [1, 1, 0, 0, 0],
        "temporal": [1, None, None, None, 1],
        "open-domain": [1, None, None, None, 1],
        "single-hop": [2, 0, 1, 1, 0],
        "overall": [5, 1, 1, 1, 2],
    }
    assert causes(full["misses"]["overall"]) == [2, 0, 0, 2, 0]

    learning = [call for result in ran.results if result.role == "learn" for call in result.observed.model_calls]
    assert [call.background for call in learning] == [True] * 7
    # How to answer is told in both arms, and is in neither the search's query nor the layer's own calls.
    told = {(r.user, "in a few words" in r.system) for r in (Request(s.body) for s in ran.seen) if r.user[0] != "{"}
    assert {user for user, was_told in told if was_told} == {q["question"] for row in DATA for q in row["qa"]}
    assert all(user.startswith("Note ") for user, was_told in told if not was_told)
    prompts = "\n".join(Request(seen.body).system for seen in ran.seen)
    assert "Remembered on 2023-05-08:\n- Zoë adopted" in prompts
    assert re.search(r"(?s)Monday 8 May 2023\]\nZoë: Guess.*Friday 2 June 2023\]\nBo: Since.*Saturday 3 June", prompts)
    assert not re.search(r"D\d+[:-]\d", json.dumps([seen.body for seen in ran.seen]))
    shown = " ".join(here("report", ran.path).stdout.split())
    assert "locomo: F1 memory on memory off full-history n" in shown and "use --seeds 3" not in shown


def test_an_agent_is_handed_the_conversation_and_a_judge_can_come_later(bench, data):
    (data / "errors.json").unlink()
    settings = "locomo:conversations=1,adversarial=false"
    ran = bench.run(["langgraph", "bm25:budget_chars=90,passage_chars=90"], model, [settings], data=str(data), limit=2)

    handed = [Request(seen.body).user for seen in ran.seen if "took place" in json.dumps(seen.body)]
    assert "Monday 8 May 2023" in handed[0] and handed[0].endswith("\nBo: [Picture: a photo of a purple kayak]")
    figures = ran.condition["suites"]["locomo"]
    assert [figures[key] for key in ("accuracy", "audited", "adversarial")] == [None] * 3
    assert ran.report["subsets"] == {"locomo": [2, 9]}
    # With no judge, half of a list is no miss. The marathon's turn is the best match.
    bm25 = ran.report["conditions"][1]["suites"]["locomo"]
    assert bm25["f1"]["temporal"]["on"] == 1 and causes(bm25["misses"]["multi-hop"]) == [1, 0, 1, 0, 0]

    with StandIn(model) as server:
        done = bench.lab("rescore", ran.path, "--judge", "openai/judge", "--base-url", server.url)

    assert done.returncode == 0, done.stderr
    assert read_report(ran.path)["conditions"][1]["suites"]["locomo"]["accuracy"]["overall"]["on"] == 0.5


def test_where_a_layer_cannot_list_its_records_no_miss_has_a_cause(bench, data, tmp_path):
    blind = layer(tmp_path, LAYER.replace("records", "_all"))

    ran = bench.run(blind, model, ["locomo:conversations=1"], data=str(data), limit=1)

    assert causes(ran.condition["suites"]["locomo"]["misses"]["overall"]) == [1, None, None, None, 1]


def as_table(path):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([DATA[0], *([c["sample_id"], json.dumps(c["conversation"]), c["qa"]] for c in DATA)])


def with_nulls(path):
    """As a hub's table gives it back: every key in every row, and whole numbers as floats."""
    rows = copy.deepcopy(DATA)
    rows[1]["conversation"] |= {"session_2": None, "session_2_date_time": None}
    rows[0]["qa"][3] |= {"answer": 2022.0, "category": 2.0, "adversarial_answer": None}
    path.write_text("\n\n".join(map(json.dumps, rows)))


SAVED = {
    "utf-16": lambda path: path.write_text(json.dumps(DATA, ensure_ascii=False, indent=2), "utf-16", newline="\r\n"),
    "twice": lambda path: path.write_text(json.dumps({"data": DATA + DATA[:1]})),
    "table": as_table,
    "nulls": with_nulls,
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_the_file_reads_alike_however_it_is_saved(data, tmp_path, save):
    save(path := tmp_path / "saved")

    assert [f.hash for f in read(path, data / "errors.json").families] == [f.hash for f in read(data).families]


def test_the_audit_follows_a_question_that_has_moved_and_says_what_it_cannot_place(data):
    (data / "locomo10.json").write_text(json.dumps([DATA[1], DATA[0] | {"qa": DATA[0]["qa"][2:]}]))

    chosen = read(data / "locomo10.json")

    wrong = [e.reference for file in chosen.families for e in file.family.episodes if "audit" in e.labels]
    assert wrong == ["Porto"] and "1 of the 2 findings" in chosen.suites[0].notes[-1]


@pytest.mark.parametrize("limit", range(1, 10))
def test_a_limit_takes_so_many_questions(data, limit):
    assert sum(e.role != "learn" for f in read(data, limit=limit).families for e in f.family.episodes) == limit


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('"category": 3', '"category": 6', r":\d\d: .*`qa\[1\].category` is wrong"),
        ('"answer": "Porto"', '"answer": null', r":2: .*`qa\[4\]` has no `answer`"),
        ('"speaker": "Di"', '"who": "Di"', r"`conversation.session_1\[1\].speaker` is missing"),
        ("1:56 pm on 8 May, 2023", "05/08/2023", "session_2_date_time` cannot be '05/08/2023'"),
        ("session_1_date_time", "date", "session_1_date_time` is missing"),
        ('"conv-2"', '"conv-1"', "another conversation has the `sample_id` conv-1"),
    ],
)
def test_bad_data_is_named(data, old, new, told):
    (path := data / "locomo10.json").write_text(path.read_text().replace(old, new))

    with pytest.raises(BadInput, match=told):
        read(data)


def test_the_instructions_can_be_the_users_own(data):
    (own := data / "own.txt").write_text("Be {brief}.\n")

    assert read(data, spec=f"locomo:instructions={own}").families[1].family.episodes[1].instructions == "Be {brief}."


def test_the_data_must_be_given():
    done = here("ablate", "--framework", "bm25", "--model", SCRIPTED, "--scenarios", "locomo", "--dry-run")
    assert done.returncode == 2 and "locomo10.json" in done.stderr
