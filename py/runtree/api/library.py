"""All the runs that were loaded, or those of them that a filter chose."""

from collections.abc import Iterable, Sequence
from copy import copy
from itertools import groupby
from typing import Self

from runtree.analysis.changes.files import Changes
from runtree.analysis.family import Family
from runtree.analysis.lineage import group_of
from runtree.api.errors import RuntreeError
from runtree.api.files import Skipped
from runtree.api.results import Row, Totals
from runtree.api.runs import Run, Session, topmost, totals_of
from runtree.api.stock import Stock
from runtree.store.changes import changes_of


class Library:
    """What `runtree.load` returns. Sessions go newest first, and runs in the order of the tab's tree."""

    def __init__(self, stock: Stock, skipped: Sequence[Skipped] = ()) -> None:
        self.stock, self.skipped = stock, list(skipped)
        self._by_key: dict[str, Run] = {}
        self._by_key.update((run.key, Run(stock, run, self._by_key)) for run in stock.everything.runs)
        self._choose(self._by_key.values())

    def __repr__(self) -> str:
        return f"<Library: {len(self.runs)} runs in {len(self.sessions)} sessions>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the store now, and not when the library is no longer referred to."""
        self.stock.close()

    @property
    def roots(self) -> list[Run]:
        """The top-level runs."""
        return topmost(self.runs)

    @property
    def totals(self) -> Totals:
        return totals_of(self.stock, self.family().runs)

    def run(self, run_id: str) -> Run:
        named = [run for run in self.runs if run.id == run_id]
        if len(named) != 1:
            raise RuntreeError(f"{f'{len(named)} runs have' if named else 'no run has'} the id {run_id}")
        return named[0]

    def only(self, runs: Iterable[Run]) -> Self:
        """A library of these runs. Their parents and children can still be reached."""
        wanted, narrower = set(runs), copy(self)
        narrower._choose(run for run in self._by_key.values() if run in wanted)
        return narrower

    def rows(self) -> list[Row]:
        """One for each run, for a dataframe."""
        return [run.row() for run in self.runs]

    def event_rows(self) -> list[Row]:
        return [event.row() for run in self.runs for event in run.events]

    def changes(self) -> Changes:
        return self.stock.wait(changes_of(self.stock.database, self.family()))

    def family(self) -> Family:
        """The runs without their outlines, as `runtree.analysis` takes them."""
        return Family([run.record for run in self.runs], self.stock.everything.forest)

    def _choose(self, runs: Iterable[Run]) -> None:
        self.runs = list(runs)
        groups = groupby(self.runs, lambda run: group_of(run.record))
        self.sessions = [Session(self.stock, list(members)) for _, members in groups]
