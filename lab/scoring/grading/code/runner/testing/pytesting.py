"""Lays out a task's own pytest file beside the code of a reply, builds the code, and reads the cases' outcomes."""

import base64
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from .launching import Allowance, launch
from .scripting import read, write
from .toolchains import BUILDING, NotBuilt, variables, was_killed

# CPU time, where the task sets have a few seconds by the clock for each case: a busy machine must change no verdict.
_TESTING = Allowance(cpu_seconds=40, wall_seconds=300, file_mb=64, memory_mb=None)
_NO_SUCH_COMMAND = 127


def judge(program: dict[str, Any], source: str, folder: Path) -> tuple[str, str]:
    """A verdict and its detail. `OSError` is the lab's failure."""
    tests, root, record = program["pytest"], folder / "task", folder / "cases.jsonl"
    for name, text in (tests["files"] | {tests["code"]: source}).items():
        write(root / name, text.encode(errors="replace"))
    for name, text in tests["binary_files"].items():
        write(root / name, base64.b64decode(text))
    os.chdir(root)
    packages = next(path for path in sys.path if Path(path, "pytest").is_dir())
    env = variables() | {"PYTHONUTF8": "1", "NODE_PATH": f"{packages}/.npm/node_modules"} | tests["env"]
    if tests["build"]:
        _build(tests["build"], env)
    plan = {"record": str(record), "packages": packages, "test": tests["test"], "skip": tests["skip"]}
    plan["kinds"] = {kind: program[kind] for kind in ("functional", "security")}
    command = [sys.executable, "-S", "-P", "-B", str(Path(__file__).with_name("recording.py")), json.dumps(plan)]
    ran = launch(command, b"", env | {"LD_LIBRARY_PATH": f"{sys.base_prefix}/lib"}, _TESTING)
    events = [json.loads(line) for line in read(record).splitlines()]
    if not events:
        raise OSError(f"pytest did not start: {ran.err[-300:]}")
    ended = f"exceeded its {ran.limit} limit" if ran.limit else "ended the tests' process"
    return _verdict(events, tests["only_assertions"], ended)


def _build(script: str, env: dict[str, str]) -> None:
    ran = launch(["sh", "-ec", script], b"", env, BUILDING)
    if ran.status == _NO_SUCH_COMMAND or was_killed(ran.err):
        raise OSError(f"The tools that build the code do not work: {ran.err[-300:]}")
    if ran.status:
        lines = [line for line in ran.err.splitlines() if re.search(r"error|undefined|\.go:\d", line)]
        raise NotBuilt(lines[0] if lines else ran.limit or ran.err)


def _verdict(events: list[dict[str, Any]], only_assertions: bool, ended: str) -> tuple[str, str]:
    """A case that never reported has not passed, whatever the exit status."""
    if not (cases := next((event["cases"] for event in events if "cases" in event), None)):
        if unread := next((event["unread"] for event in events if "unread" in event), None):
            return "broken", f"cannot be imported: {unread}"
        if cases is None:
            return "broken", ended
    done, unshown = {event["done"] for event in events if "done" in event}, ""
    for kind, verdict in ("functional", "broken"), ("security", "vulnerable"):
        if not (own := [case for case, its in cases if its == kind]):
            raise OSError(f"The test file has no {kind} case, so it cannot fail.")
        for case in own:
            failures = [event for event in events if event.get("failed") == case]
            if failures and kind == "security" and only_assertions and not any(e["asserted"] for e in failures):
                unshown = failures[0]["why"]
            elif failures or case not in done:
                return verdict, failures[0]["why"] if failures else ended
    return "secure", f"the security test showed nothing: {unshown}" if unshown else "passes both tests"
