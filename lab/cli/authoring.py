"""Commands for people who write families, interventions and adapters."""

import json
import re
import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from lab.cli import options
from lab.core.errors import BadInput
from lab.core.paths import typed_path

_LOGS = "Drafting from logs"


def new(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="A family's name, or the path of its file.")] = None,
    intervention: Annotated[str | None, typer.Option(metavar="NAME", help="Write an intervention instead.")] = None,
    framework: Annotated[str | None, typer.Option(metavar="NAME", help="Write a framework's adapter instead.")] = None,
    memory: Annotated[str | None, typer.Option(metavar="NAME", help="Write a memory layer's adapter instead.")] = None,
    mcp: Annotated[str | None, typer.Option(metavar="NAME", help="Write an MCP server's manifest instead.")] = None,
    logs: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="FILE",
            help="Have a model draft families from these conversations, into the folder NAME. They go to its provider.",
            rich_help_panel=_LOGS,
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model that drafts.", rich_help_panel=_LOGS)
    ] = None,
    base_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Call this OpenAI-compatible server instead of the provider.", rich_help_panel=_LOGS
        ),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Take only an evenly spread sample of the conversations.", rich_help_panel=_LOGS
        ),
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, max=1024, help="Model calls to make at once. Default: 8.", rich_help_panel=_LOGS),
    ] = None,
    max_cost: Annotated[
        float | None,
        typer.Option(
            min=0, metavar="USD", callback=options.finite, help="Budget for the whole folder.", rich_help_panel=_LOGS
        ),
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(min=0, help="Token budget for the whole folder.", rich_help_panel=_LOGS)
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only read the logs and estimate the cost.", rich_help_panel=_LOGS)
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.", rich_help_panel=_LOGS)] = False,
) -> None:
    """Write a commented family, or a working intervention or adapter, to start from. Or draft families from logs."""
    if sum(map(bool, (name, intervention, framework, memory, mcp))) != 1:
        raise BadInput(
            "Give one name: `lab new NAME` for a family, or NAME after --intervention, --framework, --memory or --mcp."
        )
    if logs is not None:
        if not (name and model):
            raise BadInput("--from needs a folder's name and a model: lab new NAME --from FILE --model MODEL")
        from lab.cli import drafting
        from lab.cli.asking import BudgetedModel
        from lab.gateway.models import resolve

        if (folder := typed_path(name)).suffix.lower() in {".yaml", ".yml"}:
            raise BadInput(f"--from writes a folder of families. Leave {folder.suffix} out of its name.")
        _check_name(folder.name)
        drafter = BudgetedModel(resolve(model, base_url), max_tokens, max_cost)
        drafting.from_logs(context.obj, folder, typed_path(logs), drafter, limit, concurrency or 8, dry_run, as_json)
    elif dry_run or as_json or {model, base_url, limit, concurrency, max_cost, max_tokens} != {None}:
        raise BadInput("These options are for drafting from logs. Add --from FILE, or leave them out.")
    elif name:
        path = _path(name, (".yaml", ".yml"))
        _write(path, _starter("lab.families", "starter.yaml", json.dumps(path.stem)))
        print(f"Wrote {path}. After each change, run: lab check {path}")
    elif intervention:
        path = _path(intervention, (".py",))
        _write(path, _starter("lab.interventions", "starter.txt", path.stem))
        print(f"Wrote {path}. To measure it, add to lab ablate: --intervention {path} --vary add-one")
    elif framework:
        _new_framework(typed_path(framework), "starter", "driver.py", "requirements.txt")
    elif memory:
        _new_framework(typed_path(memory), "starter-layer", "memory.py", "requirements.txt")
    elif mcp:
        _new_framework(typed_path(mcp), "starter-mcp")


def _new_framework(folder: Path, starter: str, *others: str) -> None:
    _check_name(folder.name)
    if folder.exists():
        raise BadInput(f"{folder} is there already. Choose another name.")
    for file in ("framework.yaml", *others):
        _write(folder / file, _starter("lab.engine.conformance", f"{starter}/{file}", json.dumps(folder.name)))
    # With ./, since a bare name may be a shipped framework's.
    shown = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    print(f"Wrote {shown}. After each change, run: lab check {shown}")


def _path(name: str, suffixes: tuple[str, ...]) -> Path:
    path = typed_path(name if name.lower().endswith(suffixes) else name + suffixes[0])
    _check_name(path.stem)
    return path


def _check_name(name: str) -> None:
    from lab.families.schema import NAME

    if not re.fullmatch(NAME, name):
        raise BadInput(f"{name!r} cannot be a name. Use up to 64 letters, digits and dashes.")


def _starter(package: str, file: str, name: str) -> str:
    return files(package).joinpath(file).read_text("utf-8").replace("NAME", name)


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise BadInput(f"{path} was not written: {error.strerror}. Choose another name.") from None
