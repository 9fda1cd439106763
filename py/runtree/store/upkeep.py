"""The work that a store may owe when it is opened: migrations, linking, rebuilding, reindexing and sketching."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence

from runtree.model import Progress, Recording, Run
from runtree.store import keys, tidying, versions
from runtree.store.annotations import keeping
from runtree.store.database import Database, Put
from runtree.store.keys import Index
from runtree.store.linker import is_linking_owed, link
from runtree.store.migrations import MIGRATIONS, REINDEXING, migrate
from runtree.store.plans import Outcome
from runtree.store.rebuilding import rebuild
from runtree.store.runs import Runs
from runtree.store.sweeps import Sweep, SweepPosition


async def _rebuild_page(database: Database, runs: list[Run]) -> list[Put]:
    async with keeping.kept(database):
        await rebuild(database, runs)
    return []


REBUILDING = Sweep("rebuilding", _rebuild_page, versions.of_everything)


def _sweeps() -> list[Sweep]:
    return [*MIGRATIONS, REBUILDING, REINDEXING]


async def is_owed(database: Database) -> bool:
    if not await Runs(database).newest_keys("", 1):
        return False
    if await is_linking_owed(database) or await keeping.is_owed(database) or await tidying.is_owed(database):
        return True
    return any([await sweep.is_owed(database) for sweep in _sweeps()])


async def keep_up(database: Database) -> AsyncIterator[Progress]:
    """Does all that is owed. Other writers get their turn after each page."""
    for sweep in _sweeps():
        total = await database.count()
        while await sweep.is_owed(database):
            async with database.exclusive():
                place = await sweep.advance(database)
            yield Progress(min(place.passed, total), total)
    async with database.exclusive():
        async with keeping.kept(database):
            await link(database)
        await tidying.tidy(database)


async def prepare_for_writing(database: Database) -> None:
    """Finish any migration, or mark an empty store as up to date before it is filled.

    The caller holds the store's lock.
    """
    if await Runs(database).newest_keys("", 1):
        await migrate(database)
    else:
        await database.write([sweep.note(SweepPosition(sweep.goal(), None)) for sweep in _sweeps()])


class OutdatedRuns:
    """Keeps one import from comparing runs that different readers have made."""

    def __init__(self, database: Database) -> None:
        self._database, self._runs = database, Runs(database)
        self._place: SweepPosition | None = None  # of the rebuilding, before this import
        self._met: set[str | None] = set()  # sessions
        self._restored: list[Run] = []

    async def may_exist(self) -> bool:
        return (await self._place_before()).after is not None

    async def prepare_for(self, batch: Sequence[Recording]) -> list[Put]:
        """Rebuilds the stored runs that these may meet. Returns what to write along with them."""
        place = await self._place_before()
        if await self.may_exist():
            await rebuild(self._database, await self._stored_near([each.run for each in batch]))
        restored = [each.run for each in batch if each.is_restored and versions.is_outdated(each.run)]
        self._restored += restored
        # If the import is cut off, the next start rebuilds them.
        return [REBUILDING.note(SweepPosition(place.goal))] if restored else []

    async def rebuild_restored(self) -> Counter[Outcome]:
        """Rebuilds what came from an older backup. Returns what to add to the counts, now that it can be compared."""
        if not (self._restored and self._place):
            return Counter()
        corrections = await rebuild(self._database, self._restored)
        await self._database.write([REBUILDING.note(self._place)])
        return corrections

    async def _place_before(self) -> SweepPosition:
        self._place = self._place or await REBUILDING.place(self._database)
        return self._place

    async def _stored_near(self, runs: list[Run]) -> list[Run]:
        fresh = [run for run in runs if run.session is None or run.session not in self._met]
        sessions = {run.session for run in fresh if run.session is not None}
        self._met |= sessions
        found = await self._runs.lookup_all(Index.IDENTITY, [keys.identity_of(run) for run in fresh])
        near = await self._runs.get({key for each in found for key in each})
        for session in sessions:
            near += await self._runs.of_session(session)
        return near
