"""The layout of the strip that shows where along two runs the differences lie. Lengths are in percent."""

from itertools import groupby
from typing import NamedTuple

from runtree.analysis.compare.alignment import Comparison
from runtree.views.compare import wording

FEWEST_ROWS = 12  # a shorter comparison is its own overview
MOST_MARKS = 60


class DifferenceMark(NamedTuple):
    left: float
    width: float
    position: int  # of the first row in it that differs
    label: str


def marks(comparison: Comparison) -> list[DifferenceMark]:
    rows = comparison.rows
    if len(rows) < FEWEST_ROWS:
        return []
    found = []
    for _, group in groupby(comparison.stops, lambda position: position * MOST_MARKS // len(rows)):
        positions = list(group)
        first, last = positions[0], positions[-1]
        more = f", and {len(positions) - 1} more" if last > first else ""
        label = f"{wording.row_name(rows[first])}: {wording.relation(rows[first])}{more}"
        found.append(DifferenceMark(100 * first / len(rows), 100 * (last + 1 - first) / len(rows), first, label))
    return found
