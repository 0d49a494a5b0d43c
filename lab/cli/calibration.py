"""`lab check --calibrate`: runs the scripted agents through the real pipeline, and shows what each was named."""

import tempfile
from importlib.resources import files
from pathlib import Path

import typer

from lab.cli.working import run_episodes
from lab.core import settings
from lab.engine.calibration import agents
from lab.engine.calibration.naming import defect
from lab.engine.launch import ready
from lab.engine.recipe import Recipe, plan
from lab.families.files import load
from lab.frameworks import registry
from lab.reports.report import report
from lab.reports.terminal.console import busy, number, results, say, table
from lab.runfile import writing


def is_calibrated(sandbox: str) -> bool:
    models = [f"openai/{agents.model_name(name)}" for name in agents.AGENTS]
    recipe = Recipe.read(
        Path(str(files("lab.engine.calibration") / "study.yaml")), {"model": models, "sandbox": sandbox}
    )
    tools, families = registry.find(settings.split(recipe.framework[0])[0]).manifest.tools, load(recipe.scenarios)
    with agents.serve(tools, families[0]) as url, tempfile.TemporaryDirectory() as folder:
        planned, path = plan(recipe.model_copy(update={"base_url": url}), say), Path(folder) / "calibration.db"
        with ready(planned.study, planned.used, say, busy) as prepared:
            writing.create(path, planned.study.model_copy(update={"sandbox": prepared.sandbox}), families)
            with writing.open_writer(path) as run:
                if run_episodes(run, families, prepared, recipe.concurrency or 1).status == "interrupted":
                    raise typer.Exit(130)
                conditions = report(run)["conditions"]
    shown = table("scripted agent", "on", "off", "mech", "traced", "lost", "named", "", numbers=range(1, 6))
    right = 0
    for name, condition in zip(agents.AGENTS, conditions, strict=True):
        row, named = condition["overall"], defect(condition)
        right += named == name
        figures = [number(row[key]) for key in ("on", "off", "mechanism", "traced")]
        shown.add_row(
            name, *figures, "/".join(map(str, row["lost_at"].values())), named, "ok" if named == name else "WRONG"
        )
    results().print(shown, f"\n{right} of {len(conditions)} scripted agents were named rightly. No model was called.")
    return right == len(conditions)
