"""Deciding what newly read runs of a pool mean for the store. A pool's runs are made from all its records together."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from runtree import formats
from runtree.model import Recording, Run
from runtree.store import keys, layout
from runtree.store.bodies import Bodies
from runtree.store.database import Database
from runtree.store.keys import Index
from runtree.store.linker import owe_linking
from runtree.store.plans import Outcome, Plan, prepare
from runtree.store.runs import Runs


class PoolWriter:
    def __init__(self, database: Database, path: str) -> None:
        self._runs, self._bodies = Runs(database), Bodies(database)
        self._path = path

    async def plan(self, recordings: Sequence[Recording], plan: Plan) -> None:
        """Adds to the plan what these runs, each of some pool, change in the store."""
        pools: dict[str, list[Recording]] = defaultdict(list)
        for recording in recordings:
            pools[recording.run.pool or ""].append(recording)
        for name, stored in zip(pools, await self._runs.lookup_all(Index.POOL, list(pools)), strict=True):
            await self._plan_pool(pools[name], await self._runs.get(stored), plan)

    async def _plan_pool(self, recordings: list[Recording], stored: list[Run], plan: Plan) -> None:
        stored_marks = await self._bodies.marks([run.key for run in stored])
        known = set().union(*stored_marks)
        if stored and all(known.issuperset(layout.marks(each)) for each in recordings):
            plan.outcomes[Outcome.UNCHANGED] += len(recordings)
            return
        merge = formats.FORMATS[recordings[0].run.source].merge
        if stored and merge:
            records = [record for run in stored for record in await self._bodies.all_records(run)]
            recordings = merge(records + [record for each in recordings for record in each.records])
        for run in stored:
            plan.changes.extend(layout.removal(run.key))

        before = {run.identity: set(marks) for run, marks in zip(stored, stored_marks, strict=True)}
        taken: set[str] = set()
        for recording in recordings:
            marks = before.get(recording.run.identity)
            same = marks == set(layout.marks(recording))
            plan.outcomes[Outcome.ADDED if marks is None else Outcome.UNCHANGED if same else Outcome.UPDATED] += 1
            candidates = (keys.run_key(recording.run, copy) for copy in count())
            prepare(recording, next(key for key in candidates if key not in taken), self._path)
            taken.add(recording.run.key)
            plan.changes.extend(layout.rows(recording))
        plan.changes.extend(owe_linking([*stored, *(each.run for each in recordings)]))
