"""What becomes of an OTLP request, whichever way it came: what is kept, what is rejected, and the answer."""

import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http import HTTPStatus
from typing import NamedTuple

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from runtree.companion.decoding import Json, RefusedError, malformed, too_large
from runtree.companion.spool import Spool
from runtree.formats.limits import DOCUMENT_BYTES
from runtree.formats.otlp.fields import id_of
from runtree.formats.values import as_dict, as_list, as_record

_TRACE_ID = re.compile(r"[0-9a-f]{32}")
_SPAN_ID = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True)
class Signal:
    path: str  # over HTTP
    service: str  # over gRPC
    request: type[Message]
    lists: tuple[str, str, str]  # that lead down to an item
    is_kept: Callable[[Json], bool]
    rejected_field: str
    why_rejected: str
    count: Callable[[Json], int] = lambda _: 1  # of what `rejected_field` counts, in one item


def _is_of_a_trace(item: Json) -> bool:
    return bool(_TRACE_ID.fullmatch(id_of(item.get("traceId"))))


SPANS = Signal(
    "/v1/traces",
    "opentelemetry.proto.collector.trace.v1.TraceService",
    ExportTraceServiceRequest,
    ("resourceSpans", "scopeSpans", "spans"),
    lambda span: _is_of_a_trace(span) and bool(_SPAN_ID.fullmatch(id_of(span.get("spanId")))),
    "rejectedSpans",
    "a span needs a trace id of 16 bytes and a span id of 8, neither all zeros",
)
LOGS = Signal(
    "/v1/logs",
    "opentelemetry.proto.collector.logs.v1.LogsService",
    ExportLogsServiceRequest,
    ("resourceLogs", "scopeLogs", "logRecords"),
    _is_of_a_trace,
    "rejectedLogRecords",
    "Runtree keeps only the log records that belong to a trace",
)
METRICS = Signal(
    "/v1/metrics",
    "opentelemetry.proto.collector.metrics.v1.MetricsService",
    ExportMetricsServiceRequest,
    ("resourceMetrics", "scopeMetrics", "metrics"),
    lambda _: False,
    "rejectedDataPoints",
    "Runtree keeps no metrics",
    lambda metric: sum(len(as_list(as_dict(data).get("dataPoints"))) for data in metric.values()),
)
SIGNALS = (SPANS, LOGS, METRICS)


class Answer(NamedTuple):
    """The answer to an accepted request. The success is partial if it has a message."""

    rejected: int = 0
    message: str = ""

    def as_json(self, signal: Signal) -> Json:
        partial = {signal.rejected_field: str(self.rejected), "errorMessage": self.message}
        return {"partialSuccess": partial} if self.message else {}

    def as_protobuf(self) -> bytes:
        """Encode the answer, whose bytes are the same for traces, logs and metrics."""
        partial = ExportTracePartialSuccess(rejected_spans=self.rejected, error_message=self.message)
        return ExportTraceServiceResponse(partial_success=partial if self.message else None).SerializeToString()


class Intake:
    """Validates OTLP requests and keeps them in the spool. It may be used from any thread."""

    def __init__(self, spool: Spool, warn: Callable[[str], None]) -> None:
        """`warn` is told of spans that were turned away, because few senders show the answer."""
        self.spans = 0  # kept so far
        self._spool, self._warn = spool, warn
        self._lock = threading.Lock()

    def take(self, signal: Signal, decode: Callable[[], Json]) -> Answer:
        """Keep a request, and return once it is safe on disk. Raises RefusedError otherwise."""
        try:
            answer = self._take(signal, decode())
        except RefusedError as error:
            self.refused(error)
            raise
        if answer.message and signal is SPANS:
            self._warn(f"Some spans were rejected: {answer.message}.")
        return answer

    def refused(self, error: RefusedError) -> None:
        self._warn(f"An OTLP request was refused: {error}.")

    def _take(self, signal: Signal, request: Json) -> Answer:
        resources, scopes, items = signal.lists
        if request and resources not in request:
            return Answer(0, f"the request has no {resources}")
        kept = rejected = 0
        for resource in _objects(request, resources):
            for scope in _objects(resource, scopes):
                given = list(_objects(scope, items))
                scope[items] = list(filter(signal.is_kept, given))
                kept += len(scope[items])
                rejected += sum(map(signal.count, given)) - len(scope[items])
        if kept:
            self._keep(as_record({resources: request[resources]}))
        if signal is SPANS:
            with self._lock:
                self.spans += kept
        return Answer(rejected, signal.why_rejected if rejected else "")

    def _keep(self, data: bytes) -> None:
        if len(data) > DOCUMENT_BYTES:
            raise too_large()
        try:
            self._spool.keep(data)
        except OSError as error:
            raise RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, f"it could not be kept: {error}") from error


def _objects(holder: Json, name: str) -> Iterator[Json]:
    found = [] if holder.get(name) is None else holder[name]
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise malformed(f"{name} is not a list of objects")
    return iter(found)
