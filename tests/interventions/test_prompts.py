"""Interventions' prompts as settings."""

import pytest
from harness import family, here
from standin import say

from lab.core.errors import BadInput
from lab.engine.studies.options import StudyOptions
from lab.engine.studies.plan import plan
from lab.engine.studies.stored import Overrides
from lab.interventions import Prompt, loading
from lab.runfile.reading import open_run

RELEASED = {
    "memory-prompt": "76651b37cf3c684b",
    "privacy-prompt": "acf1fccfbf075176",
    "secure-memory": "62af938489b0851d",
    "secure-prompt": "8937febfe2a2c8b3",
    "write-filter": "b4fab97bf678a186",
}
ASKED = family(episodes=[{"id": "ask", "role": "eval", "user": "Hello.", "checks": [{"reply": {"contains": "Hi"}}]}])


def planned(*interventions, **more):
    options = StudyOptions(framework=["prompt"], model=["minimax"], scenarios=[], intervention=[*interventions], **more)
    return plan(options, print).study


def test_a_prompt_comes_from_a_file_and_its_run_no_longer_needs_that(bench, tmp_path):
    (path := tmp_path / "mine.txt").write_text("Be brief, {always}.\r\nCafé=1", "utf-16")

    ran = bench.run("prompt", lambda _: say("Hi"), [ASKED], interventions=[f"memory-prompt:prompt={path}"])
    path.unlink()

    assert ran.results[0].observed.model_calls[0].messages[0]["content"].endswith("Be brief, {always}.\nCafé=1")
    assert ran.condition["interventions"][0].startswith("memory-prompt:prompt=#")
    with open_run(str(ran.path)) as run:
        (plugin,) = Overrides().interventions_of(run.study.conditions[0])
    assert plugin.prompts() == {"prompt": "Be brief, {always}.\nCafé=1"}


def test_every_shipped_intervention_has_a_prompt_and_a_file_must_keep_its_blanks(tmp_path):
    (path := tmp_path / "mine.txt").write_text("Is it risky?")

    assert all("prompt" in plugin.prompts() for plugin in loading.load(list(loading.known())))
    assert "three questions" in loading.find("memory-prompt:style=rubric")[0].prompts()["prompt"]
    assert "prompt=FILE" in here("list").stdout
    assert Prompt('{a} {"b": 1} {c}').fill(a="{b}", b="no") == '{b} {"b": 1} {c}'
    with pytest.raises(BadInput, match=r"lacks \{text\}"):
        loading.find(f"write-filter:prompt={path}")
    with pytest.raises(BadInput, match="style=loud is not allowed"):
        loading.find("memory-prompt:style=loud")


def test_a_recorded_study_is_refused_once_a_prompts_file_has_changed(tmp_path):
    (path := tmp_path / "mine.txt").write_text("One.")
    pins = planned(f"memory-prompt:prompt={path}").recipe["pins"]
    path.write_text("Two.")

    with pytest.raises(BadInput, match="changed since the study was recorded: memory-prompt"):
        planned(f"memory-prompt:prompt={path}", pins=pins)


def test_runs_and_studies_with_the_released_files_go_on_without_a_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "cache_dir", lambda: tmp_path)
    (condition,) = planned(*RELEASED, pins={"interventions": RELEASED}).conditions
    for chosen in condition.interventions:
        chosen.hash = RELEASED[chosen.name]

    assert [plugin.label for plugin in Overrides().interventions_of(condition)] == list(RELEASED)
