"""Removing runs. Their children stay, as orphans, and their copies take over their usage."""

from collections.abc import Sequence

from runtree.model import Run
from runtree.store import bookmarks, layout, skeletons
from runtree.store.database import Database, Delete, Put, Table
from runtree.store.linker import Relatives, link, owe_linking


async def delete_runs(database: Database, runs: Sequence[Run]) -> None:
    async with database.exclusive():
        # Afterwards nothing would lead to the relatives in other sessions.
        relatives = Relatives(database)
        await relatives.gather(set(), {run.key for run in runs if run.links})
        changes: list[Put | Delete] = [change for run in runs for change in layout.removal(run.key)]
        changes += skeletons.forget(runs)
        await database.write([*changes, bookmarks.FORGET_ALL, *owe_linking(relatives.runs.values())])
        await link(database)


async def clear(database: Database) -> None:
    async with database.exclusive():
        await database.write([Delete(table, "") for table in Table])
