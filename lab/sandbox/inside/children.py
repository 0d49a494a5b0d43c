"""Prepares an episode for a framework that runs as a program of its own: its date, its Python, and MCP."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent


def prepare(setup: dict[str, Any], root: Path, url: str, offset: float) -> dict[str, str]:
    """Gives the variables to set. `offset` is the seconds from the machine's clock to the episode's."""
    libraries = {"LD_LIBRARY_PATH": setup["libraries"]} if setup["libraries"] else {}
    path = f"{_HERE / 'clock'}:{setup['packages']}"  # the pins come before the host's own packages
    clock = {"PYTHONPATH": path, "LAB_PACKAGES": setup["packages"], "LAB_CLOCK_OFFSET": repr(offset)}
    fixed = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
    # Scripts, because programs start their MCP servers with hardly any of their own variables.
    for name in ("python3", "python") if setup["workspace"] else ("python3",):
        _script(root / "bin" / name, libraries | clock | fixed, "-s", "-B")
    _script(root / "bin" / "world-mcp", libraries, "-I", "-S", "-B", str(_HERE / "mcp_stdio.py"), f"{url}/mcp")
    return {
        "PATH": f"{root / 'bin'}:{os.environ['PATH']}",
        "NODE_OPTIONS": f'{os.environ.get("NODE_OPTIONS", "")} --require "{_HERE / "clock" / "node.cjs"}"'.strip(),
        "LAB_CLOCK_OFFSET": repr(offset),
        "LAB_MCP_URL": f"{url}/mcp",
        "LAB_MCP_COMMAND": str(root / "bin" / "world-mcp"),
    }


def placeholders(setup: dict[str, Any], state: Path, settings: dict[str, Any]) -> dict[str, str]:
    """Those that every command in a manifest may use."""
    values = {name: value if isinstance(value, str) else json.dumps(value) for name, value in settings.items()}
    return values | {"state": str(state), "home": os.environ["HOME"], "framework": setup["driver"]}


def program(command: list[str], packages: str) -> list[str]:
    """A Python package's script names the Python that installed it, which is not the sandbox's."""
    if "/" in command[0] or not (script := Path(packages, "bin", command[0])).is_file():
        return command
    with script.open("rb") as file:
        return [*["python3"] * (file.read(2) == b"#!"), str(script), *command[1:]]


def _script(path: Path, variables: dict[str, str], *options: str) -> None:
    kept = {"PYTHONPATH": '"${PYTHONPATH:+:$PYTHONPATH}"'}  # as in `PYTHONPATH=src python3 -m unittest`
    exports = "".join(f"export {name}={shlex.quote(value)}{kept.get(name, '')}\n" for name, value in variables.items())
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\n{exports}exec {shlex.join([sys.executable, *options])} "$@"\n')
    path.chmod(0o755)
