"""The store behind a library, with each question answered at once."""

from collections import defaultdict
from collections.abc import Coroutine, Sequence
from functools import cached_property
from threading import RLock
from typing import Any, TypeVar

from runtree.analysis.context import branch_behind
from runtree.analysis.family import Family
from runtree.analysis.lineage import group_of
from runtree.api.errors import RuntreeError
from runtree.api.waiting import wait
from runtree.model import Event, Run
from runtree.store.bodies import Bodies
from runtree.store.database import StoreError
from runtree.store.reading import everything
from runtree.store.sqlite import SqliteDatabase

T = TypeVar("T")


class BlockingStore:
    def __init__(self, database: SqliteDatabase) -> None:
        self.database, self.bodies = database, Bodies(database)
        self._turn, self._is_closed = RLock(), False
        self.everything = self.wait(everything(database))

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs a call of the store, and returns its result. Threads take turns."""
        with self._turn:
            if self._is_closed:
                work.close()
                raise RuntreeError("the library is closed")
            try:
                return wait(work)
            except StoreError as error:
                raise RuntreeError(str(error)) from error

    def close(self) -> None:
        with self._turn:
            self._is_closed = True
            self.database.close()

    def outline(self, run: Run) -> list[Event]:
        return self.wait(self.bodies.outline(run))

    def with_descendants(self, run: Run) -> list[Run]:
        return [self.everything.by_key[node.key] for node in self.everything.forest.family(run.key)]

    def session_of(self, run: Run) -> list[Run]:
        return [self.everything.by_key[key] for key in self.everything.forest.groups[group_of(run)].keys]

    def behind(self, run: Run) -> list[tuple[Run, list[Event]]]:
        """The earlier turns that filled a run's context, with their outlines, back to the last that made a call."""
        turns = []
        for turn in branch_behind(run, self.session_of(run))[1:] if run.follows else ():
            turns.append((turn, self.outline(turn)))
            if turn.totals.tokens or turn.inherited:
                break
        return turns

    def family(self, runs: Sequence[Run]) -> Family:
        """These runs with their outlines."""
        outlines = self.wait(self.bodies.outlines(runs))
        return Family(runs, self.everything.forest, {run.key: each for run, each in zip(runs, outlines, strict=True)})

    def naming_as_parent(self, runs: Sequence[Run]) -> list[Run]:
        """The runs that name one of these as their parent, whether or not they sit under it."""
        return [child for run_id in {run.id for run in runs if run.id} for child in self._by_parent.get(run_id, ())]

    @cached_property
    def _by_parent(self) -> dict[str | None, list[Run]]:
        found = defaultdict(list)
        for run in self.everything.runs:
            found[run.parent_id].append(run)
        return found
