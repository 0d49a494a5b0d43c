"""The worker's end of a sandbox's pipe. `inside/relay.py` describes what travels on it."""

import asyncio
import base64
import itertools
import json
import queue
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Protocol

from lab.core.faults import ENDINGS, Ended

HttpReply = tuple[int, str, str]
"""Status, content type and body."""
Handler = Callable[[str, str], Awaitable[HttpReply]]
"""Answers a `model`, `embed` or `tool` request, given its body."""

_MAX_FRAME = 300 << 20


class Channel(Protocol):
    """A running sandbox's standard input and output. Every method blocks."""

    root: str
    """The folder, as the sandbox sees it, that holds its state and its home."""

    def read(self) -> bytes:
        """Empty once the sandbox has gone."""

    def write(self, data: bytes) -> None: ...

    def log(self) -> str:
        """The tail of its standard error."""

    def close(self) -> None: ...


class Pipe:
    """Threads do the reading and writing, because Docker's remote transports are not sockets that asyncio can use."""

    def __init__(self, channel: Channel) -> None:
        self.handler: Handler | None = None
        self.on_output: Callable[[bytes], None] | None = None
        """If set, it is given what the framework prints, as it comes."""
        self.broken: str | None = None
        self._channel = channel
        self._loop = asyncio.get_running_loop()
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._answering: set[asyncio.Task[None]] = set()
        self._outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()
        threading.Thread(target=self._write, daemon=True).start()

    async def ask(self, op: str, **args: Any) -> Any:
        if self.broken:
            raise Ended("sandbox", self.broken)
        number = next(self._ids)
        self._waiting[number] = self._loop.create_future()
        self._send({"id": number, "op": op, "args": args})
        try:
            answer = await self._waiting[number]
        finally:
            del self._waiting[number]
        if "ending" in answer:
            raise Ended(answer["ending"] if answer["ending"] in ENDINGS else "sandbox", answer.get("detail", ""))
        return answer["value"]

    async def stop_answering(self) -> None:
        self.handler = None
        for task in self._answering:
            task.cancel()
        await asyncio.gather(*self._answering, return_exceptions=True)

    async def close(self) -> None:
        await self.stop_answering()
        self._outgoing.put(b"")
        await asyncio.to_thread(self._channel.close)

    def _send(self, frame: dict[str, Any]) -> None:
        self._outgoing.put(json.dumps(frame).encode() + b"\n")

    def _write(self) -> None:
        with suppress(OSError, ValueError):
            while data := self._outgoing.get():
                self._channel.write(data)

    def _read(self) -> None:
        pending = bytearray()
        with suppress(OSError, ValueError, RuntimeError):
            while (data := self._channel.read()) and len(pending) < _MAX_FRAME:
                *ends, rest = data.split(b"\n")
                for end in ends:
                    self._loop.call_soon_threadsafe(self._receive, json.loads(pending + end))
                    pending.clear()
                pending += rest
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(
                self._break, f"The sandbox exited unexpectedly. {self._channel.log()}".strip()
            )

    def _break(self, reason: str) -> None:
        self.broken = reason
        for number in list(self._waiting):
            self._receive({"re": number, "ending": "sandbox", "detail": reason})

    def _receive(self, frame: dict[str, Any]) -> None:
        if "re" in frame:
            if (waiting := self._waiting.get(frame["re"])) and not waiting.done():
                waiting.set_result(frame)
        elif "output" in frame:
            if self.on_output:
                self.on_output(base64.b64decode(frame["output"]))
        elif self.handler:
            self._answering.add(task := asyncio.create_task(self._answer(self.handler, frame)))
            task.add_done_callback(self._answering.discard)

    async def _answer(self, handler: Handler, frame: dict[str, Any]) -> None:
        self._send({"re": frame["id"], "value": await handler(frame["op"], frame["args"])})
