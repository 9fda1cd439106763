"""A copy in memory of what an import looks up, for a store that had no runs when the import began."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

from runtree.store import keys
from runtree.store.database import END, Database, Delete, Put, Range, Table
from runtree.store.keys import Index
from runtree.store.layout import Piece

MOST_NOTES = 1000
MOST_BYTES = 64 * 2**20
ENTRY_BYTES = 200  # about what Python takes for one

_LETTERS = frozenset({Index.SESSION, Index.IDENTITY, Index.POOL, Index.LINK, Index.WANTED})
_PREFIX_LENGTH = len(keys.prefix(Index.IDENTITY, keys.token("")))


class Mirror:
    """Answers an import's lookups from memory.

    It holds run records, ledgers, notes and some kinds of index entry, and answers None to anything else.

    The marks that the database itself adds to a write are not among its notes.
    """

    def __init__(self) -> None:
        self._rows: dict[Table, dict[str, bytes]] = {Table.RUNS: {}, Table.NOTES: {}, Table.PARTS: {}}
        self._ordered: dict[Table, list[str]] = {table: [] for table in self._rows}
        self._entries: dict[str, list[str]] = {}  # by run key
        self._index: dict[str, list[tuple[str, str]]] = defaultdict(list)  # by prefix: each entry and its run's key
        self._size = 0

    @classmethod
    async def of(cls, database: Database) -> Self | None:
        if await database.keys(Table.RUNS, Range.under("", 1)):
            return None
        notes = await database.rows(Table.NOTES, Range.under("", MOST_NOTES))
        mirror = cls()
        mirror.apply(Put(Table.NOTES, *note) for note in notes)
        return mirror if len(notes) < MOST_NOTES else None

    @property
    def is_full(self) -> bool:
        return self._size > MOST_BYTES

    def get(self, table: Table, wanted: Sequence[str]) -> list[bytes | None] | None:
        if table not in self._rows or not all(_is_kept(table, key) for key in wanted):
            return None
        return list(map(self._rows[table].get, wanted))

    def keys(self, table: Table, within: Range) -> list[str] | None:
        if table not in (Table.RUNS, Table.NOTES):
            return None
        ordered = self._ordered[table]
        return ordered[bisect_right(ordered, within.after) : bisect_left(ordered, within.before)][: within.limit]

    def find(self, ranges: Sequence[Range]) -> list[list[str]] | None:
        found = []
        for after, before, limit in ranges:
            prefix = after[:_PREFIX_LENGTH]
            if prefix[:1] not in _LETTERS or before != prefix + END:
                return None
            found.append([key for entry, key in sorted(self._index.get(prefix, ())) if entry > after][:limit])
        return found

    def apply(self, changes: Iterable[Put | Delete]) -> None:
        for change in changes:
            if change.table not in self._rows:
                continue
            if isinstance(change, Delete):
                self._delete(change)
            elif _is_kept(change.table, change.key):
                self._put(change)

    def _put(self, put: Put) -> None:
        table, key, value, entries = put
        if key not in self._rows[table]:
            insort(self._ordered[table], key)
        self._rows[table][key] = value
        self._size += len(value)
        if table is Table.RUNS:
            self._set_entries(key, [entry for entry in entries if entry[0] in _LETTERS])

    def _delete(self, delete: Delete) -> None:
        ordered = self._ordered[delete.table]
        gone = slice(bisect_left(ordered, delete.prefix), bisect_left(ordered, delete.end))
        for key in ordered[gone]:
            del self._rows[delete.table][key]
            if delete.table is Table.RUNS:
                self._set_entries(key, [])
        del ordered[gone]

    def _set_entries(self, key: str, entries: list[str]) -> None:
        old, new = set(self._entries.get(key, ())), set(entries)
        for entry in old - new:
            self._index[entry[:_PREFIX_LENGTH]].remove((entry, key))
        for entry in new - old:
            self._index[entry[:_PREFIX_LENGTH]].append((entry, key))
        self._entries[key] = entries
        self._size += ENTRY_BYTES * (len(new) - len(old))


def _is_kept(table: Table, key: str) -> bool:
    return table is not Table.PARTS or key.endswith(Piece.LEDGER)
