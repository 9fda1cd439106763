"""Sketches, by which search skips runs and chunks of text. This is part of the stored format.

A run's sketch is its case-folded names. A chunk's has a bit set for each four consecutive bytes of it. The browser is
slow with many rows, so each write adds one *pack*, with the sketches of all that it stores.

A pack is never changed. A sketch that outlives its row only has that looked at in vain, until `tidying.py` drops it.
"""

import os
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise
from typing import Self

from runtree.analysis.matching import NAMING_FIELDS
from runtree.model.quick_json import dumps, loads
from runtree.store.codec import DAMAGE
from runtree.store.database import Database, Delete, Put, Range, Table

GRAM = 4
BYTES_FOR_ONE = 16
# A short text repeats little, so its bitmap is larger for its length, up to this size.
ROOMY_BYTES = 512
SMALL_PACK_BYTES = 16 * 1024
PACKS_AT_ONCE = 128
MOST_PACKS = 10**6
MOST_BYTES_CACHED = 32 * 2**20

# The keys of the table. Without the first, the packs may not tell of every row, and search reads them all.
COMPLETE, LARGE, SMALL = "complete", "pack\tlarge\t", "pack\tsmall\t"
DISTRUST = Delete(Table.SKETCHES, COMPLETE)

# Makes the bitmaps of some texts, in these sizes, and joins them. Python is too slow for it: see static/database.js.
Sketcher = Callable[[Sequence[bytes], Sequence[int]], bytes]


@dataclass
class Pack:
    names: dict[str, str] = field(default_factory=dict)  # by run key
    bitmaps: dict[str, bytes] = field(default_factory=dict)  # by chunk key

    @classmethod
    def of(cls, changes: Sequence[Put | Delete], sketcher: Sketcher) -> Self:
        puts = [change for change in changes if isinstance(change, Put)]
        names = {put.key: _names_in(put.value) for put in puts if put.table is Table.RUNS}
        texts = {put.key: put.value for put in puts if put.table is Table.TEXTS}
        sizes = list(map(_size_for, texts.values()))
        return cls(names, _cut(list(texts), sizes, sketcher(list(texts.values()), sizes)) if texts else {})

    @classmethod
    def decode(cls, stored: bytes) -> Self | None:
        """The pack, or None if it is damaged."""
        try:
            head, _, bitmaps = stored.partition(b"\n")
            names, chunk_keys, sizes = loads(head)
            return cls(dict(names), _cut(chunk_keys, sizes, bitmaps)) if sum(sizes) == len(bitmaps) else None
        except DAMAGE:
            return None

    @property
    def size(self) -> int:
        """About how many bytes it takes."""
        return sum(map(len, chain(self.names, self.names.values(), self.bitmaps, self.bitmaps.values())))

    def rows(self) -> list[Put]:
        """The row that stores it under a new key, unless it is empty."""
        if not (self.names or self.bitmaps):
            return []
        head = dumps([self.names, list(self.bitmaps), list(map(len, self.bitmaps.values()))])
        value = b"".join([head, b"\n", *self.bitmaps.values()])
        return [Put(Table.SKETCHES, (SMALL if len(value) < SMALL_PACK_BYTES else LARGE) + os.urandom(8).hex(), value)]


class PackCache:
    """As many packs as fit, kept from one search to the next. They never change, so none can be outdated."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Pack, int]] = {}  # with their sizes

    async def fill(self, database: Database) -> None:
        async for _ in self.packs(database, await listing(database)):
            if self._room() <= 0:
                return

    async def packs(self, database: Database, listed: Sequence[str]) -> AsyncIterator[Pack | None]:
        kept = self._kept = {key: self._kept[key] for key in listed if key in self._kept}
        unread, room = [key for key in listed if key not in kept], self._room()
        for known, _ in list(kept.values()):
            yield known
        async for key, pack in packs(database, unread):
            if pack and room > 0:
                self._kept[key] = pack, (size := pack.size)
                room -= size
            yield pack

    def _room(self) -> int:
        return MOST_BYTES_CACHED - sum(size for _, size in self._kept.values())


class Watch:
    """Tells which runs have been written since it last looked, by any tab: they are those in the new packs."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    async def written_runs(self, database: Database) -> set[str] | None:
        """Their keys, and perhaps more. None if the packs cannot tell, or not quickly."""
        seen, listed = self._seen, set(await listing(database))
        is_telling = COMPLETE in seen & listed and len(listed - seen) <= PACKS_AT_ONCE
        new = [pack async for _, pack in packs(database, list(listed - seen))] if is_telling else [None]
        self._seen = listed
        return None if None in new else {key for pack in new if pack for key in pack.names}


async def listing(database: Database) -> list[str]:
    """The keys of the table: those of the packs, and perhaps `COMPLETE`."""
    return await database.keys(Table.SKETCHES, Range.under("", MOST_PACKS))


async def packs(database: Database, listed: Sequence[str]) -> AsyncIterator[tuple[str, Pack | None]]:
    """Each listed pack with its key. One that is damaged, or has been tidied away meanwhile, is None."""
    pack_keys = [key for key in listed if key != COMPLETE]
    for start in range(0, len(pack_keys), PACKS_AT_ONCE):
        batch = pack_keys[start : start + PACKS_AT_ONCE]
        for key, stored in zip(batch, await database.get(Table.SKETCHES, batch), strict=True):
            yield key, Pack.decode(stored or b"")


def hashes_of(text: bytes) -> list[int]:
    grams = {int.from_bytes(text[at : at + GRAM]) for at in range(len(text) - GRAM + 1)}
    return [gram * 0x9E3779B1 % 2**32 for gram in grams]


def may_have(bitmap: bytes, hashes: list[int]) -> bool:
    """Whether a chunk may have the text with these hashes. False only where it surely does not."""
    bits = 8 * len(bitmap)
    for each in hashes:
        bit = each * bits >> 32
        if not bitmap[bit >> 3] >> (bit & 7) & 1:
            return False
    return True


def _size_for(text: bytes) -> int:
    """The size of a text's bitmap in bytes, which is a power of two."""
    least = max(len(text) // BYTES_FOR_ONE, min(len(text) // 2, ROOMY_BYTES), 1)
    return 1 << (least - 1).bit_length()


def _names_in(record: bytes) -> str:
    try:
        return "\n".join(filter(None, map(loads(record).get, NAMING_FIELDS))).casefold()
    except DAMAGE:
        return ""  # a damaged run is never a hit


def _cut(chunk_keys: list[str], sizes: list[int], joined: bytes) -> dict[str, bytes]:
    edges = pairwise(accumulate(sizes, initial=0))
    return {key: joined[start:end] for key, (start, end) in zip(chunk_keys, edges, strict=True)}
