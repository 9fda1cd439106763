"""A `Database` that a program wrote for the release still serves: four tables, one lock, and deletion by prefix."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from runtree.analysis.filters import Filter
from runtree.store import reading
from runtree.store.backup import Tally, back_up
from runtree.store.database import END, Database, Put
from runtree.store.deletion import clear, delete_runs
from runtree.store.importer import Importer
from runtree.store.search import search
from runtree.store.sqlite import ScratchDatabase
from tests import stored
from tests.laws import as_file
from tests.library import Library
from tests.unit.test_backup import backed_up
from tests.unit.test_laws import claude_family, codex_family


class InMemory(Database):
    def __init__(self):
        self.tables = {"runs": {}, "parts": {}, "texts": {}, "notes": {}}
        self.is_locked = False

    async def get(self, table, keys):
        return [self.tables[table][key].value if key in self.tables[table] else None for key in keys]

    async def keys(self, table, within):
        return sorted(key for key in self.tables[table] if within.after < key < within.before)[: within.limit]

    async def find(self, ranges):
        entries = self._entries()
        return [[key for entry, key in entries if after < entry < before][:limit] for after, before, limit in ranges]

    async def count(self, prefix=None):
        return len(self.tables["runs"] if prefix is None else (await self.find([(prefix, prefix + END, None)]))[0])

    async def branches(self, prefix, limit):
        rests = (entry.removeprefix(prefix) for entry, _ in self._entries() if entry.startswith(prefix))
        return sorted({rest.partition("\t")[0] for rest in rests})[:limit]

    async def write(self, changes):
        for change in changes:
            table = self.tables[change.table]
            if isinstance(change, Put):
                table[change.key] = change
            else:
                self.tables[change.table] = {key: table[key] for key in table if not key.startswith(change.prefix)}

    @asynccontextmanager
    async def exclusive(self):
        assert not self.is_locked
        self.is_locked = True
        yield
        self.is_locked = False

    def _entries(self):
        return sorted((entry, row.key) for row in self.tables["runs"].values() for entry in row.entries)


async def _all_that_a_program_sees(database, files):
    seen = []

    async def look():
        runs, tally = (await reading.everything(database)).runs, Tally()
        hits = [hit async for found in search(database, "done", Filter(), 1000) for hit in found]
        assert b"".join([piece async for piece in back_up(database, tally)])
        seen.append((list(runs), [run.annotations for run in runs], hits, tally))
        return runs

    report = await Importer(database).run(files)
    assert not (report.problems or report.stopped_by)
    runs = await look()
    await delete_runs(database, runs[1:])
    assert len(await look()) == 1 < len(runs) - 1
    await clear(database)
    await look()
    return seen


def _starred_backup():
    library = Library()
    library.add_files([as_file(*each) for each in claude_family(0).items()])
    stored.star_the_first(library)
    return {"backup.jsonl.zst": backed_up(library)}


@pytest.mark.parametrize("make", [lambda: claude_family(0) | codex_family(0), _starred_backup])
def test_it_imports_searches_backs_up_and_deletes_as_ours_does(make):
    files = [as_file(*each) for each in make().items()]
    own, ours = (asyncio.run(_all_that_a_program_sees(each, files)) for each in (InMemory(), ScratchDatabase()))
    assert own == ours
    assert own[0][2]
