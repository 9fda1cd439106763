"""Reading the paths of attempts, and how two of them differ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from runtree.analysis.compare.alignment import compare
from runtree.analysis.family import Family, Place
from runtree.analysis.variants.attempts import Attempt, as_one_run
from runtree.analysis.variants.differences import Departure, Difference, differing_argument, first_difference
from runtree.analysis.variants.grouping import Variant, group
from runtree.analysis.variants.paths import EVENT_FIELDS, Trail
from runtree.analysis.variants.sketches import Stroke, sketch
from runtree.formats import FORMATS
from runtree.formats.outline import value_of
from runtree.model import Event, Part, Run
from runtree.store.bodies import Bodies
from runtree.store.database import Database

EVENTS_AT_ONCE = 25_000

Tell = Callable[[int, int], object]  # how many runs have been read, and of how many


class PathReader:
    """Reads and compares the paths of the attempts among some runs."""

    def __init__(self, database: Database, among: Family, *, by_arguments: bool = True) -> None:
        self.trails: dict[str, Trail] = {}
        self._bodies, self._by_arguments = Bodies(database), by_arguments
        self._outlines: dict[str, Sequence[Event]] = {}  # of the few attempts that are compared
        self._among = Family(among.runs, among.forest, self._outlines)

    async def read(self, attempts: Sequence[Attempt], tell: Tell = lambda *_: None) -> None:
        """Read the trails of these attempts' runs. A damaged run gets no trail, and so its attempt is in no variant."""
        held = {run.key: run for attempt in attempts for run in attempt.runs}
        runs = [run for key, run in held.items() if not run.damage and key not in self.trails]
        done = 0
        for batch in _batches(runs):
            outlines = await self._bodies.sound_fields(batch, EVENT_FIELDS)
            for run in batch:
                if isinstance(outline := outlines[run.key], list):
                    self.trails[run.key] = Trail.of(run, outline, self._among, by_arguments=self._by_arguments)
            done += len(batch)
            tell(done, len(runs))

    async def variants(self, attempts: Sequence[Attempt]) -> list[Variant]:
        await self.read(attempts)
        return group(attempts, self._among, self.trails)

    async def with_task_of(self, asker: Run, attempts: Sequence[Attempt]) -> list[Attempt]:
        """The attempts that have the asker's task. Those that were not read stay, to be counted as such."""
        # A filter may have left out the run that names the task.
        await self.read([*attempts, Attempt([asker], [asker])])
        own = self.trails.get(asker.key)
        found = ((attempt, self.trails.get(attempt.first.key)) for attempt in attempts)
        return [attempt for attempt, its in found if asker.task_key or not (own and its) or its.task == own.task]

    async def contrast(self, a: Attempt, b: Attempt) -> tuple[list[Stroke], Difference | None]:
        """B's path in short, and how it first departs from A's. A's outlines are kept for the next call."""
        for key in self._outlines.keys() - {run.key for run in a.runs}:
            del self._outlines[key]
        unread = list({run.key: run for run in (*a.runs, *b.runs) if run.key not in self._outlines}.values())
        if unread:
            self._outlines.update(zip((run.key for run in unread), await self._bodies.outlines(unread), strict=True))
        comparison = compare(as_one_run(a, self._among), as_one_run(b, self._among), by_arguments=self._by_arguments)
        found = first_difference(comparison, a, b, self._among)
        if found and found.departure is Departure.ARGUMENTS and found.call_a and found.call_b:
            arguments = await self._arguments(found.call_a), await self._arguments(found.call_b)
            found = replace(found, argument=differing_argument(*arguments))
        return sketch(comparison), found

    async def _arguments(self, call: Place) -> object:
        """A call's arguments, without the labels that Compare ignores."""
        run = self._among.by_key[call.run]
        event = next(event for event in self._outlines[run.key] if event.id == call.event)
        [blocks] = await self._bodies.contents(run, [event])
        value, incidentals = value_of(blocks, Part.ARGUMENTS), FORMATS[run.source].incidentals
        labels = incidentals.labels.get(event.name, ()) if incidentals else ()
        return {name: each for name, each in value.items() if name not in labels} if isinstance(value, dict) else value


def _batches(runs: Sequence[Run]) -> Iterator[list[Run]]:
    batch, events = list[Run](), 0
    for run in runs:
        batch.append(run)
        events += run.event_count + 1
        if events >= EVENTS_AT_ONCE:
            yield batch
            batch, events = [], 0
    if batch:
        yield batch
