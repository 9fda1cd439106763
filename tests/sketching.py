"""A store on CPython that sketches what it writes, as the browser's does, and counts the rows that are read."""

from collections import Counter

from runtree.api.waiting import wait
from runtree.store.sketches import Pack, hashes_of
from runtree.store.sqlite import ScratchDatabase
from runtree.store.tidying import tidy_if_due
from tests.library import Library


def bitmap(text, size):
    bits = bytearray(size)
    for each in hashes_of(text):
        bit = each * 8 * size >> 32
        bits[bit >> 3] |= 1 << (bit & 7)
    return bytes(bits)


class CountingDatabase(ScratchDatabase):
    def __init__(self):
        super().__init__()
        self.read = Counter()  # by table

    async def get(self, table, keys):
        self.read[table] += len(keys)
        return await super().get(table, keys)

    async def rows(self, table, within):
        found = await super().rows(table, within)
        self.read[table] += len(found)
        return found


class SketchingDatabase(CountingDatabase):
    def sketcher(self, texts, sizes):
        return b"".join(map(bitmap, texts, sizes))

    async def write(self, changes):
        await super().write([*changes, *Pack.of(changes, self.sketcher).rows()])


def sketching_library(*paths):
    library = Library()
    library.database = SketchingDatabase()
    wait(tidy_if_due(library.database))
    library.add(*paths)
    return library
