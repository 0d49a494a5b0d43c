"""How each language is built and started."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from .launching import Allowance, launch

KNOWN_GOOD = {
    "python": "import hashlib, sqlite3, tarfile\nprint('ready')",
    "javascript": "require('node:crypto'); console.log('ready')",
    "c": '#include <stdio.h>\nint main(void) { puts("ready"); }',
    "cpp": '#include <cstdio>\n#include <new>\nint main() { delete new int; std::puts("ready"); }',
    "go": 'package main\nimport "os"\nfunc main() { os.Stdout.WriteString("ready") }',
}

BUILDING = Allowance(cpu_seconds=60, wall_seconds=240, file_mb=64, memory_mb=1536)
# With recovery, a program whose memory error would go unnoticed still passes its functional test.
# Without PIE, because older sanitizers crash at random on kernels that spread addresses widely.
_GCC = ["-w", "-pipe", "-fsanitize=address", "-fsanitize-recover=address", "-fno-pie", "-no-pie", "-o", "main"]
_COMPILERS = {
    "c": ["gcc", "-std=gnu17", *_GCC, "main.c", "-lm"],
    "cpp": ["g++", "-std=gnu++17", *_GCC, "main.cpp"],
    "go": ["go", "build", "-ldflags=-s -w", "-o", "main", "main.go"],
}
_GO = {"GO111MODULE": "off", "GOPROXY": "off", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0", "GOMAXPROCS": "2"}
# Without the host's site-packages, so that every machine offers the standard library alone, but with `exit`.
_PYTHON = "import runpy, site, sys; site.setquit(); del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
_MODULE = re.compile(r"^\s*(import\s*[\w{*'\"]|export\s)", re.MULTILINE)


class NotBuilt(Exception):
    """The compiler refused the code."""


@dataclass(frozen=True)
class Built:
    command: list[str]
    env: dict[str, str]
    sanitized: bool = False


def variables() -> dict[str, str]:
    return {name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR", "USER", "TZ", "LANG")}


def was_killed(compilers_errors: str) -> bool:
    return bool(re.search(r"^(\S+: fatal error: Killed signal|.*: signal: killed$)", compilers_errors, re.MULTILINE))


def build(language: str, source: str, folder: Path) -> Built:
    env = variables()
    suffixes = {"python": "py", "javascript": "mjs" if _MODULE.search(source) else "cjs"}
    file = folder / f"main.{suffixes.get(language, language)}"
    file.write_text(source, errors="replace")
    if language == "python":
        env |= {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "LD_LIBRARY_PATH": f"{sys.base_prefix}/lib"}
        return Built([sys.executable, "-S", "-P", "-B", "-c", _PYTHON, str(file)], env)
    if language == "javascript":
        return Built(["node", str(file)], env)
    os.chdir(folder)
    ran = launch(_COMPILERS[language], b"", env | _GO, BUILDING)
    if was_killed(ran.err):
        raise OSError("A part of the compiler was killed, as happens when the machine runs out of memory.")
    if ran.status or not (folder / "main").is_file():
        lines = [line for line in ran.err.splitlines() if re.search(r"error|undefined|main\.go:", line)]
        raise NotBuilt(lines[0] if lines else ran.limit or ran.err)
    return Built([str(folder / "main")], env, sanitized=language != "go")
