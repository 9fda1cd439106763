"""What the SDKs' console exporters print, as OTLP/JSON requests. Python's prints JSON; Node's, JavaScript."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from runtree.formats.limits import load_json
from runtree.formats.otlp import inspected
from runtree.formats.otlp.fields import Json, any_value, key_values
from runtree.formats.source import Source
from runtree.formats.values import as_count, as_dict, as_list, as_number, as_text

_SAMPLE_BYTES = 2**16  # the program's own output may come first
_SIGN = re.compile(r"""^ {4,8}"trace_id": "0x[0-9a-f]{32}",|^  traceId: '[0-9a-f]{32}',""", re.MULTILINE)
# An object over several lines, all of them indented but the first and the last.
_PRINTED = re.compile(r"^\{\r?\n(?: .*\n)++\}", re.MULTILINE)
_KINDS = ("INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER")
_STATUSES = {"OK": 1, "ERROR": 2}
_EPOCH = datetime.fromtimestamp(0, UTC)


def recognises(source: Source) -> bool:
    if any(map(_request, source.opening)):
        return True
    source.stream.seek(0)
    sample = _decoded(source.stream.read(_SAMPLE_BYTES))
    return bool(_SIGN.search(sample)) and not _is_one_document(source)


def requests_of(source: Source) -> Iterator[Json]:
    """The requests for what was printed. The log records come last, in one request, which keeps their order."""
    logs, others = [], 0
    for item in source.objects() if any(map(_request, source.opening)) else _printed_objects(source):
        if not (request := _request(item)):
            others += 1
        elif "resourceLogs" in request:
            logs += request["resourceLogs"]
        else:
            yield request
    yield {"resourceLogs": logs}
    if others:
        source.problems.append(f"objects that are neither a span nor a log record, and were left out: {others:,}")


def _is_one_document(source: Source) -> bool:
    """Whether a file is a single JSON document, which may mention a trace without being one."""
    return len(source.opening) == 1 and source.head.lstrip().startswith((b"{\n", b"{\r", b"["))


def _decoded(data: bytes) -> str:
    """Decode printed output, which is UTF-16 where PowerShell redirected it."""
    return data.decode(json.detect_encoding(data), "replace")


def _printed_objects(source: Source) -> Iterator[Json]:
    text, shortened, end = _decoded(source.whole()), 0, 0
    between = []
    for found in _PRINTED.finditer(text):
        try:
            is_json = found[0][1:].lstrip().startswith('"')
            spelled, is_shortened = (found[0], False) if is_json else inspected.as_json(found[0])
            item = load_json(spelled.encode())
        except ValueError:
            continue  # it is counted among the other lines
        between.append(text[end : found.start()])
        shortened, end = shortened + is_shortened, found.end()
        yield item
    if lines := sum(1 for part in (*between, text[end:]) for line in part.splitlines() if line.strip()):
        source.problems.append(f"lines that are no part of a whole span or log record, and were left out: {lines:,}")
    if shortened:
        source.problems.append(f"spans and log records of which Node's console printed only a part: {shortened:,}")


def _request(item: Json) -> Json | None:
    if as_text(as_dict(item.get("context")).get("trace_id")).startswith("0x") and "start_time" in item:
        return _around(item, "Spans", "spans", _python_span(item))
    if as_text(item.get("trace_id")).startswith("0x") and "observed_timestamp" in item:
        return _around(item, "Logs", "logRecords", _python_log(item))
    if item.keys() >= {"traceId", "id", "timestamp", "duration", "attributes", "status", "events"}:
        return _around(item, "Spans", "spans", _node_span(item))
    if item.keys() >= {"traceId", "spanId", "timestamp", "severityNumber", "body", "instrumentationScope"}:
        return _around(item, "Logs", "logRecords", _node_log(item))
    return None


def _around(item: Json, signal: str, name: str, converted: Json) -> Json:
    resource = as_dict(item.get("resource"))
    scope = as_dict(item.get("instrumentationScope") or item.get("instrumentation_scope"))
    scoped = {"scope": _known(name=scope.get("name"), version=scope.get("version")), name: [converted]}
    attributes = key_values(resource.get("attributes", resource))
    return {f"resource{signal}": [{"resource": {"attributes": attributes}, f"scope{signal}": [scoped]}]}


def _python_span(span: Json) -> Json:
    status, kind = as_dict(span.get("status")), as_text(span.get("kind")).removeprefix("SpanKind.")
    return _known(
        **_python_ids(span["context"]),
        parentSpanId=as_text(span.get("parent_id")).removeprefix("0x"),
        name=span.get("name"),
        kind=_KINDS.index(kind) + 1 if kind in _KINDS else None,
        startTimeUnixNano=_from_iso(span["start_time"]),
        endTimeUnixNano=_from_iso(span.get("end_time")),
        attributes=key_values(span.get("attributes")),
        status=_known(code=_STATUSES.get(as_text(status.get("status_code"))), message=status.get("description")),
        events=[_event(event, _from_iso(event.get("timestamp"))) for event in _each(span, "events")],
        links=[_link(link, _python_ids(as_dict(link.get("context")))) for link in _each(span, "links")],
    )


def _python_log(log: Json) -> Json:
    return _known(
        **_python_ids(log),
        eventName=log.get("event_name"),
        timeUnixNano=_from_iso(log.get("timestamp")),
        observedTimeUnixNano=_from_iso(log["observed_timestamp"]),
        severityText=log.get("severity_text"),
        body=any_value(log.get("body")),
        attributes=key_values(log.get("attributes")),
    )


def _node_span(span: Json) -> Json:
    start, duration, kind = as_number(span["timestamp"]), as_number(span["duration"]), as_count(span.get("kind"))
    return _known(
        traceId=span["traceId"],
        spanId=span["id"],
        parentSpanId=as_dict(span.get("parentSpanContext")).get("spanId") or span.get("parentId"),
        name=span.get("name"),
        kind=None if kind is None else kind + 1,
        startTimeUnixNano=_from_microseconds(start),
        endTimeUnixNano=_from_microseconds(start + duration) if start and duration is not None else None,
        attributes=key_values(span["attributes"]),
        status=span["status"],
        events=[_event(event, _from_pair(event.get("time"))) for event in _each(span, "events")],
        links=[_link(link, as_dict(link.get("context"))) for link in _each(span, "links")],
    )


def _node_log(log: Json) -> Json:
    return _known(
        **{name: log.get(name) for name in ("traceId", "spanId", "eventName", "severityText")},
        timeUnixNano=_from_microseconds(as_number(log["timestamp"])),
        body=any_value(log["body"]),
        attributes=key_values(log.get("attributes")),
    )


def _each(span: Json, name: str) -> list[Json]:
    return [item for item in as_list(span.get(name)) if isinstance(item, dict)]


def _event(event: Json, time: object) -> Json:
    return _known(name=event.get("name"), timeUnixNano=time, attributes=key_values(event.get("attributes")))


def _link(link: Json, ids: Json) -> Json:
    return _known(traceId=ids.get("traceId"), spanId=ids.get("spanId"), attributes=key_values(link.get("attributes")))


def _python_ids(context: Json) -> Json:
    return {f"{name}Id": as_text(context.get(f"{name}_id")).removeprefix("0x") for name in ("trace", "span")}


def _from_iso(time: Any) -> object:
    """ISO 8601 as nanoseconds. What is no time is passed on as it is, so that the reader reports it."""
    try:
        return str((datetime.fromisoformat(time) - _EPOCH) // timedelta(microseconds=1) * 1000)
    except (TypeError, ValueError):
        return time


def _from_microseconds(time: float | None) -> str | None:
    microseconds = as_count(time)
    return None if microseconds is None else str(microseconds * 1000)


def _from_pair(time: object) -> str | None:
    match time:
        case [int(seconds), int(nanoseconds)]:
            return str(seconds * 10**9 + nanoseconds)
    return None


def _known(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}
