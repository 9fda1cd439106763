"""Sums over events or runs that keep track of what they leave out."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

from runtree.model.event import Event, Flag, Kind, Status, Usage

_SUMMED = ("input", "output", "cache_read", "cache_write", "cost", "estimate")  # the fields that `Usage` begins with


class Totals(NamedTuple):
    """Counts, tokens, cost and time. Each figure sums what is known, and is None when nothing is."""

    steps: int = 0
    model_calls: int = 0
    tool_calls: int = 0
    failed_calls: int = 0  # tool calls
    errors: int = 0  # error events and failed model calls
    retries: int = 0
    compactions: int = 0
    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cost: float | None = None  # recorded
    estimate: float | None = None  # for the calls with no recorded cost
    unpriced_calls: int = 0  # calls with neither
    unmetered_calls: int = 0  # model calls with no usage
    model_ms: float | None = None
    tool_ms: float | None = None
    low_estimates: int = 0  # calls estimated without a rate that applies to them
    missing_subagents: int = 0  # never stored: only a sum over runs can tell; see `analysis/spawns.py`

    @property
    def usage(self) -> Usage:
        return Usage(self.input, self.output, self.cache_read, self.cache_write, self.cost, self.estimate)

    @property
    def tokens(self) -> int | None:
        return self.usage.tokens

    @property
    def dollars(self) -> float | None:
        return sum_known((self.cost, self.estimate))

    @property
    def is_cost_short(self) -> bool:
        """Whether the true cost is known to be above `dollars`."""
        return bool(self.unpriced_calls or self.low_estimates or self.missing_subagents)

    def with_usage(self, usage: Usage) -> Self:
        """These totals, with the tokens and dollars of `usage`."""
        return self._replace(**{name: getattr(usage, name) for name in _SUMMED})

    @classmethod
    def sum(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(sum_known, zip(*parts, strict=True)))  # type: ignore[arg-type]

    @classmethod
    def of(cls, events: Iterable[Event]) -> Self:
        events = list(events)
        counted = [event for event in events if not event.flags & Flag.UNCOUNTED]
        models = [event for event in counted if event.kind is Kind.MODEL]
        tools = [event for event in counted if event.is_tool_call]
        usages = [event.usage for event in events if event.usage]
        unmetered = sum(event.usage is None for event in models)
        spent = dict(zip(_SUMMED, map(sum_known, zip(*usages, strict=True)), strict=False))
        return cls(
            steps=len({event.step for event in events if event.step}),
            model_calls=len(models),
            tool_calls=len(tools),
            failed_calls=sum(event.status is Status.FAILED for event in tools),
            errors=sum(event.status is Status.FAILED and event.kind in (Kind.ERROR, Kind.MODEL) for event in events),
            retries=sum(1 for event in events if event.flags & Flag.RETRY),
            compactions=sum(event.kind is Kind.COMPACTION for event in events),
            **spent,  # type: ignore[arg-type]
            unpriced_calls=unmetered + sum(usage.cost is None and usage.estimate is None for usage in usages),
            unmetered_calls=unmetered,
            model_ms=sum_known(event.duration for event in models),
            tool_ms=sum_known(event.duration for event in tools),
            low_estimates=sum(1 for event in events if event.flags & Flag.ESTIMATE_LOW),
        )


def sum_known(values: Iterable[float | None]) -> float | None:
    """The sum of the values that are not None, or None if all are. It does not depend on their order."""
    known = [value for value in values if value is not None]
    total = sum(known) if known else None
    return math.fsum(known) if isinstance(total, float) and math.isfinite(total) else total
