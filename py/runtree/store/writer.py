"""Deciding what a newly read run means for the store: an addition, an update, or nothing."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

from runtree import formats
from runtree.model import Recording, Run
from runtree.store import keys, layout, skeletons
from runtree.store.bodies import Bodies
from runtree.store.copies import Copy, judge
from runtree.store.database import Database
from runtree.store.keys import Index
from runtree.store.linker import owe_linking, owe_linking_near
from runtree.store.plans import Outcome, Plan, prepare
from runtree.store.pool_writer import PoolWriter
from runtree.store.runs import Runs

__all__ = ["Outcome", "Plan", "Writer"]


class Writer:
    """Plans the writes for one file, a batch of runs at a time. Each plan is to be written before the next is made."""

    def __init__(self, database: Database, path: str, *, may_defer: bool = True, is_one_of_many: bool = False) -> None:
        """Prepare to plan for one file.

        A file that `is_one_of_many` has its sessions linked whole, for which all those files share one note.
        """
        self._is_one_of_many = is_one_of_many
        self._runs, self._bodies = Runs(database), Bodies(database)
        self._pools = PoolWriter(database, path)
        self.path, self._may_defer = path, may_defer
        # The identities of runs left unwritten because their stored copies hold side files that they lack, and those.
        self.deferred: set[str] = set()
        self.kept_side_files: dict[str, bytes] = {}
        # Stored copies that a record of this file has matched. Two records of one file are never the same run.
        self._claimed: set[str] = set()

    async def plan(self, recordings: Sequence[Recording], replacing: Sequence[Run] = ()) -> Plan:
        """Plan the writes for a batch.

        `replacing` are stored runs that go in the same write, because these were made of their records.
        """
        gone = sorted(run.key for run in replacing)
        plan = Plan([change for key in gone for change in layout.removal(key)], Counter())
        plan.changes.extend([*owe_linking(replacing), *skeletons.forget(replacing)])
        whole_pools = {None, *(run.pool for run in replacing)}
        await self._plan_single([each for each in recordings if each.run.pool in whole_pools], set(gone), plan)
        await self._pools.plan([each for each in recordings if each.run.pool not in whole_pools], plan)
        return plan

    async def _plan_single(self, recordings: list[Recording], gone: set[str], plan: Plan) -> None:
        found = await self._runs.lookup_all(Index.IDENTITY, [keys.identity_of(each.run) for each in recordings])
        stored = await self._runs.get({key for each in found for key in each} - gone)
        marks = await self._bodies.mark_lists([run.key for run in stored])
        copies = {run.key: Copy(run, Counter(its_marks)) for run, its_marks in zip(stored, marks, strict=True)}
        written: list[tuple[Run | None, Run]] = []
        for recording, copy_keys in zip(recordings, found, strict=True):
            taken = {key for key in copy_keys if key in copies}
            outcome, match = judge(recording, [copies[key] for key in sorted(taken - self._claimed)])
            if match and outcome is Outcome.UPDATED and await self._defers(recording, match):
                self._claimed.add(match.run.key)
                continue
            plan.outcomes[outcome] += 1
            if outcome is not Outcome.UNCHANGED:
                self._add(recording, match and match.run, taken, plan)
                written.append((match and match.run, recording.run))
            # An update may move to a lower key, and then no later record may match the key that it left.
            self._claimed.add(match.run.key if match else recording.run.key)
        if self._is_one_of_many:
            plan.changes.extend(owe_linking(run for pair in written for run in pair if run))
        else:
            plan.changes.extend(owe_linking_near(written))

    async def _defers(self, recording: Recording, copy: Copy) -> bool:
        stored = copy.run
        if not self._may_defer or stored.damage or copy.marks.keys() <= set(layout.marks(recording)):
            return False
        side_files = formats.FORMATS[stored.source].side_files
        held, come = side_files(await self._bodies.all_records(stored)), side_files(recording.records)
        lacking = {name: data for name, data in held.items() if _is_cut_short(come.get(name), data)}
        if lacking:
            self.deferred.add(recording.run.identity)
            self.kept_side_files |= lacking
        return bool(lacking)

    def _add(self, recording: Recording, replaced: Run | None, taken: set[str], plan: Plan) -> None:
        if replaced:
            run, taken = recording.run, taken - {replaced.key}
            run.had_original = replaced.had_original
            run.former_names = list(dict.fromkeys([*replaced.former_names, *run.former_names])) or ()
            plan.changes.extend(layout.removal(replaced.key))
        candidates = (keys.run_key(recording.run, copy) for copy in count())
        key = next(key for key in candidates if key not in taken and key not in self._claimed)
        self._claimed.add(key)
        prepare(recording, key, self.path)
        plan.changes.extend(layout.rows(recording))


def _is_cut_short(copy: bytes | None, whole: bytes) -> bool:
    return copy is None or (len(copy) < len(whole) and whole.startswith(copy))
