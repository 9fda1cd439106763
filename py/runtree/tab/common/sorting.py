"""Sorting the tables of `views/common/table.py` by a click on a heading. The orders are kept in `state.orders`."""

from typing import Any

from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views.common.table import Order


class Sorting(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.page.handle({"sort-table": self._sort})

    async def _sort(self, button: Any, _: Any) -> None:
        chosen = button.dataset
        self.state.orders = {**self.state.orders, chosen.table: Order(chosen.heading, chosen.descending == "true")}
        await self.state.update()
