"""The Compare button's menu: likely partners for the selected run, or any run in the tree."""

from typing import Any

from runtree.jobs.requests import OfferComparisons
from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.tab.tree.pane import TreePane
from runtree.views.compare import page as view
from runtree.views.rendering import render


class CompareMenu(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._tree = state.use(TreePane)
        self.page.handle({"offer-comparisons": self._offer, "compare-pick": self._pick})

    async def _offer(self, *_: Any) -> None:
        state = self.state
        key = state.selected
        self.page.replace("compare-offers", render("common/blank.html", text="Looking…"))
        try:
            offers = await state.jobs.start(OfferComparisons(key, state.catalog.forest.nodes[key].parent)).result or []
        finally:
            if state.selected == key:
                self.page.replace("compare-offers", "")
        # An address names a run by its id, and the catalog knows whether that is enough.
        await state.load(lambda catalog: catalog.load(each.run.key for each in offers))
        if state.selected == key:
            self.page.replace("compare-offers", view.menu(state.hrefs, state.catalog.runs[key], offers))

    def _pick(self, *_: Any) -> None:
        state = self.state
        run = state.catalog.runs[state.selected]
        self._tree.pick(lambda key: view.comparing(state.hrefs, run.key, key), render("compare/picking.html", run=run))
