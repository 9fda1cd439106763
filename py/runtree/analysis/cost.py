"""What a model call would cost at list prices."""

from collections.abc import Sequence
from typing import NamedTuple

from runtree.analysis.prices import DAY, PRICES_DATE, RESELLERS, Provider, look_up, rates_at
from runtree.model import Event, Flag, Kind, Run, Totals, Usage
from runtree.model.event import STANDARD_TIERS
from runtree.model.totals import sum_known

__all__ = [
    "DAY",
    "PRICES_DATE",
    "PRICING_VERSION",
    "RESELLERS",
    "Provider",
    "Quote",
    "add_estimates",
    "estimate",
    "quote",
]

# Raise it when the same table gives other estimates, so that stored runs are priced again.
PRICING_VERSION = 2

_DISCOUNT_TIERS = ("batch", "flex")


class Quote(NamedTuple):
    dollars: float
    is_low: bool  # a dearer rate applies to it, which the table lacks
    is_high: bool  # a discount applies to it, which the table lacks


def add_estimates(run: Run, events: Sequence[Event]) -> None:
    """Price, in place, whatever has tokens and no recorded cost."""
    has_sum = any(event.flags & Flag.SUMMED for event in events)
    for event in events:
        if (usage := event.usage) and usage.cost is None and usage.estimate is None:
            is_sum = bool(event.flags & Flag.SUMMED)
            model = event.name if (event.kind is Kind.MODEL or is_sum) and event.name else run.model
            event.flags &= ~(Flag.ESTIMATE_LOW | Flag.ESTIMATE_HIGH)  # an export carries those of its own table
            if quoted := quote(model, usage, event.started_at or run.started_at, is_sum):
                event.usage, run.prices_date = usage._replace(estimate=quoted.dollars), PRICES_DATE
                is_low = quoted.is_low or (usage.context is None and not has_sum)  # only its output is priced
                event.flags |= Flag.ESTIMATE_LOW * is_low | Flag.ESTIMATE_HIGH * quoted.is_high
    if run.totals_stated and run.totals.estimate is None and (run.totals.cost is None or run.totals.unpriced_calls):
        _estimate_stated(run, Totals.of(event for event in events if not event.flags & Flag.COPIED))


def estimate(model: str, usage: Usage, at: float | None) -> float | None:
    """A call's cost in US dollars at list prices, or None for an unknown model or unknown usage.

    A call with no time is priced on the table's date.
    """
    quoted = quote(model, usage, at)
    return quoted.dollars if quoted else None


def quote(model: str, usage: Usage, at: float | None, is_sum: bool = False) -> Quote | None:
    """A call's estimated cost, and whether that is too low or too high.

    The standard rate stands in for one that the table lacks.

    The sum of several calls is no long prompt, so it is not priced as one.
    """
    listing, named_tier = look_up(model)
    if listing is None or usage.tokens is None:
        return None
    tier = (usage.tier or "").lower()
    if tier in STANDARD_TIERS:
        tier = named_tier or ""
    rates = rates_at(listing.tiers.get(tier, listing.standard), at, 0 if is_sum else usage.context or 0)
    if rates is None:
        return None

    written = usage.cache_write or 0
    for_an_hour = min(usage.cache_write_1h or 0, written)
    per_million = (
        (usage.input or 0) * rates.input
        + (usage.output or 0) * rates.output
        + (usage.cache_read or 0) * rates.cache_read
        + (written - for_an_hour) * rates.cache_write
        + for_an_hour * (rates.cache_write_1h or rates.cache_write)
    )
    lacks_tier = bool(tier) and tier not in listing.tiers
    lacks_hour = bool(for_an_hour) and rates.cache_write_1h is None
    is_high = lacks_tier and tier in _DISCOUNT_TIERS
    return Quote(per_million / 1e6 + rates.requests / 1e3, (lacks_tier or lacks_hour) and not is_high, is_high)


def _estimate_stated(run: Run, listed: Totals) -> None:
    """Price a run's stated totals. Tokens beyond those of the `listed` calls are shared evenly among the other calls.

    Priced as one call, a long run would reach a tier that none of its prompts did.
    """
    stated = run.totals
    if stated.cost != listed.cost:  # nothing says which calls that cost covers
        return
    others = max(stated.model_calls - listed.model_calls + listed.unmetered_calls, 0)
    rest = [max((whole or 0) - (part or 0), 0) for whole, part in zip(stated.usage[:4], listed.usage[:4], strict=True)]
    dollars, low = None, listed.low_estimates
    if any(rest):
        others = max(others, 1)
        fresh, output, cache_read, cache_write = (round(count / others) for count in rest)
        if each := quote(run.model, Usage(fresh, output, cache_read, cache_write), run.started_at):
            dollars, low, others = each.dollars * others, low + each.is_low * others, 0
    if (total := sum_known((listed.estimate, dollars))) is not None:
        unpriced = listed.unpriced_calls - listed.unmetered_calls + others
        run.totals = stated._replace(estimate=total, unpriced_calls=unpriced, low_estimates=low)
        run.prices_date = PRICES_DATE
