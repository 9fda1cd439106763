"""Reading through the store's text for the events that have some bytes, without decoding any."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from typing import NamedTuple

from runtree.store import layout, sketches
from runtree.store.adapting import adapted
from runtree.store.bodies import MOST_CHUNKS as MOST_IN_A_RUN
from runtree.store.database import END, Database, Range, Table
from runtree.store.sketches import PackCache

KEYS_AT_ONCE = 1024
BYTES_AT_ONCE = 4 * 2**20
FEWEST_CHUNKS, MOST_CHUNKS = 16, 512

# By run key, and then by the event's position.
Texts = dict[str, dict[int, bytes]]


class Shortlist(NamedTuple):
    """What the sketches do not rule out, newest first. Some of it may no longer be stored."""

    runs: list[str]  # the keys of those whose names have a word
    chunks: dict[bytes, list[str]]  # by needle: the keys of those that may have it


async def shortlist(
    database: Database, words: Collection[str], needles: Collection[bytes], cache: PackCache | None = None
) -> Shortlist | None:
    """Go through the sketches once for all that a search seeks. None if they cannot be relied on."""
    database = adapted(database)
    if sketches.COMPLETE not in (listed := await sketches.listing(database)):
        return None
    hashes = {needle: sketches.hashes_of(needle) for needle in needles}
    runs, chunks = set[str](), {needle: set[str]() for needle in needles}
    async for pack in (cache or PackCache()).packs(database, listed):
        if pack is None:
            return None
        for word in words:
            runs.update([key for key, names in pack.names.items() if word in names])
        for needle, own in hashes.items():
            chunks[needle].update([key for key, bitmap in pack.bitmaps.items() if sketches.may_have(bitmap, own)])
    return Shortlist(sorted(runs), {needle: sorted(found) for needle, found in chunks.items()})


async def chunks_of_runs(database: Database, needle: bytes, run_keys: Collection[str]) -> list[str]:
    """The keys of these runs' chunks that may have the needle. A few are sooner read than the store's sketches."""

    async def every() -> list[str]:
        ranges = (Range.under(key, MOST_IN_A_RUN) for key in sorted(run_keys))
        pages = await asyncio.gather(*(database.keys(Table.TEXTS, each) for each in ranges))
        return [key for page in pages for key in page]

    if len(run_keys) <= FEWEST_CHUNKS and len(few := await every()) <= FEWEST_CHUNKS:
        return few
    if likely := await shortlist(database, (), [needle]):
        return [key for key in likely.chunks[needle] if layout.split_chunk_key(key)[0] in run_keys]
    return await every()


async def texts_having(
    database: Database, needles: Sequence[bytes], among: list[str] | None = None
) -> AsyncIterator[Texts]:
    """The texts for search that have any of the needles, a stretch at a time. Runs come newest first, and once.

    `among` holds the keys of the chunks to read, in order. By default all are.
    """
    held: Texts = {}
    async for chunks in _chunks(database, among):
        for chunk_key, chunk in chunks:
            if chunk is not None and any(needle in chunk for needle in needles):
                run_key, first = layout.split_chunk_key(chunk_key)
                texts = enumerate(chunk.split(layout.TEXT_SEPARATOR), first)
                found = {position: text for position, text in texts if any(needle in text for needle in needles)}
                held.setdefault(run_key, {}).update(found)
        # The last run's text may go on in the next stretch.
        last_run = layout.split_chunk_key(chunks[-1][0])[0]
        going_on = {last_run: held.pop(last_run)} if last_run in held else {}
        yield held
        held = going_on
    yield held


async def _chunks(database: Database, among: list[str] | None) -> AsyncIterator[list[tuple[str, bytes | None]]]:
    """The chunks with their keys. Few are read at first, because those may have all the hits that are wanted."""
    at_once = FEWEST_CHUNKS
    async for chunk_keys in _pages(database, among):
        while chunk_keys:
            batch, chunk_keys = chunk_keys[:at_once], chunk_keys[at_once:]
            chunks = await database.get(Table.TEXTS, batch)
            fitting = len(batch) * BYTES_AT_ONCE // (sum(map(len, filter(None, chunks))) + 1)
            at_once = max(min(fitting, 4 * at_once, MOST_CHUNKS), FEWEST_CHUNKS)
            yield list(zip(batch, chunks, strict=True))


async def _pages(database: Database, among: list[str] | None) -> AsyncIterator[list[str]]:
    if among is not None:
        yield among
        return
    after = ""
    while page := await database.keys(Table.TEXTS, Range(after, END, KEYS_AT_ONCE)):
        yield page
        after = page[-1]
