"""Reading sessions to roll them up. Of a long one that was read lately, only what was written since is read again."""

import asyncio
from dataclasses import dataclass, field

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

# Many such reads are asked for at once, so that the browser fetches one while Python decodes another.
RUNS_IN_A_READ = 200
FEWEST_RUNS_KEPT = 20
MOST_EVENTS_KEPT = 80_000


@dataclass
class Session:
    """What has been read and worked out of a session, by run key."""

    runs: dict[str, Run] = field(default_factory=dict)
    outlines: dict[str, list[Event]] = field(default_factory=dict)
    shares: dict[str, Share] = field(default_factory=dict)

    async def read(self, database: Database, name: str) -> None:
        """Reads what is not here yet of the rollup with this name, and drops what it has lost."""
        is_lone = name.endswith(".")
        run_keys = [name] if is_lone else await Runs(database).keys_of_session_token(name)
        self.forget(self.runs.keys() - run_keys)
        unread = [key for key in run_keys if key not in self.outlines]
        self.forget(set(unread))
        batches = (unread[start : start + RUNS_IN_A_READ] for start in range(0, len(unread), RUNS_IN_A_READ))
        await asyncio.gather(*(self._read(database, batch) for batch in batches))
        found = (self.runs[key] for key in run_keys if key in self.runs)
        self.runs = {run.key: run for run in found if run.session is None or not is_lone}

    def forget(self, run_keys: set[str]) -> None:
        for key in run_keys & self.runs.keys():
            del self.runs[key]
            self.outlines.pop(key, None)
            self.shares.pop(key, None)

    def rolled_up(self, zone: Zone) -> Rollup | None:
        runs = list(self.runs.values())
        return roll_up(Family(runs, build_lineage(runs), self.outlines), zone, shares=self.shares) if runs else None

    async def _read(self, database: Database, run_keys: list[str]) -> None:
        runs = await Runs(database).get(run_keys)
        found = await Bodies(database).sound_outlines([run for run in runs if not run.damage])
        self.runs |= {run.key: run for run in runs}
        self.outlines |= {key: events for key, events in found.items() if isinstance(events, list)}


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
            while sum(sum(map(len, each.outlines.values())) for each in self._sessions.values()) > MOST_EVENTS_KEPT:
                del self._sessions[next(iter(self._sessions))]
