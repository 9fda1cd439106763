"""The Compare button's menu: likely partners for the selected run, or any run in the tree."""

from typing import Any

from runtree.analysis.compare.suggestions import suggest
from runtree.model import Run
from runtree.store.keys import Index
from runtree.tab.selection import session_family
from runtree.tab.state import State
from runtree.views.compare import page as view
from runtree.views.rendering import render

MOST_CANDIDATES = 200  # the newest, from each index


class CompareMenu:
    def __init__(self, state: State) -> None:
        self._state, self._page = state, state.page
        self._page.handle({"offer-comparisons": self._offer, "compare-pick": self._pick, "stop-picking": self._stop})

    async def _offer(self, *_: Any) -> None:
        state = self._state
        self._page.replace("compare-offers", "")
        run = state.catalog.runs[state.selected]
        parent = next(iter(await state.stored.get(filter(None, [state.catalog.forest.nodes[run.key].parent]))), None)
        suggestions = suggest(run, parent, await self._candidates(run, parent))
        # An address names a run by its id, and the catalog knows whether that is enough.
        await state.load(lambda catalog: catalog.load(each.run.key for each in suggestions))
        if state.selected == run.key:
            self._page.replace("compare-offers", view.menu(state.hrefs, run, suggestions))

    async def _candidates(self, run: Run, parent: Run | None) -> list[Run]:
        stored = self._state.stored
        found = await stored.lookup(Index.TITLE, [run.title] if run.title else [], MOST_CANDIDATES)
        found += await stored.lookup(Index.PARENT, [run.follows] if run.follows else [], MOST_CANDIDATES)
        candidates = await stored.get({key for each in found for key in each})
        if run.branch_point is not None:
            candidates += (await session_family(self._state, run)).runs
        if parent and parent.session is not None and parent.session != run.session:
            candidates += await stored.of_session(parent.session)
        return candidates

    def _pick(self, *_: Any) -> None:
        state = self._state
        run = state.catalog.runs[state.selected]
        state.picking = lambda key: view.comparing(state.hrefs, run.key, key)
        self._page.paint("message", render("compare/picking.html", run=run))
        if row := self._page["tree"].querySelector('[tabindex="0"]'):
            row.focus()

    def _stop(self, *_: Any) -> None:
        self._state.picking = None
        self._page.paint("message", "")
