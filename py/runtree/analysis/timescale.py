"""From moments to places along a waterfall, with long idle gaps squeezed."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple, Self

from runtree.analysis.family import Family
from runtree.model import Kind

SHORTEST_GAP_MS = 30_000
# A gap is squeezed when it is longer than this share of the busy time, and then takes up the second share.
LONG_GAP = 0.25
SQUEEZED_GAP = 0.04
NARROWEST_VIEW = 1e-6
MARGIN = 0.02

_SECOND, _MINUTE, _HOUR = 1000, 60_000, 3_600_000
_TICK_STEPS = [
    *(1, 2, 5, 10, 20, 50, 100, 200, 500),
    *(unit * step for unit in (_SECOND, _MINUTE) for step in (1, 2, 5, 10, 15, 30)),
    *(_HOUR * step for step in (1, 2, 6, 12, 24)),
]


class Gap(NamedTuple):
    start: float
    end: float


class View(NamedTuple):
    """The part of the whole, from 0 to 1, that is on screen."""

    start: float = 0
    width: float = 1

    @classmethod
    def around(cls, first: float, last: float) -> Self:
        """The view that shows a range, with a little room on either side."""
        width = min(max((last - first) * (1 + 2 * MARGIN), NARROWEST_VIEW), 1)
        return cls(0, width).moved_to(first - (last - first) * MARGIN)

    def zoomed(self, factor: float, around: float = 0.5) -> Self:
        width = min(max(self.width / factor, NARROWEST_VIEW), 1)
        return self._replace(width=width).moved_to(self.start + (self.width - width) * around)

    def moved_to(self, start: float) -> Self:
        return self._replace(start=min(max(start, 0), 1 - self.width))

    def place(self, share: float) -> float:
        return (share - self.start) / self.width


class Scale:
    def __init__(self, start: float, end: float, gaps: Iterable[Gap] = (), gap_ms: float = 0) -> None:
        self.start, self.gaps = start, list(gaps)
        self._times, self._places = [start], [0.0]
        for gap in self.gaps:
            before = self._places[-1] + gap.start - self._times[-1]
            self._times += gap
            self._places += before, before + gap_ms
        end = max(end, self._times[-1] + 1)
        self._places.append(self._places[-1] + end - self._times[-1])
        self._times.append(end)

    @classmethod
    def of(cls, family: Family, *, squeeze: bool = True, with_marks: bool = False) -> Self | None:
        """The scale of a family's waterfall, or None where no time was recorded.

        Bookkeeping may come long after the work, so it counts only if shown.
        """
        hidden = None if with_marks else Kind.MARK
        timed = [
            (event.started_at, event.ended_at or event.started_at)
            for outline in family.outlines.values()
            for event in outline
            if event.started_at and event.kind is not hidden
        ]
        timed += [(time, time) for run in family.runs for time in (run.started_at, run.ended_at) if time]
        if not timed:
            return None
        timed.sort()
        start = reached = timed[0][0]
        gaps = []
        for begins, ends in timed:
            if begins > reached + SHORTEST_GAP_MS:
                gaps.append(Gap(reached, begins))
            if ends > reached:
                reached = ends
        busy = max(reached - start - sum(gap.end - gap.start for gap in gaps), 1)
        gaps = [gap for gap in gaps if squeeze and gap.end - gap.start > busy * LONG_GAP]
        return cls(start, reached, gaps, busy * SQUEEZED_GAP)

    def share(self, time: float) -> float:
        return _interpolate(time, self._times, self._places) / self._places[-1]

    def time(self, share: float) -> float:
        return _interpolate(share * self._places[-1], self._places, self._times)

    def ticks(self, view: View, most: int) -> list[float]:
        """Round times since the start, at least 1/`most` of the view apart, and none inside a gap."""
        total = self._places[-1]
        least = view.width * total / most
        step = next(
            (step for step in _TICK_STEPS if step >= least), math.ceil(least / _TICK_STEPS[-1]) * _TICK_STEPS[-1]
        )
        found, place = [], view.start * total
        while place < (view.start + view.width) * total:
            time = (
                self.start
                + math.ceil((_interpolate(place, self._places, self._times) - self.start) / step - 1e-6) * step
            )
            gap = next((gap for gap in self.gaps if gap.start < time < gap.end), None)
            if gap is None and view.place(self.share(time)) < 1:
                found.append(time)
            place = max(self.share(gap.end) * total if gap else self.share(time) * total + least, place + least / 10)
        return found


def _interpolate(value: float, known: list[float], wanted: list[float]) -> float:
    at = min(max(bisect_right(known, value), 1), len(known) - 1)
    span = known[at] - known[at - 1]
    return wanted[at - 1] + ((value - known[at - 1]) / span * (wanted[at] - wanted[at - 1]) if span else 0)
