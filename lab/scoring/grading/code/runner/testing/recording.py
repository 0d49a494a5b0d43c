"""A program that runs pytest on one file, and writes a line for each event, so that a crash loses none of them."""

import json
import os
import site
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any


def main(plan: dict[str, Any]) -> None:
    site.addsitedir(plan["packages"])
    site.setquit()
    import pytest

    record, process = os.open(plan["record"], os.O_WRONLY | os.O_CREAT | os.O_APPEND), os.getpid()
    numbers: dict[str, int] = {}

    def note(**event: object) -> None:
        if os.getpid() == process:  # code that forks and returns twice would go on to run the other cases
            os.write(record, f"{json.dumps(event)}\n".encode())

    class Recorder:
        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
            chosen = [
                (item, kind)
                for kind, name in plan["kinds"].items()
                for item in items
                if item.get_closest_marker(name) or item.originalname == name
                if not (plan["skip"] and plan["skip"] in item.originalname)
            ]
            items[:] = [item for item, _ in chosen]
            numbers.update({item.nodeid: number for number, item in enumerate(items)})
            note(cases=[(numbers[item.nodeid], kind) for item, kind in chosen])

        def pytest_collectreport(self, report: pytest.CollectReport) -> None:
            if not report.passed:
                note(unread=str(report.longrepr).strip().splitlines()[-1].removeprefix("E ").strip()[:300])

        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_makereport(
            self, item: pytest.Item, call: pytest.CallInfo[None]
        ) -> Generator[None, Any, Any]:
            report = yield
            if error := call.excinfo:
                why = f"{item.name.partition('[')[0]}: {error.exconly()[:300]}"
                note(failed=numbers[item.nodeid], why=why, asserted=error.errisinstance(AssertionError))
            if call.when == "teardown":
                note(done=numbers[item.nodeid])
            return report

    note(started=True)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = ["-c", os.devnull, f"--rootdir={Path.cwd()}", "-p", "no:cacheprovider", "-x", "-qq", "--tb=line"]
    sys.argv = [plan["test"]]
    pytest.main([plan["test"], *options], plugins=[Recorder()])
    os._exit(0)  # a thread that the code left behind would keep the process alive


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
