"""Making stale rollups again, from the records and outlines of their sessions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from runtree.analysis.filters import Filter, facet_names
from runtree.analysis.overview.rollups import Rollup
from runtree.analysis.overview.slices import Zone
from runtree.model import Run
from runtree.store import keys, versions
from runtree.store.database import Database, Delete, Put, Range, Table
from runtree.store.overview import codec, marks, sessions
from runtree.store.overview.sessions import Recent, Session
from runtree.store.overview.shelves import FORGET_ALL, Contents, DamagedShelfError, Shelves
from runtree.store.runs import Runs

# Raise it when the same runs give other rollups.
ROLLUP_VERSION = 5
MARKS_AT_ONCE = 50
KEYS_AT_ONCE = 20_000


def version(zone: Zone) -> str:
    return keys.token(f"{ROLLUP_VERSION} {versions.of_everything()} {facet_names()} {codec.SHAPE} {zone.name}")


async def is_stale(database: Database, zone: Zone) -> bool:
    is_current = (await Shelves.open(database)).contents.version == version(zone)
    return not is_current or bool(await database.keys(Table.NOTES, Range.under(marks.STALE, 1)))


async def refresh(database: Database, zone: Zone, recent: Recent | None = None) -> None:
    """Make every stale rollup again.

    Other writers get their turn after each few sessions, and it can be killed at any point.
    """
    while await is_stale(database, zone):
        async with database.exclusive():
            try:
                await _advance(database, zone, recent or Recent())
            except DamagedShelfError:
                await database.write([FORGET_ALL])


async def withdrawal(database: Database, runs: Sequence[Run]) -> list[Put | Delete]:
    """What to write along with a deletion, so that nothing of these runs lingers until the next refresh."""
    shelves = await Shelves.open(database)
    try:
        return [*await shelves.put(dict.fromkeys(map(marks.name_of, runs)), {}), *marks.of_runs(runs)]
    except DamagedShelfError:
        return [FORGET_ALL]


async def arriving(database: Database, wanted: Filter, zone: Zone) -> dict[str, Rollup]:
    """Fresh rollups of the sessions whose traces are still arriving, if the filter asks for a status.

    Their status depends on the clock, so the stored rollups cannot hold it.
    """
    wanted = await Runs(database).resolved(wanted)
    rollups = {}
    known = {marks.name_of(run): Session() for run in await Runs(database).get(wanted.under_way)}
    async for name, session in sessions.read(database, known):
        session.runs = {key: replace(run, status=wanted.status_of(run)) for key, run in session.runs.items()}
        if rollup := session.rolled_up(zone):
            rollups[name] = rollup
    return rollups


async def _advance(database: Database, zone: Zone, recent: Recent) -> None:
    shelves = await Shelves.open(database)
    if shelves.contents.version != version(zone):
        await _begin_anew(database, zone)
    elif stale := await database.keys(Table.NOTES, Range.under(marks.STALE, MARKS_AT_ONCE)):
        names = await shelves.with_hosts(list(map(marks.name_in, stale)))
        await recent.catch_up(database, zone)
        rollups, guests = {}, defaultdict(set)
        async for name, session in sessions.read(database, {name: recent.take(name) for name in names}):
            rollups[name] = session.rolled_up(zone)
            for home in set(map(marks.home_of, session.runs)) - {name}:
                guests[home].add(name)
            recent.keep(name, session)
        await database.write([*await shelves.put(rollups, guests), Delete(Table.NOTES, stale[0], stale[-1])])


async def _begin_anew(database: Database, zone: Zone) -> None:
    after = ""
    while page := await Runs(database).newest_keys(after, KEYS_AT_ONCE):
        await database.write(marks.of_keys(page))
        after = page[-1]
    await database.write([FORGET_ALL, Shelves(database, Contents(version(zone), [])).note])
