"""How much more or less B took than A."""

from enum import StrEnum
from typing import NamedTuple

from runtree.analysis.compare.alignment import Row
from runtree.analysis.family import Family
from runtree.analysis.sessions import summarise
from runtree.model import Totals


class Unit(StrEnum):
    COUNT = "count"
    MILLISECONDS = "milliseconds"
    TOKENS = "tokens"
    DOLLARS = "dollars"


class Amount(NamedTuple):
    value: float | None = None
    partial: bool = False  # the true value is higher, by an unknown amount
    estimated: bool = False


class Figure(NamedTuple):
    name: str  # as in the JSON of `runtree compare`
    label: str
    unit: Unit
    a: Amount
    b: Amount

    @property
    def change(self) -> float | None:
        return None if self.a.value is None or self.b.value is None else self.b.value - self.a.value

    @property
    def is_rough(self) -> bool:
        return self.a.partial or self.b.partial or self.a.estimated or self.b.estimated


def overall(a: Family, b: Family) -> list[Figure]:
    """The figures of two runs, with their subagents.

    Inherited work is included: a fork did what it copied, though it is billed to the original.
    """
    totals_a, totals_b = (
        Totals.sum([summarise(family.runs).totals, *(run.inherited for run in family.runs if run.inherited)])
        for family in (a, b)
    )

    def count(name: str, label: str, of_a: int, of_b: int) -> Figure:
        return Figure(name, label, Unit.COUNT, Amount(of_a), Amount(of_b))

    def tokens(name: str, label: str, of_a: int | None, of_b: int | None) -> Figure:
        return Figure(name, label, Unit.TOKENS, _tokens(of_a, totals_a), _tokens(of_b, totals_b))

    return [
        *_spending(a.runs[0].duration, totals_a, b.runs[0].duration, totals_b),
        count("steps", "Steps", totals_a.steps, totals_b.steps),
        count("toolCalls", "Tool calls", totals_a.tool_calls, totals_b.tool_calls),
        count("failedCalls", "Failed calls", totals_a.failed_calls, totals_b.failed_calls),
        count("subagents", "Subagents", len(a.runs) - 1, len(b.runs) - 1),
        tokens("input", "Input", totals_a.input, totals_b.input),
        tokens("output", "Output", totals_a.output, totals_b.output),
        tokens("cacheRead", "Cache read", totals_a.cache_read, totals_b.cache_read),
        tokens("cacheWrite", "Cache write", totals_a.cache_write, totals_b.cache_write),
    ]


def of_step(row: Row) -> list[Figure]:
    """The time, tokens and cost of one row.

    A step's time includes its tools; its subagents' tokens are in their own rows.
    """
    a, b = ((step.duration, step.totals) if step else (None, Totals()) for step in (row.a, row.b))
    return _spending(*a, *b)


def _spending(time_a: float | None, a: Totals, time_b: float | None, b: Totals) -> list[Figure]:
    return [
        Figure("time", "Time", Unit.MILLISECONDS, Amount(time_a), Amount(time_b)),
        Figure("tokens", "Tokens", Unit.TOKENS, _tokens(a.tokens, a), _tokens(b.tokens, b)),
        Figure("cost", "Cost", Unit.DOLLARS, _cost(a), _cost(b)),
    ]


def _tokens(count: int | None, totals: Totals) -> Amount:
    return Amount(count, partial=count is not None and bool(totals.unmetered_calls or totals.missing_subagents))


def _cost(totals: Totals) -> Amount:
    dollars = totals.dollars
    return Amount(dollars, dollars is not None and totals.is_cost_short, totals.estimate is not None)
