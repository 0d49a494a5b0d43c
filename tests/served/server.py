"""Holds one JSON value, and answers each line with it. A line that is not `null` replaces it."""

import os
import signal
import socketserver
import sys
import threading
import time
from pathlib import Path

folder = Path(sys.argv[1])
if folder.stat().st_mode & 0o077:
    sys.exit("others can read the data folder")
(folder / "lock").touch(exist_ok=False)
held = (folder / "notes").read_bytes() if (folder / "notes").exists() else b"[]\n"


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        global held
        for line in self.rfile:
            if b"fall over" in line:
                print("out of luck", flush=True)
                os._exit(3)
            held = held if line == b"null\n" else line
            self.wfile.write(held)


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True

    def service_actions(self):
        (folder / "heartbeat").write_text(str(time.time()))


signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=server.shutdown).start())
with Server(("localhost", 7700), Handler) as server:  # closing it waits for its clients to leave
    print("listening", flush=True)
    server.serve_forever(0.02)
(folder / "notes").write_bytes(held)
(folder / "lock").unlink()
