"""Sharing a long import among several readers, while one writer stays in charge of the store.

A reader takes some files into an empty store of its own, and hands back the rows. The writer adopts those if they
meet nothing that is stored, and otherwise reads the files itself. So the result is that of one reader alone.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from runtree.formats.files import File
from runtree.model import Report
from runtree.model.codec import reader, to_json
from runtree.model.quick_json import dumps, loads
from runtree.store.database import Put, Table

# Less than this does not repay starting a reader.
LEAST_BYTES = 24 * 2**20
SHARE_BYTES = 2 * 2**20
SHARE_FILES = 200
# A share is held in memory whole.
LARGEST_FILE_BYTES = 16 * 2**20
# The writer looks up only between files, so each reader has this much to get on with.
AHEAD_BYTES = 8 * 2**20
MOST_REFUSALS_IN_A_ROW = 5


class Share(NamedTuple):
    rows: list[Put]
    report: Report
    side_files: list[str]

    def as_bytes(self) -> bytes:
        listed = [(row.table, row.key, len(row.value), row.entries) for row in self.rows]
        heading = dumps([listed, to_json(self.report), self.side_files])
        return b"".join([heading, b"\n", *(row.value for row in self.rows)])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        start = data.index(b"\n")
        listed, report, side_files = loads(data[:start])
        spans = pairwise(accumulate((size for _, _, size, _ in listed), initial=start + 1))
        rows = [
            Put(Table(table), key, data[first:end], entries)
            for (table, key, _, entries), (first, end) in zip(listed, spans, strict=True)
        ]
        return cls(rows, reader(Report)(report), side_files)


# Reads the files at these positions of `Selection.given`. None where that takes more than adding rows.
Reader = Callable[[list[int]], Awaitable[Share | None]]


class _Errand(NamedTuple):
    reader: Reader
    positions: list[int]
    size: int


class Sharing:
    """Divides an import's files between the writer and the readers.

    The writer works from the first file on, and the readers from the last one back, until they meet.
    """

    def __init__(self, files: Sequence[File], fresh: Sequence[int], readers: Sequence[Reader]) -> None:
        """Plan the sharing. `fresh` are the positions of the files that were never read before."""
        self._files = files
        self._left = deque(at for at in fresh if files[at].size <= LARGEST_FILE_BYTES)
        self._readers = readers[: self._size_of(self._left) // LEAST_BYTES]
        self._given_out: set[int] = set()
        self._errands: dict[asyncio.Future[Share | None], _Errand] = {}
        self._refusals = 0

    def claim(self, position: int) -> bool:
        """Whether this file is the writer's to read. It is to ask about each in order."""
        if self._left and self._left[0] == position:
            self._left.popleft()
        self._give_out()
        return position not in self._given_out

    async def leftovers(self, adopt: Callable[[Share], Awaitable[bool]], *, wait: bool) -> AsyncIterator[int]:
        """Offers the shares that are ready, or all, and yields the positions of the files that are not adopted."""
        while ready := [each for each in self._errands if wait or each.done()]:
            share, positions = await ready[0], self._errands.pop(ready[0]).positions
            self._give_out()
            if share and await adopt(share):
                self._refusals = 0
            else:
                self._refusals += 1
                for position in positions:
                    yield position

    def _give_out(self) -> None:
        for each in self._readers if self._refusals < MOST_REFUSALS_IN_A_ROW else ():
            while self._left and self._load_of(each) < AHEAD_BYTES:
                positions = self._next_share()
                self._given_out.update(positions)
                size = max(self._size_of(positions), SHARE_BYTES)
                self._errands[asyncio.ensure_future(each(positions))] = _Errand(each, positions, size)

    def _next_share(self) -> list[int]:
        positions: list[int] = []
        size = 0
        while self._left and size < SHARE_BYTES and len(positions) < SHARE_FILES:
            positions.append(self._left.pop())
            size += self._files[positions[-1]].size
        return positions[::-1]

    def _load_of(self, each: Reader) -> int:
        return sum(errand.size for errand in self._errands.values() if errand.reader is each)

    def _size_of(self, positions: Sequence[int]) -> int:
        return sum(self._files[at].size for at in positions)
