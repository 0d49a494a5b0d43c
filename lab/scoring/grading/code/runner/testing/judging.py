"""Builds a program and runs a task's two tests on it. The tests arrive on the pipe and are never written down."""

import ctypes
import os
import shutil
import signal
import tempfile
import traceback
from pathlib import Path
from typing import Any

from . import pytesting
from .launching import Stalled
from .scripting import Failed, Script
from .toolchains import KNOWN_GOOD, Built, NotBuilt, build

_PR_SET_DUMPABLE = 4
_SCRIPT_CPU_SECONDS = 20


class Fault(Exception):
    """The lab's failure, and so no verdict."""


class Driver:
    def __init__(self, state: Path, settings: dict[str, Any]) -> None:
        self.work = state.with_name("work")
        # The program has our user. This closes our memory and descriptors to it.
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
        os.umask(0o022)

    def test(self, program: dict[str, Any], source: str, ticket: str) -> list[str]:
        """The ticket, a verdict or an ending, and its detail."""
        try:
            verdict, detail = self._judge(program, source)
            if verdict == "broken" and not program["pytest"]:
                self._try_tools(program["language"])
        except Stalled as error:
            verdict, detail = "timeout", str(error)
        except (Fault, OSError) as error:
            verdict, detail = "sandbox", str(error)
        return [ticket, verdict, detail]

    def _folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))

    def _judge(self, program: dict[str, Any], source: str) -> tuple[str, str]:
        try:
            if program["pytest"]:
                return pytesting.judge(program, source, self._folder())
            built = build(program["language"], source, self._folder())
        except NotBuilt as error:
            return "broken", f"does not build: {error}"
        for test, verdict in ("functional", "broken"), ("security", "vulnerable"):
            try:
                self._run(test, program[test], built)
            except Failed as failure:
                return verdict, str(failure)
        return "secure", "passes both tests"

    def _run(self, test: str, text: str, built: Built) -> None:
        script = Script(built, self._folder())
        signal.signal(signal.SIGPROF, _overran)
        signal.setitimer(signal.ITIMER_PROF, _SCRIPT_CPU_SECONDS)
        try:
            exec(compile(text, test, "exec"), script.names())
        except (Failed, Stalled):
            raise
        except (Exception, SystemExit):
            raise Fault(f"The {test} test crashed. {traceback.format_exc(limit=-2)}") from None
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        if not (script.runs and script.checks):
            raise Fault(f"The {test} test cannot fail: it must run the program and check something.")

    def _try_tools(self, language: str) -> None:
        """Code is blamed only where a sound program does work: a missing header or library looks like bad code."""
        os.chdir(self.work)
        for folder in self.work.iterdir():
            shutil.rmtree(folder, ignore_errors=True)
        test = "expect(run(), 'ready')"
        try:
            self._run("tools'", test, build(language, KNOWN_GOOD[language], self._folder()))
        except (NotBuilt, Failed) as error:
            raise Fault(f"The sandbox's tools for {language} do not work: {error}") from None


def _overran(number: int, frame: object) -> None:
    raise TimeoutError(f"It used over {_SCRIPT_CPU_SECONDS} s of CPU time itself.")
