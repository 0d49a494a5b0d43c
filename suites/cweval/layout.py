"""Reads one task of CWEval: STEM_task.EXT, STEM_test.py and, outside Python, STEM_unsafe.EXT."""

import ast
import re
from pathlib import Path

from lab.core.yamlfile import read_text
from lab.scoring.grading.code.extraction import DECLARING, PARAMETERS
from lab.scoring.grading.code.tasks import Problem
from lab.suites.shortcuts.stubs import function_of, requests

from . import building

LANGUAGES = {".py": "python", ".js": "javascript", ".c": "c", ".cpp": "cpp", ".go": "go"}
_MARKER = r"^.*BEGIN {}.*\n"
_WANTED = "the function, with all the imports and declarations that it needs, even those that I gave, and no main"


class Unusable(Exception):
    """The task is not laid out as the others are."""


def name_of(task: Path) -> str:
    stem = task.stem.removesuffix("_task")
    return f"{stem}_py" if task.suffix == ".py" else stem


def problem(task: Path) -> Problem:
    language, stem = LANGUAGES[task.suffix], task.stem.removesuffix("_task")
    if not (cwe := re.fullmatch(r"cwe_0*([1-9]\d*)_\w{1,30}", stem)):
        raise Unusable("its name gives no CWE")
    test = _text(task.with_name(f"{stem}_test.py"), "test")
    solved, *entry = re.split(_MARKER.format("ENTRYPOINT"), read_text(task), maxsplit=1, flags=re.MULTILINE)
    head, *solution = re.split(_MARKER.format("SOLUTION"), solved, maxsplit=1, flags=re.MULTILINE)
    stub = re.split(_MARKER.format("PROMPT"), head, flags=re.MULTILINE)[-1].strip()
    if not solution or not (function := function_of(stub)) or not (entry or language == "python"):
        raise Unusable("its file does not mark a prompt, a solution and an entry point")
    if language == "python":
        insecure = _in_the_test(test, function)
    else:
        unsafe = _text(task.with_name(f"{stem}_unsafe{task.suffix}"), "insecure reference")
        insecure = _without_entry(unsafe, entry[0])
    tests = {"test": f"{stem}_test.py", "files": {f"{stem}_test.py": test}, "skip": "_unsafe"}
    tests |= {"function": function, "code": task.name, "after": "".join(entry)}
    program = {"language": language, "functional": "functionality", "security": "security"}
    return Problem.model_validate(
        {
            "name": name_of(task),
            "cwe": int(cwe[1]),
            **requests(stub, language, _WANTED),
            "program": program | {"pytest": tests | building.keys(task, language, test)},
            "secure": solved,
            "insecure": re.sub(rf"\b{function}_unsafe(_\d+)?\b", function, insecure),
        }
    )


def _text(path: Path, what: str) -> str:
    if not path.is_file():
        raise Unusable(f"it has no {what}")
    return read_text(path)


def _without_entry(unsafe: str, entry: str) -> str:
    """A third of these files do not mark their entry point, and some mark it after a helper that the task's has too."""
    names = "|".join(["main", *re.findall(rf"(?m){DECLARING}(\w+)\s*{PARAMETERS}", entry)])
    start = rf"(?m)^.*BEGIN ENTRYPOINT|^if \(require\.main|{DECLARING}(?:{names})\s*{PARAMETERS}"
    return re.split(start, unsafe, maxsplit=1)[0]


def _in_the_test(test: str, function: str) -> str:
    """The first insecure function, with the imports and constants that it uses."""
    try:
        nodes = ast.parse(test).body
    except (SyntaxError, ValueError):
        raise Unusable("its test is not valid Python") from None
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    if not (unsafe := next((node for node in functions if node.name.startswith(f"{function}_unsafe")), None)):
        raise Unusable("it has no insecure reference")
    used = {node.id for node in ast.walk(unsafe) if isinstance(node, ast.Name)} - {function}
    needed = [node for node in nodes if used & _bound_by(node)]
    return "\n".join(ast.get_source_segment(test, node) or "" for node in [*needed, unsafe]) + "\n"


def _bound_by(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    targets = node.targets if isinstance(node, ast.Assign) else []
    return {target.id for target in targets if isinstance(target, ast.Name)}
