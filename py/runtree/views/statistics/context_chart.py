"""The layout of the chart of context size. Lengths are percentages of the plot, so it fits any width."""

from dataclasses import dataclass
from math import ceil, floor, log10
from typing import NamedTuple

from runtree.analysis.statistics.calls import Call
from runtree.analysis.statistics.context import Column, ContextSeries, Cut
from runtree.analysis.statistics.spending import Spending
from runtree.model import Usage
from runtree.views import figures
from runtree.views.address import Address, Hrefs
from runtree.views.names import event_name, run_title
from runtree.views.statistics.bars import Segment, token_bar

WIDEST_BAR = 4
TIME_TICKS = 5
CLOCK_FROM_MS = 600_000


class Mark(NamedTuple):
    x: float  # of its middle
    label: str
    size: str
    href: Address
    bar: list[Segment]  # empty for a compaction
    delegated: bool = False


class Tick(NamedTuple):
    at: float
    label: str


@dataclass
class ContextChart:
    marks: list[Mark]  # left to right
    slot: float
    bar_width: float
    top: float  # in tokens
    size_ticks: list[Tick]
    time_ticks: list[Tick]
    peak: int
    calls: int
    calls_per_column: int


def context_chart(series: ContextSeries, spending: Spending, hrefs: Hrefs) -> ContextChart | None:
    if not series.columns:
        return None
    slot, peak = 100 / len(series.columns), max(column.size for column in series.columns)
    step = _round_step(peak)
    lines = ceil(peak / step)

    def label(call: Call) -> str:
        return event_name(call.event) + (f" of {run_title(call.run)}" if call.run.key != hrefs.selected else "")

    marks = [
        Mark(
            (position + 0.5) * slot,
            label(call),
            _column_size(call.event.usage or Usage()),
            hrefs.place(call.place),
            token_bar((call.event.usage or Usage())._replace(output=None)),
            delegated=call.run.key in spending.delegated_keys and spending.own.model_calls > 0,
        )
        for position, (call, _) in enumerate(series.columns)
    ]
    marks += [
        Mark(cut.before_column * slot, event_name(cut.call.event), _cut_size(cut), hrefs.place(cut.call.place), [])
        for cut in series.cuts
    ]
    return ContextChart(
        marks=sorted(marks, key=lambda mark: mark.x),
        slot=slot,
        bar_width=min(slot * 0.78, WIDEST_BAR),
        top=step * lines,
        size_ticks=[Tick(100 - 100 * line / lines, figures.compact(step * line)) for line in range(lines + 1)],
        time_ticks=_time_ticks(series.columns, slot),
        peak=peak,
        calls=series.calls,
        calls_per_column=series.calls_per_column,
    )


def _round_step(peak: int) -> float:
    """The smallest round number of which four cover the peak."""
    unit = 10.0 ** max(floor(log10(max(peak, 1) / 4)), 0)
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 4 >= peak)


def _column_size(usage: Usage) -> str:
    cached = f", {figures.percent(usage.cache_read / (usage.context or 1))} cached" if usage.cache_read else ""
    return figures.counted(usage.context or 0, "token") + cached


def _cut_size(cut: Cut) -> str:
    before, after = cut.call.event.tokens_before, cut.call.event.tokens_after
    sizes = f"{figures.compact(before)} → {figures.compact(after)} tokens" if before or after else "sizes not recorded"
    return sizes + (f", and {figures.counted(cut.times - 1, 'more compaction')}" if cut.times > 1 else "")


def _time_ticks(columns: list[Column], slot: float) -> list[Tick]:
    """Calls stand evenly spaced, or one pause would take the whole plot. The ticks say when they were made."""
    times = [column.call.event.started_at for column in columns]
    known = [time for time in times if time]
    if not known:
        return []
    first, span = known[0], known[-1] - known[0]

    def label(time: float) -> str:
        if span >= figures.DAY_MS:
            return figures.LOCALE.day(time)
        return figures.clock(time) if span >= CLOCK_FROM_MS or time == first else "+" + figures.duration(time - first)

    positions = range(0, len(times), ceil(len(times) / TIME_TICKS))
    return [Tick((position + 0.5) * slot, label(time)) for position in positions if (time := times[position])]
