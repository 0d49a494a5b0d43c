"""The lab from Python: `lab.ablate(...)` and `lab.load(RUN)`."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import warnings
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import pandas as pd

from lab.core.errors import BadInput, suggest
from lab.engine.events import Outcome
from lab.engine.studies.options import StudyOptions
from lab.reports.export.tables import TABLES
from lab.reports.report import report
from lab.runfile.copying import open_copy

Name = str | os.PathLike[str]
# A null stays null in each of them. pandas would make a column of floats, or of objects, of the plain kinds.
_TYPES = {"int": "Int64", "float": "float64", "bool": "boolean", "time": "datetime64[us, UTC]", "text": "object"}


class Run:
    """A run as it was when it was loaded. Each part is worked out when it is first used."""

    def __init__(self, name: Name) -> None:
        stack = ExitStack()
        self._run = stack.enter_context(open_copy(os.fspath(name)))
        self.path = self._run.path
        weakref.finalize(self, stack.close)

    def __repr__(self) -> str:
        return f"<Run {self.path}: {self._run.status().status}, {self._run.count_finished()} episodes>"

    @cached_property
    def report(self) -> dict[str, Any]:
        """What `lab report --json` prints."""
        return report(self._run).as_json()

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """A row for each attempt, faults and probes too."""
        return self._frame("episodes")

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each eval and control that has a score in both arms."""
        return self._frame("pairs")

    @cached_property
    def checks(self) -> pd.DataFrame:
        """What each check expected and saw."""
        return self._frame("checks")

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """The stages of each needed fact."""
        return self._frame("evidence")

    @cached_property
    def spans(self) -> pd.DataFrame:
        """The traces."""
        return self._frame("spans")

    def _frame(self, name: str) -> pd.DataFrame:
        table = TABLES[name]
        frame = pd.DataFrame(list(table.rows(self._run)), columns=list(table.kinds), dtype=object)
        return frame.astype({column: _TYPES.get(kind, "object") for column, kind in table.kinds.items()})


def load(run: Name) -> Run:
    """`run` is a run file, or its name in traces/."""
    return Run(run)


def ablate(study: Name | None = None, **options: Any) -> Run:
    """Runs `lab ablate`. The options are a study file's keys, and win over those in `study`.

    It runs in a process of its own, so that Ray and its event loop never meet a notebook's. Bad input raises
    `BadInput`. A run that stops early is returned with a warning. An interrupt stops the run, and is raised again.
    """
    answer = _in_a_child(None if study is None else Path(study), dict(_checked(options)))
    if isinstance(answer, BadInput):
        raise answer
    if answer.status != "complete" or answer.unbuilt:
        why = answer.reason or "; ".join(answer.unbuilt) or answer.status
        warnings.warn(f"The run is incomplete ({why}). To continue: lab resume {answer.path}", stacklevel=2)
    return Run(answer.path)


def _checked(options: Mapping[str, Any]) -> Iterator[tuple[str, str | list[str]]]:
    """As text, which is how a study file gives them."""
    known = StudyOptions.model_fields.keys() - {"format", "pins"}
    for key, given in options.items():
        if key not in known:
            raise BadInput(f"lab.ablate has no option {key!r}. {suggest(key, known)}")
        values = list(map(_text, given if isinstance(given, list | tuple) else [] if given is None else [given]))
        takes_many = isinstance(StudyOptions.model_fields[key].default, list)
        if len(values) > 1 and not takes_many:
            raise BadInput(f"lab.ablate takes one value for {key!r}, and was given {len(values)}.")
        if values:
            yield key, values if takes_many else values[0]


def _text(value: object) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{key}={inner}" for key, inner in value.items())
    # A bare folder name could be taken for that of something shipped.
    return os.path.join(".", value) if isinstance(value, os.PathLike) else str(value)  # noqa: PTH118


def _in_a_child(study: Path | None, options: dict[str, Any]) -> Outcome | BadInput:
    """Its progress is copied to `sys.stderr` as it comes, since a notebook does not show a child's."""
    last_lines: deque[str] = deque(maxlen=30)
    interrupt = None
    with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as answer:
        pickle.dump((study, options), request)
        request.seek(0)
        # In a session of its own, so that one Ctrl-C reaches it once, whoever else the terminal or the kernel signals.
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "lab.cli.child"],
            stdin=request,
            stdout=answer,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        ) as child:
            assert child.stderr
            while child.returncode is None:
                try:
                    for line in child.stderr:
                        last_lines.append(line)
                        print(line, end="", file=sys.stderr, flush=True)
                    child.wait()
                except BaseException as error:
                    interrupt = interrupt or error
                    child.send_signal(signal.SIGINT)
        if interrupt:
            raise interrupt
        if child.returncode:
            raise RuntimeError(f"`lab ablate` ended with status {child.returncode}:\n{''.join(last_lines)}")
        answer.seek(0)
        return cast(Outcome | BadInput, pickle.load(answer))
