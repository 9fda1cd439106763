"""Where rollups are kept: many to a shelf, each shelf with its sum, so that a query reads few and large values."""

import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Self, TypeVar

from runtree.analysis.overview.rollups import Rollup
from runtree.analysis.overview.slices import Slice
from runtree.analysis.overview.sums import Scope, Sum, add_up
from runtree.store.codec import DAMAGE, decode, encode
from runtree.store.database import Database, Delete, Put, Table
from runtree.store.overview import codec

T = TypeVar("T")

PREFIX = "overview\t"
FORGET_ALL = Delete(Table.NOTES, PREFIX)
SESSIONS_ON_A_SHELF = 100

_CONTENTS, _ROLLUPS, _SUM, _PLACE = (f"{PREFIX}{name}\t" for name in ("contents", "rollups", "sum", "place"))


class DamagedShelfError(Exception):
    """A shelf cannot be read. The cure is `FORGET_ALL`, since the runs still hold everything."""


class Shelf(NamedTuple):
    sessions: int = 0
    first_day: int = 0
    last_day: int = 0
    digest: int = 0  # of its rollups


class Contents(NamedTuple):
    version: str
    shelves: list[Shelf]


class _Place(NamedTuple):
    shelf: int | None = None
    hosts: Sequence[str] = ()  # other rollups that have held runs whose keys name this one


class Shelves:
    def __init__(self, database: Database, contents: Contents) -> None:
        self._database, self.contents = database, contents

    @classmethod
    async def open(cls, database: Database) -> Self:
        [stored] = await database.get(Table.NOTES, [_CONTENTS])
        return cls(database, decode(Contents, stored) or Contents("", []))

    @property
    def note(self) -> Put:
        return Put(Table.NOTES, _CONTENTS, encode(self.contents))

    async def sums(self, numbers: Iterable[int]) -> list[Sum]:
        return await self._read([f"{_SUM}{number}" for number in numbers], codec.decode_sum)

    async def rollups(self, number: int, scope: Scope, keeps: Callable[[Slice], bool] = bool) -> dict[str, Rollup]:
        [found] = await self._read([f"{_ROLLUPS}{number}"], lambda stored: codec.decode_rollups(stored, scope, keeps))
        return found

    async def with_hosts(self, names: Collection[str]) -> list[str]:
        """These names, and those of the rollups to which linking has moved their runs."""
        places = await self._places(names)
        return list(dict.fromkeys([*names, *(host for place in places.values() for host in place.hosts)]))

    async def put(self, rollups: Mapping[str, Rollup | None], guests: Mapping[str, set[str]]) -> list[Put | Delete]:
        """The writes that store these rollups.

        None removes a rollup. `guests` names, for a rollup, those that now hold some of its runs.
        """
        before = await self._places({*rollups, *guests})
        places, shelves = dict(before), self.contents.shelves
        for name, hosts in guests.items():
            places[name] = places[name]._replace(hosts=sorted({*places[name].hosts, *hosts}))

        filled = {number for number, shelf in enumerate(shelves) if shelf.sessions}
        moves: dict[int, dict[str, Rollup | None]] = defaultdict(dict)
        for name, rollup in rollups.items():
            number = places[name].shelf
            if number is None and rollup:
                number = self._room()
            if number is not None:
                moves[number][name] = rollup
            places[name] = places[name]._replace(shelf=number if rollup else None)

        changes = [_place_note(name, place) for name, place in places.items() if place != before[name]]
        for number, moved in moves.items():
            held = await self.rollups(number, Scope()) if number in filled else {}
            changes += self._shelve(number, {name: each for name, each in {**held, **moved}.items() if each})
        return [*changes, self.note] if changes else []

    def _room(self) -> int:
        """Take a place on the last shelf, and return its number.

        Shelves are filled in turn, so each holds sessions of about one time, and a period needs few of them.
        """
        shelves = self.contents.shelves
        if not shelves or shelves[-1].sessions >= SESSIONS_ON_A_SHELF:
            shelves.append(Shelf())
        shelves[-1] = shelves[-1]._replace(sessions=shelves[-1].sessions + 1)
        return len(shelves) - 1

    def _shelve(self, number: int, rollups: dict[str, Rollup]) -> list[Put]:
        days = [part.day for rollup in rollups.values() for part in rollup.slices]
        stored = codec.encode_rollups(rollups)
        span = min(days, default=0), max(days, default=0)
        self.contents.shelves[number] = Shelf(len(rollups), *span, zlib.crc32(stored))
        return [
            Put(Table.NOTES, f"{_ROLLUPS}{number}", stored),
            Put(Table.NOTES, f"{_SUM}{number}", encode(add_up(list(rollups.values())))),
        ]

    async def _places(self, names: Collection[str]) -> dict[str, _Place]:
        found = await self._read([_PLACE + name for name in names], lambda stored: _Place(*json.loads(stored or b"[]")))
        return dict(zip(names, found, strict=True))

    async def _read(self, keys: list[str], decoded: Callable[[bytes], T]) -> list[T]:
        stored = await self._database.get(Table.NOTES, keys) if keys else []
        try:
            return [decoded(value or b"") for value in stored]
        except DAMAGE as error:
            raise DamagedShelfError from error


def _place_note(name: str, place: _Place) -> Put | Delete:
    return Delete(Table.NOTES, _PLACE + name) if place == _Place() else Put(Table.NOTES, _PLACE + name, encode(place))
