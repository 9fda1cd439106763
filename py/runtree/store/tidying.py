"""Tidying the packs of sketches, so that they are few, and tell of each row once and of no other."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from typing import Protocol, runtime_checkable

from runtree.store import sketches
from runtree.store.database import END, Database, Delete, Put, Range, Table
from runtree.store.sketches import COMPLETE, SMALL, Pack, Sketcher

MOST_SMALL_PACKS = 200
JOINED_BYTES = 256 * 1024
KEYS_AT_ONCE = 20_000
ROWS_AT_ONCE = {Table.RUNS: 1000, Table.TEXTS: 64}


@runtime_checkable
class Sketching(Protocol):
    """A database that adds a pack to each write. Any other has none, and is searched without."""

    def sketcher(self, texts: Sequence[bytes], sizes: Sequence[int]) -> bytes: ...


async def is_owed(database: Database) -> bool:
    return isinstance(database, Sketching) and await database.get(Table.SKETCHES, [COMPLETE]) == [None]


async def tidy_if_due(database: Database) -> None:
    """Call it before an import. In an empty store, it only notes that the packs are complete."""
    if not isinstance(database, Sketching):
        return
    listed = await sketches.listing(database)
    if COMPLETE not in listed or sum(key.startswith(SMALL) for key in listed) > MOST_SMALL_PACKS:
        async with database.exclusive():
            await tidy(database)


async def tidy(database: Database) -> None:
    """Make the packs complete, drop the sketches of what is gone or rewritten, and join the small packs.

    The caller holds the store's lock. A new sketch is stored before the old ones go, so it can be killed at any point.
    """
    if not isinstance(database, Sketching):
        return
    listed = await sketches.listing(database)
    told = {key: pack and {*pack.names, *pack.bitmaps} async for key, pack in sketches.packs(database, listed)}
    if None in told.values():  # a damaged pack may have held the newest sketch of any row
        await database.write([Delete(Table.SKETCHES, "")])
        told = {}
    times = Counter(key for held in told.values() for key in held or ())
    sound: set[str] = set()
    for table, at_once in ROWS_AT_ONCE.items():
        async for page in _keys(database, table):
            sound.update(key for key in page if times[key] == 1)
            # Only the row itself tells which of several sketches is its own.
            doubtful = [key for key in page if times[key] != 1]
            for start in range(0, len(doubtful), at_once):
                await _sketch(database, database.sketcher, table, doubtful[start : start + at_once])
    untidy = [key for key, held in told.items() if key.startswith(SMALL) or not (held and held <= sound)]
    await _join(database, untidy, sound)


async def _keys(database: Database, table: Table) -> AsyncIterator[list[str]]:
    after = ""
    while page := await database.keys(table, Range(after, END, KEYS_AT_ONCE)):
        yield page
        after = page[-1]


async def _sketch(database: Database, sketcher: Sketcher, table: Table, row_keys: list[str]) -> None:
    stored = zip(row_keys, await database.get(table, row_keys), strict=True)
    await database.write(Pack.of([Put(table, key, value or b"") for key, value in stored], sketcher).rows())


async def _join(database: Database, pack_keys: list[str], sound: set[str]) -> None:
    """Replace these packs by as few as hold their sound sketches."""
    joined, size, going = Pack(), 0, list[Delete]()
    async for pack_key, pack in sketches.packs(database, pack_keys):
        going.append(Delete(Table.SKETCHES, pack_key))
        if pack:
            names = {key: each for key, each in pack.names.items() if key in sound}
            bitmaps = {key: each for key, each in pack.bitmaps.items() if key in sound}
            joined.names |= names
            joined.bitmaps |= bitmaps
            size += Pack(names, bitmaps).size
        if size > JOINED_BYTES:
            await database.write([*going, *joined.rows()])
            joined, size, going = Pack(), 0, []
    await database.write([*going, *joined.rows(), Put(Table.SKETCHES, COMPLETE, b"")])
