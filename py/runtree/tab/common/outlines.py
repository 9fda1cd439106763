"""A cache of the outlines that were looked at last."""

from collections.abc import Sequence

from runtree.analysis.family import Family
from runtree.analysis.lineage import Forest
from runtree.model import Block, Event, Run
from runtree.store.bodies import Bodies
from runtree.store.database import Database, StoreError
from runtree.store.layout import LONG_OUTLINE
from runtree.views.detail.subject import find_event

MOST_EVENTS = 60_000
MOST_RUNS = 500


class Outlines:
    def __init__(self, database: Database) -> None:
        self.bodies = Bodies(database)
        # Oldest first. An outline is good for as long as its run's record is the same.
        self._kept: dict[str, tuple[Run, list[Event]]] = {}

    async def of(self, run: Run) -> list[Event]:
        if not self._has(run):
            self._keep({run.key: (run, await self.bodies.outline(run))})
        return self._kept[run.key][1]

    async def family(self, runs: Sequence[Run], forest: Forest) -> Family:
        """These runs with their outlines: as many as the bounds allow, and always that of the first."""
        wanted: list[Run] = []
        events = 0
        for run in runs[:MOST_RUNS]:
            events += run.event_count
            if wanted and events > MOST_EVENTS:
                break
            wanted.append(run)
        found = {run.key: self._kept[run.key] for run in wanted if self._has(run)}
        missing = [run for run in wanted if run.key not in found]
        outlines = await self.bodies.sound_outlines(missing) if missing else {}
        found |= {
            run.key: (run, outline) for run in missing if not isinstance(outline := outlines[run.key], StoreError)
        }
        self._keep(found)
        return Family(runs, forest, {key: outline for key, (_, outline) in found.items()})

    async def opening(self, run: Run) -> list[Event] | None:
        """The first events of a run that would take long to read whole, and None for any other."""
        if run.event_count <= LONG_OUTLINE or self._has(run):
            return None
        try:
            events = await self.bodies.opening(run)
        except StoreError:
            return None  # Reading it whole meets the same fault, and shows it.
        if len(events) < run.event_count:
            return events
        self._keep({run.key: (run, events)})
        return None

    async def task_and_answer(self, run: Run, outline: Sequence[Event]) -> list[Sequence[Block]]:
        """The content of a run's task and of its answer. Either is empty if the outline lacks its event."""
        ends = [find_event(outline, event_id) for event_id in (run.task_event, run.answer_event)]
        contents = iter(await self.bodies.contents(run, [event for event in ends if event]))
        return [next(contents) if event else () for event in ends]

    def _has(self, run: Run) -> bool:
        return run.key in self._kept and self._kept[run.key][0] == run

    def _keep(self, fresh: dict[str, tuple[Run, list[Event]]]) -> None:
        older = {key: each for key, each in self._kept.items() if key not in fresh}
        events = sum(len(outline) for _, outline in (*older.values(), *fresh.values()))
        while older and (events > MOST_EVENTS or len(older) + len(fresh) > MOST_RUNS):
            events -= len(older.pop(next(iter(older)))[1])
        self._kept = older | fresh
