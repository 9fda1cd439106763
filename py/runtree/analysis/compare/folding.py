"""Which rows of a comparison are worth showing."""

from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple

from runtree.analysis.compare.alignment import Comparison, Row, Stage

SHORTEST_FOLD = 2


class Fold(NamedTuple):
    """A stretch of rows in which nothing differs, shown as one line."""

    start: int
    stop: int
    depth: int
    steps: int  # at its own depth
    subagents: int


def folded(comparison: Comparison, shown: Collection[int] = ()) -> list[int | Fold]:
    """The positions of the rows, with a fold for each equal stretch. `shown` are positions to leave out of folds."""
    rows, kept = comparison.rows, _kept(comparison, shown)
    items: list[int | Fold] = []
    for is_kept, group in groupby(range(len(rows)), kept.__contains__):
        stretch = list(group)
        if is_kept or len(stretch) < SHORTEST_FOLD:
            items += stretch
        else:
            depth = min(rows[at].depth for at in stretch)
            sides = [len(row.sides) for at in stretch if (row := rows[at]).stage is Stage.STEP and row.depth == depth]
            # One run's extra talk, such as a planning call, would make the count disagree with the steps' numbers.
            steps = sides.count(2) or len(sides)
            subagents = sum(rows[at].stage is Stage.START for at in stretch)
            items.append(Fold(stretch[0], stretch[-1] + 1, depth, steps, subagents))
    return items


def _kept(comparison: Comparison, shown: Collection[int]) -> set[int]:
    """The rows never to fold: those that differ, the step before each, and their starts, ends and launching steps."""
    rows = comparison.rows
    starts: list[int] = []  # of the runs that each row belongs to
    ends: dict[int, int] = {}
    open_at: dict[int, int] = {}  # by depth
    wanted = [0, *shown, *comparison.result_differences]
    for at, row in enumerate(rows):
        if row.stage is Stage.START:
            open_at[row.depth] = at
        elif row.stage is Stage.END:
            ends[open_at[row.depth]] = at
        starts.append(open_at[row.depth])
        if row.differs:
            wanted += [at - 1, at] if rows[at - 1].depth == row.depth else [at]
        elif _stands_out(row):
            wanted.append(at)

    kept: set[int] = set()
    while wanted:
        if (at := wanted.pop()) not in kept:
            kept.add(at)
            wanted += (starts[at], ends.get(at, at), rows[at].parent or 0)
    return kept


def _stands_out(row: Row) -> bool:
    """Whether an equal row is still worth showing: a subagent is alone or ended otherwise, or one side has an error."""
    if row.stage is Stage.START:
        return not (row.a and row.b and row.a.run.status is row.b.run.status)
    return sum(bool(step.errors) for step in row.sides) == 1
