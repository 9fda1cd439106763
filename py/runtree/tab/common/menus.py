"""Closing the drop-down menus, each of which is a `<details class="menu">`."""

from typing import Any

from runtree.tab.feature import Feature
from runtree.tab.state import State


class Menus(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.page.on(self.page.document, "click", "close-menus", self._clicked)

    def close(self) -> bool:
        """Closes the open menu and focuses its button. Tells whether one was open."""
        if menu := self.page.document.querySelector(".menu[open]"):
            menu.open = False
            menu.firstElementChild.focus()
        return bool(menu)

    def _clicked(self, document: Any, event: Any) -> None:
        for menu in document.querySelectorAll(".menu[open]"):
            if not menu.contains(event.target) or event.target.closest("button, a"):
                menu.open = False
