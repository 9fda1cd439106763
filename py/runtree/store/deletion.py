"""Removing runs. Their children stay, and their copies take over their usage."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from runtree.model import Progress, Run
from runtree.store import bookmarks, keys, layout, skeletons, sketches, tidying, tombstones
from runtree.store.adapting import adapted
from runtree.store.annotations import keeping, rows
from runtree.store.annotations.writing import going_with
from runtree.store.database import Database, Delete, Put, Table
from runtree.store.keys import Index
from runtree.store.linker import Relatives, link, owe_linking, owe_linking_of
from runtree.store.migrations import migrate
from runtree.store.overview.refreshing import withdrawal
from runtree.store.relatives import linked_sessions, sessions_of
from runtree.store.runs import Runs

RUNS_AT_ONCE = 1000
KEYS_AT_ONCE = 20_000
MOST_POOLS = 10**7

OnProgress = Callable[[Progress], object]


async def delete_runs(database: Database, runs: Sequence[Run], on_progress: OnProgress = lambda _: None) -> int:
    """Delete runs, and return how many were still there."""
    database = adapted(database)
    async with database.exclusive():
        await _settle(database)
        stored = await Runs(database).get(run.key for run in runs)
        return await _delete(database, stored, await tombstones.for_runs(database, stored), on_progress)


async def delete_session(database: Database, session: str, on_progress: OnProgress = lambda _: None) -> int:
    """Removes all the runs that the session has by now, and returns how many."""
    async with database.exclusive():
        await _settle(database)
        runs = await Runs(database).of_session(session)
        scopes = {keys.token(session), *(scope for run in runs for scope in tombstones.scopes_of(run))}
        return await _delete(database, runs, tombstones.for_scopes(scopes), on_progress)


async def clear(database: Database, *, holds: bool = False) -> None:
    """Removes everything. A clearing that `holds` against following leaves tombstones, and nothing else."""
    database = adapted(database)
    async with database.exclusive():
        scopes: set[str] = set()
        if holds:
            scopes.update(map(tombstones.scope_of_key, await _keys_between(database, "", "~")))
            scopes.update(await database.branches(f"{Index.POOL}\t", MOST_POOLS), await tombstones.all_scopes(database))
        await database.write([*(Delete(table, "") for table in Table), *tombstones.for_scopes(scopes)])


async def aftermath(database: Database, runs: Sequence[Run]) -> list[Put | Delete]:
    """The notes to write no later than the removal of these runs, while they can still lead to their relatives."""
    linked = [run for run in runs if run.links]
    sessions = sessions_of(linked)
    groups = [await linked_sessions(database, session) for session in sessions]
    relatives = Relatives(database)
    if not all(groups) or any(run.session is None for run in linked):
        await relatives.gather(set(), {run.key for run in linked})
    sessions.update(*(group.sessions for group in groups if group))
    scopes = {scope for run in runs for scope in tombstones.scopes_of(run)}
    forgotten = [Delete(Table.NOTES, key) for key in await bookmarks.holding(database, scopes)]
    return [*forgotten, *skeletons.forget(runs), *owe_linking_of(sessions), *owe_linking(relatives.runs.values())]


async def _settle(database: Database) -> None:
    await migrate(database)
    await link(database)


async def _delete(database: Database, runs: list[Run], notes: Iterable[Put], on_progress: OnProgress) -> int:
    run_keys = sorted(run.key for run in runs)
    # If it is cut off before the sketches are tidied, the next start tidies them.
    changes = [*notes, sketches.DISTRUST, *await aftermath(database, runs), *await withdrawal(database, runs)]
    going = list(map(rows.removal, await going_with(database, runs)))
    async with keeping.kept(database):
        for start in range(0, len(run_keys), RUNS_AT_ONCE):
            on_progress(Progress(start, len(run_keys)))
            changes += await _removal(database, run_keys[start : start + RUNS_AT_ONCE])
            # Annotations go last, so that a deletion that is cut off leaves no run without its own.
            await database.write([*changes, *going] if start + RUNS_AT_ONCE >= len(run_keys) else changes)
            changes = []
        await link(database)
    await tidying.tidy(database)
    return len(run_keys)


async def _removal(database: Database, run_keys: list[str]) -> list[Delete]:
    """The deletions for these runs: one range for each stretch of neighbours, in key order.

    Chrome is many times slower any other way.
    """
    doomed = set(run_keys)
    around = await _keys_between(database, run_keys[0].removesuffix("."), run_keys[-1])
    stretches = [list(stretch) for is_doomed, stretch in groupby(around, doomed.__contains__) if is_doomed]
    return [change for stretch in stretches for change in layout.removal(stretch[0], stretch[-1])]


async def _keys_between(database: Database, after: str, last: str) -> list[str]:
    found: list[str] = []
    while page := await Runs(database).newest_keys(found[-1] if found else after, KEYS_AT_ONCE, last):
        found += page
    return found
