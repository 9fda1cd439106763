"""Keys that work anywhere on the page."""

from collections.abc import Awaitable, Mapping
from functools import cached_property
from typing import Any

from runtree.tab.common.menus import Menus
from runtree.tab.detail.pane import Detail
from runtree.tab.feature import Feature, Shortcut
from runtree.tab.state import State
from runtree.tab.tree.pane import TreePane
from runtree.views.rendering import render

LIST_KEYS = (("↑ ↓ Home End", "Move in a list"), ("← →", "Fold and unfold"), ("Enter", "Select"))


class Keys(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._detail, self._tree, self._menus = state.use(Detail), state.use(TreePane), state.use(Menus)
        self.page.handle({"shortcut": self._key, "show-keys": lambda *_: self._show_keys()})

    def shortcuts(self) -> Mapping[str, Shortcut]:
        escape = "Close a menu; go back to the view from Find or the inspector; close the inspector"
        return {
            "t": Shortcut("Go to the tree", lambda: self._focus_within("tree")),
            "v": Shortcut("Go to the view", lambda: self._focus_within("view")),
            "i": Shortcut("Go to the inspector", self._focus_inspector),
            "Escape": Shortcut(escape, self._escape),
            "?": Shortcut("This list", self._show_keys),
        }

    @cached_property
    def _all(self) -> dict[str, Shortcut]:
        return {key: each for feature in self.state.features for key, each in feature.shortcuts().items()}

    def _key(self, _: Any, event: Any) -> Awaitable[None] | None:
        key = getattr(event, "key", "")
        is_typing = key != "Escape" and event.target.closest("input:not([type=range]), select, textarea")
        if is_typing or event.ctrlKey or event.metaKey or event.altKey or self.page["dialog"].open:
            return None
        if self._detail.panel and self._detail.panel.on_key(key):
            event.preventDefault()
        elif key in self._all:
            event.preventDefault()
            return self._all[key].press()
        return None

    def _focus_within(self, name: str) -> None:
        region = self.page[name]
        if target := region.querySelector('[tabindex="0"]') or region.querySelector("a, button"):
            target.focus()

    def _focus_inspector(self) -> None:
        if self.page["inspector"].hidden:
            self.page.tell("Select an event to inspect it.")
        else:
            self.page["inspector"].focus()

    def _escape(self) -> None:
        state = self.state
        if self._menus.close():
            return
        if self._tree.is_picking:
            self._tree.stop_picking()
        elif (focused := self.page.document.activeElement).closest("#find, #inspector"):
            focused.blur()
            self._focus_within("view")
            state.go(state.address)
        else:
            state.go(state.address.but(event="", inside=""))

    def _show_keys(self) -> None:
        listing = [*((key, each.effect) for key, each in self._all.items()), *LIST_KEYS]
        listing += [each for panel in self._detail.panels.values() for each in panel.keys]
        self.page.show_dialog(render("keys/list.html", listing=listing))
