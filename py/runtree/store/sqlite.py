"""The database of the terminal commands: a scratch file that SQLite removes when it is closed."""

import sqlite3
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext

from runtree.store.database import END, Delete, Put, Range, Table
from runtree.store.overview.marks import with_marks

SCHEMA = """
CREATE TABLE items (kind TEXT, key TEXT, value BLOB, PRIMARY KEY (kind, key));
CREATE TABLE entries (entry TEXT, key TEXT, PRIMARY KEY (entry, key)) WITHOUT ROWID;
CREATE INDEX entries_by_key ON entries (key);
"""


class ScratchDatabase:
    def __init__(self) -> None:
        self._sql = sqlite3.connect("", check_same_thread=False)
        self._sql.executescript(SCHEMA)

    def close(self) -> None:
        self._sql.close()

    async def get(self, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        query = "SELECT value FROM items WHERE kind = ? AND key = ?"
        return [(self._sql.execute(query, (table, key)).fetchone() or [None])[0] for key in keys]

    async def keys(self, table: Table, within: Range) -> list[str]:
        query = "SELECT key FROM items WHERE kind = ? AND key > ? AND key < ? ORDER BY key LIMIT ?"
        return self._column(query, table, *within)

    async def rows(self, table: Table, within: Range) -> list[tuple[str, bytes]]:
        query = "SELECT key, value FROM items WHERE kind = ? AND key > ? AND key < ? ORDER BY key LIMIT ?"
        return self._sql.execute(query, (table, *within)).fetchall()

    async def find(self, ranges: Sequence[Range]) -> list[list[str]]:
        query = "SELECT key FROM entries WHERE entry > ? AND entry < ? ORDER BY entry LIMIT ?"
        return [self._column(query, *within) for within in ranges]

    async def count(self, prefix: str | None = None) -> int:
        if prefix is None:
            return int(self._column("SELECT count(*) FROM items WHERE kind = ?", Table.RUNS)[0])
        return int(self._column("SELECT count(*) FROM entries WHERE entry > ? AND entry < ?", prefix, prefix + END)[0])

    async def branches(self, prefix: str, limit: int) -> list[str]:
        query = """SELECT DISTINCT substr(rest, 1, instr(rest, char(9)) - 1)
            FROM (SELECT substr(entry, ?) AS rest FROM entries WHERE entry > ? AND entry < ?) ORDER BY 1 LIMIT ?"""
        return self._column(query, len(prefix) + 1, prefix, prefix + END, limit)

    async def write(self, changes: Sequence[Put | Delete]) -> None:
        with self._sql:
            for change in with_marks(changes):
                if isinstance(change, Put):
                    self._put(change)
                else:
                    self._delete(change)

    def exclusive(self, of: str = "") -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def _put(self, put: Put) -> None:
        self._sql.execute("REPLACE INTO items VALUES (?, ?, ?)", (put.table, put.key, put.value))
        if put.table is Table.RUNS:
            self._sql.execute("DELETE FROM entries WHERE key = ?", (put.key,))
            self._sql.executemany("REPLACE INTO entries VALUES (?, ?)", [(entry, put.key) for entry in put.entries])

    def _delete(self, delete: Delete) -> None:
        bounds = delete.prefix, delete.end
        self._sql.execute("DELETE FROM items WHERE kind = ? AND key >= ? AND key < ?", (delete.table, *bounds))
        if delete.table is Table.RUNS:
            self._sql.execute("DELETE FROM entries WHERE key >= ? AND key < ?", bounds)

    def _column(self, query: str, *values: object) -> list[str]:
        return [row[0] for row in self._sql.execute(query, values)]
