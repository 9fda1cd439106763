"""Reading through the store's text for the events that have some bytes, without decoding any."""

import asyncio
from collections.abc import AsyncIterator, Sequence

from runtree.store import layout, sketches
from runtree.store.adapting import adapted
from runtree.store.database import END, Database, Range, Table

KEYS_AT_ONCE = 1024
BYTES_AT_ONCE = 4 * 2**20
FEWEST_CHUNKS, MOST_CHUNKS = 16, 512

# By run key, and then by the event's position.
Texts = dict[str, dict[int, bytes]]


async def texts_having(database: Database, needles: Sequence[bytes], within: str = "") -> AsyncIterator[Texts]:
    """The texts for search that have any of the needles, a stretch at a time. Runs come newest first, and once.

    `within` is the key of the one run to read.
    """
    held: Texts = {}
    async for chunks in _chunks(adapted(database), needles, within):
        for chunk_key, chunk in chunks:
            if any(needle in chunk for needle in needles):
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


async def _chunks(database: Database, needles: Sequence[bytes], within: str) -> AsyncIterator[list[tuple[str, bytes]]]:
    """The chunks that may have a needle, with their keys.

    Few are read at first, because those may have all the hits that are wanted.
    """
    at_once = FEWEST_CHUNKS
    async for chunk_keys in _likely_keys(database, needles, within):
        while chunk_keys:
            batch, chunk_keys = chunk_keys[:at_once], chunk_keys[at_once:]
            chunks = [chunk or b"" for chunk in await database.get(Table.TEXTS, batch)]
            fitting = len(batch) * BYTES_AT_ONCE // (sum(map(len, chunks)) + 1)
            at_once = max(min(fitting, 4 * at_once, MOST_CHUNKS), FEWEST_CHUNKS)
            yield list(zip(batch, chunks, strict=True))


async def _likely_keys(database: Database, needles: Sequence[bytes], within: str) -> AsyncIterator[list[str]]:
    """The keys of the chunks that their sketches do not rule out."""
    hashes, after = list(map(sketches.hashes_of, needles)), within
    while True:
        # Only chunks have sketches, so as many of those reach at least as far. A short needle rules nothing out.
        stretch = Range(after, within + END, KEYS_AT_ONCE)
        listing = database.keys(Table.TEXTS, stretch)
        if all(hashes):
            chunk_keys, rows = await asyncio.gather(listing, database.rows(Table.SKETCHES, stretch))
        else:
            chunk_keys, rows = await listing, []
        ruled_out = {key for key, sketch in rows if not any(sketches.may_have(sketch, each) for each in hashes)}
        yield [key for key in chunk_keys if key not in ruled_out]
        if len(chunk_keys) < KEYS_AT_ONCE:
            return
        after = chunk_keys[-1]
