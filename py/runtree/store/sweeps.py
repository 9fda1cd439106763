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
Step = Callable[[Database, list[Run]], Awaitable[Sequence[Put | Delete]]]


class Place(NamedTuple):
    goal: str
    after: str | None = ""  # the key of the last run passed; None once all are
    passed: int = 0


class Sweep(NamedTuple):
    name: str
    step: Step
    goal: Callable[[], str] = lambda: ""  # when this changes, the sweep is owed again
    first_goal: str | None = None  # which a store that has no note of this sweep has reached

    async def place(self, database: Database) -> Place:
        [stored] = await database.get(Table.NOTES, [PREFIX + self.name])
        found: Place | None = codec.decode(Place, stored)
        if stored is None and self.first_goal is not None:
            found = Place(self.first_goal, None)
        return found if found and found.goal == self.goal() else Place(self.goal())

    async def is_owed(self, database: Database) -> bool:
        return (await self.place(database)).after is not None

    async def advance(self, database: Database) -> Place:
        """Does one page, if any is left. The caller holds the store's lock."""
        place, runs = await self.place(database), Runs(database)
        if place.after is None:
            return place
        page = await runs.newest_keys(place.after, PAGE)
        changes = await self.step(database, [run for run in await runs.get(page) if not run.damage])
        place = Place(place.goal, page[-1] if len(page) == PAGE else None, place.passed + len(page))
        await database.write([*changes, self.note(place)])
        return place

    def note(self, place: Place) -> Put:
        return Put(Table.NOTES, PREFIX + self.name, codec.encode(place))
