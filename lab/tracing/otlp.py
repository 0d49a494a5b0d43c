"""Sends spans as OTLP over HTTP, to the endpoint that the standard variables name. Without one, nothing is imported."""

import logging
import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlsplit

from lab.core.errors import BadInput
from lab.episodes import EpisodeResult, ModelCall, QueryResult, Result, Span
from lab.runfile.queries.episodes import root_span
from lab.runfile.reading import RunFile
from lab.runfile.study import Study
from lab.tracing import content

_BATCH = 32
# Each call repeats the conversation so far, and a collector limits the size of a request.
_BATCH_WITH_MESSAGES = 4
_MOST_WAITING = 2048
_FLUSH_SECONDS = 2


class Trace(NamedTuple):
    id: str
    condition: int
    spans: Sequence[Span]
    calls: Sequence[ModelCall] = ()
    """Only where their messages are to be exported."""


def _setting(name: str) -> str:
    both = (os.environ.get(f"OTEL_EXPORTER_OTLP_{signal}{name}", "").strip() for signal in ("TRACES_", ""))
    return next(filter(None, both), "")


def endpoint() -> str | None:
    """Its host and port, for messages: the rest may hold a key. None if nothing is to be sent."""
    if not (given := _setting("ENDPOINT")) or os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return None
    with suppress(ValueError):
        return urlsplit(given).netloc.rpartition("@")[2] or "the OTLP endpoint"
    return "the OTLP endpoint"


@contextmanager
def _connected(study: Study) -> Iterator[Callable[[Sequence[Trace]], None]]:
    if _setting("PROTOCOL").lower() == "grpc":
        raise BadInput("The lab sends OTLP over HTTP. Set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, with port 4318.")
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace.export import SpanExportResult

    from lab.tracing.encoding import readable

    # It would log every retry. The last of its words go into our one message.
    log, complaints = logging.getLogger("opentelemetry.exporter"), _Complaints()
    log.addHandler(complaints)
    try:
        exporter = OTLPSpanExporter()
    except (ValueError, OSError) as error:
        raise BadInput(f"The OTEL_EXPORTER_OTLP_* variables cannot be used: {error}") from None

    def send(traces: Sequence[Trace]) -> None:
        size = _BATCH_WITH_MESSAGES if any(trace.calls for trace in traces) else _BATCH
        for at in range(0, len(traces), size):
            if exporter.export(readable(study, traces[at : at + size])) is not SpanExportResult.SUCCESS:
                raise BadInput(
                    f"{endpoint()} did not accept the spans ({complaints.last}). Check that the collector is up."
                )

    try:
        yield send
    finally:
        exporter.shutdown()  # type: ignore[no-untyped-call]
        log.removeHandler(complaints)


class _Complaints(logging.Handler):
    last = "it gave no reason"

    def emit(self, record: logging.LogRecord) -> None:
        self.last = record.getMessage().replace(_setting("ENDPOINT"), endpoint() or "").rstrip(".")


def send_all(study: Study, traces: Iterable[Trace]) -> int:
    """Stops at the first that the endpoint does not take. Returns how many spans there were."""
    rest, count = iter(traces), 0
    with _connected(study) as send:
        while batch := list(islice(rest, _BATCH)):
            send(batch)
            count += sum(len(trace.spans) for trace in batch)
    return count


@contextmanager
def exporting(run: RunFile, say: Callable[[str], None]) -> Iterator[Callable[[Result], None]]:
    """Yields a function that takes each result once the run has it. It never waits and never fails."""
    if not endpoint() or os.environ.get("OTEL_TRACES_EXPORTER", "").strip().lower() == "none":
        yield lambda result: None
        return
    try:
        with_messages = content.wanted()
    except BadInput as error:
        with_messages = False
        say(f"Warning: {error}")
    sender = _Sender(run.study, say)

    def export(result: Result) -> None:
        if isinstance(result, QueryResult):
            return
        trace_id, spans = getattr(result, "trace_id", result.id), result.spans
        if trace_id != result.id:
            root = root_span(run, trace_id)
            spans = [span.model_copy(update={"parent_id": span.parent_id or root}) for span in spans]
        if spans:
            calls = result.observed.model_calls if with_messages and isinstance(result, EpisodeResult) else []
            sender.add(Trace(trace_id, result.key.condition, spans, calls))

    try:
        yield export
    finally:
        sender.finish()


class _Sender:
    """Not the SDK's batch processor, which tells nobody what it dropped and can wait long at exit."""

    def __init__(self, study: Study, say: Callable[[str], None]) -> None:
        self._study, self._say = study, say
        self._waiting: queue.Queue[Trace] = queue.Queue(_MOST_WAITING)
        self._connected, self._ending, self._warned = threading.Event(), threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._work, name="otlp", daemon=True)
        self._thread.start()

    def add(self, trace: Trace) -> None:
        try:
            self._waiting.put_nowait(trace)
        except queue.Full:
            self._lost(f"{endpoint()} is not keeping up with the spans.")

    def finish(self) -> None:
        self._ending.set()
        self._connected.wait()  # its imports, which are no fault of the collector's
        self._thread.join(_FLUSH_SECONDS)
        if self._thread.is_alive():
            self._lost(f"{endpoint()} did not accept the last spans in time.")

    def _lost(self, why: str) -> None:
        if self._warned.acquire(blocking=False):
            self._say(f"Warning: {why} The run file has them all: lab export RUN --format otlp")

    def _work(self) -> None:
        try:
            with _connected(self._study) as send:
                self._connected.set()
                while not (self._ending.wait(0.5 if self._waiting.empty() else 0) and self._waiting.empty()):
                    batch = [self._waiting.get_nowait() for _ in range(min(_BATCH, self._waiting.qsize()))]
                    try:
                        if batch:
                            send(batch)
                    except BadInput as error:
                        self._lost(str(error))
        except Exception as error:  # whatever goes wrong here, the run goes on
            self._lost(f"No more spans are sent. {error}")
        finally:
            self._connected.set()
