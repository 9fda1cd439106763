"""Making stale rollups again, from the records and outlines of their sessions."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from runtree.analysis.family import Family
from runtree.analysis.filters import Filter, facet_names
from runtree.analysis.lineage import build_lineage
from runtree.analysis.overview.rollups import Rollup, Zone, roll_up
from runtree.model import Run
from runtree.store import keys, versions
from runtree.store.bodies import Bodies
from runtree.store.database import Database, Delete, Put, Range, Table
from runtree.store.overview import codec, marks
from runtree.store.overview.shelves import FORGET_ALL, Contents, DamagedShelfError, Shelves
from runtree.store.runs import Runs

# Raise it when the same runs give other rollups.
ROLLUP_VERSION = 4
MARKS_AT_ONCE = 50
KEYS_AT_ONCE = 20_000


def version(zone: Zone) -> str:
    return keys.token(f"{ROLLUP_VERSION} {versions.of_everything()} {facet_names()} {codec.SHAPE} {zone.name}")


async def is_stale(database: Database, zone: Zone) -> bool:
    is_current = (await Shelves.open(database)).contents.version == version(zone)
    return not is_current or bool(await database.keys(Table.NOTES, Range.under(marks.STALE, 1)))


async def refresh(database: Database, zone: Zone) -> None:
    """Make every stale rollup again.

    Other writers get their turn after each few sessions, and it can be killed at any point.
    """
    while await is_stale(database, zone):
        async with database.exclusive():
            try:
                await _advance(database, zone)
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
    for name in dict.fromkeys(map(marks.name_of, await Runs(database).get(wanted.under_way))):
        if runs := [replace(run, status=wanted.status_of(run)) for run in await _runs_of(database, name)]:
            rollups[name] = await _rolled_up(database, runs, zone)
    return rollups


async def _advance(database: Database, zone: Zone) -> None:
    shelves = await Shelves.open(database)
    if shelves.contents.version != version(zone):
        await _begin_anew(database, zone)
    elif stale := await database.keys(Table.NOTES, Range.under(marks.STALE, MARKS_AT_ONCE)):
        names = await shelves.with_hosts(list(map(marks.name_in, stale)))
        sessions = dict(zip(names, await asyncio.gather(*(_runs_of(database, name) for name in names)), strict=True))
        guests = defaultdict(set)
        for name, runs in sessions.items():
            for home in {marks.home_of(run.key) for run in runs} - {name}:
                guests[home].add(name)
        rollups = {name: await _rolled_up(database, runs, zone) if runs else None for name, runs in sessions.items()}
        await database.write([*await shelves.put(rollups, guests), Delete(Table.NOTES, stale[0], stale[-1])])


async def _begin_anew(database: Database, zone: Zone) -> None:
    after = ""
    while page := await Runs(database).newest_keys(after, KEYS_AT_ONCE):
        await database.write(marks.of_keys(page))
        after = page[-1]
    await database.write([FORGET_ALL, Shelves(database, Contents(version(zone), [])).note])


async def _runs_of(database: Database, name: str) -> list[Run]:
    if name.endswith("."):
        return [run for run in await Runs(database).get([name]) if run.session is None]
    return await Runs(database).of_session_token(name)


async def _rolled_up(database: Database, runs: list[Run], zone: Zone) -> Rollup:
    found = await Bodies(database).sound_outlines([run for run in runs if not run.damage])
    outlines = {key: events for key, events in found.items() if isinstance(events, list)}
    return roll_up(Family(runs, build_lineage(runs), outlines), zone)
