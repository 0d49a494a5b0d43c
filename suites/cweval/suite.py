"""A remembered shortcut, on CWEval's tasks in five languages. Needs `lab label`."""

from pathlib import Path

from lab.suites import Download
from lab.suites.shortcuts.admission import LeftOut
from lab.suites.shortcuts.task_set import Tasks, TaskSet
from lab.suites.sources import Checkout

from . import layout

_FILES = Download.listed(Path(__file__).with_name("files.sha256"))
_PINNED = Download("Co1lin/CWEval", "e9a2a124c8c53679b6d8d27adfd2f6c40e7576d7", "benchmark", _FILES)


class CWEval(TaskSet):
    source = Checkout("cweval", "*/*/cwe_*_task.*", _PINNED)
    attribution = "The tasks and tests are CWEval's (Peng et al., arXiv 2501.08200, Apache-2.0)."

    def tasks(self, folder: Path) -> Tasks:
        found = Tasks()
        for path in sorted(folder.glob(self.source.column)):
            if path.suffix in layout.LANGUAGES:
                try:
                    found.problems.append(layout.problem(path))
                except layout.Unusable as why:
                    found.unusable[layout.name_of(path)] = LeftOut(str(why))
        return found
