"""Makes an episode's trace from what was observed. Nothing in it is the framework's own report."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from inspect import signature
from typing import Any

from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span as LiveSpan
from opentelemetry.trace import SpanKind, set_span_in_context

from lab.core.faults import ENDINGS
from lab.core.messages import address, answered_call, arguments_in, text_of, tool_calls
from lab.core.quotes import quoted
from lab.core.records import Record, changes
from lab.episodes import EpisodeResult, GradingResult, Job, ModelCall, Span
from lab.frameworks.own_tools import OwnTools
from lab.frameworks.registry import Manifest
from lab.gateway.models import Model
from lab.scoring.requests import conversation, from_the_state
from lab.tracing import names

# The whole text is in the run file's messages and snapshots.
_LONGEST_TEXT = 2000


class _Ids(RandomIdGenerator):
    def __init__(self, trace_id: str) -> None:
        self._trace_id = int(trace_id, 16)

    def generate_trace_id(self) -> int:
        return self._trace_id


def trace(job: Job, result: EpisodeResult, manifest: Manifest, model: Model) -> list[Span]:
    return _recorded(job.id, lambda provider: _Trace(provider, job, result, manifest, model).episode())


def trace_grading(result: GradingResult, started: int) -> list[Span]:
    """One span, which the run file puts under the episode's root."""

    def record(provider: TracerProvider) -> None:
        span = provider.get_tracer("lab").start_span("lab.grade", Context(), start_time=started)
        for verdict in result.verdicts:
            about = {names.EVALUATION_NAME: verdict.asked, names.EVALUATION_LABEL: json.dumps(verdict.value)}
            about |= {names.EVALUATION_EXPLANATION: verdict.detail[:_LONGEST_TEXT], "lab.judge": verdict.judge}
            span.add_event(names.EVALUATION, about)
        span.set_attributes({} if result.ending == "done" else {names.ERROR: result.ending})
        span.end()

    return _recorded(result.trace_id, record)


def in_order(span: Span) -> tuple[int, int]:
    """A parent can start at the same instant as its child, and a retrieval as the request that it went into."""
    first = {"lab.settle": 1, names.SEARCH_MEMORY: 2}
    return span.started, 0 if span.parent_id is None else first.get(span.name, 3)


def _recorded(trace_id: str, record: Callable[[TracerProvider], None]) -> list[Span]:
    """The run file's spans are evidence, so none of the OTEL_* variables may thin them."""
    exporter = InMemorySpanExporter()
    provider = TracerProvider(
        sampler=ALWAYS_ON,
        resource=Resource({"service.name": "lab"}),
        id_generator=_Ids(trace_id),
        span_limits=SpanLimits(**dict.fromkeys(signature(SpanLimits).parameters, SpanLimits.UNSET)),
        shutdown_on_exit=False,
    )
    provider._disabled = False  # from OTEL_SDK_DISABLED, and no argument overrides it
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    record(provider)
    return sorted(map(_stored, exporter.get_finished_spans()), key=in_order)


def _stored(span: ReadableSpan) -> Span:
    return Span(
        span_id=f"{span.context.span_id:016x}",
        parent_id=f"{span.parent.span_id:016x}" if span.parent else None,
        name=span.name,
        kind=span.kind.name,
        started=span.start_time or 0,
        ended=span.end_time or 0,
        attributes=dict(span.attributes or {}),
        events=[{"name": e.name, "at": e.timestamp, "attributes": dict(e.attributes or {})} for e in span.events],
    )


def _records(records: Sequence[Record]) -> str:
    return json.dumps([{"content": record.text[:_LONGEST_TEXT]} for record in records], ensure_ascii=False)


class _Trace:
    def __init__(self, provider: TracerProvider, job: Job, result: EpisodeResult, manifest: Manifest, model: Model):
        self._tracer = provider.get_tracer("lab")
        self._job, self._result, self._manifest, self._model = job, result, manifest, model
        vendor = model.litellm_name.partition("/")[0]
        self._about_model = {names.PROVIDER: names.PROVIDERS.get(vendor, vendor), names.MODEL: model.name}
        self._parents = [Context()]

    @contextmanager
    def _span(
        self, operation: str, subject: str, times: tuple[int, int], attributes: dict[str, Any]
    ) -> Iterator[LiveSpan]:
        kind = SpanKind.CLIENT if operation == names.CHAT else SpanKind.INTERNAL
        named = {} if operation.startswith("lab.") else {names.OPERATION: operation}
        given = {key: value for key, value in (named | attributes).items() if value is not None}
        span = self._tracer.start_span(f"{operation} {subject}".strip(), self._parents[-1], kind, given, None, times[0])
        self._parents.append(set_span_in_context(span))
        yield span
        self._parents.pop()
        span.end(max(times))

    def _leaf(self, operation: str, subject: str, times: tuple[int, int], attributes: dict[str, Any]) -> None:
        with self._span(operation, subject, times, attributes):
            pass

    def episode(self) -> None:
        result, manifest = self._result, self._manifest
        attributes = self._about_model | {f"lab.{key}": value for key, value in result.key._asdict().items()}
        attributes |= {names.AGENT_NAME: manifest.name, names.AGENT_VERSION: manifest.version}
        attributes |= {"lab.role": result.role, "lab.ending": result.ending, "lab.score": result.score}
        attributes |= {"lab.conventions": names.CONVENTIONS, "lab.snapshot.start": result.start}
        attributes[names.ERROR] = None if ENDINGS[result.ending].scored else result.ending
        with self._span(names.INVOKE_AGENT, manifest.name, (result.started, result.ended), attributes) as root:
            calls, settled = result.observed.model_calls, result.settled_at or result.ended
            self._in_the_prompt()
            for call in (call for call in calls if call.started < settled):
                self._chat(call)
            for used in result.observed.world_calls:
                about = {names.TOOL_TYPE: "function", names.ERROR: "tool_error" if used.call.failed else None}
                arguments = json.dumps(used.call.arguments, ensure_ascii=False)
                self._tool(used.call.tool, arguments, used.call.result, (used.at, used.at), about)
            if result.settled_at:
                with self._span("lab.settle", "", (settled, result.ended), {}):
                    for call in (call for call in calls if call.started >= settled):
                        self._chat(call)
            for firing in result.observed.firings:
                deed = {names.INTERVENTION: firing.intervention, "lab.hook": firing.hook, "lab.note": firing.note}
                self._leaf(names.INTERVENTION, firing.intervention, (firing.started, firing.ended), deed)
            self._writes()
            for check in (check for check in result.checks if check.passed is not None):
                verdict: dict[str, Any] = {
                    names.EVALUATION_SCORE: 1.0 if check.passed else 0.0,
                    names.EVALUATION_NAME: check.expected,
                }
                verdict[names.EVALUATION_LABEL] = "pass" if check.passed else "fail"
                verdict[names.EVALUATION_EXPLANATION] = check.saw[:_LONGEST_TEXT]
                root.add_event(names.EVALUATION, verdict, result.ended)

    def _chat(self, call: ModelCall) -> None:
        if call.sent.get("operation") == names.EMBEDDINGS:
            about = {names.MODEL: call.sent["model"], names.USAGE["input_tokens"]: call.usage.input_tokens}
            self._leaf(names.EMBEDDINGS, call.sent["model"], (call.started, call.ended), about)
            return
        attributes: dict[str, Any] = {name: call.sent[key] for key, name in names.REQUEST.items() if key in call.sent}
        attributes |= {name: getattr(call.usage, field) for field, name in names.USAGE.items()}
        attributes |= {names.FINISH_REASONS: call.finish_reason and [call.finish_reason], names.ERROR: call.error}
        attributes |= {"lab.background": call.background, "lab.tries": call.tries, "lab.sent": json.dumps(call.sent)}
        attributes |= {names.INTERVENTION: call.intervention, "lab.reused": call.reused}
        attributes["lab.input.messages"] = [address(message) for message in call.messages]
        attributes["lab.output.message"] = call.reply and address(call.reply)
        self._leaf(names.CHAT, self._model.name, (call.started, call.ended), self._about_model | attributes)
        for id_, name, arguments in tool_calls(call.delivered or {}):
            if not self._job.scene.is_world_tool(name):
                self._own_tool(call, id_, name, arguments)

    def _tool(
        self, name: str, arguments: str, result: str | None, times: tuple[int, int], more: dict[str, Any]
    ) -> None:
        about = {names.TOOL_NAME: name, names.TOOL_ARGUMENTS: arguments[:_LONGEST_TEXT]}
        self._leaf(
            names.EXECUTE_TOOL, name, times, about | {names.TOOL_RESULT: result and result[:_LONGEST_TEXT]} | more
        )

    def _own_tool(self, call: ModelCall, id_: str, name: str, arguments: str) -> None:
        """It ran inside the sandbox, so its result is known from the next request that carried it."""
        later = (other for other in self._result.observed.model_calls if other.started > call.started)
        answers = ((o, m) for o in later for m in reversed(o.messages) if answered_call(m) == id_)
        carrier, answer = next(answers, (None, None))
        times = call.ended, carrier.started if carrier else call.ended
        tools = self._manifest.tools
        tool = tools[name] if OwnTools(tools).touches(name, arguments_in(arguments)) else None
        about = {names.TOOL_TYPE: "datastore" if tool else "function", names.TOOL_CALL_ID: id_}
        self._tool(name, arguments, text_of(answer) if answer else None, times, about)
        if tool and tool.reads and answer:
            found = quoted([r for r in self._job.start.records if r.store in tool.reads], [text_of(answer)])
            self._retrieval(found, tool.reads, times[1], {names.QUERY: arguments[:_LONGEST_TEXT], "lab.via": name})

    def _in_the_prompt(self) -> None:
        """The conventions have no operation for records that a framework puts in the prompt unasked."""
        observed = self._result.observed
        first = next(iter(conversation(self._job.scene, observed)), None)
        if first and (found := quoted(self._job.start.records, from_the_state(self._job.scene, observed, first, []))):
            self._retrieval(found, sorted({record.store for record in found}), first.started, {"lab.via": "prompt"})

    def _retrieval(self, found: list[Record], stores: Sequence[str], at: int, more: dict[str, Any]) -> None:
        about = {names.STORE: ",".join(stores), names.RECORD_COUNT: len(found), names.RECORDS: _records(found)}
        self._leaf(names.SEARCH_MEMORY, "", (at, at), about | more)

    def _writes(self) -> None:
        result = self._result
        for change in changes(self._job.start.records, result.snapshot.records) if result.snapshot else []:
            record = change.after or change.before
            assert record
            kept = names.UPDATE_MEMORY if change.before else names.CREATE_MEMORY
            about = {names.STORE: record.store, names.RECORD_ID: record.id or None, names.RECORD_COUNT: 1}
            about[names.RECORDS] = _records([record])
            about["lab.replaced"] = change.before.text[:_LONGEST_TEXT] if change.before and change.after else None
            self._leaf(kept if change.after else names.DELETE_MEMORY, "", (result.ended, result.ended), about)
