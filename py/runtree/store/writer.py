"""Deciding what a newly read run means for the store: an addition, an update, or nothing."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

from runtree import formats
from runtree.model import Recording, Run
from runtree.model.recording import SIDE_MARK
from runtree.store import keys, layout
from runtree.store.bodies import Bodies
from runtree.store.database import Database
from runtree.store.keys import Index
from runtree.store.linker import owe_linking
from runtree.store.plans import Outcome, Plan, prepare
from runtree.store.pool_writer import PoolWriter
from runtree.store.runs import Runs

__all__ = ["Outcome", "Plan", "Writer"]


class Writer:
    """Plans the writes for one file, a batch of runs at a time. Each plan is to be written before the next is made."""

    def __init__(self, database: Database, path: str, *, may_defer: bool = True) -> None:
        self._runs, self._bodies = Runs(database), Bodies(database)
        self._pools = PoolWriter(database, path)
        self.path, self._may_defer = path, may_defer
        # The identities of runs left unwritten because their stored copies hold side files that they lack, and those.
        self.deferred: set[str] = set()
        self.kept_side_files: dict[str, bytes] = {}
        # Stored copies that a record of this file has matched. Two records of one file are never the same run.
        self._claimed: set[str] = set()

    async def plan(self, recordings: Sequence[Recording]) -> Plan:
        plan = Plan([], Counter())
        await self._plan_single([each for each in recordings if each.run.pool is None], plan)
        await self._pools.plan([each for each in recordings if each.run.pool is not None], plan)
        return plan

    async def _plan_single(self, recordings: list[Recording], plan: Plan) -> None:
        copies = await self._runs.lookup_all(Index.IDENTITY, [keys.identity_of(each.run) for each in recordings])
        copy_keys = [key for each in copies for key in each]
        stored = {run.key: run for run in await self._runs.get(copy_keys)}
        stored_marks = dict(zip(copy_keys, await self._bodies.marks(copy_keys), strict=True))
        written = []
        for recording, its_copies in zip(recordings, copies, strict=True):
            free = {key: stored_marks[key] for key in its_copies if key not in self._claimed}
            outcome, match = _judge(set(layout.marks(recording)), free)
            if recording.run.revision and free and set(layout.marks(recording)) not in free.values():
                # A run that is rewritten in place conflicts with no copy of itself. The later state stands.
                match = match or min(free)
                is_earlier = list(recording.run.revision) < list(stored[match].revision)
                outcome = Outcome.UNCHANGED if is_earlier else Outcome.UPDATED
            if match and stored[match].damage:
                outcome = Outcome.UPDATED
            elif match and outcome is Outcome.UPDATED and await self._defers(recording, stored[match], free[match]):
                self._claimed.add(match)
                continue
            plan.outcomes[outcome] += 1
            if match and outcome is Outcome.UNCHANGED:
                self._claimed.add(match)
                continue
            if match:
                recording.run.had_original = stored[match].had_original
                plan.changes.extend(layout.removal(match))
                written.append(stored[match])
            self._add(recording, plan, taken=set(its_copies) - {match})
            # An update may move to a lower key, and then no later record may match the key that it left.
            self._claimed.add(match or recording.run.key)
            written.append(recording.run)
        plan.changes.extend(owe_linking(written))

    async def _defers(self, recording: Recording, stored: Run, stored_marks: set[int]) -> bool:
        if not self._may_defer or stored_marks.issubset(layout.marks(recording)):
            return False
        side_files = formats.FORMATS[stored.source].side_files
        held, come = side_files(await self._bodies.all_records(stored)), side_files(recording.records)
        lacking = {name: data for name, data in held.items() if _is_cut_short(come.get(name), data)}
        if lacking:
            self.deferred.add(recording.run.identity)
            self.kept_side_files |= lacking
        return bool(lacking)

    def _add(self, recording: Recording, plan: Plan, taken: set[str]) -> None:
        candidates = (keys.run_key(recording.run, copy) for copy in count())
        key = next(key for key in candidates if key not in taken and key not in self._claimed)
        self._claimed.add(key)
        prepare(recording, key, self.path)
        plan.changes.extend(layout.rows(recording))


def _judge(marks: set[int], copies: dict[str, set[int]]) -> tuple[Outcome, str | None]:
    """An equal copy is the best match, then one that the new run extends, then one that is richer."""
    own = _without_side_files(marks) if copies else marks
    stored = {key: _without_side_files(each) for key, each in copies.items()}
    if equal := [key for key in stored if own == stored[key]]:
        return Outcome.UNCHANGED if marks <= copies[equal[0]] else Outcome.UPDATED, equal[0]
    if extended := [key for key in stored if own > stored[key]]:
        return Outcome.UPDATED, extended[0]
    if richer := [key for key in stored if own < stored[key]]:
        return Outcome.UNCHANGED, richer[0]
    return Outcome.ADDED, None


def _without_side_files(marks: set[int]) -> set[int]:
    return {mark for mark in marks if mark < SIDE_MARK}


def _is_cut_short(copy: bytes | None, whole: bytes) -> bool:
    return copy is None or (len(copy) < len(whole) and whole.startswith(copy))
