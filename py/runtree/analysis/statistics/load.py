"""What the context held and what that cost, reduced to what a page can show."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from heapq import nlargest
from typing import NamedTuple

from runtree.analysis.family import Family, Place
from runtree.analysis.statistics.carrying import Carried, carried
from runtree.analysis.statistics.filling import ContextOrigin, fillings
from runtree.analysis.succession import Broken, break_at, chained_calls
from runtree.model import Flag
from runtree.model.totals import sum_known

MOST_ITEMS = 10

_MEASURES: tuple[Callable[[Carried], float], ...] = (
    lambda each: each.dollars or 0,
    lambda each: each.tokens_read,
    lambda each: each.item.tokens,
)


class Burden(NamedTuple):
    """The tokens and the cost of several items of the context together."""

    tokens: float
    tokens_read: float
    dollars: float | None
    is_cost_short: bool


@dataclass
class Load:
    shares: dict[Place, list[int]] = field(default_factory=dict)  # of the calls asked for, by origin
    by_origin: dict[ContextOrigin, Burden] = field(default_factory=dict)
    by_tool: dict[str, Burden] = field(default_factory=dict)
    costliest: list[Carried] = field(default_factory=list)  # those that lead by cost, by tokens read or by size
    breaks: list[Broken] = field(default_factory=list)


def load_of(family: Family, charted: Collection[Place]) -> Load:
    filled = fillings(chained_calls(family))
    items = carried(filled)
    by_origin: dict[ContextOrigin, list[Carried]] = defaultdict(list)
    by_tool: dict[str, list[Carried]] = defaultdict(list)
    for each in items:
        origin, run, event, _ = each.item
        by_origin[origin].append(each)
        if event.is_tool_call and run.key in family.by_key and not event.flags & Flag.INHERITED:
            by_tool[event.name].append(each)
    leading = {id(each): each for measure in _MEASURES for each in nlargest(MOST_ITEMS, items, key=measure)}
    places = ((Place(each.call.run.key, each.call.event.id), each) for each in filled)
    return Load(
        shares={place: each.shares for place, each in places if place in charted},
        by_origin={origin: _burden(by_origin[origin]) for origin in sorted(by_origin)},
        by_tool={tool: _burden(group) for tool, group in by_tool.items()},
        costliest=list(leading.values()),
        breaks=[broken for each in filled if (broken := break_at(each.call))],
    )


def _burden(group: list[Carried]) -> Burden:
    return Burden(
        sum(each.item.tokens for each in group),
        sum(each.tokens_read for each in group),
        sum_known(each.dollars for each in group),
        any(each.is_cost_short for each in group),
    )
