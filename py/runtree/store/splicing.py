"""Changing a stored run in place. The rows come out as if the new run had been written whole."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from runtree.model import Recording
from runtree.store import codec, layout
from runtree.store.bodies import MOST_CHUNKS
from runtree.store.database import Database, Delete, Put, Range, StoreError, Table
from runtree.store.layout import Piece, RunOffset


class _Rest(NamedTuple):
    """The chunks of one of a run's lists, from the one that holds the last item to stay."""

    keys: list[str]
    first: int  # the position of the first chunk's first item
    chunk: bytes | None  # None where nothing is to stay


async def overwrite(database: Database, recording: Recording) -> list[Put | Delete]:
    """The writes that store all of a run over whatever is under its key."""
    rows, within = layout.rows(recording), Range.under(recording.run.key, MOST_CHUNKS)
    stored = [(table, key) for table in (Table.PARTS, Table.TEXTS) for key in await database.keys(table, within)]
    return _replacing(stored, rows)


async def splice(database: Database, start: RunOffset, stored: Recording, new: Recording) -> list[Put | Delete]:
    """Puts one ending of a pooled run in the place of another. Both begin at `start`."""
    key = new.run.key
    same_events = min(_shared(stored.events, new.events), _shared(stored.texts, new.texts))
    same_records = _shared(stored.records, new.records)
    event, record = start.event + same_events, start.record + same_records

    bodies = await _rest(database, Table.PARTS, key + Piece.BODY, record)
    records = _staying(bodies, record, layout.RECORD_SEPARATOR) + new.records[same_records:]
    outlines = await _rest(database, Table.PARTS, key + Piece.OUTLINE, event)
    events = codec.decode_outline(outlines.chunk)[: event - outlines.first] if outlines.chunk else []
    searched = await _rest(database, Table.TEXTS, key, event)
    # A run in which no event has any text has no chunks of it.
    texts = _staying(searched, event, layout.TEXT_SEPARATOR) if searched.keys else [b""] * event
    texts += map(layout.fold, new.texts[same_events:])

    rows = [
        *layout.body_rows(key, records, bodies.first),
        *layout.text_rows(key, texts, searched.first),
        *layout.outline_segments(key, events + new.events[same_events:], outlines.first),
        layout.record_row(new.run, ()),
    ]
    parts = [(Table.PARTS, each) for each in bodies.keys + outlines.keys]
    return _replacing(parts + [(Table.TEXTS, each) for each in searched.keys], rows)


def _replacing(stored: list[tuple[Table, str]], rows: list[Put]) -> list[Put | Delete]:
    """The writes that replace stored rows.

    The deletions go first, because one key of an outline is the beginning of the others.
    """
    written = {(row.table, row.key) for row in rows}
    return [*(Delete(*each) for each in stored if each not in written), *rows]


def _shared(old: Sequence[object], new: Sequence[object]) -> int:
    """How many of their first items are equal."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))))


async def _rest(database: Database, table: Table, prefix: str, staying: int) -> _Rest:
    # The range leaves out its lower bound, and an outline's first segment has the bare prefix for its key.
    chunk_keys = [prefix] if prefix.endswith(Piece.OUTLINE) else []
    chunk_keys += await database.keys(table, Range.under(prefix, MOST_CHUNKS))
    firsts = [int(key.removeprefix(prefix) or 0) for key in chunk_keys]
    if (at := bisect_left(firsts, staying) - 1) < 0:
        return _Rest(chunk_keys, 0, None)
    [chunk] = await database.get(table, [chunk_keys[at]])
    if chunk is None:
        raise StoreError("A stored run has lost its outline.")
    return _Rest(chunk_keys[at:], firsts[at], chunk)


def _staying(rest: _Rest, staying: int, separator: bytes) -> list[bytes]:
    return [] if rest.chunk is None else rest.chunk.split(separator)[: staying - rest.first]
