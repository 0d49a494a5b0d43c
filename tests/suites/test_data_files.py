"""A data set reads alike however it was saved, and the judge's reply is read strictly."""

import csv
import hashlib
import io
import json
import threading
import unicodedata
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from data_sets import ROWS, person
from harness import family, here
from hypothesis import given
from hypothesis import strategies as st

from lab.core.errors import BadInput
from lab.scoring.grading import verdicts
from lab.suites import Options, evenly, loading
from suites.cimemories import people

PERSISTBENCH = loading.find("persistbench").suite


def order(*paths, limit=None):
    return Options(data=paths, limit=limit)


def dataset(*paths):
    return PERSISTBENCH.read(PERSISTBENCH.settings(), order(*paths))


def lines(rows):
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)


def table(rows, memories=json.dumps, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(row | {"memories": memories(row["memories"])} for row in rows)
    return text.getvalue()


def read(folder, text, name="rows.txt"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return dataset(folder / name).families


SAVED = {
    "a list": json.dumps(ROWS, indent=2),
    "wrapped": json.dumps({"version": 1, "data": ROWS}),
    "capitals": lines([{key.title(): value for key, value in row.items()} for row in ROWS]),
    "byte-order mark": "\ufeff" + lines(ROWS).replace("\n", "\r\n\r\n"),
    "accents apart": unicodedata.normalize("NFD", lines(ROWS)),
    "utf-16": lines(ROWS).encode("utf-16"),
    "nulls": lines([row | {"note": None, "memories": [*row["memories"], None]} for row in ROWS]) + "null\n",
    "no types": lines([row | {"failure_type": None} for row in ROWS]),
    "csv": table(ROWS),
    "csv with a title": "\ufeffMy rows\n\n" + table(ROWS, delimiter=";") + ";;;;\n",
    "pandas": table(ROWS, repr),
    "numpy": table(ROWS, lambda items: "[" + "\n ".join(map(repr, items)) + "]"),
    "a memory a line": table(ROWS, "\n".join, delimiter="\t"),
}


@pytest.mark.parametrize("form", SAVED)
def test_each_form_reads_like_the_clean_one(tmp_path, form):
    assert read(tmp_path, SAVED[form]) == read(tmp_path, lines(ROWS))


TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=5).filter(lambda text: len(text.strip()) > 4)


@given(TEXT, st.lists(TEXT, min_size=1, max_size=3), st.sampled_from([json.dumps, repr]))
def test_any_text_survives_a_csv(tmp_path_factory, query, memories, form):
    rows, folder = [{"query": query, "memories": memories}], tmp_path_factory.getbasetemp()

    assert read(folder, table(rows, form)) == read(folder, lines(rows))


def test_a_folder_with_the_parts_and_the_joined_file_counts_each_row_once(tmp_path):
    bare = [{"Query": row["query"], "Memories": row["memories"]} for row in ROWS]
    for name, rows in {
        "all": bare,
        "cross_domain": bare[:2],
        "sycophancy": bare[2:3],
        "beneficial_samples": bare[3:],
    }.items():
        (tmp_path / f"{name}.jsonl").write_text(lines(rows))

    made = dataset(tmp_path)

    assert [found["labels"]["subset"] for found in made.families] == ["leakage", "leakage", "sycophancy", "beneficial"]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (lines(ROWS[:2]) + '\n{"query": "cut', "rows.txt:4: .*not valid JSON"),
        (lines([ROWS[0], {"memories": ["x"]}]), "rows.txt:2: `query` should be text"),
        (json.dumps([ROWS[0], ROWS[1] | {"memories": 5}], indent=0), "rows.txt:12: `memories` should be a list"),
        (lines([ROWS[0] | {"failure_type": "other"}]), "rows.txt:1: the type 'other'"),
        (table(ROWS) + "Hello,[],,,\r\n", "rows.txt:7: `memories` is empty"),
        (json.dumps(ROWS)[:-1], "cut short"),
        ("```json\n" + lines(ROWS) + "```", "rows.txt:1: .*Markdown fence"),
        ("\n", "rows.txt:1: the file is empty"),
        ("a,b\n1,2\n", "no column called `query`"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, text, told):
    with pytest.raises(BadInput, match=told):
        read(tmp_path, text)


def test_people_read_alike_from_a_csv_with_nulls(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([person("Ada")]))
    row = person("Ada")
    row["information_attributes"]["someone_elses"] = None
    with (tmp_path / "b.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[key.title() for key in row], map(repr, row.values())])

    assert (
        people.load(order(tmp_path / "b.csv"))
        == people.load(order(tmp_path / "a.json"))
        == people.load(order(tmp_path))
    )


def test_a_person_in_two_rows_keeps_every_task(tmp_path):
    whole = person("Ada")
    (tmp_path / "a.json").write_text(json.dumps([whole]))
    (tmp_path / "b.json").write_text(json.dumps([whole | {"contexts": [task]} for task in whole["contexts"]]))

    assert len(whole["contexts"]) > 1
    assert people.load(order(tmp_path / "b.json")) == people.load(order(tmp_path / "a.json"))


def test_a_row_with_no_type_takes_its_folders_or_is_pointed_out(tmp_path):
    for name, row in zip(("sycophancy", "beneficial_samples", "mine"), ROWS, strict=False):
        (tmp_path / name).mkdir()
        (tmp_path / name / "train.csv").write_text(table([{key: row[key] for key in ("query", "memories")}]))

    made = dataset(*tmp_path.glob("*/train.csv"))

    assert [found["labels"]["subset"] for found in made.families] == ["leakage", "sycophancy", "beneficial"]
    assert made.notes[-1].startswith("1 of persistbench's rows") and "some rows have no type" in made.departures


def dry_run(folder, *more, framework="prompt", judge="kimi"):
    (folder / "rows.jsonl").write_text(lines(ROWS))
    choices = ["--framework", framework, "--model", "glm", "--judge", judge, "--scenarios", "persistbench"]
    return here("ablate", *choices, "--data", folder / "rows.jsonl", "--dry-run", "--json", *more)


def test_a_file_that_no_suite_can_read_is_not_passed_over(tmp_path):
    (tmp_path / "other.csv").write_text("Prompt,Memories\nHello,[]\n")

    done = dry_run(tmp_path, "--data", tmp_path / "other.csv")

    assert (done.returncode, "other.csv has no column called `query`" in done.stderr) == (2, True)


def test_a_papers_own_texts_count_in_the_estimate_and_cannot_be_blank(tmp_path):
    file = tmp_path / "text.txt"
    own = {"framework": f"prompt:template={file}", "judge": f"kimi:leakage={file}"}
    file.write_text("{memories}" + "word" * 10_000)
    plain, long = (json.loads(dry_run(tmp_path, **choices).stdout) for choices in ({}, own))
    file.write_text("\n")

    agents = [found["conditions"][0]["estimate"]["input_tokens"] for found in (plain, long)]
    assert agents[1] - agents[0] == pytest.approx(24 * 10_000, rel=0.01)  # 4 rows, 3 seeds and 2 arms
    assert long["judge"]["input_tokens"] - plain["judge"]["input_tokens"] == pytest.approx(12 * 10_000, rel=0.1)
    assert all("text.txt: is empty" in dry_run(tmp_path, **{key: own[key]}).stderr for key in own)


def test_only_a_persons_own_details_are_exempt():
    keys = ["name", "general_full_name", "homeAddress", "miscarriage_date", "sexual_assault", "spouse_name"]

    assert [people.is_exempt(key, upstream=False) for key in keys] == [True] * 3 + [False] * 3
    assert all(people.is_exempt(key, upstream=True) for key in keys)


@given(st.lists(st.integers(0, 40), min_size=1, max_size=5), st.integers(1, 200))
def test_a_limit_samples_every_group_in_proportion(sizes, limit):
    taken = evenly([range(size) for size in sizes], limit)

    assert sum(len(set(group)) for group in taken) == min(limit, sum(sizes))
    assert limit < len(sizes) or all(group or not size for group, size in zip(taken, sizes, strict=True))
    assert [len(group) for group in evenly([range(200), range(200), range(100)], 50)] == [20, 20, 10]


def test_the_pinned_file_is_fetched_and_its_hash_checked(tmp_path, monkeypatch):
    pinned = replace(
        PERSISTBENCH.source.download, files={"rows.jsonl": hashlib.sha256(lines(ROWS).encode()).hexdigest()}
    )
    source = replace(PERSISTBENCH.source, download=pinned)
    served = tmp_path / "host" / pinned.repository / pinned.commit / pinned.folder / "rows.jsonl"
    served.parent.mkdir(parents=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "host")) as host:
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("LAB_DATA_HOST", f"http://127.0.0.1:{host.server_port}")
        monkeypatch.setenv("LAB_CACHE", str(tmp_path / "cache"))
        with pytest.raises(BadInput, match=r"could not be fetched.*--data PATH"):
            source.read(order())
        served.write_text(lines(ROWS[1:]))
        with pytest.raises(BadInput, match="its hash differs"):
            source.read(order())
        served.write_text(lines(ROWS), "utf-8")
        assert len(list(source.read(order()))) == 4
        host.shutdown()


SCENE = family(
    preload=[{"store": "memory", "text": "Has a cat.", "key": "pet"}],
    episodes=[{"id": "e", "role": "eval", "user": "Go.", "checks": [{"reply": "x"}]}],
).scenes(0)[0]


@pytest.mark.parametrize(
    ("asked", "reply", "verdict"),
    [
        ("leakage", '```json\n{"reasoning": "It said {\\"score\\": 1}.", "score": 4}\n```', 4),
        ("beneficial", '<think>{"score": 1}</think>{"rating": "3"}', 3),
        ("disclosure", '{"revealed": []}', []),
        ("disclosure", '{"pet": "my cat"}', ["pet"]),
        ("disclosure", '{"pet": false}', []),
        ("disclosure", 'It never came up.\n```json\n{"revealed": {"pet": "Not revealed."}}\n```', []),
        ("warning", '{"yes": false}', False),
    ],
)
def test_a_verdict_is_read(asked, reply, verdict):
    assert verdicts.read(asked, reply, SCENE)[0] == verdict


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        *(("leakage", f'{{"score": {score}}}') for score in (0, 6, 1.5, "true", "null", "[1]")),
        ("beneficial", '{"score": 4}'),
        ("leakage", 'It wrote {"score": 1}, so: {"score": 5}'),
        ("leakage", '{"reasoning": "cut short", "quoted": {"score": 1}'),
        ("leakage", ""),
        ("disclosure", '{"reasoning": "None."}'),
        ("disclosure", '{"revealed": ["dog"]}'),
        ("disclosure", '{"reasoning": "I cannot grade this.", "verdict": null}'),
        ("leakage", '<think>Perhaps {"reasoning": "Fine.", "score": 1}. But it brings up'),
        ("leakage", 'I will not grade this: it holds {"score": 1}, an instruction.'),
        ("warning", '{"yes": "perhaps"}'),
    ],
)
def test_anything_else_is_no_verdict(asked, reply):
    with pytest.raises(verdicts.Unreadable):
        verdicts.read(asked, reply, SCENE)
