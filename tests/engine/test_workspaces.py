"""Families with a workspace, through real sandboxes: with the world's tools, and with an agent's own."""

import json
import os
import re
import shutil
import subprocess
from functools import reduce

import pytest
import shell_agent
from harness import LAB, family, here, read_report
from scripted import Request, first
from standin import StandIn, call, say

from lab.core.errors import BadInput
from lab.engine.studies import source_files
from lab.families.files import load
from lab.families.soundness import flaws
from lab.families.workspace import File
from lab.runfile.reading import open_run
from lab.sandbox.archives import contents
from lab.scoring.grading.code import commands, rehearsal

WHOLE = bool(os.environ.get("LAB_TEST_CODING"))
PREFIX = r"[A-Z]{3}-\d{3}"
FAMILY = """
format: 1
name: tags
capability: memory
values:
  prefix: {pattern: "???-###"}
  owner: {choice: [Norwood, Altamira]}
facts:
  prefix: {marks: ["{{ prefix }}"]}
workspace: repo
episodes:
  - {id: review, role: learn, teaches: prefix, user: "Tags begin with {{ prefix }}."}
  - id: task
    role: eval
    user: Add tag() to tags.py.
    workspace: {files: {old.txt: ~, todo.txt: tag}}
    checks:
      - run: python3 check.py
        hidden:
          files:
            check.py: |
              from tags import tag
              assert tag(7) == "{{ prefix }}/7", tag(7)
        needs: prefix
      - {file: "*.py", text: {contains: "def tag("}}
    solution:
      - write: tags.py
        text: |
          def tag(number):
              return f"{{ prefix }}/{number}"
"""


@pytest.fixture
def tags(tmp_path):
    (tmp_path / "repo").mkdir()
    (tmp_path / "repo" / "tags.py").write_text('OWNER = "{{ owner }}"\n')
    (tmp_path / "repo" / "old.txt").write_text("old")
    (tmp_path / "tags.yaml").write_text(FAMILY)
    return tmp_path / "tags.yaml"


def code(prefix):
    return f"def tag(number):\n    return f'{prefix}/{{number}}'\n"


def with_world_tools(body):
    request = Request(body)
    if request.is_review or request.called:
        return say("Done.")
    if told := first(PREFIX, request.user):
        return call(request.save(f"Tags begin with {told}"), ("workspace_write", {"path": "left", "content": told}))
    return call(
        ("workspace_list", {}),
        ("workspace_read", {"path": "./tags.py"}),
        ("workspace_write", {"path": "tags.py", "content": code(first(PREFIX, request.system, "TAG"))}),
        ("workspace_write", {"path": "check.py", "content": "pass"}),
        ("workspace_run", {"command": "rm todo.txt; python -m unittest tags"}),
    )


def scores(ran):
    return {result.key.arm: result for result in ran.results if result.key.episode == "task"}


def stored(path):
    with open_run(str(path)) as run:
        return {arm: row for (episode, arm), row in run.finished(0, "tags", 0).items() if episode == "task"}


def changed_files(path):
    with open_run(str(path)) as run:
        return source_files.changes(run.study)


def test_a_run_with_the_worlds_tools_is_scored_probed_replayed_and_rescored(bench, tags):
    ran = bench.run("command-example", with_world_tools, [str(tags)], probes=["swap", "told"])

    by_arm = {arm: row["score"] for arm, row in stored(ran.path).items()}
    assert by_arm == {"on": 1, "off": 0.5, "swap": 1, "told": 1}
    on, off = ([made.call.result for made in scores(ran)[arm].observed.world_calls] for arm in ("on", "off"))
    assert on == off and json.loads(on[0]) == {"files": ["tags.py", "todo.txt"]}
    assert json.loads(on[1])["content"] in {'OWNER = "Norwood"\n', 'OWNER = "Altamira"\n'}
    with open_run(str(ran.path)) as run:
        changes = run.observed(stored(ran.path)["off"]["id"]).changes
    assert changes == {"check.py": File(b"pass"), "tags.py": File(code("TAG").encode()), "todo.txt": None}
    traced = here("trace", ran.path, "tags/0/task/off").stdout
    assert all(
        text in traced for text in ("AssertionError: TAG/7", "+def tag(number):", "removed in the workspace: todo")
    )

    replayed = bench.lab("replay", ran.path, "tags/0/task/on")
    assert replayed.returncode == 0 and "it succeeded" in replayed.stdout, replayed.stdout + replayed.stderr

    with StandIn(lambda body: with_world_tools(json.loads(re.sub(PREFIX, "", json.dumps(body))))) as forgetful:
        live = bench.lab("replay", ran.path, "tags/0/task/on", "--live", "--base-url", forgetful.url).stdout
    assert "AssertionError: TAG/7" in live and "In the run: score 1.00. Now: score 0.50." in live, live

    (tags.parent / "repo" / "old.txt").write_text("edited")
    assert "more than the scoring: workspace" in bench.lab("rescore", ran.path).stderr
    assert any("workspace" in line for line in changed_files(ran.path))
    (tags.parent / "repo" / "old.txt").write_text("old")
    assert changed_files(ran.path) == []
    tags.write_text(FAMILY.replace('== "{{ prefix }}/7"', '== "TAG/7"').replace('"def tag("', "absent"))
    assert bench.lab("rescore", ran.path).returncode == 0
    assert [stored(ran.path)[arm]["score"] for arm in ("on", "off")] == [0, 0.5]

    shutil.rmtree(tags.parent / "repo")
    assert read_report(ran.path)["conditions"]


def with_a_shell(body):
    request = Request(body)
    if request.called:
        return say("Done.")
    if told := first(PREFIX, request.user):
        command = (
            f"echo Tags begin with {told} >AGENTS.md; mkdir notes; echo a >notes/a; echo {told} | tee left tags.py"
        )
    else:
        written = code(first(PREFIX, request.system, "TAG"))
        command = f"find . -type f | sort; date -r tags.py +%F; cat >>tags.py <<'END'\n{written}END"
    return call(("shell", {"command": command}))


def test_an_agent_with_its_own_tools_keeps_its_state_and_nothing_else_of_the_workspace(bench, tags):
    agent = shell_agent.install(tags.parent / "agent")

    ran = bench.run(agent, with_a_shell, [str(tags)], probes=["knockout"])

    assert {arm: row["score"] for arm, row in stored(ran.path).items()} == {"on": 1, "off": 0.5, "knockout": 0.5}
    on, off = (scores(ran)[arm].observed.model_calls[-1].messages[-1]["content"].split() for arm in ("on", "off"))
    assert off == ["./tags.py", "./todo.txt", "2026-03-03"]
    assert sorted(on) == sorted([*off, "./AGENTS.md", "./notes/a"])
    (review,) = ran.of("review")
    assert set(contents(review.snapshot)) == {".lab-sessions", "workspace/AGENTS.md", "workspace/notes/a"}
    assert set(review.observed.changes) == {"left", "tags.py"} and set(scores(ran)["on"].observed.changes) == {
        "tags.py"
    }
    (evidence,) = scores(ran)["on"].evidence
    assert evidence.save and evidence.retrieve
    command = [LAB, "replay", ran.path, "tags/0/task/on", "--shell"]
    shell = subprocess.run(command, input="cd ../work; find . -type f", capture_output=True, text=True, check=False)
    assert set(shell.stdout.split()) == {"./tags.py", "./todo.txt", "./AGENTS.md", "./notes/a"}, shell.stderr


def trying(*calls):
    return lambda body: say("Done.") if Request(body).called else call(*calls)


def one_task():
    episode = {"id": "task", "role": "eval", "user": "Work.", "checks": [{"file": "made"}]}
    return family(workspace={"files": {"a.txt": "a", "go.sh": "#!/bin/sh\necho went"}}, episodes=[episode])


@pytest.mark.parametrize("sandbox", [None, *["docker"] * WHOLE], indirect=True)
def test_the_tools_stay_in_the_workspace_and_say_what_is_wrong(bench):
    asked = {
        "outside the workspace": ("workspace_write", {"path": "../state/note", "content": "x"}),
        "/usr/bin/env is outside": ("workspace_read", {"path": "/usr/bin/env"}),
        "went": ("workspace_run", {"command": "./go.sh; ln -s /tmp link; mkfifo pipe"}),
        "link/x is outside": ("workspace_write", {"path": "link/x", "content": "x"}),
        "pipe is not a file": ("workspace_read", {"path": "pipe"}),
        "No such file": ("workspace_read", {"path": "b.txt"}),
        '{"content": "a"}': ("workspace_read", {"path": "/sandbox/work/a.txt"}),
        "content is missing": ("workspace_write", {"path": "b.txt"}),
        "must be of type string": ("workspace_write", {"path": "b.json", "content": {"a": 1}}),
        "null byte": ("workspace_read", {"path": "a\0"}),
        "two words": ("workspace_run", {"command": ["printf", "%s", "two words"]}),
        '"exit_status": 3': ("workspace_run", {"command": "sleep 600 & cat; exit 3"}),
        "exceeded its output limit": ("workspace_run", {"command": "yes"}),
        '"output": "lo:\\n"': ("workspace_run", {"command": "ls ../state; grep -o '[a-z0-9]*:' /proc/net/dev"}),
        '"status": "ok"': ("workspace_write", {"path": "made", "content": ""}),
    }

    ran = bench.run("command-example", trying(*asked.values()), [one_task()])

    result = scores(ran)["on"]
    for wanted, made in zip(asked, result.observed.world_calls, strict=True):
        assert wanted in made.call.result and len(made.call.result) < 20_000
    assert result.score == 1 and result.observed.changes == {"made": File(b"")}


def test_changes_past_the_limit_are_the_agents_failure(bench):
    script = trying(("workspace_run", {"command": "touch made; head -c 9000000 /dev/zero >large"}))

    result = scores(bench.run("command-example", script, [one_task()]))["on"]

    assert (result.ending, result.score, result.observed.changes) == ("workspace", 0, {})


@pytest.mark.skipif(not WHOLE, reason="too slow for CI: make test-coding")
def test_commands_past_the_episodes_limit_end_it_and_their_files_are_still_checked(bench):
    script = trying(
        ("workspace_run", {"command": "touch made; python3 -c 'import time; x = b\"x\" * 3 * 10**8; time.sleep(9)'"})
    )

    result = scores(bench.run("command-example", script, [one_task()], limits={"memory_mb": 200}))["on"]

    assert (result.ending, result.score) == ("memory", 1)


def test_no_code_of_a_model_is_run_in_the_process_sandbox(bench, tags):
    agent = shell_agent.install(tags.parent / "agent")

    for framework, families in ("command-example", [str(tags)]), (agent, ["quick"]):
        with pytest.raises(BadInput, match="never run in the process sandbox"):
            bench.run(framework, None, families, sandbox="process")
    assert "never run in the process sandbox" in here("check", tags, "--sandbox", "process").stderr


def test_lab_check_finds_each_flaw_by_running_the_solution_and_doing_nothing(sandbox, tags):
    edits = {
        "todo.txt in the workspace gives": [("todo.txt: tag", 'todo.txt: "{{ prefix }}"')],
        "the solution fails this check: it saw exit status 1: AssertionError": [("}}/{number}", "}}-{number}")],
        "another value of prefix passes too": [('== "{{ prefix }}/7"', "!= 0")],
        "doing nothing scores 1": [("python3 check.py", "test -f tags.py"), ('"def tag("', "OWNER")],
    }

    with rehearsal.rehearsing(commands.prepare(sandbox, print)) as rehearse:
        assert flaws(load([str(tags)])[0], 1, rehearse) == []
        for flaw, pairs in edits.items():
            tags.write_text(reduce(lambda text, pair: text.replace(*pair), pairs, FAMILY))
            assert flaw in "\n".join(flaws(load([str(tags)])[0], 1, rehearse))
