"""Runs studies for the tests: in this process with warm sandboxes, or through the `lab` command."""

import io
import itertools
import json
import os
import subprocess
import sys
from contextlib import chdir, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

from standin import StandIn

from lab.cli import main
from lab.cli.invocation import Invocation
from lab.core.yamlfile import Document
from lab.engine.events import ResultSaved
from lab.engine.interface import Engine
from lab.engine.operations.ablate import ablate
from lab.engine.operations.probe import probe
from lab.engine.studies.options import StudyOptions
from lab.engine.studies.stored import Overrides
from lab.episodes import EpisodeResult, Limits
from lab.families.files import FIRST_DAY, FamilyFile
from lab.frameworks import registry
from lab.reports.report import report
from lab.runfile.reading import open_run
from lab.sandbox import kinds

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
    """As a child process. A run then starts Ray and imports LiteLLM, which takes a quarter of a minute."""
    arguments = [*command, *map(str, arguments)]
    return subprocess.run(arguments, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, check=False)


def here(*arguments, cwd=None, env=None, engine=None):
    """The `lab` command in this process, which spares the seconds that its imports take."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    variables = patch.dict(os.environ, env) if env else nullcontext()
    with chdir(cwd or "."), variables, redirect_stdout(out), redirect_stderr(err):
        try:
            main(Invocation(list(map(str, arguments)), engine))
        except SystemExit as ended:
            status = ended.code
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())


def read_report(path):
    with open_run(str(path)) as run:
        return report(run).as_json()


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

    def __init__(self, runner, executor, folder, sandbox):
        self.runner, self.executor, self.pool, self.sandbox = runner, executor, executor.pool, sandbox
        self._paths = (folder / f"run-{number}.db" for number in itertools.count())

    def run(self, framework, script, families=(str(EXAMPLES),), model=SCRIPTED, slots=1, **options):
        """`framework` and `model` may be lists. The other options are those of a study file."""
        own = [item for item in families if not isinstance(item, str)]
        keys = {"scenarios": [item for item in families if isinstance(item, str)], "seeds": 1, "sandbox": self.sandbox}
        keys["episode_limits"] = {key: str(value) for key, value in options.pop("limits", {}).items()}
        keys["intervention"], probes = options.pop("interventions", []), options.pop("probes", ())
        path, events = next(self._paths), []
        engine = Engine(self.executor, events.append, slots, checks_models=False)
        with StandIn(script) as provider:
            keys |= {"framework": framework, "model": model, "base_url": provider.url, "out": str(path)}
            ablate(engine, StudyOptions.model_validate(keys | options), own)
            if probes:
                probe(engine, path, Overrides(), probes)
        results = [event.result for event in events if isinstance(event, ResultSaved)]
        return Ran(path, [result for result in results if isinstance(result, EpisodeResult)], provider.seen)

    def lab(self, *arguments, slots=1, **where):
        """The `lab` command, with `slots` episodes at a time in this process."""
        return here(*arguments, engine=Engine(self.executor, concurrency=slots), **where)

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
