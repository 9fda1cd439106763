"""From a file to records: one for each span and each log record, with the resource and scope that it came under."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from itertools import count
from typing import Any, NamedTuple, Self

from runtree.formats import limits
from runtree.formats.files import ZSTD_MAGIC, File, open_source
from runtree.formats.otlp import console
from runtree.formats.otlp.fields import Json, id_of, in_camel_case
from runtree.formats.otlp.points import ORDER
from runtree.formats.source import Checkpoint, InputError, Source
from runtree.formats.values import as_dict, as_list, as_record

_ITEMS = ("span", "log", "event")  # a record holds exactly one of these
_SAMPLE_BYTES = 4 * limits.MIB  # a log record has its ids after its body, which may be a whole prompt
_LENGTH_BYTES = 4
_FRAMED = "framed"  # in a checkpoint's state
# A span begins with its two ids. Text cannot hold these bytes, though it can begin with a line feed, as protobuf does.
_SPAN_IDS = re.compile(rb"\n\x10.{16}\x12\x08", re.DOTALL)
_LOG_IDS = re.compile(rb"J\x10.{16}R\x08", re.DOTALL)


class OtlpEntry(NamedTuple):
    """A record, as it is stored and as it is parsed."""

    raw: bytes
    record: Json
    item: Json  # its span, log record or span event, with the standard's field names
    trace: str

    @classmethod
    def of(cls, raw: bytes, record: Json) -> Self:
        item = in_camel_case(next(iter(record.values())))
        return cls(raw, record, item, id_of(item.get("traceId")))


class _Signal(NamedTuple):
    """The three lists that lead down to an item, each under all of its names."""

    item: str
    resources: tuple[str, ...]
    scopes: tuple[str, ...]
    items: tuple[str, ...]


_SPANS = _Signal(
    "span",
    ("resourceSpans", "resource_spans", "batches"),
    ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans"),
    ("spans",),
)
_LOGS = _Signal("log", ("resourceLogs", "resource_logs"), ("scopeLogs", "scope_logs"), ("logRecords", "log_records"))


def recognises(source: Source) -> bool:
    if any(map(_is_request, source.opening)):
        return True
    sample = _binary_sample(source)
    return _is_protobuf(sample) or _is_framed(sample) or console.recognises(source)


def entries_of(source: Source) -> Iterator[OtlpEntry]:
    """The entries after the checkpoint, which moves past them where the file is one that can grow."""
    for request in _unread_requests(source):
        ties: Counter[str] = Counter()  # for each request, so that one sent again has the same records
        for signal in (_SPANS, _LOGS):
            for resource in map(as_dict, _lists(request, signal.resources)):
                for scope in map(as_dict, _lists(resource, signal.scopes)):
                    yield from _entries(signal, resource, scope, ties, source.problems)


def _entries(
    signal: _Signal, resource: Json, scope: Json, ties: Counter[str], problems: list[str]
) -> Iterator[OtlpEntry]:
    apart = signal.scopes + signal.items + _ITEMS
    context = {key: value for key, value in (resource | scope).items() if key not in apart}
    opening = f'{{"{signal.item}":'.encode()
    closing = b"," + as_record(context)[1:] if context else b"}"
    for item in _lists(scope, signal.items):
        if not isinstance(item, dict):
            problems.append(f"a {signal.item} is not a JSON object, and was left out")
        elif signal is _LOGS:
            record = {signal.item: item, **context, ORDER: _order(in_camel_case(item), ties)}
            yield OtlpEntry.of(as_record(record), record)
        else:
            yield OtlpEntry.of(opening + as_record(item) + closing, {signal.item: item, **context})


def _order(log: Json, ties: Counter[str]) -> int:
    """A log record's place among those with the same time. The messages of one request often share one."""
    moment = f"{log.get('spanId')} {log.get('timeUnixNano') or log.get('observedTimeUnixNano')}"
    ties[moment] += 1
    return ties[moment] - 1


def _lists(holder: Json, names: tuple[str, ...]) -> list[Any]:
    return [item for name in names if name in holder for item in as_list(holder[name])]


def _is_request(record: Json) -> bool:
    """Whether a record is an OTLP request. Other files have `batches` too, so that name alone is not enough."""
    if "batches" in record:
        return any(name in as_dict(batch) for batch in as_list(record["batches"]) for name in _SPANS.scopes)
    return not record.keys().isdisjoint(_SPANS.resources + _LOGS.resources)


def _binary_sample(source: Source) -> bytes:
    """A binary file's opening, long enough to reach the first span.

    It is empty for text, since both binary forms begin with a low byte.
    """
    if source.head[:1] > b"\n":
        return b""
    source.stream.seek(0)
    return source.stream.read(_SAMPLE_BYTES)


def _is_protobuf(data: bytes) -> bool:
    return data.startswith(b"\n") and bool(_SPAN_IDS.search(data) or _LOG_IDS.search(data))


def _is_framed(data: bytes) -> bool:
    """Whether each message has a length before it, as the Collector's file exporter writes protobuf and compressed
    data.
    """
    message = data[_LENGTH_BYTES:]
    return data[:1] < b"\n" and (_is_protobuf(message) or message.startswith(ZSTD_MAGIC))


def _unread_requests(source: Source) -> Iterator[Json]:
    """The requests after the checkpoint. That tells the file's form, so its beginning need not be read again."""
    if source.checkpoint:
        return _framed_requests(source) if _FRAMED in source.checkpoint.state else source.new_objects()
    return _framed_requests(source) if _is_framed(_binary_sample(source)) else _requests(source)


def _requests(source: Source) -> Iterator[Json]:
    if not _is_protobuf(sample := _binary_sample(source)):
        is_printed = not any(map(_is_request, source.opening)) and console.recognises(source)
        return console.requests_of(source) if is_printed else source.new_objects()
    from runtree.formats.otlp.messages import decode_logs, decode_request

    # An attribute can look like a span's ids, but nothing in a span looks like a log record's.
    decode = decode_logs if _LOG_IDS.search(sample) else decode_request
    try:
        return iter([decode(source.whole())])
    except ValueError as error:
        raise InputError(str(error)) from error


def _framed_requests(source: Source) -> Iterator[Json]:
    """The requests of a file of framed messages.

    Each is read as a file of its own, so it is unpacked and bounded like one.
    """
    first, offset, _ = source.checkpoint or (1, 0, None)
    source.stream.seek(offset)
    for number in count(first):
        source.checkpoint = Checkpoint(number, source.stream.tell(), {_FRAMED: True})
        if not (header := source.stream.read(_LENGTH_BYTES)):
            return
        size = int.from_bytes(header)
        if size > limits.DOCUMENT_BYTES:
            raise limits.too_large(f"one document (message {number})", limits.DOCUMENT_BYTES)
        data = source.stream.read(size)
        if len(header) < _LENGTH_BYTES or len(data) < size:
            source.problems.append(f"message {number} (the last, perhaps still being written) is cut short")
            return
        try:
            with open_source(File("message.json", size, 0, partial(BytesIO, data))) as message:
                yield from _requests(message)
        except InputError as error:
            source.problems.append(f"message {number}: {error}")
