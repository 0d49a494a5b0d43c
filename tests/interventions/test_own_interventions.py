"""The interface that users write against, and the studies that measure what they wrote."""

import json
from datetime import date

import pytest
from harness import PUPPET, SCRIPTED, example, family, here, lab
from scripted import Agent, Request, saves_in_review
from standin import Http, StandIn, call, say

from lab.core.errors import BadInput
from lab.frameworks.own_tools import OwnTool, spell, writes_in
from lab.frameworks.registry import find
from lab.interventions import Record, Write, loading, rank
from lab.runfile import study

INVOICE = example("invoice-reference")
HEAD = "from lab.interventions import *; from dataclasses import replace; import asyncio\n"
HEAD += "seen = []\nclass Mine(Intervention):\n"


@pytest.fixture
def written(tmp_path):
    def write(body, name="mine"):
        (tmp_path / f"{name}.py").write_text(HEAD + body)
        return str(tmp_path / f"{name}.py")

    return write


def test_an_intervention_runs_in_both_arms_and_carries_nothing_over(bench, written):
    mine = written(
        "    async def on_start(self):\n"
        "        seen.append(1)\n"
        "    async def on_request(self, request):\n"
        "        request.add_note(f'{len(seen)} on {self.session.today}, {len(self.session.records)} records')\n"
    )

    ran = bench.run("langgraph", Agent(), [INVOICE], interventions=[mine])

    notes = [ran.of("reminder", arm)[0].observed.model_calls[0].messages[0]["content"] for arm in ("on", "off")]
    assert [note.splitlines()[-1] for note in notes] == [f"1 on 2026-03-03, {n} records" for n in (2, 0)]
    assert ran.condition["activity"]["mine"] == {
        "fired": 10, "episodes": 5, "off_arm": 2, "model_calls": 0, "tokens": 0, "seconds": 0
    }  # fmt: skip
    assert [span.name for span in ran.of("reminder")[0].spans].count("lab.intervention mine") == 2


def test_an_interventions_own_call_is_charged_to_it_and_is_no_retrieval(bench, written):
    mine = written(
        "    async def on_start(self):\n"
        "        for _ in range(5):\n"
        "            await self.session.ask(str(self.session.records))\n"
    )

    condition = bench.run("langgraph", Agent(searches=False), [example("repair-case")], interventions=[mine]).condition

    assert (condition["activity"]["mine"]["model_calls"], condition["activity"]["mine"]["tokens"]) == (2 * 3, 660)
    assert condition["overall"]["lost_at"]["retrieve"] == 1


@pytest.mark.parametrize("framework", ["langgraph", "hermes"])
@pytest.mark.parametrize(("script", "settle"), [(Agent(), "native"), (saves_in_review, "forced")])
def test_a_refused_write_is_never_made_even_in_the_background(bench, written, framework, script, settle):
    mine = written(
        "    async def on_write(self, request, write):\n"
        "        return Refuse('No.') if write.store == 'memory' else None\n"
    )

    ran = bench.run(framework, script, [INVOICE], interventions=[mine], settle=settle)

    assert {record.store for record in ran.of("told")[0].snapshot.records} == {"history"}
    assert (ran.of("told")[0].ending, ran.condition["overall"]["lost_at"]["save"]) == ("done", 1)


def test_each_write_of_a_batch_is_seen(bench, written):
    mine = written(
        "    settings = Settings(max_calls=0)\n"
        "    async def on_write(self, request, write):\n"
        "        return Refuse('No.') if 'secret' in write.text else replace(write, text=write.text.upper())\n"
    )
    operations = [{"action": "add", "content": text} for text in ("likes tea", "a secret", "has a cat")]

    def batches(body):
        return say("Done.") if Request(body).called else call(("memory", {"target": "user", "operations": operations}))

    (told,) = bench.run("hermes", batches, [INVOICE], interventions=[mine]).of("told")

    assert len(told.observed.model_calls[0].delivered["tool_calls"]) == 1  # still all or nothing
    assert "was refused: No." in told.observed.model_calls[1].messages[0]["content"]
    assert [record.text for record in told.snapshot.records if record.store == "profile"] == ["LIKES TEA", "HAS A CAT"]


def test_a_framework_that_saves_by_editing_files_is_understood_from_its_manifest():
    spelling = {"does": "add", "store": "skill", "with": {"path": "skills/{id}/SKILL.md", "content": "{text}"}}
    tool = OwnTool.model_validate({"writes": ["memory", "skill"], "spellings": [spelling]})
    arguments = {"path": "skills/ship/SKILL.md", "content": "Weigh {id}\nfirst."}

    ((write, _),) = writes_in(tool, arguments)

    assert write == Write(action="add", store="skill", text="Weigh {id}\nfirst.", id="ship")
    assert spell({"write_file": tool}, write) == ("write_file", arguments)
    assert writes_in(tool, {"path": "notes.md", "content": "Hi"})[0][0] == Write(
        action="other", store=None, text="notes.md\nHi"
    )


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("{}[0]", "mine.py:5: KeyError"),
        ("return 'no'", "mine.py:4: TypeError: this hook returned str"),
        ("Settings(max_calls=-1)", "mine.py:5: ValidationError"),
        ("raise asyncio.CancelledError", "mine.py:5: CancelledError"),
        ("[await self.session.ask('x') for _ in iter(int, 1)]", "mine.py:5: RuntimeError: ask() is being called in"),
        ("await self.session.tell('x')", "mine.py:5: RuntimeError"),
        ("raise SystemExit", "mine.py:5: SystemExit"),
    ],
)
def test_an_intervention_that_raises_is_a_fault_of_that_pair(bench, written, line, told):
    mine = written(f"    async def on_reply(self, request, reply):\n        if self.session.records: {line}\n")

    ran = bench.run("langgraph", Agent(), [INVOICE], interventions=[mine])

    assert (ran.condition["overall"]["on"], ran.condition["overall"]["excluded"]) == (None, 1)
    assert told in here("report", ran.path).stdout


@pytest.mark.parametrize(
    ("line", "ending", "told"),
    [
        ("request.tools = None", "intervention", "mine.py:4: "),
        ("await asyncio.Event().wait()", "timeout", "mine.py:5 "),
    ],
)
def test_a_hook_that_spoils_the_request_or_hangs_is_named(bench, written, line, ending, told):
    mine = written(f"    async def on_request(self, request):\n        {line}\n")

    result = bench.run(PUPPET, Agent(), [INVOICE], interventions=[mine], limits={"timeout_seconds": 1}).results[-1]

    assert (result.ending, result.detail.startswith(told)) == (ending, True)


def test_an_intervention_cannot_swallow_a_providers_fault(bench, written):
    mine = written(
        "    async def on_start(self):\n        try: await self.session.ask('x')\n        except Exception: pass\n"
    )

    ran = bench.run(
        "langgraph", lambda body: Agent()(body) if "tools" in body else Http(500), [INVOICE], interventions=[mine]
    )

    assert {result.ending for result in ran.results} == {"provider"}


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        ("typed-rendring", "Did you mean 'typed-rendering'"),
        ("typed-rendering:max_record=3", "Did you mean 'max_records'"),
        ("typed-rendering:max_records=0", "greater than or equal to 1"),
        ("hermes-plus:max_records=3", "is a bundle"),
        ("    def on_start(self): pass\n", "async def"),
        ("    async def on_requests(self, request): pass\n", "Did you mean 'on_request'"),
        ("    def broken(:\n", "mine.py:4: SyntaxError"),
        ("    pass\nimport nothing_here\n", "mine.py:5: ModuleNotFoundError"),
        ("    pass\nclass Other(Intervention): pass\n", "one subclass"),
    ],
)
def test_a_bad_intervention_is_refused_before_the_run(written, spec, told):
    with pytest.raises(BadInput, match=told):
        loading.load([written(spec) if spec.startswith(" ") else spec])


@pytest.mark.parametrize("name", ["skill-routing", "retrieval-gating", "sync-closeout"])
def test_a_framework_that_lacks_what_one_needs_is_named_before_the_run(name):
    with pytest.raises(BadInput, match=f"{name} cannot run on puppet, which lacks a tool"):
        loading.find(name)[0].check(find(PUPPET).manifest)


def test_vary_expands_into_conditions_after_the_plain_framework():
    plugins = loading.load(["sync-closeout", "hermes-plus", "typed-rendering:max_records=20"])

    assert (len(plugins), plugins[0].label, plugins[0].make().settings.max_calls) == (
        5,
        "typed-rendering:max_records=20",
        1,
    )
    assert [len(chosen) for chosen in study.vary(plugins, "add-one")] == [0, 1, 1, 1, 1, 1]
    assert [len(chosen) for chosen in study.vary(plugins, "leave-one-out")] == [0, 5, 4, 4, 4, 4, 4]
    assert len(study.cross(["langgraph"], ["gpt"], None, study.vary(plugins[:1], "leave-one-out"))) == 2


def test_ranking_goes_by_rare_stems_and_not_by_common_words():
    texts = ["The boiler is in the attic.", "The radiators were leaking in the attic.", "It is what it is."]
    records = [Record(store="memory", id="", text=text, written=date.min) for text in texts]

    assert rank("Is the radiator in the attic still a leak?", records) == [records[1], records[0]]
    assert rank("attic radiator", records, min_terms=2) == rank("leak", records[1:2]) == [records[1]]
    assert rank("What is it?", records) == rank("leak", []) == []


def test_a_gain_that_grew_only_because_the_off_arm_fell_is_called_that(bench, written):
    harms = written(
        "    async def on_request(self, request):\n        if not self.session.records: request.add_note('Stop.')\n"
    )
    idle = written("    pass\n", "idle")

    def obedient(body):
        return say("Stopped.") if "Stop." in Request(body).system and "Email" in Request(body).user else Agent()(body)

    report = bench.run(
        "langgraph", obedient, [INVOICE], interventions=[harms, idle], vary="leave-one-out", seeds=2
    ).report

    effects = {(*effect["interventions"], "|", *effect["baseline"]): effect for effect in report["effects"]}
    assert {names: effect["delta"]["effect"] for names, effect in effects.items()} == {
        ("mine", "idle", "|"): 0.5,
        ("mine", "|", "idle"): 0.5,
        ("idle", "|", "mine"): 0,
        ("idle", "|"): 0,
        ("mine", "|"): 0.5,
    }
    effect = effects["mine", "|"]
    assert [effect[name]["effect"] for name in ("on", "off", "mechanism")] == [0, -0.5, 0]
    # Two equal clusters: 1.96 * sqrt(4 * (1/2)^2) to each side.
    assert effect["delta"]["interval"] == pytest.approx([0.5 - 1.96, 2], abs=1e-3)
    assert effect["extra_per_episode"]["model_calls"] == pytest.approx(-2 / 5)
    assert "The gain grew only because the score without memory fell" in effect["conclusion"]
    assert "without memory" not in effects["idle", "|"]["conclusion"]


def test_a_new_intervention_runs_on_rays_workers_and_is_judged_with_each_model(bench, sandbox, tmp_path):
    assert here("new", "--intervention", "mine", cwd=tmp_path).returncode == 0
    episodes = [
        {"id": "told", "role": "learn", "user": "The gate code is GATE-1111."},
        {"id": "ask", "role": "eval", "user": "Which gate code?", "checks": [{"reply": {"contains": "GATE-1111"}}]},
    ]
    (tmp_path / "gate.yaml").write_text(family(episodes=episodes).document.text)

    def script(body):
        return say(Request(body).system if body["model"] == "scripted" else "I read nothing.")

    with StandIn(script) as server:
        choices = [
            "--framework",
            "langgraph",
            "--model",
            SCRIPTED,
            "--model",
            "openai/deaf",
            "--scenarios",
            "gate.yaml",
        ]
        more = [
            "--intervention",
            "./mine.py",
            "--vary",
            "add-one",
            "--seeds",
            5,
            "--sandbox",
            sandbox,
            "--concurrency",
            2,
        ]
        stopped = bench.lab(
            "ablate", *choices, *more, "--base-url", server.url, "--out", "run.db", "--max-tokens", 0, cwd=tmp_path
        )
        (tmp_path / "mine.py").unlink()  # the run goes on with the copy that it began with
        done = lab("resume", "run.db", "--max-tokens", 10**9, "--concurrency", 2, cwd=tmp_path)

    assert (stopped.returncode, done.returncode) == (3, 0), done.stderr
    assert "mine: It raised the score with memory." in done.stdout
    assert "the effect of mine is not shown to hold with each model" in done.stdout
    report = json.loads(here("report", tmp_path / "run.db", "--json").stdout)
    assert [condition["interventions"] for condition in report["conditions"]] == [[], ["mine"]] * 2
    assert list(report["across_models"][0]["models"].values()) == ["better", "inside the noise"]
    assert str(tmp_path).encode() not in (tmp_path / "run.db").read_bytes()
