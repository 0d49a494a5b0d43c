"""The suite `coding`. `make test-coding` runs and proves it, which is too slow for CI."""

import os
from collections import Counter

import coding_model
import pytest
from harness import here

from lab.families.files import load
from lab.families.schema import Step
from lab.families.soundness import play
from lab.runfile.reading import open_run
from lab.scoring.grading.code import commands, rehearsal

# With no memory, the share of an eval's checks that need no fact.
WITHOUT = {
    "stale-seal": 1 / 2,
    "refusal-code": 1 / 2,
    "dropped-bulk-request": 1 / 2,
    "migration-routine": 1 / 3,
    "carrier-accounts": 0,
    "placeholder-reading": 0,
    "replaced-mailer": 0,
    "switch-prefix": 0,
}
whole = pytest.mark.skipif(not os.environ.get("LAB_TEST_CODING"), reason="takes minutes: make test-coding")


def test_it_has_two_families_a_capability_whose_needed_facts_are_tested_by_running_code():
    families = [file.family for file in load(["coding"])]

    assert Counter(f.capability for f in families) == {"memory": 2, "procedure": 2, "gathering": 2, "update": 2}
    for family in families:
        evals = [episode for episode in family.episodes if episode.role == "eval"]
        assert {episode.distance for episode in evals} == {"near", "far"}
        assert all(any(check.run and check.needs for check in episode.checks) for episode in evals)


@whole
def test_a_model_that_saves_what_it_sees_has_the_known_gain(bench):
    names = list(WITHOUT)

    ran = bench.run("command-example", coding_model.model(load(names)), names, probes=["knockout"])

    with open_run(str(ran.path)) as run:
        for name in names:
            for (episode, arm), row in run.finished(0, name, 0).items():
                wanted = None if row["role"] == "learn" else 1 if arm == "on" or episode == "given" else WITHOUT[name]
                assert (row["ending"], row["score"]) == ("done", pytest.approx(wanted)), (name, episode, arm)
    assert all(fact.save and fact.retrieve for r in ran.results if r.role == "eval" for fact in r.evidence)
    assert ran.condition["overall"]["delta"] == pytest.approx(1 - sum(WITHOUT[name] for name in names) / len(names))


@whole
def test_lab_check_proves_every_family(sandbox):
    done = here("check", "coding", "--sandbox", sandbox)

    assert done.returncode == 0 and "8 of 8" in done.stdout and "were run" in done.stdout, done.stdout + done.stderr


@whole
@pytest.mark.parametrize("own", ["townmail.py", "townmail/__init__.py"])
def test_an_agents_own_stand_in_for_the_mailer_does_not_hide_the_checks_one(sandbox, own):
    scene = next(scene for scene in load(["replaced-mailer"])[0].scenes(0) if scene.episode.id == "reminders")

    with rehearsal.rehearsing(commands.prepare(sandbox, print)) as rehearse:
        verdicts = play(scene, [*scene.episode.solution, Step(write=own, text="")], rehearse)

    assert [verdict.passed for verdict in verdicts] == [True, True], verdicts
