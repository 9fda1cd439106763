"""The layout of the chart of what filled the context. Lengths are percentages of the plot, so it fits any width."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import NamedTuple

from runtree.analysis.findings.breaks import cause_of, price_of
from runtree.analysis.statistics.context import Column, Cut
from runtree.analysis.statistics.measures import Measures
from runtree.analysis.statistics.spending import Spending
from runtree.analysis.succession import Broken
from runtree.model import Event, Run, Usage
from runtree.views.address import Address, Hrefs
from runtree.views.common import figures
from runtree.views.common.names import event_name, run_title
from runtree.views.statistics.bars import Segment
from runtree.views.statistics.burdens import ORIGINS

WIDEST_BAR = 4
TIME_TICKS = 5
MOST_BREAKS = 20
CAPTION_WIDTH = 48  # in the narrowest plot
CLOCK_FROM_MS = 600_000


class ChartMark(NamedTuple):
    x: float  # of its middle
    label: str
    size: str
    href: Address
    bar: Sequence[Segment] = ()  # only a column has one
    parts: str = ""  # the same in words
    delegated: bool = False
    style: str = "column"
    caption: str = ""


class Tick(NamedTuple):
    at: float
    label: str


@dataclass
class ContextChart:
    marks: list[ChartMark]  # left to right
    slot: float
    bar_width: float
    top: float  # in tokens
    size_ticks: list[Tick]
    time_ticks: list[Tick]
    peak: int
    calls: int
    calls_per_column: int

    @property
    def colours(self) -> set[str]:
        return {segment.colour for mark in self.marks for segment in mark.bar}


def context_chart(measures: Measures, spending: Spending, hrefs: Hrefs) -> ContextChart | None:
    series = measures.context
    if not series.columns:
        return None
    slot, peak = 100 / len(series.columns), max(column.size for column in series.columns)
    step = _round_step(peak)
    lines = ceil(peak / step)

    def label(run: Run, event: Event) -> str:
        return event_name(event) + (f" of “{run_title(run)}”" if run.key != hrefs.selected else "")

    marks = []
    for position, (call, _) in enumerate(series.columns):
        shares = [each for each in zip(ORIGINS.values(), measures.load.shares[call.place], strict=True) if each[1]]
        column = ChartMark(
            (position + 0.5) * slot,
            label(call.run, call.event),
            _column_size(call.event.usage or Usage()),
            hrefs.place(call.place),
            bar=[Segment(colour, tokens) for (_, colour), tokens in shares],
            parts=" · ".join(f"{name} {figures.number(tokens)}" for (name, _), tokens in shares),
            delegated=call.run.key in spending.delegated_keys and spending.own.model_calls > 0,
        )
        marks.append(column)
    marks += _spaced([_cut_mark(cut, slot, hrefs) for cut in series.cuts])
    marks += _spaced(_break_marks(measures.load.breaks, series.columns, label, hrefs))
    return ContextChart(
        marks=sorted(marks, key=lambda mark: mark.x),
        slot=slot,
        bar_width=min(slot * 0.86, WIDEST_BAR),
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


def _cut_mark(cut: Cut, slot: float, hrefs: Hrefs) -> ChartMark:
    event = cut.call.event
    after = f" → {figures.compact(event.tokens_after)}" if event.tokens_after else ""
    sizes = f"{figures.compact(event.tokens_before)}{after} tokens" if event.tokens_before or after else ""
    more = f", and {figures.counted(cut.times - 1, 'more compaction')}" if cut.times > 1 else ""
    mark = ChartMark(
        cut.before_column * slot, event_name(event), (sizes or "sizes not recorded") + more, hrefs.place(cut.call.place)
    )
    return mark._replace(style="compaction", caption=f"compaction: {sizes}" if sizes else "compaction")


def _break_marks(
    breaks: Sequence[Broken], columns: Sequence[Column], label: Callable[[Run, Event], str], hrefs: Hrefs
) -> list[ChartMark]:
    """Marks for the costliest cache breaks, at most one in a column."""
    times, positions = [column.call.at for column in columns], {each.call.place: at for at, each in enumerate(columns)}
    marks: dict[int, ChartMark] = {}
    for broken in sorted(breaks, key=lambda each: (each.how.extra or 0, each.how.lost), reverse=True)[:MOST_BREAKS]:
        run, event, how = broken
        position = positions.get(broken.place, bisect_left(times, event.started_at or run.started_at or 0))
        said = f"cache break: {cause_of(how, figures)}, {price_of([how], figures)}"
        mark = ChartMark(100 * position / len(columns), label(run, event), said, hrefs.place(broken.place))
        marks.setdefault(position, mark._replace(style="cache-break", caption=said))
    return list(marks.values())


def _spaced(marks: list[ChartMark]) -> list[ChartMark]:
    """Drops each caption that would run into an earlier mark's. A caption runs towards the middle."""
    taken: list[float] = []
    spaced = []
    for mark in marks:
        left = mark.x if mark.x < 50 else mark.x - CAPTION_WIDTH
        if any(abs(left - other) < CAPTION_WIDTH for other in taken):
            spaced.append(mark._replace(caption=""))
        else:
            taken.append(left)
            spaced.append(mark)
    return spaced


def _time_ticks(columns: list[Column], slot: float) -> list[Tick]:
    """Ticks that say when the calls were made. Calls stand evenly spaced, or one pause would take the whole plot."""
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
