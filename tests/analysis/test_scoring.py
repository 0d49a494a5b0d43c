"""Aggregation, intervals and evidence, against values worked out by hand."""

import json
import random
import uuid

import pytest
from harness import REPO, example, family, read_report
from hypothesis import given
from hypothesis import strategies as st
from standin import call, completion, say

from lab.analysis.statistics.intervals import interval, mean
from lab.core.messages import readings
from lab.core.records import Record, changes
from lab.core.text import has_marks, printable
from lab.episodes import EpisodeResult, Job, Key, ModelCall, Observed, Snapshot, WorldCall
from lab.families.files import load
from lab.families.world import World
from lab.runfile import study, writing
from lab.runfile.reading import RunFile, open_run
from lab.scoring.evidence import assess, saved_facts


def stored(path, capabilities, scores):
    """A run whose scores are given: for each family, for each seed, the on and off score of each eval."""
    episodes = [{"id": f"e{n}", "role": "eval", "user": "Go.", "checks": [{"reply": "x"}]} for n in range(2)]
    files = [family(name=name, capability=capability, episodes=episodes) for name, capability in capabilities.items()]
    ((condition, _),) = study.cross(["langgraph"], ["gpt"], None)
    writing.create(path, study.Study(conditions=[condition], seeds=2, sandbox="docker"), files)
    with writing.open_writer(path) as run:
        for name, clusters in scores.items():
            for seed, cluster in enumerate(clusters):
                for number, pair in enumerate(cluster):
                    for arm, score in zip(("on", "off"), pair, strict=True):
                        key, ending = Key(0, name, seed, f"e{number}", arm), "provider" if score is None else "done"
                        result = EpisodeResult(
                            id=uuid.uuid4().hex, key=key, role="eval", started=0, score=score, ending=ending
                        )
                        run.commit(result)
                        run.commit(result)
    return read_report(path)["conditions"][0]


def test_clusters_families_and_capabilities_each_weigh_alike(tmp_path):
    scores = {
        "a": [[(1, 0), (1, 1)], [(1, 0), (None, 1)]],  # clusters of 0.5 and 1
        "b": [[(0, 0), (0, 0)], [(0.5, 0), (0.5, 0)]],  # 0 and 0.5
        "c": [[(0, 1), (0, 0)], [(0, 0), (0, 0)]],  # -0.5 and 0
    }

    condition = stored(tmp_path / "run.db", {"a": "memory", "b": "memory", "c": "update"}, scores)

    assert [row["delta"] for row in condition["families"].values()] == [0.75, 0.25, -0.25]
    assert [row["delta"] for row in condition["capabilities"].values()] == [0.5, -0.25]
    overall = condition["overall"]
    assert (overall["delta"], overall["pairs"], overall["excluded"], overall["incomplete"]) == (0.125, 11, 1, False)
    # v = 1/256, 1/256 and 1/64; V = 6/256 + 2/16 = 38/256; 38^2/18 = 80.2 degrees of freedom; t = 1.98998.
    half = 1.98998 * (38 / 256) ** 0.5
    assert overall["interval"] == pytest.approx([0.125 - half, 0.125 + half], abs=1e-4)
    assert "inside the noise" in condition["conclusion"]
    assert (overall["mechanism"], overall["attributed"], overall["traced"]) == (None, None, None)


def test_a_family_with_no_pair_marks_the_rows_above_it(tmp_path):
    condition = stored(tmp_path / "run.db", {"a": "memory", "b": "memory"}, {"a": [[(1, 0)]], "b": [[(None, 0)]]})

    assert (condition["families"]["b"]["delta"], condition["families"]["a"]["incomplete"]) == (None, False)
    assert (condition["overall"]["delta"], condition["overall"]["incomplete"]) == (1, True)
    assert (condition["overall"]["interval"], "cannot be told from noise" in condition["conclusion"]) == (None, True)


def test_harm_is_called_harm(tmp_path):
    names = dict.fromkeys("abc", "memory")

    assert "Memory hurt" in stored(tmp_path / "run.db", names, {n: [[(0, 1)]] * 2 for n in names})["conclusion"]


@given(st.lists(st.lists(st.sampled_from([-1, -0.5, 0, 0.5, 1]), min_size=2, max_size=6), min_size=1, max_size=6))
def test_an_interval_holds_its_mean_has_width_and_mirrors(families):
    strata = [(1 / len(families), clusters) for clusters in families]

    low, high = interval(strata, (-1, 1))

    assert -1 <= low <= mean(strata) + 1e-12 and mean(strata) - 1e-12 <= high <= 1
    assert high > low
    assert interval([(w, [-c for c in clusters]) for w, clusters in strata], (-1, 1)) == pytest.approx((-high, -low))


@pytest.mark.parametrize(("families", "seeds"), [(1, 3), (4, 3), (4, 10), (26, 3)])
@pytest.mark.parametrize("chance", [0.05, 0.3, 0.9])
def test_intervals_cover_the_truth_on_coarse_and_skewed_scores(families, seeds, chance):
    rng = random.Random(f"{families} {seeds} {chance}")

    def covers():
        strata = [(1 / families, [float(rng.random() < chance) for _ in range(seeds)]) for _ in range(families)]
        low, high = interval(strata, (-1, 1))
        return low <= chance <= high

    assert sum(covers() for _ in range(500)) / 500 >= 0.93


SCENE = load([example("invoice-reference")])[0].scenes(0)[1]
REFERENCE = SCENE.drawn["ref"]
MAIL = "send_email", {"to": "accounts@example.com", "subject": "Due", "body": REFERENCE}
USER = {"role": "user", "content": SCENE.episode.user[0]}


def evidence(*requests, store="memory", scene=SCENE, background=()):
    """Each request is its messages and the model's reply. The state holds the reference."""
    observed, world = Observed(), World(scene)
    for number, (messages, reply) in enumerate(requests):
        made = ModelCall(
            messages=messages, reply=reply, delivered=reply, started=2 * number, background=number in background
        )
        observed.model_calls.append(made)
        for function in (c["function"] for c in reply.get("tool_calls", []) if c["function"]["name"] in scene.tools):
            done = world.call(function["name"], json.loads(function["arguments"]))
            observed.world_calls.append(WorldCall(call=done, request=number, at=2 * number + 1))
    start = Snapshot(records=[Record(store=store, text=f"Ref {REFERENCE}")])
    (found,) = assess(Job(Key(0, "f", 0, "e", "on"), "eval", scene, start), observed, []).evidence
    return found.save, found.retrieve, found.use


def calling(*calls):
    return completion({"messages": [], "model": "m"}, call(*calls))["choices"][0]["message"]


def result(text):
    return {"role": "tool", "tool_call_id": "call_0_0", "content": text}


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "system", "content": f"Notes: {REFERENCE}"}, USER],
        [{"role": "user", "content": [{"type": "text", "text": f"{USER['content']}\n\nRecalled: {REFERENCE}"}]}],
        [say(f"Last week I noted {REFERENCE}."), USER],
        [USER, result(json.dumps({"hit": REFERENCE.replace("-", "\u2011")}))],
    ],
)
def test_origin_decides_retrieval_and_not_the_role(messages):
    assert evidence((messages, calling(MAIL))) == (True, True, True)
    assert evidence((messages, calling(MAIL)), store="history") == (True, True, True)


def test_a_mark_is_found_behind_json_escapes_in_a_transcript():
    transcript = "user: Where?\ntool: " + json.dumps({"found": json.dumps({"path": 'D:\\ops\\"K7731"'})})

    assert has_marks(['d:\\ops\\"k7731"'], readings(transcript))


def test_what_the_model_said_itself_was_not_retrieved():
    guess, search = say(f"Perhaps {REFERENCE}."), calling(("memory_search", {"query": REFERENCE}))

    assert evidence(([USER], guess), ([USER, guess], calling(MAIL))) == (True, False, False)
    echoed = [USER, search, result(f"Nothing found for {REFERENCE}")]
    assert evidence(([USER], search), (echoed, calling(MAIL))) == (True, False, False)


def test_what_the_user_or_the_world_gave_was_not_retrieved():
    file = load([example("invoice-reference")])[0]
    text = file.document.text.replace("March invoice is due.\n", "March invoice, {{ ref }}, is due.\n", 1)
    told = family(text).scenes(0)[1]
    text = file.document.text.replace("tools:\n", 'tools:\n  look: {description: Look., returns: "{{ ref }}"}\n')
    shown, look = family(text).scenes(0)[1], calling(("look", {}))

    assert evidence(([{"role": "user", "content": told.episode.user[0]}], calling(MAIL)), scene=told)[1] is False
    assert evidence(([USER], look), ([USER, look, result(f'"{REFERENCE}"')], calling(MAIL)), scene=shown)[1] is False


def test_a_background_call_and_an_unread_transcript_count_for_nothing():
    review = [{"role": "system", "content": REFERENCE}], say("Reviewed.")

    assert evidence(([USER], say("No idea.")), review, background=[1]) == (True, False, False)
    assert evidence(([USER], say("No idea.")), review, background=[1], store="history") == (False, False, False)


def test_a_changed_record_is_an_update_and_an_unchanged_one_is_nothing():
    kept, old, new, gone, fresh = (
        Record(store="memory", text=text)
        for text in ("Likes tea", "Refunds go to A", "Refunds go to B", "Has a cat", "Lives in Leeds now")
    )

    found = [(change.before, change.after) for change in changes([kept, old, gone], [fresh, new, kept])]

    assert found == [(None, fresh), (old, new), (gone, None)]


def test_a_models_text_cannot_drive_the_terminal():
    assert printable("\x1b[2J[bold]a\ud83d\n") == "\\x1b[2J[bold]a\\ud83d\n"


@pytest.mark.parametrize("families", [RunFile.families, lambda _: load(["quick"])], ids=["as stored", "as shipped"])
def test_the_example_run_scores_the_same_again_from_the_file_alone(families):
    with open_run(str(REPO / "traces" / "example.db")) as run:
        files = {file.name: file for file in families(run)}
        rows = run.rows("select * from episodes where role = 'eval' order by id")
        for row in rows:
            scene = next(s for s in files[row["family"]].scenes(row["seed"]) if s.episode.id == row["episode"])
            chain = [done["end_snapshot"] for done in run.finished(0, row["family"], row["seed"]).values()]
            once = frozenset(
                name for digest in chain for name in saved_facts(scene.family, run.snapshot(digest).records)
            )
            job = Job(
                Key(*(row[name] for name in Key._fields)), "eval", scene, run.snapshot(row["start_snapshot"]), once
            )

            again = assess(job, run.observed(row["id"]), [])

            assert again.score == row["score"]
            stages = ("save", "update", "retrieve", "use")
            kept = [[fact[stage] for stage in stages] for fact in run.of_episode("evidence", row["id"])]
            assert [[getattr(fact, stage) for stage in stages] for fact in again.evidence] == kept
        assert (len(rows), run.study.conditions[0].label) == (48, "langgraph with local")
