"""How large the prompt was, call after call."""

from bisect import bisect_left
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from runtree.analysis.statistics.calls import Call, Calls
from runtree.model import Flag


class Column(NamedTuple):
    """A stretch of successive calls, shown by its largest so that no peak is lost."""

    call: Call
    size: int


class Cut(NamedTuple):
    """The compactions that come just before one column, shown by the first."""

    before_column: int
    call: Call
    times: int


@dataclass
class ContextSeries:
    columns: list[Column]  # in time order
    cuts: list[Cut]
    calls: int
    calls_per_column: int


def context_series(calls: Calls, most_columns: int) -> ContextSeries:
    # A side call has a prompt of its own, which says nothing about the conversation's.
    points = [
        Column(call, size)
        for call in sorted(calls.models, key=attrgetter("at"))
        if call.event.usage and not call.event.flags & Flag.SIDE_CALL and (size := call.event.usage.context)
    ]
    width = max(-(-len(points) // most_columns), 1)
    starts = range(0, len(points), width)
    columns = [max(points[start : start + width], key=attrgetter("size")) for start in starts]

    times = [column.call.at for column in columns]
    cuts: dict[int, Cut] = {}
    for call in sorted(calls.compactions, key=attrgetter("at")):
        position = bisect_left(times, call.at)
        cut = cuts.get(position, Cut(position, call, 0))
        cuts[position] = cut._replace(times=cut.times + 1)
    return ContextSeries(columns, list(cuts.values()), len(points), width)
