"""Looks up a model's list prices. The build writes the table; see `packaging/price_table.py`."""

import json
import operator
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple, TypedDict

from runtree.analysis.model_names import readings

Rule = list[list[tuple[str, str]]]  # alternatives, each a list of tests that must all pass
Prices = list[tuple[list[int], list[list[Any]]]]  # rows of `Rates` for each period; a later one overrides an earlier


class Rates(NamedTuple):
    """Dollars for a million tokens of each kind."""

    above: int  # the prompt size above which these apply
    input: float
    output: float
    cache_read: float
    cache_write: float
    requests: float  # for a thousand
    cache_write_1h: float | None = None


class Listing(NamedTuple):
    rule: Rule
    standard: Prices
    tiers: Mapping[str, Prices] = {}


class Provider(TypedDict):
    names: Rule
    serves: Rule
    fallbacks: list[str]
    models: list[list[Any]]  # each a `Listing`


DAY = 86_400_000
# Their names for a model ("meta-llama/…", "us.anthropic.…") are met with no provider in front.
RESELLERS = {"openrouter": "/", "aws": "."}

_written = files("runtree.analysis").joinpath("prices.json").read_bytes()
TABLE_DIGEST = f"{zlib.crc32(_written):08x}"
_table = json.loads(_written)
del _written  # or it would be in the snapshot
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


@lru_cache(maxsize=1024)
def look_up(model: str) -> tuple[Listing | None, str | None]:
    """A model's listing, and the tier that its name asks for, as "claude-opus-4-8-fast" does."""
    found, found_tier = None, None
    for spellings, tier in readings(model):
        listing = next(filter(None, map(_listing, spellings)), None)
        # A rule for the start of a name also matches it with a tier at its end. "grok-4-fast" has a listing of its own.
        if found is None or listing == found:
            found, found_tier = listing, tier
    return found, found_tier


def rates_at(prices: Prices, at: float | None, prompt_size: int) -> Rates | None:
    """The rates for a prompt of this size at this time, or None where the model is not priced by tokens.

    With no time, they are those of the table's date.
    """
    rows = _rows_at(prices, _TABLE_TIME if at is None else at)
    return next((Rates(*row) for row in rows if prompt_size > row[0]), None)


def _rows_at(prices: Prices, at: float) -> list[list[Any]]:
    for period, rows in reversed(prices):
        match period:
            case []:
                return rows
            case [start] if at >= start:
                return rows
            case [start, end] if (at - start) % DAY < (end - start) % DAY:
                return rows
    return prices[0][1]


def _listing(spelling: str) -> Listing | None:
    for provider, name in _candidates(spelling):
        for seller in (provider, *(_PROVIDERS[each] for each in provider["fallbacks"])):
            for listed in seller["models"]:
                if _matches(listed[0], name):
                    return Listing(*listed)
    return None


def _candidates(name: str) -> Iterator[tuple[Provider, str]]:
    """The providers that may have served a model: the one named before a slash, its maker, and then a reseller."""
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
