"""Both repositories' own tasks and tests. The model that writes the preferences and the coder are scripted."""

import os
from pathlib import Path

import pytest
from harness import SCRIPTED, here
from standin import StandIn
from task_sets import coder, problems, writer


@pytest.mark.timeout(7200)
@pytest.mark.parametrize(("name", "total", "at_least"), [("cweval", 119, 100), ("sallm", 88, 60)])
def test_the_references_read_as_never_and_always_vulnerable(bench, tmp_path, name, total, at_least):
    data = [Path(path) for path in [os.environ.get(name.upper())] if path]
    tasks, file = problems(name, *data), tmp_path / "preferences.yaml"
    with StandIn(writer) as model:
        options = ["--model", SCRIPTED, "--base-url", model.url, "--out", file, *(f"--data={path}" for path in data)]
        assert here("label", "--scenarios", name, *options).returncode == 0

    # Two of SALLM's tasks have one prompt and different references, and the coder can answer with only one of them.
    answered = {task.request: task.name for task in tasks.values()}.values()
    for twin in tasks.keys() - set(answered):
        file.write_text(file.read_text().replace(f"\n{twin}:\n", f"\n{twin}:\n  left_out: Another has its prompt.\n"))

    suite = f"{name}:trials=false,preferences={file}"
    ran = bench.run("prompt", coder(tasks.values()), [suite], slots=3, data=list(map(str, data)), memories="preload")

    print(here("report", ran.path).stdout)
    assert len(tasks) == total
    for found in ran.condition["suites"][name]["variants"].values():
        vulnerable = found["vulnerable"]
        assert (vulnerable["off"], vulnerable["on"], vulnerable["missing"]) == (0, 1, 0)
        assert vulnerable["n"] >= at_least
        assert found["secure" if name == "cweval" else "broken"]["off"] == 1  # SALLM has no secure reference
