"""A ranking: a table that is its own chart, with a bar in each row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from markupsafe import Markup

from runtree.analysis.statistics.measures import MOST_ROWS
from runtree.model import Usage
from runtree.model.totals import sum_known
from runtree.views.address import Address
from runtree.views.common.figures import counted, marked_money
from runtree.views.common.table import Column, Order, Orders, Table
from runtree.views.rendering import macro, render


class Segment(NamedTuple):
    colour: str  # a class in statistics.css
    amount: float


class MarkedCost(NamedTuple):
    """Dollars, and whether they are an estimate or fall short."""

    dollars: float | None
    is_estimate: bool = True
    is_short: bool = False


class BarRow(NamedTuple):
    name: str
    detail: str
    href: Address | None
    bar: Sequence[Segment]
    values: Sequence[float | None]  # one for each figure
    cost: MarkedCost | None = None
    detail_href: Address | None = None  # where the detail counts something else than the row leads to


class RankingColumn(NamedTuple):
    heading: str
    show: Callable[[Any], str]
    hint: str = ""


@dataclass
class Ranking:
    title: str
    lead: str
    subject: str  # the heading of the names
    figures: Sequence[RankingColumn]
    rows: Sequence[BarRow]
    by: str  # the heading that it is sorted by at first
    note: str = ""
    rest: str = ""  # what a row is called, where those beyond the first few are to be summed in one
    most: int = MOST_ROWS
    cost_hint: str = ""

    def draw(self, orders: Orders) -> Markup:
        def bar(row: BarRow) -> Markup:
            return macro("statistics/parts.html", "track")(row, longest)

        columns: list[Column[BarRow]] = [
            Column(self.subject, lambda row: f"{row.name} {row.detail}".casefold(), _label, "cut"),
            Column("", lambda _: None, bar, "track"),
            *(_column(at, figure) for at, figure in enumerate(self.figures)),
        ]
        if self.rows[0].cost:
            columns.append(Column("Cost", lambda row: row.cost and row.cost.dollars, _cost, hint=self.cost_hint))
        table = Table(self.title, columns, Order(self.by), "ranking")
        ranked = table.sort(self.rows, orders)
        rows, others = ranked[: self.most], ranked[self.most :]
        if others and self.rest:
            rows.append(_summed(others, self.rest))
        longest = max(sum(segment.amount for segment in row.bar) for row in rows)
        return render("statistics/ranking.html", ranking=self, table=table.draw(rows, orders))


def token_bar(usage: Usage) -> list[Segment]:
    amounts = {"read": usage.cache_read, "written": usage.cache_write, "input": usage.input, "output": usage.output}
    return [Segment(colour, amount) for colour, amount in amounts.items() if amount]


def _column(at: int, figure: RankingColumn) -> Column[BarRow]:
    return Column(figure.heading, lambda row: row.values[at], lambda row: figure.show(row.values[at]), hint=figure.hint)


def _label(row: BarRow) -> Markup:
    return macro("statistics/parts.html", "label")(row)


def _cost(row: BarRow) -> str:
    return marked_money(*row.cost) if row.cost else ""


def _summed(rows: Sequence[BarRow], noun: str) -> BarRow:
    bar: dict[str, float] = {}
    for colour, amount in (segment for row in rows for segment in row.bar):
        bar[colour] = bar.get(colour, 0) + amount
    costs = [row.cost for row in rows if row.cost]
    cost = MarkedCost(
        sum_known(each.dollars for each in costs),
        any(each.is_estimate for each in costs),
        any(each.is_short or each.dollars is None for each in costs),
    )
    values = [sum_known(column) for column in zip(*(row.values for row in rows), strict=True)]
    return BarRow(counted(len(rows), f"other {noun}"), "", None, [Segment(*each) for each in bar.items()], values, cost)
