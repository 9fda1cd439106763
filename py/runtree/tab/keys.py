"""Keys that work anywhere on the page, and closing menus."""

from collections.abc import Callable
from typing import Any

from runtree.tab.annotations.clips import Clips
from runtree.tab.annotations.editing import Annotating
from runtree.tab.detail.pane import Detail
from runtree.tab.search.finder import Finder
from runtree.tab.state import State
from runtree.views.rendering import render

LIST_KEYS = (("↑ ↓ Home End", "Move in a list"), ("← →", "Fold and unfold"), ("Enter", "Select"))


class Shortcuts:
    def __init__(self, state: State, detail: Detail, finder: Finder, annotating: Annotating, clips: Clips) -> None:
        self._state, self._page, self._detail = state, state.page, detail
        self._keys: dict[str, tuple[str, Callable[[], object]]] = {
            "/": ("Search everything", lambda: self._focus_field("search")),
            "f": ("Find in this run or session; Enter goes to the next match", lambda: self._focus_field("find")),
            "e": ("Next error", lambda: self._page.attempt(finder.step_to_error(1))),
            "E": ("Previous error", lambda: self._page.attempt(finder.step_to_error(-1))),
            "t": ("Go to the tree", lambda: self._focus_within("tree")),
            "v": ("Go to the view", lambda: self._focus_within("view")),
            "i": ("Go to the inspector", self._focus_inspector),
            "s": ("Star this run or session", lambda: self._page.attempt(annotating.star())),
            "r": ("Rename or tag it", lambda: self._page.attempt(annotating.edit("name"))),
            "a": (
                "Add a note to the selected event, run or session",
                lambda: self._page.attempt(annotating.write_note()),
            ),
            "m": ("Copy the selected event as Markdown", lambda: self._page.attempt(clips.copy_event())),
            "Escape": (
                "Close a menu; go back to the view from Find or the inspector; close the inspector",
                self._escape,
            ),
            "?": ("This list", self._show_keys),
        }
        self._page.handle({"shortcut": self._key, "show-keys": lambda *_: self._show_keys()})
        self._page.on(self._page.document, "click", "close-menus", self._clicked)

    def _key(self, _: Any, event: Any) -> None:
        key = getattr(event, "key", "")
        is_typing = key != "Escape" and event.target.closest("input:not([type=range]), select, textarea")
        if is_typing or event.ctrlKey or event.metaKey or event.altKey or self._page["dialog"].open:
            return
        if self._detail.panel and self._detail.panel.on_key(key):
            event.preventDefault()
        elif key in self._keys:
            event.preventDefault()
            self._keys[key][1]()

    def _focus_field(self, name: str) -> None:
        self._page[name].focus()
        self._page[name].select()

    def _focus_within(self, name: str) -> None:
        region = self._page[name]
        if target := region.querySelector('[tabindex="0"]') or region.querySelector("a, button"):
            target.focus()

    def _focus_inspector(self) -> None:
        if self._page["inspector"].hidden:
            self._page.tell("Select an event to inspect it.")
        else:
            self._page["inspector"].focus()

    def _escape(self) -> None:
        state = self._state
        if menu := self._page.document.querySelector(".menu[open]"):
            menu.open = False
            menu.firstElementChild.focus()
        elif state.picking:
            state.picking = None
            self._page.paint("message", "")
        elif (focused := self._page.document.activeElement).closest("#find, #inspector"):
            focused.blur()
            self._focus_within("view")
            state.go(state.address)
        else:
            state.go(state.address.but(event="", inside=""))

    def _clicked(self, document: Any, event: Any) -> None:
        for menu in document.querySelectorAll(".menu[open]"):
            if not menu.contains(event.target) or event.target.closest("button, a"):
                menu.open = False

    def _show_keys(self) -> None:
        listing = [*((key, effect) for key, (effect, _) in self._keys.items()), *LIST_KEYS]
        listing += [each for panel in self._detail.panels.values() for each in panel.keys]
        self._page.show_dialog(render("keys/list.html", listing=listing))
