"""The steps that bring a store of an earlier version up to this one's layout.

A step rewrites rows a page of runs at a time, and goes on from where it was killed. Nothing else is written until all
are done. The tab reads meanwhile, so reading must cope with a step's rows both before and after.
"""

from runtree.analysis.filters import FIRST_FACETS, facet_names
from runtree.model import Run
from runtree.store import layout
from runtree.store.bodies import Bodies
from runtree.store.database import Database, Put
from runtree.store.sweeps import Sweep


async def reindexed(database: Database, runs: list[Run]) -> list[Put]:
    """The rows that store these runs' records with today's index entries."""
    ledgers = await Bodies(database).ledgers(runs) if runs else {}
    return [layout.record_row(run, ledgers[run.key][0] if run.key in ledgers else ()) for run in runs]


async def _index_wants(database: Database, runs: list[Run]) -> list[Put]:
    return await reindexed(database, [run for run in runs if run.links and (run.links.wants or run.links.forks)])


# One for each version that rewrites rows; see UPGRADES in indexeddb.py.
MIGRATIONS = [Sweep("version 2", _index_wants)]

# A new facet needs no migration of its own. Nor does writing wait for it: until then, filters look at the runs.
REINDEXING = Sweep("facets", reindexed, facet_names, FIRST_FACETS)


async def migrate(database: Database) -> None:
    """Finish every migration. The caller holds the store's lock."""
    for migration in MIGRATIONS:
        while (await migration.advance(database)).after is not None:
            pass
