"""A table that sorts by any column. `tab/common/sorting.py` keeps the orders that the user chose."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from markupsafe import Markup

from runtree.views.rendering import render

Item = TypeVar("Item")


class Order(NamedTuple):
    heading: str
    descending: bool = True


Orders = Mapping[str, Order]  # by the name of a table


@dataclass(frozen=True)
class Column(Generic[Item]):
    heading: str  # empty for one that only decorates, and does not sort
    value: Callable[[Item], Any]  # what it sorts by; None is unknown, and comes last either way
    show: Callable[[Item], str]  # text, or Markup
    style: str = "figure"  # a class; figures sort from the largest at first, and all else from the smallest
    hint: str = ""


def figure(
    heading: str, value: Callable[[Item], float | None], show: Callable[[Any], str], hint: str = ""
) -> Column[Item]:
    """A column that shows its value, as in `figure("Time", lambda run: run.duration, figures.duration)`."""
    return Column(heading, value, lambda item: show(value(item)), hint=hint)


@dataclass(frozen=True)
class Table(Generic[Item]):
    name: str  # its label, and its key among the orders
    columns: Sequence[Column[Item]]  # the first names the row
    default: Order
    style: str = ""

    def order(self, orders: Orders) -> Order:
        chosen = orders.get(self.name, self.default)
        return chosen if any(column.heading == chosen.heading for column in self.columns) else self.default

    def sort(self, items: Sequence[Item], orders: Orders) -> list[Item]:
        """Sorts the items in this table's order. Equal items keep their order, and unknown ones come last."""
        heading, descending = self.order(orders)
        value = next(column.value for column in self.columns if column.heading == heading)
        known = sorted((item for item in items if value(item) is not None), key=value, reverse=descending)
        return known + [item for item in items if value(item) is None]

    def draw(self, rows: Sequence[Item], orders: Orders) -> Markup:
        """Draws the rows in the order given: `sort` them all first, and then take as many as are to be shown."""
        return render("common/table.html", table=self, rows=rows, order=self.order(orders))
