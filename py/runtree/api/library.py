"""All the runs that were loaded, or those of them that a filter chose."""

import sys
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache
from itertools import groupby
from typing import Self

from runtree import model
from runtree.analysis.changes.files import Changes
from runtree.analysis.checks import Rules
from runtree.analysis.family import Family
from runtree.analysis.filters import Filter, offered_facets
from runtree.analysis.lineage import group_of
from runtree.analysis.query import parse
from runtree.analysis.sessions import Summary
from runtree.analysis.waiting import under_way
from runtree.api import choosing, exporting, grouping
from runtree.api.blocking_store import BlockingStore
from runtree.api.checking import Verdict, verdict_on
from runtree.api.errors import RuntreeError
from runtree.api.files import Skipped
from runtree.api.results import Hit, Row, Totals
from runtree.api.runs import Run, Session, summary_of, topmost
from runtree.api.variants import Variant, variants_of
from runtree.store.changes import changes_of
from runtree.store.search import find_hits


class Library:
    """What `runtree.load` returns. Sessions go newest first, and runs in the order of the tab's tree."""

    def __init__(self, store: BlockingStore, skipped: Sequence[Skipped] = ()) -> None:
        self.store, self.skipped = store, list(skipped)
        self._by_key: dict[str, Run] = {}
        self._by_key.update((run.key, Run(store, run, self._by_key)) for run in store.everything.runs)
        self._choose(self._by_key.values())

    def __repr__(self) -> str:
        return f"<Library: {len(self.runs)} runs in {len(self.sessions)} sessions>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the store now, and not when the library is no longer referred to."""
        self.store.close()

    @property
    def roots(self) -> list[Run]:
        """The top-level runs."""
        return topmost(self.runs)

    @property
    def totals(self) -> Totals:
        return Totals.of(self.summary())

    def totals_by(self, by: str) -> dict[str | None, Totals]:
        """The totals for each "day", "project", "model", "source" or "tool". None gathers what is not recorded."""
        return {group.key: group.totals for group in grouping.groups(self.store, self.sessions, by)}

    def run(self, run_id: str) -> Run:
        named = [run for run in self.runs if run.id == run_id]
        if len(named) != 1:
            raise RuntreeError(f"{f'{len(named)} runs have' if named else 'no run has'} the id {run_id}")
        return named[0]

    def where(
        self,
        *,
        source: str = "",
        project: str = "",
        model: str = "",
        status: str = "",
        failures: bool = False,
        since: choosing.When = None,
        until: choosing.When = None,
        **facets: str,
    ) -> Self:
        """A library of the runs that the tab's filters would choose. Days are local, and both are included.

        Any other filter of the tab goes by its name, as in `score="C"`.
        """
        if unknown := sorted(facets.keys() - offered_facets()):
            raise TypeError(f"where() got an unexpected keyword argument {unknown[0]!r}")
        wanted = Filter(
            source=choosing.source_named(source),
            project=choosing.project_named(project, self.store.everything.runs),
            model=model,
            status=choosing.status_named(status),
            failures=failures,
            since=choosing.instant(since),
            before=choosing.instant(until, is_end=True),
            under_way=tuple(under_way(self.store.everything.runs)) if status else (),
            more=tuple((name, value) for name, value in facets.items() if value),
        )
        return self.only(run for run in self.runs if wanted.admits(run.record)) if wanted else self

    def only(self, runs: Iterable[Run]) -> Self:
        """A library of these runs. Their parents and children can still be reached."""
        wanted, narrower = set(runs), copy(self)
        narrower._choose(run for run in self._by_key.values() if run in wanted)
        return narrower

    def rows(self) -> list[Row]:
        """A flat dictionary for each run, for a dataframe."""
        return [run.row() for run in self.runs]

    def event_rows(self) -> list[Row]:
        return [event.row() for run in self.runs for event in run.events]

    def search(self, query: str, limit: int | None = None) -> list[Hit]:
        """Searches by the tab's query language. Hits in titles and ids come first, and then events, newest first."""
        among = choosing.Among(keys=frozenset(run.record.key for run in self.runs))

        async def find() -> list[model.Hit]:
            found = find_hits(self.store.database, parse(query), among, sys.maxsize if limit is None else limit)
            return [hit async for hits in found for hit in hits]

        hits, events = self.store.wait(find()), cache(lambda run: {event.id: event for event in run.events})
        return [
            Hit(run, events(run).get(hit.event) if hit.event else None, hit.label, hit.before + hit.match + hit.after)
            for hit, run in ((hit, self._by_key[hit.run]) for hit in hits)
        ]

    def check(
        self,
        *,
        max_cost: float | None = None,
        max_tokens: int | None = None,
        max_steps: int | None = None,
        no_loops: bool = False,
        no_failures: bool = False,
        like: Run | Iterable[Run] = (),
        ignore_arguments: bool = False,
    ) -> Verdict:
        """Holds each top-level run, with its subagents, to these rules. The verdict is true only if all hold."""
        good = [run.family() for run in ([like] if isinstance(like, Run) else like)]
        rules = Rules(max_cost, max_tokens, max_steps, no_loops, no_failures, good, ignore_arguments)
        return verdict_on(self.roots, rules, self.skipped)

    def variants(self, task: Run | None = None, *, ignore_arguments: bool = False, split: str = "") -> list[Variant]:
        """The top-level runs, or all that have the task of one run, grouped by their path. The commonest is first."""
        runs = self.roots if task is None else self.runs
        return variants_of(self.store, runs, self._by_key, task, by_arguments=not ignore_arguments, split=split)

    def export(self, to: str, **options: bool) -> bytes:
        """The runs in a format of `runtree export`, whose options are `content`, `mask`, `call_spans` and `steps`."""
        target = exporting.target_named(to)
        if refusal := exporting.refused(target, options):
            raise RuntreeError(" ".join(refusal))
        chosen = target.options(**options)
        return b"".join(target.write(exporting.prepared(self.store, self.family().runs, chosen).runs, chosen))

    def changes(self) -> Changes:
        if not self.runs:
            raise RuntreeError("no run matches the filters")
        return self.store.wait(changes_of(self.store.database, self.family()))

    def summary(self) -> Summary:
        return summary_of(self.store, self.family().runs)

    def family(self) -> Family:
        """The runs without their outlines, as `runtree.analysis` takes them."""
        return Family([run.record for run in self.runs], self.store.everything.forest)

    def _choose(self, runs: Iterable[Run]) -> None:
        self.runs = list(runs)
        groups = groupby(self.runs, lambda run: group_of(run.record))
        self.sessions = [Session(self.store, list(members)) for _, members in groups]
