"""Statistics: where the tokens and the time went, in a run, its session or all that the filter admits."""

from dataclasses import dataclass, replace
from typing import Any

from runtree.analysis.family import Family
from runtree.analysis.spawns import missing_subagents
from runtree.analysis.statistics.measures import Measures, measure
from runtree.analysis.statistics.spending import Spending, spending_of
from runtree.model import Run
from runtree.store.reading import lineage_of
from runtree.tab.detail.panel import Panel
from runtree.tab.detail.selection import session_family, turns_behind
from runtree.tab.state import State
from runtree.views import statistics
from runtree.views.detail.subject import RunOrSession
from runtree.views.statistics import Scope

# How many of a filter's runs are counted before the user asks for more.
RUNS_AT_ONCE = 5000


@dataclass
class ScopeTotals:
    basis: tuple[object, ...]
    family: Family
    is_whole: bool
    spending: Spending
    measures: Measures | None = None


class StatisticsPanel(Panel):
    name = "statistics"
    tab_number = 4
    shows_sessions = True
    has_inspector = False

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._most_runs = RUNS_AT_ONCE
        self._counted: ScopeTotals | None = None
        self._drawn: object = None
        self._scope: Scope | None = None
        self.page.handle({"count-more": self._count_more})

    async def show(self, subject: RunOrSession, *, is_new: bool) -> None:
        hrefs, scope, orders = subject.hrefs, statistics.scope_of(subject), self.state.orders
        if is_new:
            self.page.replace("view", statistics.frame())
        elif scope is not self._scope:
            self.page.paint("statistics-filling", "")
            self.page.paint("statistics-charts", "")
        self._scope = scope

        counted = await self._count(subject, scope)
        if not is_new and self._drawn == (counted.basis, hrefs.address, orders):
            return
        self.page.paint("statistics-scope", statistics.switch(subject, counted.spending, is_whole=counted.is_whole))
        self.page.paint("statistics-tiles", statistics.tiles(counted.spending))
        self.page.paint("statistics-overview", statistics.overview(counted.spending, hrefs, orders))
        # The browser draws the totals while the outlines are read.
        if counted.measures is None:
            family = await self.state.outlines.family(counted.family.runs, counted.family.forest)
            behind = await turns_behind(self.state, family.runs[0]) if scope is Scope.RUN else ()
            counted.measures = measure(replace(family, behind=behind))
        self.page.paint("statistics-filling", statistics.filling(counted.measures, counted.spending, hrefs, orders))
        self.page.paint("statistics-charts", statistics.charts(counted.measures, counted.spending, hrefs, orders))
        self._drawn = counted.basis, hrefs.address, orders

    async def _count(self, subject: RunOrSession, scope: Scope) -> ScopeTotals:
        """Adds up the runs in scope. The result is kept until the store, the scope or what it covers changes."""
        state = self.state
        covers = {Scope.RUN: state.selected, Scope.SESSION: subject.group.id, Scope.FILTER: self._most_runs}
        basis = state.generation, scope, covers[scope]
        if self._counted is None or self._counted.basis != basis:
            family, is_whole = await self._family(subject, scope)
            is_cut = not is_whole or (scope is Scope.FILTER and bool(state.address.filter))
            relatives = await self._relatives(family) if is_cut else []
            spending = spending_of(family, state.selected if scope is Scope.RUN else None, relatives)
            # A write elsewhere in the store is no reason to go through every event again.
            kept = self._counted.measures if self._counted and self._counted.family.runs == family.runs else None
            self._counted = ScopeTotals(basis, family, is_whole, spending, kept)
        return self._counted

    async def _family(self, subject: RunOrSession, scope: Scope) -> tuple[Family, bool]:
        if scope is Scope.FILTER:
            return await self._filtered()
        if scope is Scope.SESSION and subject.run:
            return await session_family(self.state, subject.run), True
        return subject.family, subject.is_whole

    async def _relatives(self, family: Family) -> list[Run]:
        """The runs of each session that seems to lack a subagent, which may only be outside what is counted."""
        sessions = {family.by_key[key].session for key in missing_subagents(family.runs, family.runs)}
        return [run for session in sessions if session for run in await self.state.stored.of_session(session)]

    async def _filtered(self) -> tuple[Family, bool]:
        found: list[Run] = []
        async for page in self.state.stored.pages(self.state.catalog.wanted):
            found += page
            if len(found) > self._most_runs:
                break
        runs = found[: self._most_runs]
        return Family(runs, await lineage_of(self.state.database, runs)), len(runs) == len(found)

    async def _count_more(self, *_: Any) -> None:
        self._most_runs *= 4
        await self.state.update()
