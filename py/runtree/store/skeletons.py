"""What is remembered of a long pool, so that more records can be added without reading all the others.

It is only a cache. Without it, the pool is built from all its records, and gets a new one.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from runtree.formats.abridgement import Abridger, Ties
from runtree.model import Event, Recording, Run
from runtree.store import codec, keys
from runtree.store.database import Database, Delete, Put, Table
from runtree.store.layout import RunOffset
from runtree.store.stubs import Stub, shown_among

PREFIX = "pool\t"
_NAMES = "\tnames"

# How many of the latest records stay open to change. It doubles whenever a record reaches further back than that.
WINDOW = 100
WIDEST_WINDOW = 800

# From records to prepared runs, by key.
Merge = Callable[[list[bytes]], dict[str, Recording]]


class _Row(NamedTuple):
    """A skeleton as it is stored. Its names are kept apart, because they are many and seldom change."""

    window: int
    runs: int
    stubs: dict[str, Stub]
    horizon: float
    names_size: int


@dataclass
class Skeleton:
    window: int
    runs: int = 0  # in the whole pool
    # By run key, for every run that the abridged pool has. The others never change.
    stubs: dict[str, Stub] = field(default_factory=dict)
    horizon: float = 0
    # The tokens of the names that no later record may be tied to, end to end, so that loading them parses nothing.
    names: bytes = b""

    def admits(self, ties: Iterable[Ties]) -> bool:
        names: set[str] = set()
        for each in ties:
            if each.time < self.horizon:
                return False
            names.update(each.names)
        return not any(_token(name) in self.names for name in names)

    @classmethod
    def succeeding(cls, failed: Self | None) -> Self:
        """An empty skeleton, with a wider window than the one that failed, if any did."""
        return cls(min(2 * failed.window, WIDEST_WINDOW) if failed else WINDOW)

    def endings(self, abridged: Mapping[str, Recording]) -> dict[str, Recording]:
        return {key: self.stubs[key].ending(abridged[key]) for key in abridged}

    def holding(self, run_keys: Iterable[str], runs: int) -> Self:
        return replace(self, runs=runs, stubs={key: self.stubs.get(key, Stub()) for key in run_keys})

    def advanced(self, abridged: Mapping[str, Recording], abridger: Abridger, merge: Merge) -> Self:
        """This skeleton with more records hidden, if the format finds some and the pool reads the same without them."""
        found = abridger.abridge(list(abridged.values()), self.window)
        if found is None or found.horizon < self.horizon:
            return self
        shown = {key: [raw for raw in each.records if raw not in found.hidden] for key, each in abridged.items()}
        again = merge([raw for records in shown.values() for raw in records])
        if again.keys() != {key for key in shown if shown[key]}:
            return self
        stubs = {}
        for key, shorter in again.items():
            longer, stub = abridged[key], self.stubs[key]
            stubs[key] = stub.advanced(longer, RunOffset(*found.settled.get(longer.run.identity, (0, 0))), found.hidden)
            if abridger.traits(longer) != abridger.traits(shorter):
                return self
            if not _agree(stub, longer, stubs[key], shorter, found.hidden):
                return self
        names = self.names + b"".join(map(_token, sorted(found.names - {""})))
        return replace(self, stubs=stubs, horizon=found.horizon, names=names)


async def load(database: Database, pools: Sequence[str]) -> list[Skeleton | None]:
    stored = await database.get(Table.NOTES, [key for pool in pools for key in (_key(pool), _key(pool) + _NAMES)])
    return list(map(_decode, stored[::2], stored[1::2]))


def rows(pool: str, skeleton: Skeleton, earlier: Skeleton | None) -> list[Put | Delete]:
    if not skeleton.names:
        return [Delete(Table.NOTES, _key(pool))] if earlier else []
    row = _Row(skeleton.window, skeleton.runs, skeleton.stubs, skeleton.horizon, len(skeleton.names))
    found: list[Put | Delete] = [Put(Table.NOTES, _key(pool), codec.encode(row))]
    if earlier is None or earlier.names != skeleton.names:
        found.append(Put(Table.NOTES, _key(pool) + _NAMES, skeleton.names))
    return found


def forget(runs: Iterable[Run]) -> list[Delete]:
    """The deletions of these runs' skeletons. Write them with any change to the runs that is not the pool writer's."""
    return [Delete(Table.NOTES, _key(pool)) for pool in {run.pool for run in runs} if pool is not None]


def _agree(stub: Stub, longer: Recording, later: Stub, shorter: Recording, hidden: set[bytes]) -> bool:
    """Whether a run that was abridged further shows the same beginning, and stands for the same whole run."""
    expected, found = stub.ending(longer), later.ending(shorter)
    events, records = later.events - stub.events, later.records - stub.records
    beginning = shown_among(longer, stub.shown_events + events, hidden)
    return (
        codec.encode_run(found.run) == codec.encode_run(expected.run)
        and (found.events, found.texts) == (expected.events[events:], expected.texts[events:])
        and found.records == expected.records[records:]
        and list(map(_placeless, shorter.events[: later.shown_events])) == list(map(_placeless, beginning))
    )


def _placeless(event: Event) -> Event:
    return replace(event, step=None, history_parent=None, records=())


def _key(pool: str) -> str:
    return PREFIX + keys.token(pool)


def _token(name: str) -> bytes:
    return keys.token(name).encode()


def _decode(stored: bytes | None, names: bytes | None) -> Skeleton | None:
    row: _Row | None = codec.decode(_Row, stored)
    if row is None or names is None or len(names) != row.names_size:
        return None
    return Skeleton(row.window, row.runs, row.stubs, row.horizon, names)
