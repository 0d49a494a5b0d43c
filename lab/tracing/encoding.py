"""Turns stored spans back into OpenTelemetry's own, and those into OTLP's JSON."""

import base64
import json
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

from lab.episodes import ModelCall, Span
from lab.runfile.study import Study
from lab.tracing import names
from lab.tracing.content import with_messages


def readable(
    study: Study, traces: Iterable[tuple[str, int, Sequence[Span], Sequence[ModelCall]]]
) -> list[ReadableSpan]:
    """Each trace is given by its id, its condition, its spans and the calls whose messages are to go with them."""

    @cache
    def resource(condition: int) -> Resource:
        ours = {"service.name": "lab", "lab.run": study.id, "lab.condition.label": study.conditions[condition].label}
        return Resource(ours).merge(OTELResourceDetector().detect())

    return [
        _span(trace_id, span, resource(condition))
        for trace_id, condition, spans, calls in traces
        for span in with_messages(spans, calls)
    ]


def _span(trace_id: str, span: Span, resource: Resource) -> ReadableSpan:
    def context(span_id: str) -> SpanContext:
        return SpanContext(int(trace_id, 16), int(span_id, 16), False, TraceFlags(TraceFlags.SAMPLED))

    return ReadableSpan(
        name=_encodable(span.name),
        context=context(span.span_id),
        parent=context(span.parent_id) if span.parent_id else None,
        resource=resource,
        attributes=_encodable(span.attributes),
        events=[Event(event["name"], _encodable(event["attributes"]), event["at"]) for event in span.events],
        kind=SpanKind[span.kind],
        status=Status(StatusCode.ERROR if names.ERROR in span.attributes else StatusCode.UNSET),
        start_time=span.started,
        end_time=span.ended,
        instrumentation_scope=InstrumentationScope("lab"),
    )


def _encodable(value: Any) -> Any:
    """A model can write half of a surrogate pair, which protobuf refuses."""
    if isinstance(value, dict):
        return {key: _encodable(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(inner) for inner in value]
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def as_json(spans: Sequence[ReadableSpan]) -> str:
    """One export request. OTLP's JSON differs from protobuf's own: its ids are hexadecimal, and its enums numbers."""
    from google.protobuf.json_format import MessageToDict  # type: ignore[import-untyped,unused-ignore]

    request = MessageToDict(encode_spans(spans), use_integers_for_enums=True)
    for scope in (scope for resource in request["resourceSpans"] for scope in resource["scopeSpans"]):
        for span in scope["spans"]:
            span |= {
                key: base64.b64decode(span[key]).hex() for key in span.keys() & {"traceId", "spanId", "parentSpanId"}
            }
    return json.dumps(request, separators=(",", ":"))
