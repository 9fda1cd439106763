"""Calls grouped by model and by tool, and the few that stand out."""

from collections import defaultdict
from collections.abc import Callable
from heapq import nlargest
from typing import NamedTuple

from runtree.analysis.statistics.calls import Call, Calls
from runtree.model import Event, Kind, Status, Totals, Usage
from runtree.model.totals import sum_known


class ModelShare(NamedTuple):
    model: str
    totals: Totals
    largest: Call


class ToolShare(NamedTuple):
    tool: str
    calls: int
    failed: int
    size: float | None  # characters returned: what the tool added to the context
    duration: float | None
    largest: Call
    first_failed: Call | None = None


def by_model(calls: Calls) -> list[ModelShare]:
    """The calls grouped by model, most tokens first."""
    groups: dict[str, list[Call]] = defaultdict(list)
    for call in calls.models + calls.other_usage:
        groups[(call.event.kind is Kind.MODEL and call.event.name) or call.run.model].append(call)
    shares = []
    for model, group in groups.items():
        largest = max(group, key=lambda call: (call.event.usage and call.event.usage.tokens) or 0)
        shares.append(ModelShare(model, Totals.of(call.event for call in group), largest))
    return sorted(shares, key=lambda share: (-(share.totals.tokens or 0), -share.totals.model_calls))


def by_tool(calls: Calls) -> list[ToolShare]:
    """The calls grouped by tool, most text returned first."""
    groups: dict[str, list[Call]] = defaultdict(list)
    for call in calls.tools:
        groups[call.event.name].append(call)
    shares = [
        ToolShare(
            tool,
            calls=len(group),
            failed=[call.event.status for call in group].count(Status.FAILED),
            size=sum_known([call.event.size for call in group]),
            duration=sum_known([call.event.duration for call in group]),
            largest=max(group, key=lambda call: call.event.size or 0),
            first_failed=next((call for call in group if call.event.status is Status.FAILED), None),
        )
        for tool, group in groups.items()
    ]
    return sorted(shares, key=lambda share: (-(share.size or 0), -share.calls))


def slowest(calls: Calls, count: int) -> list[Call]:
    return _top(calls.models + calls.working_tools, count, lambda event: event.duration)


def largest_results(calls: Calls, count: int) -> list[Call]:
    return _top(calls.tools, count, lambda event: event.size)


def cache_misses(calls: Calls, count: int) -> list[Call]:
    """The calls with the most input that the cache did not serve, of those that report on the cache."""
    return _top(calls.models, count, lambda event: event.usage and missed(event.usage))


def missed(usage: Usage) -> int | None:
    return None if usage.cache_read is None else (usage.input or 0) + (usage.cache_write or 0)


def _top(calls: list[Call], count: int, measure: Callable[[Event], float | None]) -> list[Call]:
    return [call for call in nlargest(count, calls, key=lambda call: measure(call.event) or 0) if measure(call.event)]
