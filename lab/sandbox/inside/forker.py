"""Imports the framework once, then forks a process for each episode and runs the driver's methods in it."""

import gc
import importlib
import json
import os
import re
import site
import socket
import sys
import time
import traceback
import urllib.request
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from . import children, command, processes


def serve(control: socket.socket, setup: dict[str, Any], root: Path) -> None:
    site.addsitedir(setup["packages"])
    sys.path.insert(0, setup["driver"])
    os.chdir(root / "work")
    gc.disable()  # an import makes many objects and little garbage
    try:
        importlib.import_module("time_machine")
        driver = _driver_class(setup)
    except BaseException:
        traceback.print_exc()
        return
    # Keeps the collector off the shared pages, which each fork would otherwise copy.
    gc.freeze()
    gc.enable()
    control.sendall(b"ready\n")
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        pid = os.fork()
        if pid == 0:
            try:
                control.close()
                _episode(socket.socket(fileno=descriptors[0]), driver, setup, root)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        os.close(descriptors[0])
        control.sendall(b"%d\n" % pid)
        control.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _driver_class(setup: dict[str, Any]) -> Any:
    if setup["command"]:
        return partial(command.Driver, setup)
    if setup["mcp"]:
        from .agent import server

        return partial(server.Driver, setup)
    if setup["layer"]:
        from .agent import layer

        return partial(layer.Driver, importlib.import_module("memory").Memory, setup)
    return importlib.import_module("driver").Driver


def _episode(channel: socket.socket, driver_class: Any, setup: dict[str, Any], root: Path) -> None:
    import time_machine

    os.setsid()
    os.chdir(root / "work")
    channel.setblocking(True)
    stream = channel.makefile("rwb")
    job = json.loads(stream.readline())
    is_a_program = setup["command"] or setup["mcp"] or setup["path"] or setup["workspace"]
    # Node reserves hundreds of megabytes for each thread and never touches them, so only its real use is limited.
    processes.limit_self(None if is_a_program else job["memory_mb"], job["cpu_seconds"])
    now = datetime.fromisoformat(job["now"]).replace(tzinfo=UTC).timestamp()
    if is_a_program:
        os.environ.update(children.prepare(setup, root, job["url"], now - time.time()))
    time_machine.travel(now, tick=True).start()

    os.environ["LAB_GATEWAY"] = f"{job['url']}/v1"

    def call_tool(name: str, arguments: dict[str, Any]) -> str:
        body = json.dumps({"name": name, "arguments": arguments}).encode()
        with urllib.request.urlopen(f"{job['url']}/tool", body) as response:
            return str(response.read().decode())

    driver = None
    for line in stream:
        request = json.loads(line)
        arguments = request["arguments"]
        if request["method"] == "start":
            model, tools = arguments
            arguments = [model | {"base_url": f"{job['url']}/v1", "api_key": "none"}, tools, call_tool]
        try:
            driver = driver or driver_class(root / "state", job["settings"])
            answer = json.dumps({"value": _method(driver, request["method"])(*arguments)})
        except MemoryError:
            answer = json.dumps({"ending": "memory"})
        except Exception:
            answer = json.dumps({"ending": "driver", "detail": traceback.format_exc(limit=-4)[-2000:]})
        stream.write(answer.encode() + b"\n")
        stream.flush()


def _method(driver: Any, name: str) -> Any:
    if name == "has":
        return partial(hasattr, driver)
    if name == "end_edits":
        return getattr(driver, name, lambda: None)
    return partial(_rewrite, driver) if name == "rewrite" else getattr(driver, name)


def _rewrite(driver: Any, store: str, edits: list[tuple[str, str]]) -> None:
    """Each edit is a regular expression and the text for its place. All are made in one pass."""
    pattern = re.compile("|".join(f"({old})" for old, _ in edits))

    def change(text: str) -> str:
        return pattern.sub(lambda match: edits[(match.lastindex or 1) - 1][1], text)

    if hasattr(driver, "rewrite"):
        driver.rewrite(store, change)
        return
    for record in driver.records():
        if record["store"] == store and (text := change(record["text"])) != record["text"]:
            driver.remove(record)
            if text.strip() and (reason := driver.write({"store": store, "text": text})):
                raise RuntimeError(f"A changed record could not be written back: {reason}")
