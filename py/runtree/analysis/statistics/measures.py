"""Everything that statistics take from outlines, in a size that does not grow with the number of events."""

from dataclasses import dataclass, field

from runtree.analysis.family import Family
from runtree.analysis.statistics import breakdowns
from runtree.analysis.statistics.breakdowns import ModelShare, ToolShare
from runtree.analysis.statistics.calls import Call, gather
from runtree.analysis.statistics.context import ContextSeries, context_series
from runtree.analysis.statistics.load import Load, load_of
from runtree.analysis.statistics.time_use import TimeUse, time_use
from runtree.model import Flag

MOST_ROWS = 8
MOST_COLUMNS = 100


@dataclass
class Measures:
    runs_read: int
    context: ContextSeries
    by_model: list[ModelShare]
    by_tool: list[ToolShare]
    time: TimeUse | None
    slowest: list[Call]
    largest_results: list[Call]
    cache_misses: list[Call]
    loose_tokens: int  # stated for whole runs, beyond what their calls add up to
    unfinished_counts: int  # calls whose output is a lower bound
    load: Load = field(default_factory=Load)


def measure(family: Family) -> Measures:
    calls = gather(family)
    read = [run for run in family.runs if run.key in family.outlines]
    by_model = breakdowns.by_model(calls)
    stated, found = (sum(each.totals.tokens or 0 for each in parts) for parts in (read, by_model))
    context = context_series(calls, MOST_COLUMNS)
    return Measures(
        runs_read=len(read),
        context=context,
        by_model=by_model,
        by_tool=breakdowns.by_tool(calls),
        time=time_use(family, calls),
        slowest=breakdowns.slowest(calls, MOST_ROWS),
        largest_results=breakdowns.largest_results(calls, MOST_ROWS),
        cache_misses=breakdowns.cache_misses(calls, MOST_ROWS),
        loose_tokens=max(stated - found, 0),
        unfinished_counts=sum(1 for call in calls.models if call.event.flags & Flag.OUTPUT_LOWER_BOUND),
        load=load_of(family, {column.call.place for column in context.columns}),
    )
