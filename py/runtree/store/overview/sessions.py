"""Reading sessions to roll them up. Of a long one that was read lately, only what was written since is read again."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from runtree.analysis.family import Family
from runtree.analysis.lineage import build_lineage
from runtree.analysis.overview.rollups import Rollup, roll_up
from runtree.analysis.overview.shares import Share
from runtree.analysis.overview.slices import Zone
from runtree.model import Event, Run
from runtree.store.adapting import adapted
from runtree.store.bodies import Bodies
from runtree.store.database import Database
from runtree.store.runs import Runs
from runtree.store.sketches import Watch

T = TypeVar("T")

# Many such reads are asked for at once, so that the browser fetches one while Python decodes another.
RUNS_IN_A_READ = 200
EVENTS_AT_ONCE = 20_000
FEWEST_RUNS_KEPT = 20
MOST_EVENTS_KEPT = 80_000


@dataclass
class Session:
    """What has been read and worked out of a session, by run key."""

    runs: dict[str, Run] = field(default_factory=dict)
    outlines: dict[str, list[Event]] = field(default_factory=dict)
    shares: dict[str, Share] = field(default_factory=dict)

    @property
    def events(self) -> int:
        return sum([run.event_count for run in self.runs.values()])

    def forget(self, run_keys: set[str]) -> None:
        for key in run_keys & self.runs.keys():
            del self.runs[key]
            self.outlines.pop(key, None)
            self.shares.pop(key, None)

    def rolled_up(self, zone: Zone) -> Rollup | None:
        runs = list(self.runs.values())
        return roll_up(Family(runs, build_lineage(runs), self.outlines), zone, shares=self.shares) if runs else None


async def read(database: Database, known: Mapping[str, Session]) -> AsyncIterator[tuple[str, Session]]:
    """The sessions with these rollups' names, read whole: a few at a time, and only what is not known of them."""
    if not known:
        return
    waiting = await _with_runs(database, known)
    while waiting:
        group, events = dict[str, Session](), 0
        while waiting and events < EVENTS_AT_ONCE:
            name, group[name] = waiting.popleft()
            events += group[name].events
        await _read_outlines(database, group.values())
        for each in group.items():
            yield each


async def _with_runs(database: Database, known: Mapping[str, Session]) -> deque[tuple[str, Session]]:
    """Copies with all their runs. Only the queue holds them, so each one's outlines are freed once it is rolled up."""
    stored, tokens = Runs(database), [name for name in known if not name.endswith(".")]
    listed = {name: [name] for name in known} | dict(zip(tokens, await stored.keys_of_sessions(tokens), strict=True))
    for name, session in known.items():
        session.forget(session.runs.keys() - (session.outlines.keys() & listed[name]))
    unread = [key for name, session in known.items() for key in listed[name] if key not in session.runs]
    fresh = {run.key: run for runs in await asyncio.gather(*map(stored.get, _batches(unread))) for run in runs}
    found = deque[tuple[str, Session]]()
    for name, session in known.items():
        runs = filter(None, [session.runs.get(key) or fresh.get(key) for key in listed[name]])
        own = {run.key: run for run in runs if run.key != name or run.session is None}
        found.append((name, Session(own, dict(session.outlines), dict(session.shares))))
    return found


async def _read_outlines(database: Database, sessions: Collection[Session]) -> None:
    homes = {key: each for each in sessions for key in each.runs.keys() - each.outlines.keys()}
    unread = [run for key in sorted(homes) if not (run := homes[key].runs[key]).damage]
    for found in await asyncio.gather(*map(Bodies(database).sound_outlines, _batches(unread))):
        for key, events in found.items():
            if isinstance(events, list):
                homes[key].outlines[key] = events


def _batches(items: list[T]) -> list[list[T]]:
    return [items[start : start + RUNS_IN_A_READ] for start in range(0, len(items), RUNS_IN_A_READ)]


class Recent:
    """The long sessions that were rolled up last, since those are likely to grow."""

    def __init__(self) -> None:
        self._sessions: dict[str, Session] = {}  # by the rollup's name, oldest first
        self._watch, self._zone_name = Watch(), ""

    async def catch_up(self, database: Database, zone: Zone) -> None:
        """Forgets what is outdated. The caller holds the store's lock from here until it has read all that it takes."""
        written = await self._watch.written_runs(adapted(database))
        if written is None or zone.name != self._zone_name:
            self._sessions, self._zone_name = {}, zone.name
        for session in self._sessions.values():
            session.forget(written or set())

    def take(self, name: str) -> Session:
        return self._sessions.pop(name, None) or Session()

    def keep(self, name: str, session: Session) -> None:
        if len(session.runs) >= FEWEST_RUNS_KEPT:
            self._sessions[name] = session
            while sum(each.events for each in self._sessions.values()) > MOST_EVENTS_KEPT:
                del self._sessions[next(iter(self._sessions))]
