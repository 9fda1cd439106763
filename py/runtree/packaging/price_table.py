"""Turns the prices bundled with `genai-prices` into the table that `analysis/prices.py` reads.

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

from runtree.model.event import STANDARD_TIERS

# The package does not date its data. This is the day on which each release was taken as the newest one.
DATES = {"0.4.0": "2026-12-25"}

# Rates that the package lacks, as read on 2026-12-26. Its own always come first.
# Claude's one-hour cache writes, times the input rate: https://platform.claude.com/docs/en/about-claude/pricing
CLAUDE_HOUR_FACTOR = 2
# Times every standard rate: https://openrouter.ai/anthropic/claude-opus-4.6-fast, and the package's own OpenRouter
# listings of both models' fast modes.
TIER_FACTORS = {
    ("anthropic", "claude-opus-4-6"): {"fast": 6},
    ("anthropic", "claude-opus-4-7"): {"fast": 6},
}

# The package's words for what we call a tier. Its other variants go by things that no trace records.
_TIER_KEYS = ("speed", "service_tier", "processing")

Rows = list[list[float]]  # of `Rates`, for the largest prompts first
Prices = list[tuple[list[int], Rows]]


def write(path: Path) -> None:
    """Write the table. The same release always gives the same bytes."""
    if genai_prices.__version__ not in DATES:
        raise LookupError(f"genai-prices {genai_prices.__version__} has no date in {__file__}; add one to DATES")
    table = {"date": DATES[genai_prices.__version__], "providers": {each.id: _provider(each) for each in providers}}
    path.write_text(json.dumps(table, separators=(",", ":")), encoding="utf-8")


def _provider(provider: types.Provider) -> dict[str, object]:
    return {
        "names": _alternatives(provider.provider_match),
        "serves": _alternatives(provider.model_match),
        "fallbacks": provider.fallback_model_providers or [],
        "models": [_listing(provider, model) for model in provider.models],
    }


def _listing(provider: types.Provider, model: types.ModelInfo) -> list[object]:
    standard = [(_period(price.constraint), _rates(model, price.prices)) for price in _standard_prices(model)]
    tiers = {
        tier: [
            (period, [[above, *(rate * factor for rate in rates)] for above, *rates in rows])
            for period, rows in standard
        ]
        for tier, factor in TIER_FACTORS.get((provider.id, model.id), {}).items()
    }
    for variant in model.price_variants or ():
        [(key, tier), *others] = variant.when.items()
        if key in _TIER_KEYS and not others and tier not in STANDARD_TIERS:
            tiers[tier] = _tier_prices(model, variant.when)
    return [_alternatives(model.match), standard, *([tiers] if tiers else [])]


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


def _standard_prices(model: types.ModelInfo) -> list[types.ConditionalPrice]:
    return model.prices if isinstance(model.prices, list) else [types.ConditionalPrice(prices=model.prices)]


def _tier_prices(model: types.ModelInfo, when: dict[str, str]) -> Prices:
    """The package dates a tier from the day on which it checked the rates, though the tier is older.

    Before that day, each rate is taken to have been the same multiple of the standard one.
    """

    def rates_from(start: int, context: dict[str, str] | None = None) -> Rows:
        return _rates(model, model.get_prices(datetime.fromtimestamp(start / 1000, UTC), context))

    checks = [_start(variant.constraint) for variant in model.price_variants or () if variant.when == when]
    first = min(checks)
    prices = []
    for start in sorted({0, *checks, *(_start(price.constraint) for price in _standard_prices(model))}):
        rows = rates_from(max(start, first), when)
        if start < first:
            rows = _in_proportion(rows, rates_from(start), rates_from(first))
        prices.append(([start], rows))
    return prices


def _in_proportion(tier: Rows, standard_then: Rows, standard_now: Rows) -> Rows:
    """What `tier` was when the standard rates were `standard_then`."""
    tables = tier, standard_then, standard_now
    rows = []
    for above in sorted({row[0] for table in tables for row in table}, reverse=True):
        columns = zip(*(next((row[1:] for row in table if row[0] <= above), []) for table in tables), strict=False)
        if rates := [round(rate * then / now, 9) if now else rate for rate, then, now in columns]:
            rows.append([above, *rates])
    return rows


def _start(constraint: types.StartDateConstraint | types.TimeOfDateConstraint | None) -> int:
    [start] = _period(constraint) or [0]  # fails the build if a model ever has both tiers and off-peak hours
    return start


def _period(constraint: types.StartDateConstraint | types.TimeOfDateConstraint | None) -> list[int]:
    """Empty for always, [from] for a date, and [from, until] for a part of each day, in milliseconds."""
    if constraint is None:
        return []
    if isinstance(constraint, types.StartDateConstraint):
        return [_milliseconds(constraint.start_date, time())]
    return [_milliseconds(date(1970, 1, 1), clock) for clock in (constraint.start_time, constraint.end_time)]


def _milliseconds(day: date, clock: time) -> int:
    return int(datetime.combine(day, clock, clock.tzinfo or UTC).timestamp() * 1000)


def _rates(model: types.ModelInfo, price: types.ModelPrice) -> Rows:
    """A price as rows of rates. There are none where the model is priced by something other than tokens."""
    if price.input_mtok is None and price.output_mtok is None and any(vars(price).values()):
        return []
    cached = [price.input_mtok if rate is None else rate for rate in (price.cache_read_mtok, price.cache_write_mtok)]
    rates = [price.input_mtok, price.output_mtok, *cached, price.requests_kcount]
    if price.cache_write_1h_mtok is not None:
        rates.append(price.cache_write_1h_mtok)
    starts = {tier.start for rate in rates if isinstance(rate, types.TieredPrices) for tier in rate.tiers}
    rows = [[start, *(_rate_above(start, rate) for rate in rates)] for start in sorted({-1, *starts}, reverse=True)]
    if "claude" in model.id and price.cache_write_mtok and price.cache_write_1h_mtok is None:
        return [[*row, row[1] * CLAUDE_HOUR_FACTOR] for row in rows]
    return rows


def _rate_above(start: int, rate: Decimal | types.TieredPrices | None) -> float:
    if isinstance(rate, types.TieredPrices):
        rate = next((tier.price for tier in reversed(rate.tiers) if tier.start <= start), rate.base)
    return float(rate or 0)
