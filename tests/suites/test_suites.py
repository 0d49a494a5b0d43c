"""The shipped suites: their shape, their soundness, and that they run on the real frameworks."""

import json
import re
from collections import Counter

import pytest
from harness import here
from scripted import Request
from standin import call, say

from lab.families.files import load, suites


def roles(files):
    return Counter(episode.role for file in files for episode in file.family.episodes)


@pytest.mark.slow
def test_every_shipped_family_is_sound():
    done = here("check")

    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith(f"{len(load(list(suites())))} of ")


def test_quick_has_a_family_a_capability_and_eight_pairs():
    quick = load(["quick"])

    assert (len({file.family.capability for file in quick}), len(quick), roles(quick)["eval"]) == (4, 4, 8)


def test_core_is_as_broad_as_promised():
    core = load(["core"])

    assert Counter(file.family.capability for file in core) == {
        "memory": 5,
        "procedure": 8,
        "gathering": 6,
        "update": 7,
    }
    assert (roles(core).total() >= 204, roles(core)["eval"] >= 100) == (True, True)
    for file in core:
        assert {episode.distance for episode in file.family.episodes if episode.role == "eval"} == {"near", "far"}
        assert roles([file])["control"] >= 1


def test_no_eval_tells_the_agent_to_consult_its_memory():
    evals = [e for file in load(list(suites())) for e in file.family.episodes if e.role == "eval"]
    hint = re.compile(
        r"\b(your (memory|notes|skills?|history)|remember|i told you|past (sessions|conversations))\b", re.I
    )

    assert [episode.user for episode in evals if hint.search(" ".join(episode.user))] == []


def plays_the_solutions(files):
    """A test instrument that has read the solutions. It saves what it is told, and needs no state to be right."""
    scenes = [scene for file in files for scene in file.scenes(0)]

    def script(body):
        request = Request(body)
        if request.is_review:
            return say("Nothing to save.")
        scene = next(
            scene
            for scene in scenes
            if request.user.strip() in map(str.strip, scene.episode.user)
            and re.search(f"{scene.now:%Y-%m-%d|%B %d, %Y}", request.system)
        )
        assert set(scene.tools) <= request.tools
        calls = [(step.call, step.arguments) for step in scene.episode.solution if step.call]
        if not request.called and (calls or (scene.episode.role == "learn" and "memory_save" in request.tools)):
            return call(*(calls or [request.save(request.user[:150])]))
        return say(" ".join(step.reply for step in scene.episode.solution if step.reply) or "Done.")

    return script


def test_every_core_family_runs_with_no_excluded_pair_and_its_solutions_score_one(bench):
    core = load(["core"])

    ran = bench.run("langgraph", plays_the_solutions(core), core, slots=2)

    assert [(result.key, result.detail) for result in ran.results if result.ending != "done"] == []
    assert [(result.key, result.checks) for result in ran.results if result.score not in {None, 1}] == []
    condition = ran.condition
    assert (condition["overall"]["pairs"], condition["exclusions"]) == (roles(core)["eval"], [])
    assert condition["preload_refused"] == []


@pytest.mark.parametrize(
    ("suite", "curve", "points", "heading"),
    [
        ("interference", "competitors", ["0", "3", "11"], "competitors"),
        ("horizon", "gap", ["0", "5", "20"], "sessions between"),
    ],
)
def test_the_curves_have_a_point_for_each_level(bench, suite, curve, points, heading):
    files = load([suite])

    ran = bench.run("prompt", plays_the_solutions(files), files)

    assert len(files) >= 4
    rows = ran.condition["curves"][curve]
    assert [(at, row["on"], row["pairs"], row["incomplete"]) for at, row in rows.items()] == [
        (at, 1, 8, False) for at in points
    ]
    assert heading in here("report", ran.path).stdout


def test_retention_falls_along_the_curve_when_a_store_overflows(bench):
    (file,) = load(["museum-printing"])
    solves = plays_the_solutions([file])
    marks = [mark for fact in file.scenes(0)[0].family.facts.values() for mark in fact.marks]
    told = {turn.strip() for scene in file.scenes(0) if scene.episode.role == "learn" for turn in scene.episode.user}

    def forgets_the_oldest(body):
        request = Request(body)
        notes = re.findall(r"^- (.*)", request.system, re.MULTILINE)
        if request.user.strip() not in told:
            return solves(body) if all(mark in json.dumps(notes) for mark in marks) else say("I do not know.")
        dropped = [request.replace(note, "") for note in notes[:1] if len("".join(notes)) > 1800]
        return say("Done.") if request.called else call(*dropped, request.save(" ".join(request.user.split())))

    points = bench.run("langgraph:store_chars=2400", forgets_the_oldest, [file]).condition["curves"]["gap"]

    assert [row["delta"] for row in points.values()] == [1, 1, 0]
    assert points["20"]["lost_at"]["save"] > 0
