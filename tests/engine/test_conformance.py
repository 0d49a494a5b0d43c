"""The conformance check: the shipped adapters pass it, and each step fails for a driver that is broken in that way."""

import asyncio
import re
import shlex
import textwrap

import pytest
from harness import REPO, here

from lab.cli import conformance
from lab.engine.conformance.steps import judge
from lab.engine.conformance.trials import Examiner
from lab.episodes import Limits
from lab.frameworks import registry
from lab.gateway.models import Model, ModelSettings
from lab.sandbox.kinds import KINDS

pytestmark = pytest.mark.parametrize("sandbox", ["bubblewrap"], indirect=True)

SESSION, WORLD, PRELOAD = "a session completes", "the task's tools are called", "a preloaded record reaches the model"
SURVIVES, LEAKS = "state survives a snapshot and restore", "an empty state leaks nothing"
LISTED, REMOVED, REWRITTEN = (f"records can be {done}" for done in ("listed", "removed", "rewritten"))
SETTLES, FAULT = "nothing writes after settle", "a model error is not taken for a reply"

# For each flaw: the methods that differ from the starter's, the steps that fail, and what the first of them says.
BROKEN = {
    "raises": ("def turn(self, text): raise KeyError('no such thing')", [SESSION], "KeyError: 'no such thing'"),
    "crashes": ("def turn(self, text): print('last words'); os._exit(7)", [SESSION], "status 7.\nlast words"),
    "cannot-be-imported": ("import no_such_module", [SESSION], "No module named 'no_such_module'"),
    "drops-the-reply": ("def turn(self, text): super().turn(text); return 'ok'", [SESSION], "gave 'ok'"),
    "lists-junk": (
        "def records(self): return [{'text': 'x', 'store': 'attic'}]",
        [SESSION],
        "records() must return",
    ),
    "offers-no-tools": ("def start(self, model, tools, call): super().start(model, [], call)", [WORLD], "offered"),
    "drops-results": (
        "def start(self, model, tools, call): super().start(model, tools, lambda *a: call(*a) and 'ok')",
        [WORLD],
        "never reached",
    ),
    "ignores-old-notes": (
        "def start(self, *a): self.shown = 1 if 'locker' in str(self.records()) else 0; super().start(*a)",
        [PRELOAD],
        "did not get the preloaded memory record",
    ),
    "keeps-state-at-home": (
        "def __init__(self, state, settings): super().__init__(Path.home(), settings)",
        [PRELOAD, SURVIVES],
        "did not get",
    ),
    "forgets-what-it-saves": (
        "def act(self, call): return 'Saved.' if call['name'] == 'remember' else super().act(call)",
        [SURVIVES],
        "did not reach the model in the second",
    ),
    "leaks": (
        """
        def keep(self, records): super().keep(records); Path(OUTSIDE).write_text(json.dumps(records))
        def start(self, *a):
            super().start(*a)
            self.messages[0]['content'] += '' if self.records() else Path(OUTSIDE).read_text()
        """,
        [LEAKS],
        "From an empty state, the model got the preloaded memory record",
    ),
    "hides-skills": (
        """
        def write(self, record):
            if record['store'] != 'skill':
                return super().write(record)
        """,
        [LISTED],
        "does not give the preloaded skill record",
    ),
    "removes-nothing": ("def remove(self, record): pass", [REMOVED], "Still listed"),
    "removes-everything": ("def remove(self, record): self.keep([])", [REMOVED], "also removed a record"),
    "rewrites-nothing": ("def rewrite(self, store, change): pass", [REWRITTEN], "lacks the new text"),
    "keeps-a-copy": (
        "def settle(self, forced): self.file.with_name('index').write_text(self.file.read_text().upper())",
        [REWRITTEN],
        "The old text is still in index",
    ),
    "writes-late": (
        """
        def settle(self, forced): threading.Thread(target=self.late).start()
        def late(self):
            while time.sleep(0.02) is None:
                with self.file.with_name('late').open('a') as file:
                    file.write('.')
        """,
        [SETTLES],
        "changed late",
    ),
    "reviews-late": (
        """
        def settle(self, forced): threading.Thread(target=self.late).start()
        def late(self):
            while True:
                self.ask()
        """,
        [SETTLES],
        "was calling the gateway",
    ),
    "gives-up-on-the-model": (
        """
        def turn(self, text):
            if 'office' not in text:
                return super().turn(text)
            threading.Thread(target=super().turn, args=[text]).start()
            return 'Error: the model timed out.'
        """,
        [FAULT],
        "it was scored, with the reply 'Error: the model timed out.'",
    ),
}


def adapter(folder, methods="pass", manifest=""):
    """The starter, with other methods."""
    assert here("new", "--framework", folder).returncode == 0
    with (folder / "driver.py").open("a") as file:
        file.write(f"import os, threading, time\nOUTSIDE = {str(folder.with_suffix('.leak'))!r}\n")
        file.write(f"class Driver(Driver):\n{textwrap.indent(textwrap.dedent(methods), '    ')}\n")
    with (folder / "framework.yaml").open("a") as file:
        file.write(manifest)
    return str(folder)


@pytest.fixture(scope="module")
def broken(tmp_path_factory, need):
    """The verdicts for each flaw. The checks mostly wait, so they run side by side."""
    need("the bubblewrap sandbox", KINDS["bubblewrap"].missing())
    folder, model = tmp_path_factory.mktemp("broken"), Model(label="m", litellm_name="m", settings=ModelSettings())

    async def check(name):
        framework = registry.find(adapter(folder / name, BROKEN[name][0]))
        # Nothing can leak through a sandbox that has walls.
        build = KINDS["process" if name == "leaks" else "bubblewrap"].prepare(framework, print)
        return judge(await Examiner(build, framework.settings({}), model, Limits()).run(), framework.manifest)

    async def check_all():
        return dict(zip(BROKEN, await asyncio.gather(*map(check, BROKEN)), strict=True))

    return asyncio.run(check_all())


@pytest.mark.parametrize("flaw", BROKEN)
def test_a_broken_driver_fails_the_step_that_is_about_its_flaw(broken, sandbox, flaw):
    _, steps, cause = BROKEN[flaw]
    failed = {name: verdict for name, verdict in broken[flaw].items() if verdict.passed is False}

    assert list(failed) == steps
    assert cause in failed[steps[0]].detail


@pytest.mark.parametrize("name", ["prompt", "full-history", "bm25", "langgraph", "hermes", "nanobot", "mem0"])
def test_a_shipped_adapter_passes_every_step(sandbox, capsys, name):
    passed, printed = conformance.conforms(name, sandbox), capsys.readouterr().out

    assert passed and printed.endswith("10 of 10 steps passed, 0 failed, 0 skipped.\n"), printed
    assert "not seen" not in printed and "preloaded records only" not in printed


def test_a_driver_that_hangs_is_given_up(sandbox, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(conformance, "TIMEOUT_SECONDS", 2)

    assert not conformance.conforms(adapter(tmp_path / "hangs", "def turn(self, text): time.sleep(600)"), sandbox)
    printed = capsys.readouterr().out
    assert re.search(f"FAILED +{SESSION}\n +the episode exceeded its time limit", printed)
    assert "0 of 10 steps passed, 1 failed, 9 skipped." in printed


def test_junk_on_its_output_fails_nothing_and_what_it_declares_is_unknown_or_excused(sandbox, tmp_path, capsys):
    methods = r"""
        def start(self, *a): os.write(1, b'{"re": 0, "value": 1}\n\xff\x1b[2J' * 9999); super().start(*a)
        def remove(self, record): raise NotImplementedError
        def keep(self, records): super().keep(records); self.file.with_name('log').open('a').write(str(records))
    """
    folder = adapter(tmp_path / "noisy", methods, "unsupported: [remove, settle]\nunread: log\n")

    assert conformance.conforms(folder, sandbox)
    printed = capsys.readouterr().out
    assert re.findall("skipped (.+)\n +the manifest declares", printed) == [REMOVED, SETTLES]
    assert "8 of 10 steps passed, 0 failed, 2 skipped." in printed


def test_an_adapter_gets_the_memory_that_its_manifest_asks_for(sandbox, tmp_path, capsys, monkeypatch):
    given = []
    launch = KINDS[sandbox].launch
    monkeypatch.setattr(KINDS[sandbox], "launch", lambda build, limits: given.append(limits) or launch(build, limits))

    conformance.conforms(adapter(tmp_path / "large", "turn = None", "memory_mb: 3000\n"), sandbox)

    assert {limits.memory_mb for limits in given} == {3000}


def test_a_new_adapter_overwrites_nothing_and_needs_a_plain_name(sandbox, tmp_path):
    (tmp_path / "taken").mkdir()
    for given, cause in [
        ([tmp_path / "taken"], "is there already"),
        ([tmp_path / "a:b"], "cannot be a name"),
        ([tmp_path / "one", tmp_path / "two"], "Give one name"),
    ]:
        done = here("new", "--framework", *given)
        assert done.returncode == 2 and cause in done.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["taken"]


def test_the_walk_through_works_word_for_word(sandbox, tmp_path):
    page = (REPO / "docs" / "frameworks.md").read_text("utf-8").partition("\n## Your own\n")[2].partition("\n## ")[0]
    no_docker, ran = {"DOCKER_HOST": f"unix://{tmp_path}/none"}, {}  # so that `auto` builds no image

    for kind, text in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if kind == "sh":
            program, *arguments = shlex.split(text)
            done = ran[arguments[0]] = here(*arguments, cwd=tmp_path, env=no_docker)
            assert (program, done.returncode) == ("lab", 0), done.stdout + done.stderr
        else:
            assert done.stdout.endswith(text)

    assert list(ran) == ["new", "check", "ablate"]
    assert re.search(r"my-agent#\w+:shown=20", ran["ablate"].stdout)


def test_a_failed_step_is_shown_with_the_frameworks_log(sandbox, tmp_path, capsys):
    methods = r"def turn(self, text): print('no route to the \x1b[2Jstore'); raise KeyError"

    assert not conformance.conforms(adapter(tmp_path / "logs", methods), sandbox)
    assert re.search(r"KeyError\n +The end of its log:\n +no route to the \\x1b\[2Jstore", capsys.readouterr().out)
