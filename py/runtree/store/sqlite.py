"""The database of the library and the terminal commands."""

import sqlite3
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from runtree.store.database import END, Delete, Put, Range, StoreError, Table
from runtree.store.overview.marks import with_marks

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS {items} (kind TEXT, key TEXT, value BLOB, PRIMARY KEY (kind, key))",
    "CREATE TABLE IF NOT EXISTS {entries} (entry TEXT, key TEXT, PRIMARY KEY (entry, key)) WITHOUT ROWID",
    "CREATE INDEX IF NOT EXISTS {entries}_by_key ON {entries} (key)",
)


class SqliteDatabase:
    def __init__(self, sql: sqlite3.Connection, compartment: int | str = "") -> None:
        """Open a store in a SQLite connection. One file can hold several, each in tables of its own."""
        self._sql, self._items, self._entries = sql, f"items{compartment}", f"entries{compartment}"
        for statement in SCHEMA:
            sql.execute(statement.format(items=self._items, entries=self._entries))

    def drop(self) -> None:
        for table in (self._items, self._entries):
            self._sql.execute(f"DROP TABLE {table}")

    def close(self) -> None:
        self._sql.close()

    async def get(self, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        query = f"SELECT value FROM {self._items} WHERE kind = ? AND key = ?"
        return [next(iter(self._column(query, table, key)), None) for key in keys]

    async def keys(self, table: Table, within: Range) -> list[str]:
        query = f"SELECT key FROM {self._items} WHERE kind = ? AND key > ? AND key < ? ORDER BY key LIMIT ?"
        return self._column(query, table, *within)

    async def rows(self, table: Table, within: Range) -> list[tuple[str, bytes]]:
        query = f"SELECT key, value FROM {self._items} WHERE kind = ? AND key > ? AND key < ? ORDER BY key LIMIT ?"
        return self._rows(query, table, *within)

    async def find(self, ranges: Sequence[Range]) -> list[list[str]]:
        query = f"SELECT key FROM {self._entries} WHERE entry > ? AND entry < ? ORDER BY entry LIMIT ?"
        return [self._column(query, *within) for within in ranges]

    async def count(self, prefix: str | None = None) -> int:
        if prefix is None:
            return int(self._column(f"SELECT count(*) FROM {self._items} WHERE kind = ?", Table.RUNS)[0])
        query = f"SELECT count(*) FROM {self._entries} WHERE entry > ? AND entry < ?"
        return int(self._column(query, prefix, prefix + END)[0])

    async def branches(self, prefix: str, limit: int) -> list[str]:
        query = f"""SELECT DISTINCT substr(rest, 1, instr(rest, char(9)) - 1)
            FROM (SELECT substr(entry, ?) AS rest FROM {self._entries} WHERE entry > ? AND entry < ?)
            ORDER BY 1 LIMIT ?"""
        return self._column(query, len(prefix) + 1, prefix, prefix + END, limit)

    async def write(self, changes: Sequence[Put | Delete]) -> None:
        try:
            with self._sql:
                for change in with_marks(changes):
                    if isinstance(change, Put):
                        self._put(change)
                    else:
                        self._delete(change)
        except sqlite3.DatabaseError as error:
            raise StoreError(f"SQLite could not write: {error}") from error

    def exclusive(self, of: str = "") -> AbstractAsyncContextManager[None]:
        """No lock is needed: a scratch file has one writer, and whoever opens a kept one holds its lock."""
        return nullcontext()

    def _put(self, put: Put) -> None:
        self._sql.execute(f"REPLACE INTO {self._items} VALUES (?, ?, ?)", (put.table, put.key, put.value))
        if put.table is Table.RUNS:
            self._sql.execute(f"DELETE FROM {self._entries} WHERE key = ?", (put.key,))
            self._sql.executemany(
                f"REPLACE INTO {self._entries} VALUES (?, ?)", [(entry, put.key) for entry in put.entries]
            )

    def _delete(self, delete: Delete) -> None:
        bounds = delete.prefix, delete.end
        self._sql.execute(f"DELETE FROM {self._items} WHERE kind = ? AND key >= ? AND key < ?", (delete.table, *bounds))
        if delete.table is Table.RUNS:
            self._sql.execute(f"DELETE FROM {self._entries} WHERE key >= ? AND key < ?", bounds)

    def _column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self._rows(query, *values)]

    def _rows(self, query: str, *values: object) -> list[Any]:
        try:
            return self._sql.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise StoreError(f"SQLite could not read: {error}") from error


class ScratchDatabase(SqliteDatabase):
    """A store in a temporary file, which SQLite removes when it is closed."""

    def __init__(self) -> None:
        super().__init__(sqlite3.connect("", check_same_thread=False))
