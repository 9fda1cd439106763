"""The database as one import sees it: small writes go out together, while the next files are being read.

A transaction costs the browser as much as ten rows, and a lookup waits for the write before it.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager

from runtree.store.database import END, Database, Delete, Put, Range, Table
from runtree.store.keys import Index
from runtree.store.mirror import Mirror

GROUP_BYTES = 2 * 2**20
GROUP_CHANGES = 2000
GROUP_SECONDS = 0.25


class StagedDatabase:
    """A database that groups its writes.

    Reads see every earlier write. Writes are stored in order, each whole or not at all, and surely by `flush`.

    A write that fails takes all later ones with it, and its error is raised by the next call that waits.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._mirror: Mirror | None = None
        self._group = _Group()
        self._sent_at = -GROUP_SECONDS
        self._writing: asyncio.Future[None] | None = None

    async def begin(self) -> None:
        """Start staging. The caller holds the store's lock from here until its last `flush`."""
        self._mirror = await Mirror.of(self._database)

    async def get(self, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        if self._mirror and (found := self._mirror.get(table, keys)) is not None:
            return found
        await self._catch_up(self._group.touches(table, keys))
        return await self._database.get(table, keys)

    async def keys(self, table: Table, within: Range) -> list[str]:
        if self._mirror and (found := self._mirror.keys(table, within)) is not None:
            return found
        await self.flush()
        return await self._database.keys(table, within)

    async def rows(self, table: Table, within: Range) -> list[tuple[str, bytes]]:
        await self.flush()
        return await self._database.rows(table, within)

    async def find(self, ranges: Sequence[Range]) -> list[list[str]]:
        if self._mirror and (found := self._mirror.find(ranges)) is not None:
            return found
        await self._catch_up(self._group.may_answer(ranges))
        return await self._database.find(ranges)

    async def count(self, prefix: str | None = None) -> int:
        await self.flush()
        return await self._database.count(prefix)

    async def branches(self, prefix: str, limit: int) -> list[str]:
        await self.flush()
        return await self._database.branches(prefix, limit)

    async def write(self, changes: Sequence[Put | Delete], on_stored: Callable[[], None] = lambda: None) -> None:
        self._group.add(changes, on_stored)
        if self._mirror:
            self._mirror.apply(changes)
            self._mirror = None if self._mirror.is_full else self._mirror
        if self._group.is_full or time.monotonic() - self._sent_at > GROUP_SECONDS:
            await self._send()

    def exclusive(self, of: str = "") -> AbstractAsyncContextManager[None]:
        return self._database.exclusive(of)

    async def flush(self) -> None:
        await self._send()
        await self._sent()

    async def _catch_up(self, needs_group: bool) -> None:
        await (self.flush() if needs_group else self._sent())

    async def _send(self) -> None:
        await self._sent()
        group, self._group = self._group, _Group()
        if group.on_stored:
            self._writing, self._sent_at = asyncio.ensure_future(self._store(group)), time.monotonic()
            # Lets the write begin.
            await asyncio.sleep(0)

    async def _store(self, group: "_Group") -> None:
        if group.changes:
            await self._database.write(group.distinct_changes())
        for tell in group.on_stored:
            tell()

    async def _sent(self) -> None:
        while writing := self._writing:
            try:
                await writing
            except BaseException:
                self._mirror, self._group = None, _Group()
                raise
            finally:
                self._writing = None if self._writing is writing else self._writing


class _Group:
    """The writes that wait to be one transaction."""

    def __init__(self) -> None:
        self.changes: list[Put | Delete] = []
        self.on_stored: list[Callable[[], None]] = []
        self._size = 0
        self._put: set[str] = set()
        self._deleted_from: set[Table] = set()
        self._identities: set[str] = set()  # where each one's range of the index ends

    @property
    def is_full(self) -> bool:
        return self._size > GROUP_BYTES or len(self.changes) > GROUP_CHANGES

    def add(self, changes: Sequence[Put | Delete], on_stored: Callable[[], None]) -> None:
        self.changes += changes
        self.on_stored.append(on_stored)
        for change in changes:
            if isinstance(change, Delete):
                self._deleted_from.add(change.table)
                continue
            self._size += len(change.value)
            self._put.add(change.key)
            for entry in change.entries:
                if entry[0] == Index.IDENTITY:
                    self._identities.add(entry.removesuffix(change.key) + END)

    def distinct_changes(self) -> list[Put | Delete]:
        """The changes to write. Of the rows under one key, only the last is kept."""
        last = {change[:2]: change for change in self.changes if isinstance(change, Put)}
        return [change for change in self.changes if isinstance(change, Delete) or last[change[:2]] is change]

    def touches(self, table: Table, keys: Sequence[str]) -> bool:
        return table in self._deleted_from or not self._put.isdisjoint(keys)

    def may_answer(self, ranges: Sequence[Range]) -> bool:
        """Whether the waiting writes may change the answer to an index lookup.

        Only for identities can it tell that they do not, because a run may lose any other entry when rewritten.
        """
        return Table.RUNS in self._deleted_from or any(
            not each.after.startswith(Index.IDENTITY) or each.before in self._identities for each in ranges
        )
