"""Typed values out of JSON that may hold anything. What does not fit is unknown."""

import json
import math
import reprlib
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import Any

from runtree.formats.limits import NESTING, nests_too_deep
from runtree.model.quick_json import loads

# The year 9999 is the last that can be shown, and no real count is anywhere near 2**53.
LATEST_MS = 253_402_000_000_000
LARGEST_COUNT = 2**53
# Ten digits are the years 2001 to 2286 in seconds, but only early 1970 in milliseconds.
FIRST_SECONDS = 10**9

_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_id(value: object) -> str | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    return str(value).strip() or None


def as_number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_count(value: object) -> int | None:
    number = value if type(value) is int else as_number(value)
    return int(number) if number is not None and 0 <= number < LARGEST_COUNT else None


def as_time(value: object) -> float | None:
    """Unix milliseconds, from the same, from Unix seconds or from ISO 8601. A time with no zone is UTC."""
    # Numbers go first, because some of them also spell a compact date.
    if isinstance(value, str) and not (len(value) > 8 and value[:9].isdigit()):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            time = as_number(value)
        else:
            exact = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000
            # Rounding to decimals is slow, and most sources write whole milliseconds.
            time = round(exact, 3) if moment.microsecond % 1000 else float(round(exact))
    elif (time := as_number(value)) and FIRST_SECONDS <= time < 10 * FIRST_SECONDS:
        time *= 1000
    return time if time is not None and 0 < time < LATEST_MS else None


def unreadable(fields: dict[str, Any], numbers: Iterable[str] = (), times: Iterable[str] = ()) -> list[str]:
    """A line for each of the named fields that is present, but would be read as unknown."""
    return [
        f"{name} is not a {meaning}: {reprlib.repr(fields[name])}"
        for names, convert, meaning in ((times, as_time, "time"), (numbers, as_count, "number of 0 or more"))
        for name in names
        if fields.get(name) and convert(fields[name]) is None
    ]


def faulty_counts(usage: dict[str, Any], names: Iterable[str], needed: Collection[str]) -> list[str]:
    """The names whose value is no count. The `needed` must be there if any is, or a part would pass for the whole."""
    counts = {name: as_count(usage.get(name)) for name in names}
    is_metered = any(count is not None for count in counts.values())
    return [
        name
        for name, count in counts.items()
        if count is None and (usage.get(name) is not None or (is_metered and name in needed))
    ]


def parsed(text: object) -> Any:
    """The value of JSON that is held in a string, or else the string as it is."""
    if not isinstance(text, str):
        return text
    if len(text) > NESTING and text.lstrip().startswith(("{", "[")) and nests_too_deep(text.encode(errors="replace")):
        return text
    try:
        return loads(text)
    except ValueError:
        return text


def as_record(value: object) -> bytes:
    """A JSON value as a record, for a source that is not written in lines. Escapes keep lone surrogates whole."""
    return _compact(value).encode()
