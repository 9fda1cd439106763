"""Which part of a comparison is in view: the open row, the opened folds, and a window that bounds the page."""

from bisect import bisect_left, bisect_right

from runtree.analysis.compare.alignment import Comparison
from runtree.analysis.compare.folding import Fold, folded

WINDOW = 32  # rows and folds
CALLS_PER_PAGE = 4


class ComparisonBoard:
    """A comparison, with the part of it that is open and in view."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.position = comparison.stops[0] if comparison.stops else 0  # of the current row
        self.is_open = True
        self.call_page = 0
        self.first = 0  # of the items in the window
        self._unfolded: set[int] = set()
        self.items = folded(comparison)
        self.go_to(self.position)

    @property
    def window(self) -> list[int | Fold]:
        return self.items[self.first : self.first + WINDOW]

    @property
    def has_later(self) -> bool:
        return self.first + WINDOW < len(self.items)

    @property
    def calls(self) -> slice:
        """Which of the open row's calls have their text shown."""
        return slice(self.call_page * CALLS_PER_PAGE, (self.call_page + 1) * CALLS_PER_PAGE)

    @property
    def difference_number(self) -> int | None:
        stops = self.comparison.stops
        return bisect_right(stops, self.position) if self.position in stops else None

    def difference(self, direction: int) -> int | None:
        """The position of the next or the previous row that differs."""
        differences = self.comparison.stops
        at = bisect_right(differences, self.position) if direction > 0 else bisect_left(differences, self.position) - 1
        return differences[at] if 0 <= at < len(differences) else None

    def go_to(self, position: int) -> None:
        self.position = max(min(position, len(self.comparison.rows) - 1), 0)
        self.is_open, self.call_page = True, 0
        if isinstance(self.items[self._item_at(self.position)], Fold):
            self._unfolded.add(self.position)
            self.items = folded(self.comparison, self._unfolded)
        at = self._item_at(self.position)
        if not self.first + WINDOW // 4 <= at < self.first + WINDOW * 3 // 4:
            self._move_window(at - WINDOW // 3)

    def unfold(self, start: int) -> None:
        fold = self.items[self._item_at(start)]
        if isinstance(fold, Fold):
            self._unfolded.update(range(fold.start, fold.stop))
            self.items = folded(self.comparison, self._unfolded)

    def slide(self, direction: int) -> None:
        self._move_window(self.first + direction * (WINDOW // 4))

    def resume(self, earlier: "ComparisonBoard") -> None:
        """Restores what was open and in sight in an earlier comparison of the same two runs."""
        self._unfolded = {at for at in earlier._unfolded if at < len(self.comparison.rows)}
        self.items = folded(self.comparison, self._unfolded)
        self.go_to(earlier.position)
        self.is_open, self.call_page = earlier.is_open, earlier.call_page
        self._move_window(earlier.first)

    def _move_window(self, first: int) -> None:
        self.first = max(min(first, len(self.items) - WINDOW), 0)

    def _item_at(self, position: int) -> int:
        return bisect_right(self.items, position, key=lambda item: item.start if isinstance(item, Fold) else item) - 1
