"""Deciding what newly read runs of a pool mean for the store. A pool's runs are made from all its records together.

A long pool has a skeleton, which names the few stored records that later ones can depend on. The format then merges
only those with the new ones, and the difference is spliced in. Either way, only the runs that change are written.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from runtree import formats
from runtree.formats.abridgement import Abridger
from runtree.model import Recording, Run
from runtree.store import codec, keys, layout, skeletons, splicing
from runtree.store.bodies import Bodies
from runtree.store.database import Database, Delete, Put, StoreError
from runtree.store.keys import Index
from runtree.store.linker import owe_linking
from runtree.store.plans import Outcome, Plan, prepare, records_digest
from runtree.store.runs import Runs
from runtree.store.skeletons import Skeleton
from runtree.store.stubs import Stub
from runtree.store.succession import hand_on_within_pool


class PoolWriter:
    def __init__(self, database: Database, path: str) -> None:
        self._database, self._path = database, path

    async def plan(self, recordings: Sequence[Recording], plan: Plan) -> None:
        """Adds to the plan what these runs, each of some pool, change in the store."""
        parts: dict[str, list[Recording]] = defaultdict(list)
        for recording in recordings:
            parts[recording.run.pool or ""].append(recording)
        if not parts:
            return
        found = await skeletons.load(self._database, list(parts))
        pools = [_Pool(self._database, self._path, *each) for each in zip(parts, parts.values(), found, strict=True)]
        others = [pool for pool in pools if not await pool.extend(plan)]
        runs = Runs(self._database)
        for pool, stored in zip(others, await runs.lookup_all(Index.POOL, [pool.name for pool in others]), strict=True):
            await pool.build(await runs.get(stored), plan)


class _Pool:
    """One pool, and a newly read part of it."""

    def __init__(
        self, database: Database, path: str, name: str, part: list[Recording], skeleton: Skeleton | None
    ) -> None:
        self._database, self._bodies = database, Bodies(database)
        self.name, self._part, self._skeleton = name, part, skeleton
        self._records = [record for recording in part for record in recording.records]
        self._format = formats.FORMATS[part[0].run.source]
        self._path = path
        self._stored: dict[str, Run] = {}  # by identity; only those that were needed

    async def extend(self, plan: Plan) -> bool:
        """Plans from the skeleton alone. False, with nothing planned, where that would not give the true result."""
        skeleton, abridger = self._skeleton, self._format.abridger
        if skeleton is None or abridger is None:
            return False
        try:
            return await self._extend(skeleton, abridger, plan)
        except StoreError:
            # The skeleton may be at fault. If the store is, building the pool meets the error again.
            return False

    async def build(self, stored: list[Run], plan: Plan) -> None:
        """Plans from all of the pool's records."""
        self._stored = {run.identity: run for run in stored}
        if stored and all(map(self._is_stored, self._part)):
            plan.outcomes[Outcome.UNCHANGED] += len(self._part)
            return
        held = await asyncio.gather(*map(self._bodies.all_records, stored))
        records = [record for each in held for record in each]
        if stored and set(records).issuperset(self._records):
            plan.outcomes[Outcome.UNCHANGED] += len(self._part)
            return

        after = self._merged(records + self._records) if stored else self._prepared(self._part)
        outlines = await self._bodies.sound_outlines(stored) if stored else {}
        before = {
            run.key: Recording(run, outline if isinstance(outline := outlines[run.key], list) else [], its_records, [])
            for run, its_records in zip(stored, held, strict=True)
        }
        skeleton = Skeleton.succeeding(self._skeleton).holding(after, len(after))
        await self._plan(skeleton, before, after, plan)

    async def _extend(self, skeleton: Skeleton, abridger: Abridger, plan: Plan) -> bool:
        stored = await Runs(self._database).get(skeleton.stubs)
        self._stored = {run.identity: run for run in stored}
        held = await asyncio.gather(*(self._shown_records(run, skeleton.stubs[run.key]) for run in stored))
        records = [record for each in held for record in each]
        new = set(self._records).difference(records)
        if not skeleton.admits(map(abridger.ties, new)):
            return False
        before = self._merged(records)
        if before.keys() != skeleton.stubs.keys():
            return False
        # Another version of the reader, or of the prices, shows here.
        endings = skeleton.endings(before)
        if len(stored) < len(endings) or not all(_is_same_record(run, endings[run.key].run) for run in stored):
            return False
        after = self._merged([*records, *new])
        if not _is_settled(skeleton, abridger, before, after):
            return False
        await self._plan(skeleton.holding(after, skeleton.runs + len(after) - len(before)), endings, after, plan)
        return True

    async def _plan(
        self, skeleton: Skeleton, before: Mapping[str, Recording], after: Mapping[str, Recording], plan: Plan
    ) -> None:
        """Plan the writes that turn one state of the pool into another.

        `before` has the stored endings. `after` has the new runs, as far as the skeleton shows them.
        """
        gone = [before[key].run for key in before if key not in after]
        if gone:
            hand_on_within_pool([before[run.key] for run in gone], after.values())
            self._stored |= {each.run.identity: each.run for each in after.values()}  # so a merge keeps those names
        endings = skeleton.endings(after)
        changed = [each for key, each in endings.items() if key not in before or not _is_same(before[key], each)]
        changes: list[Put | Delete] = [change for run in gone for change in layout.removal(run.key)]
        for ending in changed:
            changes += await self._rows(skeleton.stubs[ending.run.key], before.get(ending.run.key), ending)
        if abridger := self._format.abridger:
            skeleton = skeleton.advanced(after, abridger, self._merged)
        plan.changes.extend([*changes, *skeletons.rows(self.name, skeleton, self._skeleton)])
        touched = [*gone, *(before[each.run.key].run for each in changed if each.run.key in before)]
        plan.changes.extend(owe_linking([*touched, *(each.run for each in changed)]))

        # A run that takes the place of another, as an agent's does of its strays, is no addition.
        added = max(len(after) - len(before), 0)
        plan.outcomes.update(
            {
                Outcome.ADDED: added,
                Outcome.UPDATED: len(changed) - added,
                Outcome.UNCHANGED: skeleton.runs - len(changed),
            }
        )

    async def _rows(self, stub: Stub, stored: Recording | None, ending: Recording) -> Sequence[Put | Delete]:
        if stored is None:
            return layout.rows(ending)
        if stub.records:
            return await splicing.splice(self._database, stub.end, stored, ending)
        return await splicing.overwrite(self._database, ending)

    async def _shown_records(self, run: Run, stub: Stub) -> list[bytes]:
        if not stub.records:
            return await self._bodies.all_records(run)
        return list((await self._bodies.records(run, stub.shown_records, and_from=stub.records)).values())

    def _is_stored(self, recording: Recording) -> bool:
        stored = self._stored.get(recording.run.identity)
        return stored is not None and stored.records_digest == records_digest(recording)

    def _merged(self, records: list[bytes]) -> dict[str, Recording]:
        return self._prepared(self._format.merge(records) if self._format.merge else self._part)

    def _prepared(self, recordings: Iterable[Recording]) -> dict[str, Recording]:
        """Prepare recordings for storing, and return them by key.

        A run keeps the path of the file that it first came from.
        """
        found: dict[str, Recording] = {}
        for recording in recordings:
            candidates = (keys.run_key(recording.run, copy) for copy in count())
            stored = self._stored.get(recording.run.identity)
            recording.run.former_names = stored.former_names if stored else recording.run.former_names
            prepare(
                recording, next(key for key in candidates if key not in found), stored.path if stored else self._path
            )
            found[recording.run.key] = recording
        return found


def _is_settled(
    skeleton: Skeleton, abridger: Abridger, before: Mapping[str, Recording], after: Mapping[str, Recording]
) -> bool:
    """Whether the new records leave alone all that the hidden ones depend on."""
    if {each.run.session for each in before.values()} != {each.run.session for each in after.values()}:
        return False
    return all(
        key in after
        and stub.beginning(before[key]) == stub.beginning(after[key])
        and abridger.traits(before[key]) == abridger.traits(after[key])
        for key, stub in skeleton.stubs.items()
        if stub.records
    )


def _is_same(stored: Recording, new: Recording) -> bool:
    # Encoded, because a list that was stored may have been a tuple.
    return (
        stored.records == new.records
        and _is_same_record(stored.run, new.run)
        and codec.encode_outline(stored.events) == codec.encode_outline(new.events)
    )


def _is_same_record(stored: Run, new: Run) -> bool:
    return codec.encode_run(stored) == codec.encode_run(new)
