"""A long list of which only the rows in sight are in the DOM."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from runtree.tab.common.page import Page

# Drawn beyond each edge, so that scrolling meets no blank and redraws only now and then.
MARGIN_PIXELS = 320


class VirtualRows:
    """Draws and scrolls a list whose rows have known heights.

    Its elements are `#NAME-scroller`, the container given, and `#NAME-0`, `#NAME-1` and so on for the rows.
    """

    def __init__(self, page: Page, name: str, container: str, draw: Callable[[list[int]], str]) -> None:
        self.focused = 0  # the row that Tab reaches, which stays in the DOM when out of sight
        self._page, self._name, self._container, self._draw = page, name, container, draw
        self._offsets: Sequence[int] = (0,)
        self._drawn = range(0)
        self._html: str | None = None  # what the container holds, where that is known

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @property
    def top(self) -> float:
        return float(self._page[f"{self._name}-scroller"].scrollTop)

    def scroll_to(self, top: float) -> None:
        self._page[f"{self._name}-scroller"].scrollTop = top

    def set_offsets(self, offsets: Sequence[int]) -> None:
        """Lays out the list. The offsets are where each row begins, and then where the last one ends."""
        self._offsets = offsets
        self.focused = max(min(self.focused, len(self) - 1), 0)
        self._page[self._container].style.height = f"{offsets[-1]}px"

    def in_sight(self, margin: float = 0) -> range:
        scroller = self._page[f"{self._name}-scroller"]
        # A list that is still hidden has no height, and may be about to fill the window.
        top, height = scroller.scrollTop, scroller.clientHeight or self._page.window.innerHeight
        top, bottom = top - margin, top + height + margin
        return range(max(bisect_right(self._offsets, top) - 1, 0), min(bisect_left(self._offsets, bottom), len(self)))

    def redraw(self, *, take_focus: bool = False) -> None:
        container = self._page[self._container]
        take_focus = take_focus or container.contains(self._page.document.activeElement)
        self._drawn = self.in_sight(MARGIN_PIXELS)
        html = self._draw(sorted({*self._drawn, self.focused}) if len(self) else [])
        if html != self._html or not container.firstElementChild:
            self._html = html
            self._page.replace(self._container, html)
        if take_focus and (row := self._element(self.focused)):
            row.focus(preventScroll=True)

    def shift(self, new_place: Callable[[int], int | None], *, take_focus: bool = False) -> None:
        """Redraws after rows have come or gone between the others, which are only moved. Much quicker than `redraw`.

        `new_place` tells where a row is now, or None if it has gone or looks different.
        """
        container = self._page[self._container]
        take_focus = take_focus or container.contains(self._page.document.activeElement)
        self._drawn, self._html = self.in_sight(MARGIN_PIXELS), None
        wanted, kept = {*self._drawn, self.focused}, set()
        for row in list(container.children):
            old = int(row.dataset.at)
            new = new_place(old)
            if new is None or new not in wanted:
                row.remove()
                continue
            kept.add(new)
            if new != old:
                row.id, row.dataset.at, row.style.top = f"{self._name}-{new}", str(new), f"{self._offsets[new]}px"
        edge, side = container, "afterbegin"
        for is_kept, stretch in groupby(sorted(wanted), kept.__contains__):
            places = list(stretch)
            if not is_kept:
                edge.insertAdjacentHTML(side, str(self._draw(places)))
            edge, side = self._element(places[-1]), "afterend"
        if take_focus:
            self._element(self.focused).focus(preventScroll=True)

    def mark_selected(self, at: int | None) -> None:
        """Moves the selection, and Tab's stop, in rows that are otherwise as drawn. Much quicker than `redraw`."""
        container = self._page[self._container]
        marked = list(container.querySelectorAll(':scope > :is([aria-selected="true"], [tabindex="0"])'))
        if not all(each in self._drawn for each in (self.focused, *(int(row.dataset.at) for row in marked))):
            self.redraw()
            return
        self._html = None
        for row in marked:
            row.ariaSelected, row.tabIndex = "false", -1
        if at is not None and (row := self._element(at)):
            row.ariaSelected = "true"
        self._element(self.focused).tabIndex = 0
        if container.contains(self._page.document.activeElement):
            self._element(self.focused).focus(preventScroll=True)
        self.scrolled()

    def scrolled(self) -> None:
        needed = self.in_sight(MARGIN_PIXELS / 2)
        if not needed or (needed[0] in self._drawn and needed[-1] in self._drawn):
            return
        old, new = self._drawn, self.in_sight(MARGIN_PIXELS)
        kept = range(max(old.start, new.start), min(old.stop, new.stop))
        if not kept or (self.focused in new and self.focused not in old):
            self.redraw()
            return
        # Only the rows that come and go are touched, which keeps a frame short.
        above, below = range(new.start, kept.start), range(kept.stop, new.stop)
        for edge, side, coming in ((kept[0], "beforebegin", above), (kept[-1], "afterend", below)):
            if coming:
                self._element(edge).insertAdjacentHTML(side, str(self._draw(list(coming))))
        for at in {*old} - {*kept, self.focused}:
            self._element(at).remove()
        self._drawn, self._html = new, None

    def _element(self, at: int) -> Any:
        return self._page[f"{self._name}-{at}"]

    def reveal(self, at: int) -> None:
        """Scrolls the least that brings a row into sight, or to the middle if it was far away."""
        scroller = self._page[f"{self._name}-scroller"]
        top, height = scroller.scrollTop, scroller.clientHeight
        begins, ends = self._offsets[at], self._offsets[at + 1]
        reach = 2 * (ends - begins)
        if begins < top - reach or ends > top + height + reach:
            scroller.scrollTop = begins - height / 2
        elif begins < top or ends > top + height:
            scroller.scrollTop = begins if begins < top else ends - height

    def focus(self, at: int) -> None:
        self.focused = at
        self.reveal(at)
        self.redraw(take_focus=True)

    def after_key(self, key: str) -> int | None:
        """The row that an arrow, Page Up, Page Down, Home or End leads to. None for any other key."""
        page = max(len(self.in_sight()) - 1, 1)
        steps = {"ArrowDown": 1, "ArrowUp": -1, "PageDown": page, "PageUp": -page, "End": len(self), "Home": -len(self)}
        return min(max(self.focused + steps[key], 0), len(self) - 1) if key in steps and len(self) else None
