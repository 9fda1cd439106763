"""Resizing the tree and the inspector, by pointer or by key. The widths are remembered."""

from typing import Any

from runtree.tab.feature import Feature
from runtree.tab.state import State

# For each splitter: the pane that it sizes, the CSS variable, and which way along the screen the pane grows.
PANES = {"tree-splitter": ("sessions", "--tree-width", 1), "inspector-splitter": ("inspector", "--inspector-width", -1)}
NARROWEST, WIDEST, KEY_STEP = 200, 900, 24


class Splitters(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.page.handle({"grab-splitter": self._grab, "drag-splitter": self._drag, "splitter-key": self._key})
        for name in PANES:
            if width := self.page.window.localStorage.getItem(name):
                self._set_width(name, int(width))

    def _grab(self, splitter: Any, event: Any) -> None:
        event.preventDefault()
        splitter.setPointerCapture(event.pointerId)

    def _drag(self, splitter: Any, event: Any) -> None:
        if splitter.hasPointerCapture(event.pointerId):
            self._move(splitter.id, event.clientX - splitter.getBoundingClientRect().left)

    def _key(self, splitter: Any, event: Any) -> None:
        if event.key in ("ArrowLeft", "ArrowRight"):
            event.preventDefault()
            self._move(splitter.id, KEY_STEP if event.key == "ArrowRight" else -KEY_STEP)

    def _move(self, name: str, pixels: float) -> None:
        pane, _, direction = PANES[name]
        width = round(min(max(self.page[pane].offsetWidth + pixels * direction, NARROWEST), WIDEST))
        self._set_width(name, width)
        self.page.window.localStorage.setItem(name, width)
        self.page.attempt(self.state.update())

    def _set_width(self, name: str, width: int) -> None:
        self.page["panes"].style.setProperty(PANES[name][1], f"{width}px")
        self.page[name].setAttribute("aria-valuenow", width)
