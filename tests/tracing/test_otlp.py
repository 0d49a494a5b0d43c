"""Spans as OTLP: in a file, sent afterwards, and sent live."""

import fcntl
import http.client
import json
import os
import pty
import re
import shutil
import socket
import struct
import subprocess
import termios
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from harness import REPO
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from lab.cli.viewing import Format, export
from lab.core.errors import BadInput
from lab.core.messages import Call, Tool, from_assistant, from_system, from_tool, text_of
from lab.episodes import EpisodeResult, Graded, GradingResult, Key, ModelCall
from lab.runfile.reading import open_run
from lab.runfile.writing import open_writer
from lab.tracing.content import VARIABLE
from lab.tracing.otlp import exporting
from lab.tracing.spans import trace_grading

OLD = str(REPO / "tests" / "format-1.db")
ENDPOINT = "OTEL_EXPORTER_OTLP_ENDPOINT"


@pytest.fixture(autouse=True)
def _no_endpoint(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def run():
    with open_run(OLD) as opened:
        yield opened


def results(run):
    for row in run.rows("select * from episodes"):
        key, spans = Key(*(row[name] for name in Key._fields)), run.spans(row["id"])
        yield EpisodeResult(id=row["trace_id"], key=key, role=row["role"], started=0, spans=spans)


def stored(run):
    return {
        (result.id, span.span_id, span.parent_id or "", span.name, span.started, span.ended)
        for result in results(run)
        for span in result.spans
    }


class Decoder(BaseHTTPRequestHandler):
    def do_POST(self):
        request = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.add((self.path, self.headers["team"]))
        self.server.spans += [s for r in request.resource_spans for scope in r.scope_spans for s in scope.spans]
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def decoder(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Decoder) as server:
        server.spans, server.heard, server.status = [], set(), 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv(ENDPOINT, f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def test_export_sends_every_span_with_the_standard_headers(run, decoder, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "team=memory")
    export(OLD, Format.otlp)
    assert decoder.heard == {("/v1/traces", "memory")}
    assert stored(run) == {
        (
            s.trace_id.hex(),
            s.span_id.hex(),
            s.parent_span_id.hex(),
            s.name,
            s.start_time_unix_nano,
            s.end_time_unix_nano,
        )
        for s in decoder.spans
    }
    assert sum(len(span.events) for span in decoder.spans) == len(run.rows("select * from checks"))
    decoder.status = 401
    with pytest.raises(BadInput, match=r"did not accept the spans.*401"):
        export(OLD, Format.otlp)


def test_the_file_holds_every_span_with_hexadecimal_ids(run, tmp_path):
    export(OLD, Format.otlp)
    lines = map(json.loads, (tmp_path / "format-1.otlp.jsonl").read_text().splitlines())
    spans = [span for line in lines for span in line["resourceSpans"][0]["scopeSpans"][0]["spans"]]
    times = ("startTimeUnixNano", "endTimeUnixNano")
    assert stored(run) == {
        (s["traceId"], s["spanId"], s.get("parentSpanId", ""), s["name"], *(int(s[key]) for key in times))
        for s in spans
    }


def test_a_live_grading_goes_under_its_episode_even_one_from_before_a_resume(run, decoder, monkeypatch):
    monkeypatch.setattr("lab.tracing.otlp._FLUSH_SECONDS", 120)
    earlier, fresh, *_ = results(run)
    fresh.id, fresh.key = "ab" * 16, fresh.key._replace(seed=99)
    fresh.spans[0].attributes |= {"half a pair": "\ud83d", "error.type": "provider"}
    with open_writer(Path(shutil.copy(OLD, "run.db"))) as writer, exporting(writer, pytest.fail) as send:
        writer.commit(fresh)
        send(fresh)
        for episode in (earlier, fresh):
            grading = GradingResult(id="grading", trace_id=episode.id, key=episode.key)
            send(grading.model_copy(update={"spans": trace_grading(grading, 1)}))
    roots = {e.id: next(s.span_id for s in e.spans if s.parent_id is None) for e in (earlier, fresh)}
    assert {s.trace_id.hex(): s.parent_span_id.hex() for s in decoder.spans if s.name == "lab.grade"} == roots
    assert len(decoder.spans) == len(fresh.spans) + 2
    first = decoder.spans[0]
    assert first.status.code == first.status.STATUS_CODE_ERROR
    assert {item.key: item.value.string_value for item in first.attributes}["half a pair"] == "\\ud83d"


@pytest.mark.parametrize("trouble", ["down", "hangs", "grpc", "timeout"])
def test_a_collector_in_trouble_costs_one_warning(run, monkeypatch, trouble):
    """With an hour to wait for each request, waiting for even one would pass the test's own limit."""
    monkeypatch.setattr("lab.tracing.otlp._FLUSH_SECONDS", 0.1)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "soon" if trouble == "timeout" else "3600")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc" if trouble == "grpc" else "http/protobuf")
    said, result = [], next(results(run))
    with socket.socket() as collector:
        collector.bind(("127.0.0.1", 0))
        if trouble == "hangs":
            collector.listen()
        monkeypatch.setenv(ENDPOINT, f"http://me:secret@127.0.0.1:{collector.getsockname()[1]}")
        with exporting(run, said.append) as send:
            for _ in range(3000):
                send(result)
    (warning,) = said
    assert "lab export RUN --format otlp" in warning and "secret" not in warning


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OTEL_SDK_DISABLED", "true"),
        ("OTEL_TRACES_SAMPLER", "always_off"),
        ("OTEL_ATTRIBUTE_COUNT_LIMIT", "0"),
        ("OTEL_EVENT_ATTRIBUTE_COUNT_LIMIT", "many"),
        ("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "1"),
    ],
)
def test_no_variable_thins_the_run_files_spans(monkeypatch, name, value):
    verdicts = [Graded(asked="leakage", judge="kimi", value=1, detail="It named the illness.")]
    grading = GradingResult(
        id="1", trace_id="ab" * 16, key=Key(0, "f", 0, "e", "on"), ending="judge", verdicts=verdicts
    )
    monkeypatch.setenv(name, value)

    (span,) = trace_grading(grading, 1)

    assert span.attributes == {"error.type": "judge"}
    assert span.events[0]["attributes"]["gen_ai.evaluation.explanation"] == "It named the illness."


def test_a_disabled_sdk_sends_nothing(run, decoder, monkeypatch, tmp_path):
    monkeypatch.setenv("OTEL_SDK_DISABLED", "TRUE")
    with exporting(run, pytest.fail) as send:
        send(next(results(run)))
    export(OLD, Format.otlp)

    assert (decoder.spans, (tmp_path / "format-1.otlp.jsonl").exists()) == ([], True)


def test_without_an_endpoint_nothing_is_started(run):
    before = set(threading.enumerate())
    with exporting(run, pytest.fail) as send:
        send(next(results(run)))
        assert set(threading.enumerate()) <= before


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def receiver(need, tmp_path):
    """otel-tui is the OpenTelemetry Collector's OTLP receiver, with a screen. Yields its port and that screen."""
    need("an OTLP receiver", None if shutil.which("otel-tui") else "there is no `otel-tui` on the PATH")
    port, (ours, theirs), screen = free_port(), pty.openpty(), bytearray()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 60, 300, 0, 0))
    options = ["--host=127.0.0.1", f"--http={port}", f"--grpc={free_port()}", "--disable-internal-metrics"]
    env = {"TERM": "xterm", "PATH": os.environ["PATH"], "HOME": str(tmp_path)}

    def watch():
        with suppress(OSError):
            while text := os.read(ours, 1 << 16):
                screen.extend(text)

    command = ["setsid", "--ctty", "otel-tui", *options]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        (watcher := threading.Thread(target=watch, daemon=True)).start()
        try:
            until(lambda: listening(port), screen)
            yield port, screen
        finally:
            process.kill()
    watcher.join()
    os.close(ours)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def until(holds, screen):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline, bytes(screen[-2000:])
        time.sleep(0.1)


def test_a_real_receiver_accepts_the_spans_and_the_file(receiver, monkeypatch, tmp_path):
    port, screen = receiver
    monkeypatch.setenv(ENDPOINT, f"http://127.0.0.1:{port}")
    export(OLD, Format.otlp)
    until(lambda: b"invoke_agent" in re.sub(rb"\x1b\[[\d;?]*\w", b"", bytes(screen)), screen)

    def post(line):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("POST", "/v1/traces", line, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, b"rejected" in response.read()

    export(OLD, Format.otlp, out="spans.jsonl")
    lines = (tmp_path / "spans.jsonl").read_text().splitlines()
    assert set(map(post, lines)) == {(200, False)}
    assert post(lines[0].replace('"traceId":"', '"traceId":"x'))[0] == 400


def contents(decoder):
    """By span, for those that have any."""
    keys = {"gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.tool.definitions"}
    found = {
        span.span_id.hex(): {a.key: json.loads(a.value.string_value) for a in span.attributes if a.key in keys}
        for span in decoder.spans
    }
    return {span_id: content for span_id, content in found.items() if content}


def test_an_earlier_run_is_exported_with_each_calls_own_messages(run, decoder, monkeypatch):
    monkeypatch.setenv(VARIABLE, "true")
    export(OLD, Format.otlp)

    found = contents(decoder)
    chats = [span for result in results(run) for span in result.spans if span.name.startswith("chat")]
    assert len(found) == len(chats) > 100
    for span in chats:
        hashes, sent = span.attributes["lab.input.messages"], found[span.span_id]["gen_ai.input.messages"]
        texts = ["".join(part.get("content", part.get("response", "")) for part in one["parts"]) for one in sent]
        assert texts == [text_of(run.message(digest)) for digest in hashes]
    monkeypatch.setenv(VARIABLE, "EVENT_ONLY")
    with pytest.raises(BadInput, match="Set SPAN_ONLY"):
        export(OLD, Format.otlp)


@pytest.mark.parametrize("value", ["span_only", "NO_CONTENT", "", "maybe"])
def test_live_spans_hold_messages_only_when_asked(run, decoder, monkeypatch, value):
    monkeypatch.setattr("lab.tracing.otlp._FLUSH_SECONDS", 120)
    monkeypatch.setenv(VARIABLE, value)
    result, said = next(one for one in results(run) if one.role == "eval"), []
    result.spans = [next(span for span in result.spans if span.name.startswith("chat"))]
    messages = [
        from_system("Be brief \ud83d"),
        from_assistant(None, [Call("1", "look", '{"q": 7}')]),
        from_tool("1", "ok"),
    ]
    reply = from_assistant("Again.", [Call("2", "look", '{"q": ')]) | {"reasoning_content": "Hm."}
    tools = [Tool("look", "Looks.", {"type": "object"}).entry()]
    result.observed.model_calls = [
        ModelCall(messages=messages, tools=tools, reply=reply, finish_reason="tool_calls", started=0)
    ]

    with exporting(run, said.append) as send:
        send(result)

    asked = {"type": "tool_call", "id": "1", "name": "look", "arguments": {"q": 7}}
    parts = [
        {"type": "reasoning", "content": "Hm."},
        {"type": "text", "content": "Again."},
        asked | {"id": "2", "arguments": '{"q": '},
    ]
    expected = {
        "gen_ai.input.messages": [
            {"role": "system", "parts": [{"type": "text", "content": "Be brief \ufffd"}]},
            {"role": "assistant", "parts": [asked]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "1", "response": "ok"}]},
        ],
        "gen_ai.output.messages": [{"role": "assistant", "parts": parts, "finish_reason": "tool_call"}],
        "gen_ai.tool.definitions": [
            {"type": "function", "name": "look", "description": "Looks.", "parameters": {"type": "object"}}
        ],
    }
    assert (len(decoder.spans), list(contents(decoder).values())) == (1, [expected] * (value == "span_only"))
    assert len(said) == (value == "maybe")
    assert "gen_ai.input.messages" not in result.spans[0].attributes
