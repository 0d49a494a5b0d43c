"""`lab check --calibrate`: runs the scripted agents through the real pipeline, and shows the diagnosis of each."""

import tempfile
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import typer

from lab.cli.invocation import Invocation
from lab.core import settings
from lab.engine.calibration import agents
from lab.engine.calibration.naming import defect
from lab.engine.operations.ablate import ablate
from lab.engine.studies.options import StudyOptions
from lab.families.files import load
from lab.frameworks import registry
from lab.reports.report import report
from lab.reports.terminal.console import number, results, table
from lab.runfile.reading import open_run


def is_calibrated(invocation: Invocation, sandbox: str) -> bool:
    models = [f"openai/{agents.model_name(name)}" for name in agents.AGENTS]
    options = StudyOptions.read(
        Path(str(files("lab.engine.calibration") / "study.yaml")), {"model": models, "sandbox": sandbox}
    )
    tools, families = registry.find(settings.split(options.framework[0])[0]).manifest.tools, load(options.scenarios)
    with agents.serve(tools, families[0]) as url, tempfile.TemporaryDirectory() as folder:
        options = options.model_copy(update={"base_url": url, "out": f"{folder}/calibration.db"})
        outcome = ablate(replace(invocation.engine(None, options.concurrency), checks_models=False), options)
        if outcome.status == "interrupted":
            raise typer.Exit(130)
        with open_run(str(outcome.path)) as run:
            conditions = report(run).conditions
    shown = table("scripted agent", "on", "off", "mechanism", "traced", "lost at", "diagnosis", "", numbers=range(1, 5))
    right = 0
    for name, condition in zip(agents.AGENTS, conditions, strict=True):
        row, named = condition.overall, defect(condition.overall, condition.diagnosis, condition.state)
        right += named == name
        figures = map(number, (row.on, row.off, row.mechanism, row.traced))
        lost = ", ".join(stage for stage, count in row.lost_at if count)
        shown.add_row(name, *figures, lost or "-", named, "ok" if named == name else "WRONG")
    results().print(
        shown, f"\n{right} of {len(conditions)} scripted agents were diagnosed correctly. No model was called."
    )
    return right == len(conditions)
