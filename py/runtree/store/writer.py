"""Deciding what a newly read run means for the store: an addition, an update, or nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import count
from typing import NamedTuple

from runtree import formats
from runtree.analysis import cost
from runtree.analysis.inheritance import Inheritance, apply_inheritance
from runtree.analysis.linking import unsettle
from runtree.model import Kind, Recording, Run
from runtree.store import keys, layout
from runtree.store.bodies import Bodies
from runtree.store.database import Database, Delete, Put
from runtree.store.keys import Index
from runtree.store.linker import owe_linking
from runtree.store.runs import Runs


class Outcome(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"


class Plan(NamedTuple):
    changes: list[Put | Delete]
    outcomes: Counter[Outcome]


class Writer:
    """Plans the writes for one file, a batch of runs at a time. Each plan is to be written before the next is made."""

    def __init__(self, database: Database, path: str) -> None:
        self._runs, self._bodies = Runs(database), Bodies(database)
        self._path = path
        # Stored copies that a record of this file has matched. Two records of one file are never the same run.
        self._claimed: set[str] = set()

    async def plan(self, recordings: Sequence[Recording]) -> Plan:
        plan = Plan([], Counter())
        pools: dict[str | None, list[Recording]] = defaultdict(list)
        for recording in recordings:
            pools[recording.run.pool].append(recording)
        await self._plan_single(pools.pop(None, []), plan)
        names = [name for name in pools if name is not None]
        for name, stored in zip(names, await self._runs.lookup_all(Index.POOL, names), strict=True):
            await self._plan_pool(pools[name], await self._runs.get(stored), plan)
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
            if match and stored[match].damage:
                outcome = Outcome.UPDATED
            plan.outcomes[outcome] += 1
            if match and outcome is Outcome.UNCHANGED:
                self._claimed.add(match)
                continue
            if match:
                recording.run.had_original = stored[match].had_original
                plan.changes.extend(layout.removal(match))
                written.append(stored[match])
            self._add(recording, plan, taken=set(its_copies) - {match})
            written.append(recording.run)
        plan.changes.extend(owe_linking(written))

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
            self._claimed.discard(run.key)

        before = {run.identity: marks for run, marks in zip(stored, stored_marks, strict=True)}
        for recording in recordings:
            marks = before.get(recording.run.identity)
            same = marks == set(layout.marks(recording))
            plan.outcomes[Outcome.ADDED if marks is None else Outcome.UNCHANGED if same else Outcome.UPDATED] += 1
            self._add(recording, plan, taken=set())
        plan.changes.extend(owe_linking([*stored, *(each.run for each in recordings)]))

    def _add(self, recording: Recording, plan: Plan, taken: set[str]) -> None:
        run = recording.run
        candidates = (keys.run_key(run, copy) for copy in count())
        run.key = next(key for key in candidates if key not in taken and key not in self._claimed)
        run.path = run.path or self._path
        run.event_count = len(recording.events)
        self._claimed.add(run.key)
        _estimate_costs(recording)
        apply_inheritance(run, recording.events, Inheritance())
        unsettle(run)
        plan.changes.extend(layout.rows(recording))


def _judge(marks: set[int], copies: dict[str, set[int]]) -> tuple[Outcome, str | None]:
    """An equal copy is the best match, then one that the new run extends, then one that is richer."""
    tests = ((Outcome.UNCHANGED, marks.__eq__), (Outcome.UPDATED, marks.__gt__), (Outcome.UNCHANGED, marks.__lt__))
    matches: Iterable[tuple[Outcome, str | None]] = (
        (outcome, key) for outcome, test in tests for key, stored in copies.items() if test(stored)
    )
    return next(iter(matches), (Outcome.ADDED, None))


def _estimate_costs(recording: Recording) -> None:
    run = recording.run
    for event in recording.events:
        if (usage := event.usage) and usage.cost is None and usage.estimate is None:
            model = event.name if event.kind is Kind.MODEL and event.name else run.model
            if (estimate := cost.estimate(model, usage, event.started_at or run.started_at)) is not None:
                event.usage = usage._replace(estimate=estimate)
                run.prices_date = cost.PRICES_DATE
