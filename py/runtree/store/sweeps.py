"""Going through all runs, newest first and a page at a time, in a way that can be killed and taken up again."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from runtree.model import Run
from runtree.store import codec
from runtree.store.database import Database, Delete, Put, Table
from runtree.store.runs import Runs

PREFIX = "sweep\t"
PAGE = 200

# What to write for a page of sound runs. It is written together with the sweep's place.
PageWork = Callable[[Database, list[Run]], Awaitable[Sequence[Put | Delete]]]


class SweepPosition(NamedTuple):
    goal: str
    after: str | None = ""  # the key of the last run passed; None once all are
    passed: int = 0


class Sweep(NamedTuple):
    name: str
    step: PageWork
    goal: Callable[[], str] = lambda: ""  # when this changes, the sweep is owed again
    first_goal: str | None = None  # which a store that has no note of this sweep has reached

    async def place(self, database: Database) -> SweepPosition:
        [stored] = await database.get(Table.NOTES, [PREFIX + self.name])
        found: SweepPosition | None = codec.decode(SweepPosition, stored)
        if stored is None and self.first_goal is not None:
            found = SweepPosition(self.first_goal, None)
        return found if found and found.goal == self.goal() else SweepPosition(self.goal())

    async def is_owed(self, database: Database) -> bool:
        return (await self.place(database)).after is not None

    async def advance(self, database: Database) -> SweepPosition:
        """Does one page, if any is left. The caller holds the store's lock."""
        place, runs = await self.place(database), Runs(database)
        if place.after is None:
            return place
        page = await runs.newest_keys(place.after, PAGE)
        changes = await self.step(database, [run for run in await runs.get(page) if not run.damage])
        place = SweepPosition(place.goal, page[-1] if len(page) == PAGE else None, place.passed + len(page))
        await database.write([*changes, self.note(place)])
        return place

    def note(self, place: SweepPosition) -> Put:
        return Put(Table.NOTES, PREFIX + self.name, codec.encode(place))
