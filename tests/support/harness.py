"""Runs studies for the tests: in this process with warm sandboxes, or through the `lab` command."""

import asyncio
import io
import itertools
import json
import math
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

from standin import StandIn

from lab.cli import main
from lab.core.yamlfile import Document
from lab.engine.agenda import Agenda
from lab.engine.coordinator import Stop
from lab.engine.launch import Needs, ready
from lab.engine.plan import Plan
from lab.engine.plan import probes as probing
from lab.engine.recipe import Recipe, plan
from lab.engine.worker import Workshop
from lab.episodes import EpisodeResult, Limits
from lab.families.files import FIRST_DAY, FamilyFile
from lab.frameworks import registry
from lab.gateway.budget import Ledger
from lab.reports.report import report
from lab.runfile import study, writing
from lab.runfile.reading import open_run
from lab.sandbox import kinds
from lab.sandbox.warm import Pool

REPO = Path(__file__).parents[2]
EXAMPLES = REPO / "tests" / "examples"
PUPPET = str(REPO / "tests" / "puppet")
LAB = str(Path(sys.executable).with_name("lab"))
SCRIPTED = "openai/scripted:backoff=0,retries=1"


def example(name):
    return str(EXAMPLES / f"{name}.yaml")


def family(text="", **keys):
    """A family from YAML text, or from its keys."""
    text = text or json.dumps({"format": 1, "name": "trial", "capability": "memory", **keys})
    return FamilyFile.load(Document.parse(text, "trial.yaml"))


def lab(*arguments, cwd=None, env=None, command=(LAB,)):
    arguments = [*command, *map(str, arguments)]
    return subprocess.run(arguments, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, check=False)


def here(*arguments):
    """The `lab` command in this process, which spares the seconds that its imports take."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    with patch("sys.argv", ["lab", *map(str, arguments)]), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as ended:
            status = ended.code
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())


def read_report(path):
    with open_run(str(path)) as run:
        return json.loads(json.dumps(report(run)))


@dataclass
class Ran:
    path: Path
    results: list
    seen: list

    @cached_property
    def report(self):
        return read_report(self.path)

    @property
    def condition(self):
        return self.report["conditions"][0]

    def of(self, episode, arm="on"):
        return [result for result in self.results if (result.key.episode, result.key.arm) == (episode, arm)]


class Bench:
    """Everything real but Ray and the model. Sandboxes stay warm from one test to the next."""

    def __init__(self, runner, pools, folder, sandbox):
        self.runner, self.pools, self.sandbox = runner, pools, sandbox
        self._paths = (folder / f"run-{number}.db" for number in itertools.count())

    def pool(self, limits):
        return self.pools.setdefault(limits, Pool(limits))

    def run(self, framework, script, families=(str(EXAMPLES),), model=SCRIPTED, slots=1, **options):
        """`framework` and `model` may be lists. The other options are those of a study file."""
        own = [item for item in families if not isinstance(item, str)]
        keys = {"scenarios": [item for item in families if isinstance(item, str)], "seeds": 1, "sandbox": self.sandbox}
        keys["episode_limits"] = {key: str(value) for key, value in options.pop("limits", {}).items()}
        keys["intervention"], probes = options.pop("interventions", []), options.pop("probes", ())
        path = next(self._paths)
        with StandIn(script) as provider:
            recipe = Recipe.model_validate(
                keys | options | {"framework": framework, "model": model, "base_url": provider.url}
            )
            planned = plan(recipe, print)
            files = planned.scenarios.families + own
            study.check(planned.study, planned.used, own)
            writing.create(path, planned.study, files)
            with (
                ready(planned.study, planned.used, print, needs=Needs(files)) as prepared,
                writing.open_writer(path) as run,
            ):
                results = self.work(run, Plan(run, files), prepared, slots)
                results += self.work(run, Agenda(run, probing(run, files, probes) if probes else []), prepared, slots)
        return Ran(path, [result for result in results if isinstance(result, EpisodeResult)], provider.seen)

    def lab(self, *arguments):
        """The `lab` command with this bench in Ray's place."""

        def coordinate(run, agenda, prepared, slots, listeners):
            agenda.given_up |= prepared.failed.keys()
            for result, tell in itertools.product(self.work(run, agenda, prepared), listeners):
                tell(result)
            return Stop(last_fault=dict(prepared.failed))

        with patch("lab.cli.working.coordinate", coordinate):
            return here(*arguments)

    def work(self, run, agenda, prepared, slots=1):
        async def work():
            ledger, running, results = Ledger(run.study.max_tokens or math.inf, run.study.max_cost or math.inf), {}, []
            workshop = Workshop(prepared.makers, self.pool(run.study.limits), ledger)
            while True:
                while len(running) < slots and (job := agenda.next()):
                    running[asyncio.create_task(workshop.run(job))] = job
                if not running:
                    return results
                for task in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
                    results.append(task.result())
                    run.commit(results[-1])
                    agenda.record(running.pop(task), results[-1])

        return self.runner.run(work())

    def without(self, framework_name, snapshot, record):
        """The snapshot after the driver has removed a record."""
        framework = registry.find(framework_name)
        (build,), settings = kinds.prepare(self.sandbox, [framework], print), framework.settings({})

        async def remove():
            async with self.pool(Limits()).lend(build) as sandbox:
                await sandbox.restore(snapshot)
                async with sandbox.driver(settings, FIRST_DAY):
                    await sandbox.call("remove", record.model_dump())
                return await sandbox.snapshot(settings, FIRST_DAY)

        return self.runner.run(remove())
