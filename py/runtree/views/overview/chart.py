"""Cost or tokens by day. A bar leads to its days, and a part of it to its project, model or source on those days."""

from collections.abc import Callable
from math import floor, log10
from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.overview.answers import Answer
from runtree.analysis.overview.series import WEEK
from runtree.model import Totals
from runtree.views.address import Address
from runtree.views.common import figures, names
from runtree.views.overview.question import MEASURES, SPLITS, day_name, iso_date
from runtree.views.rendering import render


class BarPart(NamedTuple):
    """One project, model or source in a bar or in the legend."""

    colour: int | str
    name: str
    amount: str
    href: Address | None  # None where no filter selects just this
    percent: float = 0


class DayBar(NamedTuple):
    days: str
    amount: str
    href: Address
    parts: list[BarPart]


def draw(found: Answer, by: str, address: Address) -> Markup:
    first_day, last_day, width, series, undated = found.chart
    amount = _money(found) if found.measure == "dollars" else figures.compact
    labels = [_label(each.name, by, found) for each in series]

    def part(at: int, value: float, within: Address, percent: float = 0) -> BarPart:
        name = series[at].name
        said = amount(value) if series[at].is_estimate else amount(value).lstrip("~")
        return BarPart(at if name else "rest", labels[at], said, within.but(**{by: name}) if name else None, percent)

    stacks = list(zip(*(each.values for each in series), strict=True))
    top = _round_up(max(map(sum, stacks), default=1))
    bars = []
    for first, values in zip(range(first_day, last_day + 1, width), stacks, strict=False):
        last = min(first + width - 1, last_day)
        days = address.but(since=iso_date(first), until=iso_date(last))
        parts = [part(at, value, days, value / top * 100) for at, value in enumerate(values) if value]
        named = " – ".join(map(day_name, dict.fromkeys([first, last]))) if parts else ""
        bars.append(DayBar(named, amount(sum(values)), days, parts))
    ticks = dict.fromkeys([first_day, (first_day + last_day) // 2, last_day])
    return render(
        "overview/chart.html",
        address=address,
        by=by,
        splits=SPLITS,
        measures=MEASURES,
        measure=found.measure,
        unit={1: "day", WEEK: "week"}.get(width, f"{width // WEEK} weeks"),
        legend=[part(at, each.total, address) for at, each in enumerate(series)],
        bars=bars,
        levels=[amount(level).lstrip("~").removesuffix(".00") for level in (top, top / 2)],
        ticks=list(map(day_name, ticks)),
        undated=amount(undated) if undated else "",
        caveats=_cost_caveats(found.totals) if found.measure == "dollars" else [],
    )


def _cost_caveats(totals: Totals) -> list[str]:
    sentences = {
        f"The cost of {figures.counted(totals.unpriced_calls, 'call')} is unknown.": totals.unpriced_calls,
        f"The estimate is low for {figures.counted(totals.low_estimates, 'call')}.": totals.low_estimates,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _money(found: Answer) -> Callable[[float], str]:
    return lambda dollars: "~" * (found.totals.estimate is not None) + figures.money(dollars)


def _label(name: str | None, by: str, found: Answer) -> str:
    if not name:
        return "Others" if name is None else f"No {by}"
    return {"project": found.projects.get(name, name), "source": names.source_name(name)}.get(by, name)


def _round_up(value: float) -> float:
    unit: float = 10 ** floor(log10(value))
    return next(step * unit for step in (1, 2, 3, 4, 6, 8, 10, 20) if step * unit >= value)
