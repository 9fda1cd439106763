"""Turns the prices bundled with `genai-prices` into the table that `analysis/cost.py` reads.

That package needs pydantic, which is too heavy for the extension, so it is used at build time only.
"""

import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from itertools import product
from pathlib import Path

import genai_prices
from genai_prices import types
from genai_prices.data import providers

# The package does not date its data. This is the day on which each release was taken as the newest one.
DATES = {"0.4.0": "2026-12-25"}


def write(path: Path) -> None:
    """The same release always gives the same bytes."""
    if genai_prices.__version__ not in DATES:
        raise LookupError(f"genai-prices {genai_prices.__version__} has no date in {__file__}; add one to DATES")
    table = {"date": DATES[genai_prices.__version__], "providers": {each.id: _provider(each) for each in providers}}
    path.write_text(json.dumps(table, separators=(",", ":")), encoding="utf-8")


def _provider(provider: types.Provider) -> dict[str, object]:
    return {
        "names": _alternatives(provider.provider_match),
        "serves": _alternatives(provider.model_match),
        "fallbacks": provider.fallback_model_providers or [],
        "models": [[_alternatives(model.match), _prices(model)] for model in provider.models],
    }


def _alternatives(clause: types.MatchLogic | None) -> list[list[tuple[str, str]]]:
    """Flatten a rule: a name matches when it passes every test of one alternative."""
    if clause is None:
        return []
    if isinstance(clause, types.ClauseOr):
        return [tests for part in clause.or_ for tests in _alternatives(part)]
    if isinstance(clause, types.ClauseAnd):
        return [[test for tests in choice for test in tests] for choice in product(*map(_alternatives, clause.and_))]
    [(test, text)] = vars(clause).items()
    return [[(test, text if test == "regex" else text.lower())]]


def _prices(model: types.ModelInfo) -> list[object]:
    prices = model.prices if isinstance(model.prices, list) else [types.ConditionalPrice(prices=model.prices)]
    return [[_period(price.constraint), _rates(price.prices)] for price in prices]


def _period(constraint: types.StartDateConstraint | types.TimeOfDateConstraint | None) -> list[int]:
    """Empty for always, [from] for a date, and [from, until] for a part of each day, in milliseconds."""
    if constraint is None:
        return []
    if isinstance(constraint, types.StartDateConstraint):
        return [_milliseconds(constraint.start_date, time())]
    return [_milliseconds(date(1970, 1, 1), clock) for clock in (constraint.start_time, constraint.end_time)]


def _milliseconds(day: date, clock: time) -> int:
    return int(datetime.combine(day, clock, clock.tzinfo or UTC).timestamp() * 1000)


def _rates(price: types.ModelPrice) -> list[list[float]]:
    """One row for each tier, highest first. No rows where the model is priced by something other than tokens."""
    if price.input_mtok is None and price.output_mtok is None and any(vars(price).values()):
        return []
    cached = [price.input_mtok if rate is None else rate for rate in (price.cache_read_mtok, price.cache_write_mtok)]
    rates = [price.input_mtok, price.output_mtok, *cached, price.requests_kcount]
    starts = {tier.start for rate in rates if isinstance(rate, types.TieredPrices) for tier in rate.tiers}
    return [[start, *(_rate_above(start, rate) for rate in rates)] for start in sorted({-1, *starts}, reverse=True)]


def _rate_above(start: int, rate: Decimal | types.TieredPrices | None) -> float:
    if isinstance(rate, types.TieredPrices):
        rate = next((tier.price for tier in reversed(rate.tiers) if tier.start <= start), rate.base)
    return float(rate or 0)
