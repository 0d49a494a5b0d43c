"""Ties the life of the lab's actors to their Ray node's. Ray's own way of ending an actor can hang after a SIGKILL."""

import ctypes
import signal
import sys
import threading

from lab.gateway.budget import Ledger

_PR_SET_PDEATHSIG = 1


def tie_to_node() -> None:
    def hold() -> None:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        threading.Event().wait()  # the setting lasts only as long as the thread that made it

    if sys.platform == "linux":
        threading.Thread(target=hold, daemon=True).start()


class TiedLedger(Ledger):
    def __init__(self, tokens_left: float, cost_left: float) -> None:
        tie_to_node()
        super().__init__(tokens_left, cost_left)
