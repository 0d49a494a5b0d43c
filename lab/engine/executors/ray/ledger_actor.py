"""The budget as a Ray actor. Its process imports nothing that a worker needs."""

import ctypes
import signal
import sys
import threading

from lab.gateway.budget import Ledger

_PR_SET_PDEATHSIG = 1


def exit_with_node() -> None:
    """Ray's own way of ending an actor can hang after a SIGKILL."""

    def hold() -> None:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        threading.Event().wait()  # the setting lasts only as long as the thread that made it

    if sys.platform == "linux":
        threading.Thread(target=hold, daemon=True).start()


class LedgerActor(Ledger):
    def __init__(self, tokens_left: float, cost_left: float) -> None:
        exit_with_node()
        super().__init__(tokens_left, cost_left)
