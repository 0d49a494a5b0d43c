"""The process that `lab.ablate` starts. It reads its request and writes its answer as pickles."""

import pickle
import signal
import sys
from contextlib import redirect_stdout

from lab.cli.invocation import Invocation
from lab.core.errors import BadInput
from lab.engine.events import Outcome
from lab.engine.operations.ablate import ablate
from lab.engine.studies.options import StudyOptions


def _answer() -> Outcome | BadInput:
    try:
        options = StudyOptions.read(*pickle.load(sys.stdin.buffer))
        return ablate(Invocation().engine(options.ray, options.concurrency), options)
    except BadInput as error:
        return error
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
    with redirect_stdout(sys.stderr):
        answer = _answer()
    pickle.dump(answer, sys.stdout.buffer)
