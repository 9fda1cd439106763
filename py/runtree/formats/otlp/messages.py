"""Runs as the official protobuf messages, and those messages as OTLP/JSON.

This is the only module that imports the protobuf library. That is slow to load, so import it where it is needed,
and by its full name: only then is its absence the ModuleNotFoundError on which the worker loads it.
"""

from base64 import b64decode
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import Span
from opentelemetry.proto.trace.v1.trace_pb2 import Status as SpanStatus

from runtree.formats import carried
from runtree.formats.otlp import attributes, packing
from runtree.formats.otlp.identity import Identity, call_span_id, identify
from runtree.model import Event, FullRun, Kind, Run, Status

SCOPE = "runtree"
_LARGEST_INTEGER = 2**63 - 1
_LATEST_NANOSECOND = 2**64 - 1


def spans_of(runs: Sequence[FullRun], content: bool, call_spans: bool) -> Iterator[tuple[str, Span]]:
    """Each span with its service's name, parents first."""
    for full, identity in zip(carried.settled(runs), identify(runs), strict=True):
        for span in _spans_of_run(full, identity, content, call_spans):
            yield full.run.source, span


def request_of(spans: Iterable[tuple[str, Span]]) -> ExportTraceServiceRequest:
    request = ExportTraceServiceRequest()
    for (service, _), group in groupby(spans, key=lambda entry: (entry[0], entry[1].trace_id)):
        resource = request.resource_spans.add()
        _set(resource.resource.attributes, {"service.name": service})
        scope = resource.scope_spans.add()
        scope.scope.name = SCOPE
        scope.spans.extend(span for _, span in group)
    return request


def as_json(request: ExportTraceServiceRequest) -> dict[str, Any]:
    """A request as OTLP/JSON, which differs from protobuf's own mapping in two ways: enums are integers, and ids are
    hex.
    """
    document: dict[str, Any] = MessageToDict(request, use_integers_for_enums=True)
    for resource in document.get("resourceSpans", ()):
        for scope in resource.get("scopeSpans", ()):
            for span in scope.get("spans", ()):
                for holder in (span, *span.get("links", ())):
                    _spell_ids(holder)
    return document


def _spell_ids(holder: dict[str, Any]) -> None:
    for key in holder.keys() & {"traceId", "spanId", "parentSpanId"}:
        holder[key] = b64decode(holder[key]).hex()


def decode_logs(data: bytes) -> dict[str, Any]:
    try:
        document: dict[str, Any] = MessageToDict(LogsData.FromString(data), use_integers_for_enums=True)
    except (DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"not a valid OTLP protobuf message of log records: {error}") from error
    for resource in document.get("resourceLogs", ()):
        for scope in resource.get("scopeLogs", ()):
            for log in scope.get("logRecords", ()):
                _spell_ids(log)
    return document


def decode_request(data: bytes) -> dict[str, Any]:
    try:
        return as_json(ExportTraceServiceRequest.FromString(data))
    except (DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"not a valid OTLP protobuf message: {error}") from error


def decode_reply(data: bytes, succeeded: bool) -> tuple[int, str]:
    """How many spans were rejected, and the receiver's message."""
    try:
        if succeeded:
            partial = ExportTraceServiceResponse.FromString(data).partial_success
            return partial.rejected_spans, partial.error_message
        # A google.rpc.Status has the same first two fields, which saves a dependency.
        return 0, ExportTracePartialSuccess.FromString(data).error_message
    except DecodeError as error:
        raise ValueError("not a valid OTLP reply") from error


def _spans_of_run(full: FullRun, identity: Identity, content: bool, call_spans: bool) -> list[Span]:
    span = _run_span(full, identity, content)
    calls: dict[str | None, Span] = {}
    for sequence, event in enumerate(full.events):
        values = attributes.of_event(event, sequence, full.contents[sequence] if content else None)
        if call_spans and attributes.is_timed_call(event) and event.id not in calls:
            # Only an earlier call can be its parent, so that no cycle is ever written.
            call = calls[event.id] = _call_span(event, identity, calls.get(event.span_parent, span), content)
            _set(call.attributes, {**values, "session.id": full.run.session, packing.ORIGIN: identity.origin})
        else:
            point = span.events.add(name="exception" if event.kind is Kind.ERROR else f"runtree.{event.kind}")
            point.time_unix_nano = _nanoseconds(event.started_at or event.ended_at) or span.start_time_unix_nano
            _set(point.attributes, values)
    return [span, *calls.values()]


def _run_span(full: FullRun, identity: Identity, content: bool) -> Span:
    run = full.run
    start, end = _extent(run, full.events)
    span = Span(
        trace_id=identity.trace,
        span_id=identity.span,
        parent_span_id=identity.parent,
        name=_text(f"invoke_agent {run.agent or run.id or run.source}"),
        kind=Span.SPAN_KIND_INTERNAL,
        start_time_unix_nano=start,
        end_time_unix_nano=end,
    )
    _set(span.attributes, {**attributes.of_run(full, content), packing.ORIGIN: identity.origin})
    if identity.link:
        link = span.links.add(trace_id=identity.link.trace, span_id=identity.link.span)
        _set(link.attributes, attributes.of_parent(full))
    if run.status is Status.FAILED:
        span.status.code = SpanStatus.STATUS_CODE_ERROR
    return span


def _call_span(event: Event, identity: Identity, parent: Span, content: bool) -> Span:
    start = _nanoseconds(event.started_at)
    span = Span(
        trace_id=identity.trace,
        span_id=call_span_id(identity.span, event.id),
        parent_span_id=parent.span_id,
        name=_text(f"{'execute_tool' if event.is_tool_call else 'chat'} {event.name}".strip()),
        kind=Span.SPAN_KIND_INTERNAL if event.is_tool_call else Span.SPAN_KIND_CLIENT,
        start_time_unix_nano=start,
        end_time_unix_nano=max(start, _nanoseconds(event.ended_at)),
    )
    if event.status is Status.FAILED:
        span.status.code = SpanStatus.STATUS_CODE_ERROR
        span.status.message = _text(event.error) if content else ""
    return span


def _extent(run: Run, events: Sequence[Event]) -> tuple[int, int]:
    """A run's start and end in nanoseconds, which a span must have. Where the run lacks one, its events stand in."""
    times = [time for event in events for time in (event.started_at, event.ended_at) if time]
    times += filter(None, (run.started_at, run.ended_at))
    start = _nanoseconds(run.started_at or min(times, default=0))
    return start, max(start, _nanoseconds(run.ended_at or max(times, default=0)))


def _nanoseconds(time: float | None) -> int:
    return min(max(round((time or 0) * 1000) * 1000, 0), _LATEST_NANOSECOND)


def _set(target: RepeatedCompositeFieldContainer[KeyValue], values: attributes.Attributes) -> None:
    for key, value in values.items():
        if isinstance(value, str):
            if value:
                target.add(key=key).value.string_value = _text(value)
        elif isinstance(value, int):
            target.add(key=key).value.int_value = min(value, _LARGEST_INTEGER)
        elif value is not None:
            target.add(key=key).value.double_value = value


def _text(text: str) -> str:
    """A text as valid UTF-8, which protobuf requires. A lone surrogate is spelled as its JSON escape."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
