"""What one span used, read by the tables in `counts`."""

import re
from collections.abc import Iterable, Sequence

from runtree.formats.otlp import counts
from runtree.formats.otlp.counts import Counts
from runtree.formats.otlp.fields import Json, first
from runtree.formats.outline import one_line
from runtree.formats.usage import uncached
from runtree.formats.values import as_count, as_number, as_text, parsed
from runtree.model import Usage
from runtree.model.event import STANDARD_TIERS

_COUNT_NAMES = frozenset(
    name for each in counts.IN_ATTRIBUTES for name in each.input + each.output + each.cache_read + each.cache_write
)
_COST_NAMES = frozenset(name for group in counts.COSTS for name in group)
_TELLING_NAMES = _COUNT_NAMES | _COST_NAMES | {*counts.NESTED, *counts.OBJECTS, *counts.RESPONSES}
_PYTHON_WORD = re.compile(r"\b(None|True|False)\b")
_JSON_WORDS = {"None": "null", "True": "true", "False": "false"}


def usage_of(attributes: Json, may_be_call: bool) -> Usage | None:
    """A span's usage, from its attributes' own counts.

    A usage object beside them wins if they say nothing of the cache.
    """
    if _TELLING_NAMES.isdisjoint(attributes) or _is_echo(attributes):
        return None
    values = _with_nested(attributes)
    usage = _tokens(values, counts.IN_ATTRIBUTES)
    held = _held_object(attributes, may_be_call)
    if held and (usage is None or not (usage.cache_read or usage.cache_write)):
        usage = _tokens(held, counts.IN_OBJECTS) or usage
    cost = _cost(values, counts.COSTS)
    if cost is None:
        cost = _cost(held, counts.COSTS_IN_OBJECTS)
    if usage is None:
        return None if cost is None else Usage(cost=cost)
    return usage._replace(cost=cost, tier=_tier(values | held))


def unread_usage(attributes: Json, usage: Usage | None, is_call: bool) -> list[str]:
    """The attributes which hold usage that `usage` lacks."""
    names = [name for name in _COUNT_NAMES & attributes.keys() if as_count(attributes[name]) is None]
    names += [
        name for name in counts.NESTED + counts.OBJECTS if attributes.get(name) and _object(attributes[name]) is None
    ]
    if names or not is_call:
        return names
    if usage is None or usage.tokens is None:
        return [name for name in attributes if counts.LOOKS_LIKE_USAGE.match(name) and attributes[name]][:1]
    if usage.cache_read or usage.cache_write:
        return []
    values = _with_nested(attributes) | _held_object(attributes, may_be_call=False)
    cached = (name for name in values if "cache" in name and counts.LOOKS_LIKE_USAGE.match(name))
    return [name for name in cached if as_count(values[name]) and "miss" not in name][:1]


def _is_echo(attributes: Json) -> bool:
    name, kinds = counts.ECHOING_KINDS
    response = attributes.get(name) in kinds and as_text(first(attributes, counts.RESPONSES))
    return bool(response and counts.ECHOED_MESSAGE.search(response))


def _tokens(values: Json, dialects: Iterable[Counts]) -> Usage | None:
    for names in dialects:
        given, output = _count(values, names.input), _count(values, names.output)
        if (given is None and output is None) or (names.only_with and first(values, names.only_with) is None):
            continue
        given, output = _plus(given, values, names.further_input), _plus(output, values, names.further_output)
        read, (written, long_written) = _count(values, names.cache_read), _cache_writes(values, names)
        cached = (read or 0) + (written or 0)
        whole = (_count(values, names.total) or 0) - (output or 0)
        if given is not None and names.total and cached and whole >= max(given, cached):
            given = whole - cached
        elif given is not None and names.input_includes_cache:
            given = uncached(given, read, written)
        return Usage(given, output, read, written, cache_write_1h=long_written)
    return None


def _cache_writes(values: Json, names: Counts) -> tuple[int | None, int | None]:
    """All the cache writes, and those kept for an hour. LangChain gives a sum of zero where it gives the parts."""
    parts = [name for name in values if name.endswith((counts.SHORT_WRITES, counts.LONG_WRITES))]
    short, long = (
        _count(values, [name for name in parts if name.endswith(ending)])
        for ending in (counts.SHORT_WRITES, counts.LONG_WRITES)
    )
    written = _count(values, names.cache_write)
    return (written or (short or 0) + (long or 0) if parts else written), long


def _count(values: Json, names: Iterable[str]) -> int | None:
    found = [count for name in names if name in values and (count := as_count(values[name])) is not None]
    return next(filter(None, found), 0) if found else None


def _plus(count: int | None, values: Json, further: re.Pattern[str] | None) -> int | None:
    more = sum(as_count(values[name]) or 0 for name in values if further.fullmatch(name)) if further else 0
    return (count or 0) + more if more else count


def _cost(values: Json, groups: Sequence[Sequence[str]]) -> float | None:
    for group in groups:
        names = [name for name in values if name.startswith(group[0])] if group[0].endswith(".") else group
        parts = [part for name in names if name in values and (part := as_number(values[name])) is not None]
        if parts and min(parts) >= 0:
            return sum(parts)
    return None


def _tier(values: Json) -> str | None:
    if values.get("speed") == "fast":
        return "fast"
    named = (
        found[1]
        for name in values
        if name.endswith(("priority", "flex")) and (found := counts.TIER_IN_NAME.search(name))
    )
    tier = one_line(as_text(first(values, counts.TIER))) or next(named, "")
    return None if tier in STANDARD_TIERS else tier


def _with_nested(attributes: Json) -> Json:
    for name in counts.NESTED:
        if name in attributes:
            attributes = attributes | _flattened(_object(attributes[name]) or {}, f"{name}.")
    return attributes


def _held_object(attributes: Json, may_be_call: bool) -> Json:
    """The usage object that a span holds, flattened.

    Only a call's response is searched: a chain's output holds the messages of many calls.
    """
    held = _object(first(attributes, counts.OBJECTS))
    response = as_text(first(attributes, counts.RESPONSES)) if may_be_call and not held else ""
    if any(field in response for field in counts.RESPONSE_FIELDS):
        held = _usage_within(parsed(response))
    return _flattened(held) if held else {}


def _usage_within(response: object) -> Json | None:
    waiting = [response]
    for item in waiting:
        if isinstance(item, dict):
            if isinstance(found := first(item, counts.RESPONSE_FIELDS), dict):
                return found
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item
    return None


def _object(value: object) -> Json | None:
    """Read an object, its JSON, or a dict of numbers and plain words as Python prints it."""
    found = parsed(value)
    if isinstance(found, str):
        found = parsed(_PYTHON_WORD.sub(lambda word: _JSON_WORDS[word[0]], found.replace("'", '"')))
    return found if isinstance(found, dict) else None


def _flattened(fields: Json, prefix: str = "") -> Json:
    flat, waiting = {}, [(prefix, fields)]
    for path, branch in waiting:
        for name, value in branch.items():
            if isinstance(value, dict):
                waiting.append((f"{path}{name}.", value))
            else:
                flat[path + name] = value
    return flat
