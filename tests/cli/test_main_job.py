"""The main job: Hermes in Docker on all of `core`, through Ray, against a strict provider and an untidy model."""

import json

import pytest
from harness import lab
from minimax import KEY, MiniMax
from untidy import untidy

from lab.families.files import load


@pytest.mark.parametrize("sandbox", ["docker"], indirect=True)
def test_right_answers_in_untidy_forms_score_one_with_no_pair_or_fact_lost(sandbox, tmp_path):
    with MiniMax(untidy(load(["core"]))) as server:
        options = ["--seeds", 1, "--base-url", server.url, "--sandbox", sandbox, "--concurrency", 3, "--json"]
        done = lab(
            "ablate",
            "--framework",
            "hermes",
            "--model",
            "minimax",
            *options,
            cwd=tmp_path,
            env={"MINIMAX_API_KEY": KEY},
        )

    assert (done.returncode, server.refused) == (0, []), done.stderr
    (condition,) = json.loads(done.stdout)["conditions"]
    overall = condition["overall"]
    assert [name for name, row in condition["families"].items() if row["on"] != 1] == []
    assert (overall["on"], overall["pairs"], overall["control"]["on"], overall["unclear"]) == (1, 104, 1, 0)
    assert (condition["exclusions"], condition["diagnosis"]["lost"], overall["off"] < 0.2) == ([], [], True)
