"""What a model call would cost at list prices. The build writes the table; see `packaging/price_table.py`."""

import json
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from importlib.resources import files
from typing import TypedDict

from runtree.model import Event, Flag, Kind, Run, Totals, Usage
from runtree.model.totals import sum_known

Rule = list[list[tuple[str, str]]]  # alternatives, each a list of tests that must all pass
# A prompt size above which it applies; dollars for a million input, output, cache read and cache write tokens; and
# dollars for a thousand requests.
Tier = tuple[int, float, float, float, float, float]
Prices = list[tuple[list[int], list[Tier]]]  # with the period of each; a later one overrides an earlier


class Provider(TypedDict):
    names: Rule
    serves: Rule
    fallbacks: list[str]
    models: list[tuple[Rule, Prices]]


DAY = 86_400_000
# Their names for a model ("meta-llama/…", "us.anthropic.…") are met with no provider in front.
RESELLERS = {"openrouter": "/", "aws": "."}

_table = json.loads(files("runtree.analysis").joinpath("prices.json").read_bytes())
PRICES_DATE: str = _table["date"]
_TABLE_TIME = datetime.fromisoformat(PRICES_DATE).replace(tzinfo=UTC).timestamp() * 1000
_PROVIDERS: dict[str, Provider] = _table["providers"]
_TESTS: dict[str, Callable[[str, str], object]] = {
    "equals": operator.eq,
    "contains": operator.contains,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "regex": lambda name, pattern: re.search(pattern, name),
}


def add_estimates(run: Run, events: Sequence[Event]) -> None:
    """Price, in place, whatever has tokens and no recorded cost."""
    for event in events:
        if (usage := event.usage) and usage.cost is None and usage.estimate is None:
            model = event.name if event.kind is Kind.MODEL and event.name else run.model
            if (dollars := estimate(model, usage, event.started_at or run.started_at)) is not None:
                event.usage, run.prices_date = usage._replace(estimate=dollars), PRICES_DATE
    if run.totals_stated and run.totals.estimate is None and (run.totals.cost is None or run.totals.unpriced_calls):
        _estimate_stated(run, Totals.of(event for event in events if not event.flags & Flag.COPIED))


def estimate(model: str, usage: Usage, at: float | None) -> float | None:
    """US dollars, or None for an unknown model or unknown usage. A call with no time is priced on the table's date."""
    prices = _prices_of(model)
    if not prices or usage.tokens is None:
        return None
    context = usage.context or 0
    for above, fresh, output, cache_read, cache_write, requests in _tiers_at(prices, at):
        if context > above:
            per_million = (
                (usage.input or 0) * fresh
                + (usage.output or 0) * output
                + (usage.cache_read or 0) * cache_read
                + (usage.cache_write or 0) * cache_write
            )
            return per_million / 1e6 + requests / 1e3
    return None


def _estimate_stated(run: Run, listed: Totals) -> None:
    """Tokens that the source states beyond those of the `listed` calls are shared evenly among the other calls.

    Priced as one call, a long run would reach a tier that none of its prompts did.
    """
    stated = run.totals
    if stated.cost != listed.cost:  # nothing says which calls that cost covers
        return
    others = max(stated.model_calls - listed.model_calls + listed.unmetered_calls, 0)
    rest = [max((whole or 0) - (part or 0), 0) for whole, part in zip(stated.usage[:4], listed.usage[:4], strict=True)]
    dollars = None
    if any(rest):
        others = max(others, 1)
        fresh, output, cache_read, cache_write = (round(count / others) for count in rest)
        if (each := estimate(run.model, Usage(fresh, output, cache_read, cache_write), run.started_at)) is not None:
            dollars, others = each * others, 0
    if (total := sum_known((listed.estimate, dollars))) is not None:
        unpriced = listed.unpriced_calls - listed.unmetered_calls + others
        run.totals, run.prices_date = stated._replace(estimate=total, unpriced_calls=unpriced), PRICES_DATE


def _tiers_at(prices: Prices, at: float | None) -> list[Tier]:
    at = _TABLE_TIME if at is None else at
    for period, tiers in reversed(prices):
        match period:
            case []:
                return tiers
            case [start] if at >= start:
                return tiers
            case [start, end] if (at - start) % DAY < (end - start) % DAY:
                return tiers
    return prices[0][1]


@lru_cache(maxsize=1024)
def _prices_of(model: str) -> Prices | None:
    for provider, name in _candidates(model.strip().lower()):
        sellers = [provider, *(_PROVIDERS[each] for each in provider["fallbacks"])]
        dashed = re.sub(r"-(20\d\d)(\d\d)(\d\d)(?=[-:]|$)", r"-\1-\2-\3", name)
        for spelling in dict.fromkeys((name, dashed)):
            for seller in sellers:
                for rule, prices in seller["models"]:
                    if _matches(rule, spelling):
                        return prices
    return None


def _candidates(name: str) -> Iterator[tuple[Provider, str]]:
    """Who may have served it: the provider named before a slash, the model's maker, then a reseller."""
    prefix, _, rest = name.partition("/")
    if rest and (named := _PROVIDERS.get(prefix) or _first(lambda provider: _matches(provider["names"], prefix))):
        yield named, rest
    if maker := _first(lambda provider: _matches(provider["serves"], name)):
        yield maker, name
    for reseller, sign in RESELLERS.items():
        if sign in name:
            yield _PROVIDERS[reseller], name


def _first(fits: Callable[[Provider], bool]) -> Provider | None:
    return next(filter(fits, _PROVIDERS.values()), None)


def _matches(rule: Rule, name: str) -> bool:
    return any(all(_TESTS[test](name, text) for test, text in tests) for tests in rule)
