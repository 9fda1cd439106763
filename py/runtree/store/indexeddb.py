"""The database of the extension, over the bridge in static/database.js."""

import json
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Self

from runtree.model.quick_json import dumps
from runtree.store.compressing import compressed, restored
from runtree.store.database import END, Delete, Put, Range, StoreError, Table
from runtree.store.overview.marks import with_marks
from runtree.store.sketches import Pack

NAME = "runtree"
# The schema's version is the number of steps. Each step lists the tables that it creates, and whether with an index.
# Rows are rewritten afterwards, by migrations.py. A step with no table still keeps older versions of Runtree out.
UPGRADES = [
    [(Table.RUNS, True), (Table.PARTS, False), (Table.TEXTS, False), (Table.NOTES, False)],
    [(Table.SKETCHES, False), (Table.ANNOTATIONS, False)],
    [],  # an older version would store text that no pack tells of, and cannot read compressed values
]

LET_GO = "Another tab is upgrading or removing the store, so this one has let go of it. Reload this tab."
_MESSAGES = {
    "VersionError": "A newer version of Runtree wrote the stored runs. They are untouched; update to see them.",
    "QuotaExceededError": "The disk, or the browser's quota, is full. What was stored before is intact.",
}


def _values(table: Table, packed: Any) -> list[bytes | None]:
    joined, offset = packed.bytes.to_bytes(), 0
    values: list[bytes | None] = []
    for size in json.loads(packed.sizes):
        values.append(None if size is None else restored(table, joined[offset : offset + size]))
        offset += size or 0
    return values


class IndexedDatabase:
    def __init__(self, bridge: Any) -> None:
        self._bridge = bridge
        self._has_let_go = False

    async def open(self, on_letting_go: Callable[[], None] = lambda: None) -> Self:
        def let_go() -> None:
            self._has_let_go = True
            on_letting_go()

        with self._plain_errors():
            await self._bridge.open(NAME, json.dumps(UPGRADES), let_go)
        return self

    async def get(self, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        with self._plain_errors():
            found = await self._bridge.get(str(table), json.dumps(keys))
        return _values(table, found)

    async def keys(self, table: Table, within: Range) -> list[str]:
        with self._plain_errors():
            return list(json.loads(await self._bridge.keys(str(table), *within)))

    async def rows(self, table: Table, within: Range) -> list[tuple[str, bytes]]:
        with self._plain_errors():
            found = await self._bridge.rows(str(table), *within)
        values = (value or b"" for value in _values(table, found))
        return list(zip(json.loads(found.names), values, strict=True))

    async def find(self, ranges: Sequence[Range]) -> list[list[str]]:
        with self._plain_errors():
            return list(json.loads(await self._bridge.find(json.dumps(ranges))))

    async def count(self, prefix: str | None = None) -> int:
        with self._plain_errors():
            return int(await self._bridge.count(prefix, prefix and prefix + END))

    async def branches(self, prefix: str, limit: int) -> list[str]:
        with self._plain_errors():
            return list(json.loads(await self._bridge.branches(prefix, END, limit)))

    async def write(self, changes: Sequence[Put | Delete]) -> None:
        changes = [*with_marks(changes), *Pack.of(changes, self.sketcher).rows()]
        changes = [compressed(change) if isinstance(change, Put) else change for change in changes]
        listed = [
            (change.table, change.key, len(change.value), change.entries)
            if isinstance(change, Put)
            else (change.table, change.prefix, change.end)
            for change in changes
        ]
        values = b"".join([change.value for change in changes if isinstance(change, Put)])
        with self._plain_errors():
            await self._bridge.write(dumps(listed).decode(), values)

    def sketcher(self, texts: Sequence[bytes], sizes: Sequence[int]) -> bytes:
        measures = dumps(list(zip(map(len, texts), sizes, strict=True))).decode()
        return bytes(self._bridge.sketch(b"".join(texts), measures).to_bytes())

    @asynccontextmanager
    async def exclusive(self, of: str = "") -> AsyncIterator[None]:
        lock = await self._bridge.lock(f"{NAME} {of}".strip())
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the class of a JavaScript error can be imported only in the browser
            known = LET_GO if self._has_let_go else _MESSAGES.get(getattr(error, "name", ""))
            raise StoreError(known or f"The browser's storage failed: {error}") from error
