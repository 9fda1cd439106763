"""Runs as OTLP files, and as batches to send.

Each function raises ModuleNotFoundError when it is called, not later, if the protobuf library is yet to be loaded.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Final, NamedTuple

from runtree.model import FullRun

if TYPE_CHECKING:
    from opentelemetry.proto.trace.v1.trace_pb2 import Span

PROTOBUF: Final = "application/x-protobuf"
JSON: Final = "application/json"
BATCH_SPANS: Final = 512
BATCH_BYTES: Final = 4 * 2**20  # as protobuf; a span that is larger goes alone


class Batch(NamedTuple):
    """One whole export request."""

    body: bytes
    content_type: str
    spans: int


def write_proto(runs: Sequence[FullRun], *, content: bool = False, call_spans: bool = False) -> Iterator[bytes]:
    """The runs as pieces of one protobuf request. Messages that are laid end to end make one message."""
    return (batch.body for batch in write_batches(runs, content=content, call_spans=call_spans))


def write_json(runs: Sequence[FullRun], *, content: bool = False, call_spans: bool = False) -> Iterator[bytes]:
    return _one_document(write_batches(runs, content=content, call_spans=call_spans, content_type=JSON))


def write_batches(
    runs: Sequence[FullRun],
    *,
    content: bool = False,
    call_spans: bool = False,
    content_type: str = PROTOBUF,
    size: int = BATCH_SPANS,
) -> Iterator[Batch]:
    from runtree.formats.otlp.messages import as_json, request_of, spans_of

    def encode(spans: list[tuple[str, "Span"]]) -> Batch:
        request = request_of(spans)
        if content_type == PROTOBUF:
            return Batch(request.SerializeToString(), PROTOBUF, len(spans))
        document = json.dumps(as_json(request), ensure_ascii=False, separators=(",", ":"))
        return Batch(document.encode(), JSON, len(spans))

    return map(encode, _grouped(spans_of(runs, content, call_spans), size))


def _grouped(spans: Iterable[tuple[str, "Span"]], size: int) -> Iterator[list[tuple[str, "Span"]]]:
    group: list[tuple[str, Span]] = []
    weight = 0
    for service, span in spans:
        if group and (len(group) >= size or weight + span.ByteSize() > BATCH_BYTES):
            yield group
            group, weight = [], 0
        group.append((service, span))
        weight += span.ByteSize()
    if group:
        yield group


def _one_document(batches: Iterable[Batch]) -> Iterator[bytes]:
    opening, closing = b'{"resourceSpans":[', b"]}"
    yield opening
    for number, batch in enumerate(batches):
        yield (b"," if number else b"") + batch.body[len(opening) : -len(closing)]
    yield closing + b"\n"
