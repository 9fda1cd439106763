"""The filter controls. Their choices come from the whole store, and their values live in the address."""

from typing import Any

from runtree.analysis.waiting import under_way
from runtree.model import Status
from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views import filters
from runtree.views.address import Address


class FilterBar(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._dated: tuple[str, Address] | None = None  # the date that was last changed, and where that led
        self.page.handle({"set-filter": self._set, "toggle-failures": self._toggle_failures})

    async def update(self) -> None:
        state = self.state
        combinations = [each.by_name() for each in state.facets]
        if under_way(state.catalog.runs.values()):
            combinations.append(combinations[0] | {"status": Status.RUNNING})
        controls = filters.draw(combinations, state.address)
        state.page.paint_if_changed("filters", controls if state.catalog.total else "")

    def _set(self, field: Any, _: Any) -> None:
        """Puts a field's value in the address.

        A date changes with each digit typed, so its years 2, 20 and 202 are skipped.
        """
        state, is_date = self.state, field.type == "date"
        if is_date and field.value.startswith("0"):
            return
        is_typing_on = self._dated == (field.name, state.address)
        state.go(state.address.but(**{field.name: field.value}), replace=is_typing_on)
        self._dated = (field.name, state.address) if is_date else None

    def _toggle_failures(self, *_: Any) -> None:
        address = self.state.address
        self.state.go(address.but(failures="" if address.failures else "1"))
