"""The Compare button's menu: likely partners for the selected run, or any run in the tree."""

from typing import Any

from runtree.jobs.requests import OfferComparisons
from runtree.tab.state import State
from runtree.views.compare import page as view
from runtree.views.rendering import render


class CompareMenu:
    def __init__(self, state: State) -> None:
        self._state, self._page = state, state.page
        self._page.handle({"offer-comparisons": self._offer, "compare-pick": self._pick, "stop-picking": self._stop})

    async def _offer(self, *_: Any) -> None:
        state = self._state
        key = state.selected
        self._page.replace("compare-offers", render("common/blank.html", text="Looking…"))
        try:
            offers = await state.jobs.start(OfferComparisons(key, state.catalog.forest.nodes[key].parent)).result or []
        finally:
            if state.selected == key:
                self._page.replace("compare-offers", "")
        # An address names a run by its id, and the catalog knows whether that is enough.
        await state.load(lambda catalog: catalog.load(each.run.key for each in offers))
        if state.selected == key:
            self._page.replace("compare-offers", view.menu(state.hrefs, state.catalog.runs[key], offers))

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
