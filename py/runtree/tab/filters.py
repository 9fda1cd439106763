"""The filter controls. Their choices come from the whole store, and their values live in the address."""

from collections.abc import Callable
from typing import Any

from runtree.analysis import projects
from runtree.analysis.filters import FACETS, Facets
from runtree.analysis.waiting import under_way
from runtree.model import Status
from runtree.tab.feature import Feature
from runtree.tab.state import State
from runtree.views.address import Address
from runtree.views.common import names
from runtree.views.rendering import render

# For the facets whose values are not shown as they are.
LABELS: dict[str, Callable[[str], str]] = {"source": names.source_name, "status": str.capitalize}


def _projects(combinations: list[dict[str, str]], chosen: str) -> list[tuple[str, str]]:
    """The Project menu's choices: the repositories, and a working directory if an older address chose one."""
    repositories = projects.merged(each.get("repository", each["project"]) for each in combinations).values()
    return sorted(projects.labels({chosen, *repositories} - {""}).items(), key=lambda each: each[1].casefold())


class FilterBar(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._facets: list[Facets] = []
        self._generation = 0
        self._dated: tuple[str, Address] | None = None  # the date that was last changed, and where that led
        self.page.handle({"set-filter": self._set, "toggle-failures": self._toggle_failures})

    async def update(self) -> None:
        state = self.state
        if self._generation != state.generation:
            self._facets, self._generation = await state.stored.facets(), state.generation
        choices = {}
        combinations = [each.by_name() for each in self._facets]
        if under_way(state.catalog.runs.values()):
            combinations.append(combinations[0] | {"status": Status.RUNNING})
        for name in FACETS:
            values = {state.address.value_of(name), *(each.get(name, "") for each in combinations)} - {""}
            if not values:
                continue
            label = LABELS.get(name, str)
            choices[name] = sorted(((value, label(value)) for value in values), key=lambda each: each[1].casefold())
        choices.pop("repository", None)
        choices["project"] = _projects(combinations, state.address.project)
        controls = render("filters/bar.html", choices=choices, address=state.address)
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
