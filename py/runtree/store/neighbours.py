"""Settling a few new runs without reading the rest of their session, so that a turn costs the same in any session.

That gives the same result only for plain runs: no copy, no fork, and on no branch but the live one. For anything else
the answer is None, and whole sessions are settled.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from runtree.analysis.inheritance import Inheritance
from runtree.analysis.linking import branch_keys, id_key, link_keys, needed_keys, settle
from runtree.model import Run
from runtree.store import codec, layout
from runtree.store.bodies import Bodies
from runtree.store.database import Database, Put
from runtree.store.keys import Index
from runtree.store.relatives import LinkedSessions, linked_sessions, sessions_of
from runtree.store.runs import Runs

MOST_NEIGHBOURS = 200
# A key that more runs hold, such as one that every turn of a thread offers, is followed only to those that want it.
CROWD = 20


def is_plain(run: Run) -> bool:
    is_copy = run.inherited is not None or run.had_original or run.id != run.recorded_id
    return bool(run.links) and not (is_copy or run.rewound or run.rewinds or run.parent_session is not None)


async def settle_neighbours(
    database: Database, session: str, written: Sequence[str], lost_keys: Sequence[str]
) -> list[Put] | None:
    """The rows that change when these runs are settled with their parents and children."""
    if (group := await linked_sessions(database, session)) is None:
        return None
    neighbours = _Neighbours(database, group)
    if not await neighbours.gather(set(written), set(lost_keys)):
        return None
    runs = list(neighbours.runs.values())
    before = list(map(codec.fields_of, runs))
    settle(runs, defaultdict(Inheritance))
    if not all(is_plain(run) and neighbours.crowded.isdisjoint(needed_keys(run)) for run in runs):
        return None
    changed = (run for run, stored in zip(runs, before, strict=True) if codec.fields_of(run) != stored)
    return [layout.record_row(run, neighbours.anchors.get(run.key, ())) for run in changed]


class _Neighbours:
    """Some runs, and all that they offer a key to or want one from."""

    def __init__(self, database: Database, group: LinkedSessions) -> None:
        self.runs: dict[str, Run] = {}
        self.anchors: dict[str, list[str]] = {}
        self.crowded: set[str] = set()
        self._stored, self._bodies, self._group = Runs(database), Bodies(database), group
        self._asked: set[str] = set()

    async def gather(self, run_keys: set[str], shared: set[str]) -> bool:
        """Load these runs and their neighbours. False if they are too many, or not all plain."""
        while run_keys:
            if len(self.runs) + len(run_keys) > MOST_NEIGHBOURS:
                return False
            found = await self._stored.get(run_keys)
            self.runs |= {run.key: run for run in found}
            self.anchors |= {key: anchors for key, (anchors, _) in (await self._bodies.ledgers(found)).items()}
            if not (all(map(self._is_clear, found)) and await self._stand_alone(found)):
                return False
            shared = shared.union(*map(link_keys, found)) - self._asked
            self._asked |= shared
            run_keys = await self._holders(list(shared)) - self.runs.keys()
        return all(self.crowded.isdisjoint(alias) for run in self.runs.values() for alias in _aliases(run))

    def _is_clear(self, run: Run) -> bool:
        until = self._group.shared_until
        is_later = until is None or (run.started_at or 0) > until
        return is_plain(run) and is_later and sessions_of([run]).issubset(self._group.sessions)

    async def _stand_alone(self, runs: list[Run]) -> bool:
        """Whether no other run has their ids, their calls or their places in a thread, and each follows a plain one."""
        own = [
            (run, key) for run in runs for key in (*_id_keys(run), *branch_keys(run), *self.anchors.get(run.key, ()))
        ]
        followed = [id_key(run, run.follows) for run in runs if run.follows]
        holders = await self._stored.lookup(Index.LINK, [*(key for _, key in own), *followed], CROWD)
        self._asked.update(key for _, key in own)
        if any(found != [run.key] for (run, _), found in zip(own, holders, strict=False)):
            return False
        return all(map(is_plain, await self._stored.get({key for each in holders[len(own) :] for key in each})))

    async def _holders(self, shared: list[str]) -> set[str]:
        holders = dict(zip(shared, await self._stored.lookup(Index.LINK, shared, CROWD + 1), strict=True))
        crowded = [key for key in shared if len(holders[key]) > CROWD]
        self.crowded.update(crowded)
        holders.update(zip(crowded, await self._stored.lookup(Index.WANTED, crowded, MOST_NEIGHBOURS + 1), strict=True))
        return {key for each in holders.values() for key in each}


def _id_keys(run: Run) -> list[str]:
    return [id_key(run, run.id)] if run.id else []


def _aliases(run: Run) -> Iterable[tuple[str, str]]:
    return run.links.aliases if run.links else ()
