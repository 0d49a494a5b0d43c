format: 1
name: served
version: "1"
summary: A memory layer whose notes are in a server, which saves them only when it is stopped cleanly.

services:
  notes:
    setup: [mkdir, -m, "700", "{state}/data"]
    # Behind a shell, which a signal ends before the server has saved.
    command: [sh, -c, 'python3 -S "$0" data; exit', "{framework}/server.py"]
    port: 7700
