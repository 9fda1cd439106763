"""A long list whose rows differ in height, of which only those near the screen are in the DOM."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection
from itertools import accumulate
from typing import Any, NamedTuple

from runtree.tab.common.page import Page

# Drawn beyond each edge, so that a row has its content and its true height before it comes into sight.
MARGIN_PIXELS = 600
# How much of the margin may be scrolled away before more is drawn. A few rows at a time fit in a frame.
SLACK_PIXELS = 150
GLANCE_PIXELS = 20
# Measuring may show that more rows are needed to fill the screen, which then need measuring too.
MOST_PASSES = 6


class ScrollAnchor(NamedTuple):
    """A row that is to stay where it is, whatever happens to the heights around it."""

    at: int = 0
    below_top: float = 0


class MeasuredRows:
    """Draws and scrolls a list whose rows must be measured. A row's height is a guess until it is drawn.

    Its elements are `#NAME-scroller`, `#NAME-rows` in that, and `#NAME-0`, `#NAME-1` and so on around the rows. Drawn
    rows follow each other in normal flow, so they never overlap.
    """

    def __init__(self, page: Page, name: str, draw: Callable[[int], str]) -> None:
        self.drawn = range(0)
        self._page, self._name, self._draw = page, name, draw
        self._heights: list[float] = []
        self._offsets: list[float] = [0]
        self._html: dict[int, str] = {}

    @property
    def scroller(self) -> Any:
        """The element that scrolls, or a falsy value once another view has taken its place."""
        return self._page[f"{self._name}-scroller"]

    def lay_out(self, guesses: list[float], anchor: ScrollAnchor) -> None:
        """Starts again with other rows, given a guess at each one's height."""
        self._heights, self._offsets = guesses, [0, *accumulate(guesses)]
        self._fill(range(self.drawn.start, min(self.drawn.stop, len(guesses))))
        self.redraw(self.drawn, anchor)

    def in_sight(self, margin: float = 0) -> range:
        top = self.scroller.scrollTop
        return self._between(top - margin, top + self.scroller.clientHeight + margin)

    def anchor(self, at: int) -> ScrollAnchor:
        return ScrollAnchor(at, self._offsets[at] - self.scroller.scrollTop)

    def revealing(self, at: int) -> ScrollAnchor:
        """An anchor that moves a row just into sight, or to near the top if it was far away."""
        room, height, below_top = self.scroller.clientHeight, self._heights[at], self.anchor(at).below_top
        spare = max(room - height, 0)
        if at not in self.in_sight(room / 4):
            return ScrollAnchor(at, spare / 3)
        return ScrollAnchor(at, min(max(below_top, 0), spare))

    def holding(self, at: int) -> ScrollAnchor:
        """An anchor that leaves a row where it is if any of it can be seen, and otherwise reveals it."""
        return self.anchor(at) if at in self.in_sight(-GLANCE_PIXELS) else self.revealing(at)

    def scrolled(self) -> bool:
        """Draws the rows that scrolling has brought near, and tells whether there were any."""
        needed = self.in_sight(MARGIN_PIXELS - SLACK_PIXELS)
        if not needed or (needed[0] in self.drawn and needed[-1] in self.drawn):
            return False
        self.measure()
        self.redraw()
        return True

    def redraw(self, changed: Collection[int] = (), anchor: ScrollAnchor | None = None) -> None:
        scroller, box = self.scroller, self._page[f"{self._name}-rows"]
        fresh = {at: html for at in changed if at in self._html and (html := self._draw(at)) != self._html[at]}
        at, below_top = anchor or self._steadiest(fresh)
        focused = self._page.document.activeElement
        for each, html in fresh.items():
            name = f"{self._name}-{each}"
            (self._page.paint if self._page[name].contains(focused) else self._page.replace)(name, html)
        self._html |= fresh

        room = scroller.clientHeight
        for passes in range(MOST_PASSES):
            wanted = self._around(self._top(at, below_top, room), room)
            if passes and wanted == self.drawn:
                break
            self._fill(wanted)
            self.measure()
        box.style.cssText = f"height:{self._offsets[-1]}px;padding-top:{self._offsets[self.drawn.start]}px"
        # Only when it must, because this ends a smooth scroll.
        if abs(scroller.scrollTop - (top := self._top(at, below_top, room))) >= 1:
            scroller.scrollTop = round(top)

    def measure(self) -> None:
        """Records the heights that the drawn rows now have on the screen."""
        heights = [row.getBoundingClientRect().height for row in self._page[f"{self._name}-rows"].children]
        if heights != self._heights[self.drawn.start : self.drawn.stop]:
            self._heights[self.drawn.start : self.drawn.stop] = heights
            self._offsets = [0, *accumulate(self._heights)]

    def _steadiest(self, changing: Collection[int]) -> ScrollAnchor:
        """The first row in sight that the reader has already seen as it will stay."""
        in_sight = self.in_sight()
        if not in_sight or not self.scroller.scrollTop:
            return ScrollAnchor()
        return self.anchor(next((at for at in in_sight if at in self._html and at not in changing), in_sight[0]))

    def _top(self, at: int, below_top: float, room: float) -> float:
        return max(min(self._offsets[at] - below_top, self._offsets[-1] - room), 0)

    def _around(self, top: float, room: float) -> range:
        return self._between(top - MARGIN_PIXELS, top + room + MARGIN_PIXELS)

    def _between(self, top: float, bottom: float) -> range:
        first = max(bisect_right(self._offsets, top) - 1, 0)
        return range(first, min(bisect_left(self._offsets, bottom), len(self._heights)))

    def _fill(self, wanted: range) -> None:
        """Adds and removes rows until just the wanted ones are drawn. Those that stay keep focus and selected text."""
        box, document = self._page[f"{self._name}-rows"], self._page.document
        had_focus = box.contains(document.activeElement)
        for at in self.drawn:
            if at not in wanted:
                self._page[f"{self._name}-{at}"].remove()
                del self._html[at]
        first_kept = min(self._html, default=0)
        added = {at: self._draw(at) for at in wanted if at not in self._html}
        wrapped = {at: f'<div id="{self._name}-{at}">{html}</div>' for at, html in added.items()}
        box.insertAdjacentHTML("afterbegin", "".join(html for at, html in wrapped.items() if at < first_kept))
        box.insertAdjacentHTML("beforeend", "".join(html for at, html in wrapped.items() if at >= first_kept))
        self._html |= added
        self.drawn = wanted if wanted else range(0)
        if had_focus and not box.contains(document.activeElement):
            self.scroller.focus(preventScroll=True)
