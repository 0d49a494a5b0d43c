"""The commands that say what is here: plug-ins, models, and whether this machine can run them."""

import ast
import os
import platform
import shutil
from collections.abc import Iterator
from typing import Annotated

import typer

from lab.cli import options
from lab.core.errors import BadInput


def list_all() -> None:
    """List the frameworks, models, suites and interventions."""
    from lab.core.yamlfile import Document
    from lab.families.files import load, suites
    from lab.frameworks import registry
    from lab.gateway.models import LOCAL, resolve
    from lab.gateway.models.profiles import profiles
    from lab.interventions import loading
    from lab.reports.terminal.console import results, table
    from lab.suites.loading import known as known_suites

    found = table("framework", "version", "", "settings")
    for name in registry.known():
        manifest = registry.find(name).manifest
        found.add_row(name, manifest.version, manifest.summary, " ".join(manifest.settings))
    models = table("model", "name", "key", "$ per million tokens in", "out", numbers=range(3, 5))
    for model in map(resolve, [LOCAL, *profiles()]):
        prices = (
            "-" if price is None else f"{price:.2f}" for price in (model.settings.price_in, model.settings.price_out)
        )
        models.add_row(model.label, model.name, model.key_variable or "none", *prices)
    scenarios = table("suite", "families", "episodes", "evals", "", numbers=range(1, 4))
    for suite in suites():
        families = load([suite])
        roles = [episode.role for file in families for episode in file.family.episodes]
        scenarios.add_row(suite, *map(str, (len(families), len(roles), roles.count("eval"))))
    for suite, own in known_suites().items():
        scenarios.add_row(suite, "", "", "", own.summary)
    interventions = table("intervention", "", "settings")
    for name, path in loading.known().items():
        if path.suffix == ".yaml":
            interventions.add_row(name, Document.read(path).validate(loading.Bundle).summary)
        else:
            (plugin,) = loading.find(name)
            shown = dict(plugin.make().settings) | dict.fromkeys(plugin.prompts(), "FILE")
            defaults = " ".join(f"{key}={value}" for key, value in shown.items())
            interventions.add_row(name, ast.get_docstring(ast.parse(plugin.source)), defaults)
    results().print(found, "", models, "", scenarios, "", interventions)


def doctor(
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Also try a tool call with this model.")] = None,
    base_url: options.BaseUrl = None,
) -> None:
    """Check this machine's set-up. Exits 1 if no isolated episode could run, or the model fails."""
    from lab.core.text import printable
    from lab.reports.terminal.console import results, table

    if base_url and model is None:
        raise BadInput("--base-url needs the model to try there. Add --model openai/NAME.")
    tried = [] if model is None else _tried(model, base_url)
    findings = [*_findings(), *tried]
    shown = table("", "", "")
    shown.show_header = False
    for finding in findings:
        shown.add_row(*map(printable, finding))
    results().print(shown)
    if any(verdict == "problem" for verdict, _, _ in findings):
        raise typer.Exit(1)


def _tried(spec: str, base_url: str | None) -> list[tuple[str, str, str]]:
    import asyncio
    from contextlib import ExitStack

    from lab.gateway.doctor import Finding, try_out
    from lab.gateway.local import server, weights
    from lab.gateway.models import resolve
    from lab.reports.terminal.console import busy, say

    model = resolve(spec, base_url)
    try:
        key = model.key()
    except BadInput as error:
        return [("problem", "key", str(error))]

    async def gathered() -> list[Finding]:
        return [finding async for finding in try_out(model, key)]

    with ExitStack() as stack:
        if model.local_size:
            model.url = stack.enter_context(server.serve(weights.ensure_weights(model.local_size, say)))
        with busy(f"Trying {model.label}"):
            return asyncio.run(gathered())


def _findings() -> Iterator[tuple[str, str, str]]:
    """A verdict, what it is about, and the detail or the fix."""
    from importlib.metadata import version

    from lab.core.paths import cache_dir
    from lab.engine.executors.ray.connection import require_ray
    from lab.gateway.local import weights
    from lab.gateway.models.profiles import profiles
    from lab.sandbox import containers, kinds

    yield "ok", "lab", f"{version('ablation-lab')} on Python {platform.python_version()}"
    try:
        require_ray()
    except BadInput as error:
        yield "problem", "ray", str(error)
    nearest = next(folder for folder in (cache_dir(), *cache_dir().parents) if folder.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        yield "ok", "cache", f"{cache_dir()}, {shutil.disk_usage(nearest).free / 1e9:.0f} GB free"
    else:
        yield "problem", "cache", f"{cache_dir()} cannot be written. Set LAB_CACHE to a folder that can."
    missing = {name: kinds.KINDS[name].missing() for name in ("docker", "bubblewrap")}
    for name, reason in missing.items():
        yield "absent" if reason else "ok", name, reason or "can start sandboxes"
    if all(missing.values()):
        yield "problem", "sandbox", f"only `process` is left, and {kinds.NO_WALLS}"
    if not missing["docker"]:
        here = containers.has_base_image()
        later = " is pulled on first use. LAB_BASE_IMAGE names another."
        yield "ok" if here else "absent", "base image", containers.base_image() + ("" if here else later)
    if packages := weights.missing_packages():
        yield "absent", "local model", f"lacks {', '.join(packages)}. In a checkout: pip install '.[local]'"
    elif weights.is_ready(weights.DEFAULT_SIZE):
        yield "ok", "local model", "converted and ready"
    else:
        size = weights.SIZES[weights.DEFAULT_SIZE].download_mb / 1000
        yield "absent", "local model", f"is fetched on first use ({size:.1f} GB)"
    keys = {name: profile.for_this_key().key or "" for name, profile in profiles().items()}
    for variable in dict.fromkeys(keys.values()):
        users = ", ".join(name for name, key in keys.items() if key == variable)
        yield "ok" if os.environ.get(variable, "").strip() else "absent", variable, f"the key for {users}"
