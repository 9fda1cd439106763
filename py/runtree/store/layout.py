"""Which rows make up a stored run. This is part of the stored format."""

import zlib
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from runtree.analysis.inheritance import Ledger, anchors
from runtree.analysis.linking import branch_keys, link_keys
from runtree.model import Event, Recording, Run
from runtree.store import codec, keys
from runtree.store.database import Delete, Put, Table

CHUNK_BYTES = 256 * 1024
SEGMENT_EVENTS = 256
# An outline of more events keeps its first segment apart, so that the tab can draw that before it decodes the rest.
LONG_OUTLINE = 3000
RECORD_SEPARATOR = b"\n"
TEXT_SEPARATOR = b"\0"
_ASCII = bytes(range(128))


class Piece(StrEnum):
    """What follows a run's key in the table of parts."""

    OUTLINE = "outline"  # a later segment adds the position of its first event
    MARKS = "marks"  # a pooled run has none, because its records are merged, not judged
    LEDGER = "ledger"
    BODY = "body"  # then the position of the chunk's first record


class RunOffset(NamedTuple):
    """A point in a run: how many events, and how many records, lie before it."""

    event: int
    record: int


def rows(recording: Recording) -> list[Put]:
    """The rows that store a run, its record last."""
    run, events = recording.run, recording.events
    found = [*body_rows(run.key, recording.records), *text_rows(run.key, [fold(text) for text in recording.texts])]
    # A pooled run grows in place. Linking, on the other hand, rewrites an outline whole.
    found += outline_segments(run.key, events) if run.pool is not None and not run.links else outline_rows(run, events)
    if run.pool is None:
        found.append(Put(Table.PARTS, run.key + Piece.MARKS, codec.encode(marks(recording))))
    call_anchors = anchors(events) if run.links else []
    if call_anchors:
        found.append(Put(Table.PARTS, run.key + Piece.LEDGER, codec.encode([call_anchors, *Ledger.of(events)])))
    return [*found, record_row(run, call_anchors)]


def record_row(run: Run, call_anchors: Sequence[str]) -> Put:
    entries = keys.entries(run, link_keys(run).union(branch_keys(run), call_anchors))
    return Put(Table.RUNS, run.key, codec.encode_run(run), entries)


def outline_row(run: Run, events: Sequence[Event]) -> Put:
    return Put(Table.PARTS, run.key + Piece.OUTLINE, codec.encode_outline(events))


def outline_rows(run: Run, events: Sequence[Event]) -> list[Put]:
    if len(events) <= LONG_OUTLINE or run.pool is not None:
        return [outline_row(run, events)]
    rest = Put(
        Table.PARTS, f"{run.key}{Piece.OUTLINE}{SEGMENT_EVENTS:09}", codec.encode_outline(events[SEGMENT_EVENTS:])
    )
    return [outline_row(run, events[:SEGMENT_EVENTS]), rest]


def outline_segments(key: str, events: Sequence[Event], start: int = 0) -> Iterator[Put]:
    """The rows for a stretch of an outline. `start`, here and below, is the position of the first item in its run."""
    for at in range(0, len(events) or 1, SEGMENT_EVENTS):
        tail = f"{start + at:09}" if start + at else ""
        yield Put(Table.PARTS, key + Piece.OUTLINE + tail, codec.encode_outline(events[at : at + SEGMENT_EVENTS]))


def body_rows(key: str, records: Sequence[bytes], start: int = 0) -> Iterator[Put]:
    return _chunks(Table.PARTS, key + Piece.BODY, records, RECORD_SEPARATOR, start)


def text_rows(key: str, folded: Sequence[bytes], start: int = 0) -> Iterator[Put]:
    return _chunks(Table.TEXTS, key, folded if start or any(folded) else [], TEXT_SEPARATOR, start)


def removal(key: str, through: str = "") -> list[Delete]:
    """The deletions that remove one run, or all from it through another."""
    return [Delete(table, key, through) for table in (Table.RUNS, Table.PARTS, Table.TEXTS)]


def marks(recording: Recording) -> list[int]:
    if recording.marks is None:
        recording.marks = list(map(zlib.crc32, recording.records))
    return recording.marks


def fold(text: str) -> bytes:
    """A text case-folded and encoded for search.

    `str.casefold` is slow, so it is used only where something beyond ASCII has a case.
    """
    encoded = text.encode(errors="surrogatepass")
    if (
        not text.isascii()
        and (rest := encoded.translate(None, _ASCII).decode(errors="surrogatepass")) != rest.casefold()
    ):
        encoded = text.casefold().encode(errors="surrogatepass")
    return encoded.lower().replace(TEXT_SEPARATOR, b" ")


def split_chunk_key(chunk_key: str) -> tuple[str, int]:
    """The run's key, and the position of the chunk's first item."""
    run_key, _, rest = chunk_key.rpartition(".")
    return run_key + ".", int(rest.removeprefix(Piece.BODY))


def _chunks(table: Table, prefix: str, items: Sequence[bytes], separator: bytes, start: int) -> Iterator[Put]:
    """Pack items into chunks.

    A large item, such as a record with an image, gets a chunk to itself, and is read only when it is shown.
    """
    first, size = 0, 0
    for position, item in enumerate(items):
        if size and size + len(item) > CHUNK_BYTES:
            yield Put(table, f"{prefix}{start + first:09}", separator.join(items[first:position]))
            first, size = position, 0
        size += len(item)
    if items:
        yield Put(table, f"{prefix}{start + first:09}", separator.join(items[first:]))
