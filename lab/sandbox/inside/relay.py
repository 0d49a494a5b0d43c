"""The sandbox's end of the pipe: obeys the worker, and passes the episode's model and tool calls up to it.

Each line on the pipe is a JSON object: `{"id", "op", "args"}` asks, and `{"re", "value"}` answers.
An answer with an `ending` says that the episode is over, in the words of `lab.core.faults`.
`{"output"}` is what the framework or a shell has just printed, in base64, if the worker asked to follow that.
"""

import asyncio
import base64
import itertools
import json
import os
import signal
import socket
import time
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from . import children, mcp, processes, shell, state, web, workspace
from .file_times import FileTimes
from .services import Failed, Services

MAX_REQUEST = 16 << 20
_OUTPUT_KEPT, _OUTPUT_IN_AN_ERROR = 8000, 2000  # bytes
Frame = dict[str, Any]


class Relay:
    def __init__(self, root: Path, writable: list[Path], setup: Frame, forker: int, control: socket.socket):
        self._root, self._writable, self._not_state = root, writable, setup["not_state"]
        self._forker, self._control = forker, control
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._connections: set[asyncio.Task[Any]] = set()
        self._archive, self._times = bytearray(), FileTimes()
        self._setup, self._log, self._followed = setup, b"", False
        self._child: int | None = None
        self._passed: str | None = None
        self._unfit: Frame | None = None
        """Why the state cannot be kept, if a service did not stop cleanly."""
        self._tools: list[Frame] = []
        self._workspace = workspace.Workspace(root, setup["workspace"]["state"] if setup["workspace"] else [])

    async def serve(self, incoming: int, outgoing: int, log: int) -> None:
        """Returns when the pipe closes, which is also how a sandbox learns that its worker has died."""
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader(limit=4 * MAX_REQUEST)
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(incoming, "rb"))
        self._out = os.fdopen(outgoing, "wb")
        self._from_forker, self._to_forker = await asyncio.open_connection(sock=self._control.dup())
        self._logged = log
        os.set_blocking(log, False)
        loop.add_reader(log, self._keep_log)
        tasks = set()
        while line := await reader.readline():
            frame = json.loads(line)
            if "op" in frame:
                tasks.add(task := asyncio.create_task(self._obey(frame)))
                task.add_done_callback(tasks.discard)
            elif (waiting := self._waiting.pop(frame["re"], None)) and not waiting.done():
                waiting.set_result(frame["value"])
        processes.end_all(self._forker, self._child)

    def _keep_log(self) -> None:
        """Takes all that the pipe holds."""
        with suppress(BlockingIOError):
            if not (data := os.read(self._logged, 1 << 20)):
                asyncio.get_running_loop().remove_reader(self._logged)
            else:
                self._keep(data)

    def _keep(self, data: bytes) -> None:
        if self._followed:
            self._send({"output": base64.b64encode(data).decode()})
        self._log = (self._log + data)[-_OUTPUT_KEPT:]

    def _send(self, frame: Frame) -> None:
        self._out.write(json.dumps(frame).encode() + b"\n")
        self._out.flush()

    async def _obey(self, frame: Frame) -> None:
        try:
            answer = await getattr(self, f"do_{frame['op']}")(**frame["args"])
        except Exception:
            answer = {"ending": "sandbox", "detail": traceback.format_exc(limit=-2)}
        self._send({"re": frame["id"], **(answer or {"value": None})})

    async def _crash(self, what: str) -> Frame:
        await asyncio.sleep(0.05)  # for the last of the log
        tail = self._log[-_OUTPUT_IN_AN_ERROR:].decode(errors="replace")
        return {"ending": "driver", "detail": f"{what}\n{tail}".strip()}

    async def do_ready(self) -> Frame:
        """Gives the megabytes that the warm sandbox holds."""
        if not await self._from_forker.readline():
            return await self._crash("The driver could not be imported.")
        return {"value": processes.warm_megabytes()}

    async def do_log(self) -> Frame:
        await asyncio.sleep(0.05)  # for the last of it
        return {"value": self._log[-_OUTPUT_IN_AN_ERROR:].decode(errors="replace")}

    async def do_shell(self, now: str, settings: Frame, size: list[int] | None, term: str) -> Frame:
        """In the state's folder, with the framework's variables, packages, services and date. Gives its exit status."""
        self._shell = shell.Shell(size, lambda data: self._send({"output": data}))
        services = Services(self._setup, self._root, {"settings": settings, "now": now, "url": ""}, self._keep)
        try:
            await services.start()
        except Failed as failure:
            self._shell.say(str(failure))  # and it opens all the same, for finding out why
        offset = datetime.fromisoformat(now).replace(tzinfo=UTC).timestamp() - time.time()
        os.environ.update(children.prepare(self._setup, self._root, "", offset))
        status = await self._shell.run(self._root / "state", term)
        await services.stop()
        return {"value": status}

    async def do_type(self, keys: str) -> None:
        await self._shell.type(keys)

    async def do_put(self, chunk: str, first: bool) -> None:
        self._archive[0 if first else len(self._archive) :] = base64.b64decode(chunk)

    async def do_restore(self, empty: bool) -> None:
        self._times, self._unfit = FileTimes(), None
        state.wipe(self._root, self._writable)
        if not empty:
            self._times.restored = state.unpack(bytes(self._archive), self._root / "state")
        self._archive, self._log = bytearray(), b""

    async def do_pack(self, most_bytes: int, now: str | None = None, edited: bool = False) -> Frame:
        """Without the episode's date, no times are kept."""
        if self._unfit:
            return self._unfit
        dated = partial(self._times.after_an_edit if edited else self._times.after_an_episode, now) if now else None
        packed = state.pack(self._root / "state", self._not_state, most_bytes, dated)
        self._archive = bytearray(packed or b"")
        if packed is None:
            size = state.size(self._root / "state", self._not_state) / 2**20
            return {"ending": "state", "detail": f"the state was {size:.1f} MB, and its limit is {most_bytes >> 20} MB"}
        return {"value": len(packed)}

    async def do_lay_out(self, files: Frame, now: str) -> None:
        self._workspace.lay_out(files, datetime.fromisoformat(now).replace(tzinfo=UTC).timestamp())

    async def do_collect(self, most_bytes: int) -> Frame:
        if (changes := self._workspace.collect(most_bytes)) is None:
            return {"ending": "workspace", "detail": f"its changes exceeded {most_bytes >> 20} MB, and none is kept"}
        return {"value": changes}

    async def do_get(self, offset: int, size: int) -> Frame:
        return {"value": base64.b64encode(self._archive[offset : offset + size]).decode()}

    async def do_spawn(self, job: Frame, follow: bool) -> Frame | None:
        self._followed = follow
        # A new port each time, so that nothing sent in one episode can arrive in the next.
        self._server = await asyncio.start_server(self._connection, "127.0.0.1", 0)
        url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self._tools = []
        ours, theirs = socket.socketpair()
        socket.send_fds(self._control, [b"."], [theirs.fileno()])
        theirs.close()
        self._child, self._passed = int(await self._from_forker.readline()), None
        self._exit = asyncio.create_task(self._from_forker.readline())
        self._from_child, self._to_child = await asyncio.open_connection(sock=ours, limit=16 * MAX_REQUEST)
        self._out_of_memory = processes.times_out_of_memory()
        self._watcher = asyncio.create_task(self._watch(job["cpu_seconds"], job["memory_mb"]))
        self._services = Services(self._setup, self._root, job | {"url": url}, self._keep)
        self._starting = asyncio.create_task(self._start_services())
        if failure := await self._starting:
            return {"ending": "driver", "detail": failure}
        self._to_child.write(json.dumps(job | {"url": url}).encode() + b"\n")
        return None

    async def _start_services(self) -> str | None:
        """A limit that they meet so early is not the agent's failure."""
        failure = None
        try:
            await self._services.start()
        except Failed as failed:
            failure = str(failed)
        if key := {"memory": "memory_mb", "cpu": "start_seconds"}.get(self._passed or ""):
            return f"The services exceeded the {self._passed} limit as they started. Raise `{key}` in the manifest."
        return failure

    async def _watch(self, cpu_seconds: float, memory_mb: int) -> None:
        ticks = itertools.count(1)
        while not self._passed:
            await asyncio.sleep(0.2)
            if self._waiting and next(ticks) % 5:
                continue  # most of an episode is a wait for the model, and many episodes wait at once
            cpu, memory = processes.usage(self._forker)
            if memory > memory_mb or cpu > cpu_seconds:
                self._passed = "memory" if memory > memory_mb else "cpu"
        # Services are left to be stopped cleanly, unless they hold the memory.
        while self._setup["services"]:
            processes.end_group(self._child)
            await asyncio.sleep(0.2)
            if processes.usage(self._forker)[1] > memory_mb:
                break
        processes.end_all(self._forker, self._child)

    async def do_call(self, method: str, arguments: list[Any]) -> Frame:
        answer = await self._call(method, arguments)
        try:
            self._services.check()
        except Failed as failure:
            return self._ended_by(str(failure))
        return answer

    def _ended_by(self, failure: str) -> Frame:
        """A service's failure is a fault, unless a limit was the cause."""
        if processes.times_out_of_memory() > self._out_of_memory:
            return {"ending": "memory"}
        return {"ending": self._passed} if self._passed else {"ending": "driver", "detail": failure}

    async def _call(self, method: str, arguments: list[Any]) -> Frame:
        exit_status, out_of_memory = self._exit, self._out_of_memory
        if method == "start":
            self._tools = arguments[1]
        self._to_child.write(json.dumps({"method": method, "arguments": arguments}).encode() + b"\n")
        with suppress(ConnectionError):
            if (line := await self._from_child.readline()).endswith(b"\n"):
                return dict(json.loads(line))
        code = int(await exit_status)
        if self._passed or code == -signal.SIGXCPU:
            return {"ending": self._passed or "cpu"}
        if code == -signal.SIGKILL and processes.times_out_of_memory() > out_of_memory:
            return {"ending": "memory"}
        return await self._crash(f"The driver's process exited with status {code}.")

    async def do_halt(self) -> Frame:
        """Gives the end of what was printed since the state was restored."""
        if self._child is None:
            return {"value": ""}
        self._server.close()
        for task in [self._starting, *self._connections]:
            task.cancel()
        processes.end_group(self._child)  # first, since a server may wait for its clients to leave
        if failure := await self._services.stop():
            self._unfit = self._ended_by(failure)
        self._watcher.cancel()
        processes.end_all(self._forker, self._child)
        self._services.close()
        await self._exit
        self._to_child.close()
        self._child = None
        self._waiting.clear()
        self._keep_log()
        return {"value": self._log.decode(errors="replace")}

    async def _connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.current_task()
        assert task
        self._connections.add(task)
        try:
            if self._server.is_serving():
                writer.write(web.response(*await self._answer(*await web.read_request(reader, MAX_REQUEST))))
                await writer.drain()
        except OverflowError:
            self._passed = "context"
        except (OSError, EOFError, ValueError, asyncio.LimitOverrunError, asyncio.CancelledError):
            pass
        finally:
            self._connections.discard(task)
            writer.close()

    async def _answer(self, method: str, path: str, body: bytes) -> tuple[int, str, str]:
        if path.rstrip("/") == "/mcp":
            return await mcp.answer(method, body, self._tools, self._call_tool)
        # The gateway knows the models' protocols.
        lists_models = method == "GET" and "/v1/models" in path
        if not (method == "POST" or lists_models) or not (path == "/tool" or path.startswith("/v1/")):
            return 404, "application/json", '{"error": {"message": "Not found."}}'
        return await self._ask(path, body.decode(errors="replace"))

    async def _call_tool(self, name: str, arguments: Frame) -> str:
        return (await self._ask("/tool", json.dumps({"name": name, "arguments": arguments})))[2]

    async def _ask(self, path: str, body: str) -> tuple[int, str, str]:
        number = next(self._ids)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "op": path, "args": body})
        status, content_type, text = await answer
        return status, content_type, text
