"""Using a database that a program wrote for the first release, whose `Database` asked for less."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from inspect import signature

from runtree.store.database import END, Database, Delete, Put, Range, Table

KEYS_AT_ONCE = 5000
# Their rows are kept among the notes, each under its table's name.
_LATER_TABLES = {table: f"{table}\t" for table in (Table.SKETCHES, Table.ANNOTATIONS)}


def adapted(database: Database) -> Database:
    """The database itself if it can do all that the store asks today, or else one that makes up for the rest."""
    return database if signature(database.exclusive).parameters else _Adapter(database)


class _Adapter:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        home, lead = _place(table)
        return await self._database.get(home, [lead + key for key in keys])

    async def keys(self, table: Table, within: Range) -> list[str]:
        home, lead = _place(table)
        found = await self._database.keys(home, Range(lead + within.after, lead + within.before, within.limit))
        return [key.removeprefix(lead) for key in found]

    async def rows(self, table: Table, within: Range) -> list[tuple[str, bytes]]:
        keys = await self.keys(table, within)
        return [(key, value) for key, value in zip(keys, await self.get(table, keys), strict=True) if value is not None]

    async def find(self, ranges: Sequence[Range]) -> list[list[str]]:
        return await self._database.find(ranges)

    async def count(self, prefix: str | None = None) -> int:
        return await self._database.count(prefix)

    async def branches(self, prefix: str, limit: int) -> list[str]:
        return await self._database.branches(prefix, limit)

    async def write(self, changes: Sequence[Put | Delete]) -> None:
        plain: list[Put | Delete] = []
        for change in changes:
            home, lead = _place(change.table)
            if isinstance(change, Put):
                plain.append(change._replace(table=home, key=lead + change.key))
            else:
                plain += [Delete(home, lead + prefix) for prefix in await self._prefixes(change, changes)]
        await self._database.write(plain)

    def exclusive(self, of: str = "") -> AbstractAsyncContextManager[None]:
        """It has one lock. A part is locked only inside that, since the first release had no other way to write one."""
        return nullcontext() if of else self._database.exclusive()

    async def _prefixes(self, delete: Delete, along_with: Sequence[Put | Delete]) -> list[str]:
        """What to delete, prefix by prefix, in place of a range. Rows of the same write may lie in it too."""
        if delete.through in ("", delete.prefix):
            return [delete.prefix]
        between, after = [], delete.prefix + END
        while page := await self.keys(delete.table, Range(after, delete.through, KEYS_AT_ONCE)):
            between += page
            after = page[-1]
        written = (each.key for each in along_with if isinstance(each, Put) and each.table is delete.table)
        return [delete.prefix, *between, *(key for key in written if delete.prefix < key < delete.end), delete.through]


def _place(table: Table) -> tuple[Table, str]:
    """The table that holds this one's rows, and what their keys begin with there."""
    return (Table.NOTES, _LATER_TABLES[table]) if table in _LATER_TABLES else (table, "")
