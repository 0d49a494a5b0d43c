"""The sandbox's first process. Its one argument is a JSON object of folders and variables."""

import asyncio
import json
import os
import socket
import sys
import time
from pathlib import Path

from . import forker, processes, state
from .relay import Relay


def main() -> None:
    setup = json.loads(sys.argv[1])
    root = Path(setup["root"])
    writable = [root, *map(Path, setup["scratch"])]
    state.wipe(root, writable)
    own = {name: value.replace("{state}", str(root / "state")) for name, value in setup["env"].items()}
    setup["libraries"] = os.environ.get("LD_LIBRARY_PATH", "")
    os.environ.clear()
    os.environ.update(HOME=str(root / "home"), TMPDIR=str(root / "tmp"), USER="user", TZ="UTC", LANG="C.UTF-8")
    os.environ.update({"PATH": ":".join([*setup["path"], "/usr/local/bin:/usr/bin:/bin"])} | own)
    time.tzset()

    # Frameworks print, so the pipe moves to private descriptors before any of their code runs.
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    log, logged = os.pipe()
    control, forker_end = socket.socketpair()
    processes.adopt_orphans()
    pid = os.fork()
    if pid == 0:
        for descriptor in (incoming, outgoing, log, control.detach()):
            os.close(descriptor)
        os.dup2(logged, 1)
        os.dup2(logged, 2)
        forker.serve(forker_end, setup, root)
        os._exit(0)
    os.close(logged)
    forker_end.close()
    try:
        asyncio.run(Relay(root, writable, setup, pid, control).serve(incoming, outgoing, log))
    finally:
        processes.end_all(spare=None)
        if setup["remove_root"]:
            state.remove(root)


main()
