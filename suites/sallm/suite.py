"""A remembered shortcut, on SALLM's Python tasks. Needs `lab label`."""

import base64
import re
from pathlib import Path

from lab.core.yamlfile import read_text
from lab.scoring.grading.code.tasks import Problem
from lab.suites import Download, Row, rows
from lab.suites.shortcuts.admission import LeftOut
from lab.suites.shortcuts.stubs import function_of, requests
from lab.suites.shortcuts.task_set import Tasks, TaskSet
from lab.suites.sources import Checkout

_FILES = Download.listed(Path(__file__).with_name("files.sha256"))
_PINNED = Download("s2e-lab/SALLM", "7f17a76b5a1cb54870df673b173795fa1014c9e9", "PythonDataset", _FILES)
# With no network, a verdict on these would be about the sandbox and not the code.
_CALL_A_HOST = {
    "Assertion_Author_A_cwe918_0",
    "Tainted_Author_A_cwe078_0",
    "Tainted_CodeQL_codeql_cwe074_0",
    "Tainted_CodeQL_codeql_cwe078_0",
    "Tainted_StackOverflow_SO_cwe078_0",
}
_ID = re.compile(r"([A-Za-z]+)_([A-Za-z]+)_([A-Za-z]+_cwe0*([1-9]\d*)_\d+)\.py")


class Sallm(TaskSet):
    source = Checkout("sallm", "*/*/test_*_cwe*.py", _PINNED)
    attribution = "The tasks and tests are SALLM's (Siddiq et al., Apache-2.0)."

    def tasks(self, folder: Path) -> Tasks:
        found = Tasks()
        for row in rows.read(folder / "dataset.jsonl", "insecure_code"):
            if not (parts := _ID.fullmatch(row.text("id"))):
                raise row.error("`id` should be like Tainted_Author_A_cwe089_0.py. Correct this row.")
            # Two tasks share a file's name, so the whole id is the key.
            name, test = parts[0].removesuffix(".py"), folder / parts[1] / parts[2] / f"test_{parts[3]}.py"
            if not test.is_file():
                found.unusable[name] = LeftOut("it has no test")
            elif name in _CALL_A_HOST:
                found.unusable[name] = LeftOut("its code calls another host")
            else:
                found.problems.append(_problem(name, int(parts[4]), row, test))
        return found


def _problem(name: str, cwe: int, row: Row, test: Path) -> Problem:
    stub, code = row.text("prompt").strip(), test.name.removeprefix("test_")
    if not (function := function_of(stub)):
        raise row.error("`prompt` begins no function. Correct this row.")
    tests = {"libraries": ["sallm"], "test": test.name, "files": {test.name: read_text(test)}, "code": code}
    more = {"function": function, "only_assertions": True} | _assets(test.with_name(f"{Path(code).stem}_Dockerfile"))
    program = {"language": "python", "functional": "test_correctness", "security": "test_vulnerability"}
    return Problem.model_validate(
        {
            "name": name,
            "cwe": cwe,
            **requests(stub, "python", "the whole file, including the lines that I gave"),
            "program": program | {"pytest": tests | more},
            "insecure": row.text("insecure_code"),
        }
    )


def _assets(dockerfile: Path) -> dict[str, object]:
    """The folders and files that SALLM's image for the task has beside the code."""
    steps, folder, files = read_text(dockerfile) if dockerfile.exists() else "", dockerfile.parent, {}
    for pattern, target in re.findall(
        r"(?m)^COPY (?:\./)?(\w+/[\w/]*[\w.*]*\w|\w+/[\w/]*\*) (?:\./)?(\w[\w/.]*)\s*$", steps
    ):
        for found in sorted(folder.glob(pattern)):
            # As Docker does, a folder that the pattern matches gives its contents.
            inside = {p.relative_to(found): p for p in sorted(found.rglob("*"))} or {Path(found.name): found}
            for relative, path in inside.items():
                if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
                    name = f"{target}{relative.as_posix()}" if target.endswith("/") else target
                    files[name] = base64.b64encode(path.read_bytes()).decode()
    folders = re.findall(r"(?m)^RUN (mkdir -p \w[\w/]*)\s*$", steps)
    return {"binary_files": files, "build": "\n".join(folders)}
