"""The span tree of a run, with its child runs nested in it, flattened to the rows of a waterfall."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from runtree.analysis.family import Family
from runtree.model import Event, Kind, Run, Status

# A row's run, by key, and its event, by id. A row for a child run has no event.
RowId = tuple[str, str | None]


class Span(NamedTuple):
    run: Run
    event: Event | None
    depth: int

    @property
    def id(self) -> RowId:
        return self.run.key, self.event.id if self.event else None


class SpanTree:
    """The rows of a waterfall.

    `rows` holds everything, unfolded; a row's descendants are the deeper rows that follow it.

    The top rows are a run's events, or a session's turns.
    """

    def __init__(self, family: Family, *, with_marks: bool = False, of_session: bool = False) -> None:
        self.family, self.of_session = family, of_session
        self.launched: dict[RowId, list[Run]] = defaultdict(list)
        self.hidden_marks = 0
        self._with_marks = with_marks
        # Plain tuples, in the order of Span's fields: naming 20,000 of them would take longer than all the rest.
        self.rows: list[tuple[Run, Event | None, int]] = []
        self._flatten(family.runs[0])

    def span(self, position: int) -> Span:
        return Span(*self.rows[position])

    def has_children(self, position: int) -> bool:
        return position + 1 < len(self.rows) and self.rows[position + 1][2] > self.rows[position][2]

    def fails_below(self, position: int) -> bool:
        depth = self.rows[position][2]
        for run, event, below in islice(self.rows, position + 1, None):
            if below <= depth:
                break
            if event.status is Status.FAILED if event else run.has_failures:
                return True
        return False

    def position(self, run_key: str, event_id: str | None) -> int | None:
        found = (
            at
            for at, (run, event, _) in enumerate(self.rows)
            if (event and event.id) == event_id and run.key == run_key
        )
        return next(found, None)

    def ancestors(self, position: int) -> list[int]:
        """The positions of the rows that contain this one, nearest first."""
        found, depth = [], self.rows[position][2]
        while depth:
            position -= 1
            if self.rows[position][2] < depth:
                found.append(position)
                depth = self.rows[position][2]
        return found

    def visible(self, folded: Collection[RowId]) -> Sequence[int]:
        if not folded:
            return range(len(self.rows))
        shown, hidden_below = [], None
        for position, (run, event, depth) in enumerate(self.rows):
            if hidden_below is None or depth <= hidden_below:
                shown.append(position)
                hidden_below = depth if (run.key, event and event.id) in folded else None
        return shown

    def _flatten(self, root: Run) -> None:
        rows = self.rows
        # Each level holds a run, what is still to be listed at that level, and the run's unlisted items by parent.
        turns: list[Event | Run] = [run for run in self.family.runs if self.family.parent(run) is None]
        under: dict[str | None, list[Event | Run]] = {None: turns} if self.of_session else self._items_by_parent(root)
        levels = [(root, iter(under.pop(None, ())), under, True)]
        while levels:
            run, items, under, is_top = levels[-1]
            depth = len(levels) - 1
            for item in items:
                if isinstance(item, Run):
                    rows.append((item, None, depth))
                    inner = self._items_by_parent(item)
                    levels.append((item, iter(inner.pop(None, ())), inner, True))
                    break
                rows.append((run, item, depth))
                if item.id in under:
                    children = under.pop(item.id)
                    if (
                        len(children) == 1
                        and isinstance(child := children[0], Run)
                        and child.key in self.family.outlines
                    ):
                        # The spawning call stands for its only child, and saves a row and a level.
                        inner = self._items_by_parent(child)
                        levels.append((child, iter(inner.pop(None, ())), inner, True))
                    else:
                        levels.append((run, iter(children), under, False))
                    break
            else:
                levels.pop()
                if is_top and under:
                    # What no path leads to, as its parent is absent, hidden or in a cycle, is listed at the top.
                    ids = {item.id for items_left in under.values() for item in items_left}
                    parent = next((each for each in under if each not in ids), next(iter(under)))
                    levels.append((run, iter(under.pop(parent)), under, True))

    def _items_by_parent(self, run: Run) -> dict[str | None, list[Event | Run]]:
        outline = self.family.outlines.get(run.key, ())
        under: dict[str | None, list[Event | Run]] = defaultdict(list)
        mark, failed, with_marks = Kind.MARK, Status.FAILED, self._with_marks
        for event in outline:
            if event.kind is not mark or with_marks or event.status is failed:
                under[event.span_parent].append(event)
        self.hidden_marks += len(outline) - sum(map(len, under.values()))

        children = self.family.children(run)
        ids = {event.id for event in outline} if children else ()
        for child in children:
            if child.spawn_event in ids:
                under[child.spawn_event].append(child)
                self.launched[run.key, child.spawn_event].append(child)
            else:
                _insert_by_time(under[None], child)
        return under


def _insert_by_time(items: list[Event | Run], child: Run) -> None:
    position = len(items)
    while position and (items[position - 1].started_at or 0) > (child.started_at or float("inf")):
        position -= 1
    items.insert(position, child)
