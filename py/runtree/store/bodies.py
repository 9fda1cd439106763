"""Reading what lies behind a run record: its outline, its source records and their content."""

import asyncio
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from runtree import formats
from runtree.analysis.inheritance import Ledger, anchors
from runtree.model import Block, Event, Run
from runtree.model.quick_json import loads
from runtree.store import codec, layout
from runtree.store.database import Database, Range, StoreError, Table
from runtree.store.layout import Piece

T = TypeVar("T")

# More than the largest file that is accepted can fill.
MOST_CHUNKS = 100_000
# Small runs are read together, because each read is a wait. A run with more events than this is read alone.
EVENTS_AT_ONCE = 200
RUNS_AT_ONCE = 50


class Bodies:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def outlines(self, runs: Sequence[Run]) -> list[list[Event]]:
        stored = await self._database.get(Table.PARTS, [run.key + Piece.OUTLINE for run in runs])
        return [await self._outline(run, value, codec.decode_outline) for run, value in zip(runs, stored, strict=True)]

    async def outline(self, run: Run) -> list[Event]:
        return (await self.outlines([run]))[0]

    async def opening(self, run: Run) -> list[Event]:
        """The first events of a run: a segment, or all of an outline that is stored in one piece."""
        [stored] = await self._database.get(Table.PARTS, [run.key + Piece.OUTLINE])
        return _decoded(run, stored, codec.decode_outline)

    async def sound_outlines(self, runs: Sequence[Run]) -> dict[str, list[Event] | StoreError]:
        """Outlines by run key, with the error in place of one that cannot be read, so that it spoils no other."""
        return await self._sound(runs, codec.decode_outline)

    async def sound_fields(self, runs: Sequence[Run], names: Sequence[str]) -> dict[str, list[Any] | StoreError]:
        """As `sound_outlines`, with a tuple of these fields for each event."""
        return await self._sound(runs, partial(codec.decode_fields, names))

    async def _sound(self, runs: Sequence[Run], decode: Callable[[bytes], list[T]]) -> dict[str, list[T] | StoreError]:
        found: dict[str, list[T] | StoreError] = {}
        stored = await self._database.get(Table.PARTS, [run.key + Piece.OUTLINE for run in runs])
        for run, value in zip(runs, stored, strict=True):
            try:
                found[run.key] = await self._outline(run, value, decode)
            except StoreError as error:
                found[run.key] = error
        return found

    async def marks(self, run_keys: Sequence[str]) -> list[set[int]]:
        return list(map(set, await self.mark_lists(run_keys)))

    async def mark_lists(self, run_keys: Sequence[str]) -> list[list[int]]:
        """Each run's marks. Those that cannot be read count as none, so that importing the run again mends it."""
        stored = await self._database.get(Table.PARTS, [key + Piece.MARKS for key in run_keys]) if run_keys else []
        return list(map(_marks, stored))

    async def ledgers(self, runs: Sequence[Run]) -> dict[str, tuple[list[str], Ledger]]:
        """By run key: the anchors and the ledger of each run that holds keyed calls."""
        stored = await self._database.get(Table.PARTS, [run.key + Piece.LEDGER for run in runs])
        found = {}
        for run, value in zip(runs, stored, strict=True):
            try:
                if value:
                    found[run.key] = _ledger(value)
            except codec.DAMAGE:
                # A ledger only repeats its outline. If that is damaged too, the run says so when it is opened.
                if isinstance(outline := (await self.sound_outlines([run]))[run.key], list):
                    found[run.key] = anchors(outline), Ledger.of(outline)
        return found

    async def all_records(self, run: Run) -> list[bytes]:
        chunks = await self._database.get(Table.PARTS, await self._chunk_keys(run))
        return [record for chunk in chunks for record in _decoded(run, chunk, _split)]

    async def sound_records(self, runs: Sequence[Run]) -> list[list[bytes]]:
        """All of each run's records, or none where some are missing."""

        async def of(run: Run) -> list[bytes]:
            chunk_keys, records = await self._chunk_keys(run), list[bytes]()
            for key, chunk in zip(chunk_keys, await self._database.get(Table.PARTS, chunk_keys), strict=True):
                if not chunk or layout.split_chunk_key(key)[1] != len(records):
                    return []
                records += _split(chunk)
            return records

        return await asyncio.gather(*map(of, runs))

    async def records(self, run: Run, positions: Iterable[int], and_from: int | None = None) -> dict[int, bytes]:
        """The records at these positions, read from only the chunks that hold them.

        `and_from` adds all from that position on, if there are any.
        """
        wanted = set(positions)
        if not wanted and and_from is None:
            return {}
        chunk_keys = await self._chunk_keys(run)
        firsts = [layout.split_chunk_key(key)[1] for key in chunk_keys]
        ending = () if and_from is None else range(bisect_right(firsts, and_from) - 1, len(firsts))
        needed = sorted({bisect_right(firsts, position) - 1 for position in wanted}.union(ending) - {-1})
        chunks = await self._database.get(Table.PARTS, [chunk_keys[at] for at in needed])
        found = {
            position: record
            for at, chunk in zip(needed, chunks, strict=True)
            for position, record in enumerate(_decoded(run, chunk, _split), firsts[at])
            if position in wanted or (and_from is not None and position >= and_from)
        }
        if not wanted.issubset(found):
            raise _damaged(run, "some records are missing") if chunk_keys else _gone(run)
        return found

    async def contents(self, run: Run, events: Sequence[Event]) -> list[list[Block]]:
        records = await self.records(run, (position for event in events for position in event.records))
        return [content(run, event, [records[position] for position in event.records]) for event in events]

    async def _outline(self, run: Run, first_segment: bytes | None, decode: Callable[[bytes], list[T]]) -> list[T]:
        events = _decoded(run, first_segment, decode)
        if len(events) != layout.SEGMENT_EVENTS:
            return events
        first_key = run.key + Piece.OUTLINE
        later_keys = await self._database.keys(Table.PARTS, Range.under(first_key, MOST_CHUNKS))
        # The first is read again, so that all come from one moment. The run may have lost its last ones meanwhile.
        segments = await self._database.get(Table.PARTS, [first_key, *later_keys])
        segments[1:] = filter(None, segments[1:])
        return [event for segment in segments for event in _decoded(run, segment, decode)]

    async def _chunk_keys(self, run: Run) -> list[str]:
        return await self._database.keys(Table.PARTS, Range.under(run.key + Piece.BODY, MOST_CHUNKS))


def in_groups(runs: Iterable[Run]) -> Iterator[list[Run]]:
    """The runs, as many at a time as can be held in memory whole."""
    group: list[Run] = []
    events = 0
    for run in runs:
        if group and (events + run.event_count > EVENTS_AT_ONCE or len(group) == RUNS_AT_ONCE):
            yield group
            group, events = [], 0
        group.append(run)
        events += run.event_count
    yield group


def content(run: Run, event: Event, records: Sequence[bytes]) -> list[Block]:
    return formats.content(run, event, [parsed_record(run, record) for record in records])


def parsed_record(run: Run, record: bytes) -> Any:
    return _decoded(run, record, loads)


def _split(chunk: bytes) -> list[bytes]:
    return chunk.split(layout.RECORD_SEPARATOR)


def _marks(stored: bytes | None) -> list[int]:
    try:
        return list(map(int, loads(stored or b"[]")))
    except codec.DAMAGE:
        return []


def _ledger(stored: bytes) -> tuple[list[str], Ledger]:
    call_anchors, held, copied = loads(stored)
    return call_anchors, Ledger(held, copied)


def _decoded(run: Run, stored: bytes | None, decode: Callable[[bytes], T]) -> T:
    if stored is None:
        raise _gone(run)
    try:
        return decode(stored)
    except codec.DAMAGE as error:
        raise _damaged(run, str(error)) from error


def _damaged(run: Run, cause: str) -> StoreError:
    cure = "Delete it and import its file again."
    return StoreError(f"What is stored of run {run.id or run.key} is damaged ({cause}). {cure}")


def _gone(run: Run) -> StoreError:
    return StoreError(f"Run {run.id or run.key} is no longer stored. It may have been deleted in another tab.")
