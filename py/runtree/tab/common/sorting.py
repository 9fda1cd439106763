"""A click on the heading of any table of `views/common/table.py` sets that table's order in `state.orders`."""

from typing import Any

from runtree.tab.state import State
from runtree.views.common.table import Order


class Sorting:
    def __init__(self, state: State) -> None:
        self._state = state
        state.page.handle({"sort-table": self._sort})

    async def _sort(self, button: Any, _: Any) -> None:
        chosen = button.dataset
        self._state.orders = {**self._state.orders, chosen.table: Order(chosen.heading, chosen.descending == "true")}
        await self._state.update()
