"""Spending by day, as the stacked bars of a chart."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import ceil
from typing import NamedTuple

from runtree.analysis.overview.slices import UNDATED
from runtree.analysis.overview.sums import Cell

MOST_SERIES = 6
MOST_BARS = 120
WEEK = 7


class Series(NamedTuple):
    name: str | None  # None stands for all the smaller ones
    total: float
    values: list[float]  # one for each bar
    is_estimate: bool = False  # in part


class Chart(NamedTuple):
    first_day: int = 0
    last_day: int = 0
    days_per_bar: int = 1
    series: Sequence[Series] = ()  # the largest first
    undated: float = 0


def chart(cells: Sequence[Cell], by: str, measure: str, projects: Mapping[str, str], days: Sequence[int]) -> Chart:
    """Stack the cells into bars.

    `by` and `measure` are fields of a cell. The chart spans `days` too, even if nothing was spent on them.
    """
    spent = [(cell.day, getattr(cell, by), value) for cell in cells if (value := getattr(cell, measure))]
    undated = sum(value for day, _, value in spent if day == UNDATED)
    dated = [each for each in spent if each[0] != UNDATED]
    if not dated:
        return Chart(undated=undated)
    spanned = [*days, *(day for day, _, _ in dated)]
    first, last = min(spanned), max(spanned)
    width = 1 if last - first < MOST_BARS else WEEK * ceil((last - first + 1) / WEEK / MOST_BARS)
    bars: dict[str, list[float]] = defaultdict(lambda: [0] * ((last - first) // width + 1))
    for day, name, value in dated:
        bars[projects[name] if by == "project" else name][(day - first) // width] += value

    names = {getattr(cell, by) for cell in cells if cell.is_estimate}
    estimated = {projects[name] for name in names} if by == "project" else names
    series = [Series(name, sum(values), values, name in estimated) for name, values in sorted(bars.items())]
    series.sort(key=lambda each: -each.total)
    if len(series) > MOST_SERIES:
        small = series[MOST_SERIES - 1 :]
        rest = [sum(column) for column in zip(*(each.values for each in small), strict=True)]
        series[MOST_SERIES - 1 :] = [Series(None, sum(rest), rest, any(each.is_estimate for each in small))]
    return Chart(first, last, width, series, undated)
