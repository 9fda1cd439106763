"""A ranking: a table that is its own chart, with a bar in each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from runtree.model import Totals, Usage
from runtree.views.address import Address


class Segment(NamedTuple):
    colour: str  # a class in statistics.css
    amount: float


class Row(NamedTuple):
    name: str
    detail: str
    href: Address | None
    bar: Sequence[Segment]
    cells: Sequence[str]
    priced: Totals | None = None  # its cost is one more cell


@dataclass
class Ranking:
    title: str
    lead: str  # what the bars measure
    headings: Sequence[str]
    rows: Sequence[Row]
    note: str = ""

    @cached_property
    def longest(self) -> float:
        return max(sum(segment.amount for segment in row.bar) for row in self.rows)


def token_bar(usage: Usage) -> list[Segment]:
    amounts = {"read": usage.cache_read, "written": usage.cache_write, "input": usage.input, "output": usage.output}
    return [Segment(colour, amount) for colour, amount in amounts.items() if amount]
