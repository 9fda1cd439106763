"""Numbers, money, durations and dates as people read them. Unknown is a dash, never a zero."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from runtree.model import Totals

UNKNOWN = "–"
DAY_MS = 86_400_000


def _in_utc(pattern: str, time: float) -> str:
    return datetime.fromtimestamp(time / 1000, UTC).strftime(pattern)


@dataclass
class Locale:
    """How numbers and times are written: in English and UTC, until the page puts in the user's own ways."""

    number: Callable[[float, int], str] = lambda value, decimals: f"{value:,.{decimals}f}"
    clock: Callable[[float], str] = lambda time: _in_utc("%H:%M", time)
    day: Callable[[float], str] = lambda time: _in_utc("%d %b %Y", time)
    moment: Callable[[float], str] = lambda time: _in_utc("%d %b %Y, %H:%M UTC", time)
    utc_offset_ms: Callable[[float], float] = lambda _: 0


LOCALE = Locale()


def number(value: float | None, decimals: int = 0) -> str:
    return UNKNOWN if value is None else LOCALE.number(value, decimals)


def compact(value: float | None) -> str:
    """A number in short, as 950, 9.5k, 950k or 9.5M."""
    if value is None:
        return UNKNOWN
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= unit * 0.9995:
            return number(value / unit, 1 if value < unit * 9.95 else 0) + suffix
    return number(value)


def money(dollars: float | None) -> str:
    if dollars is None:
        return UNKNOWN
    if 0 < dollars < 0.0001:
        return "<$" + number(0.0001, 4)
    if 0 < dollars < 0.01:
        return "$" + number(dollars, 4)
    return "$" + number(dollars, 3 if 0 < dollars < 0.1 else 2)


def cost(totals: Totals) -> str:
    return marked_money(totals.dollars, totals.estimate is not None, totals.is_cost_short)


def marked_money(dollars: float | None, is_estimate: bool, is_short: bool) -> str:
    """Dollars, with a tilde for an estimate, and a plus sign for a total that is known to fall short."""
    return UNKNOWN if dollars is None else "~" * is_estimate + money(dollars) + "+" * is_short


def percent(share: float | None) -> str:
    """A share as a whole percentage. Only none is 0%, and only all is 100%."""
    if share is None:
        return UNKNOWN
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else number(share * 100) + "%"


def duration(ms: float | None) -> str:
    if ms is None:
        return UNKNOWN
    if ms < 999.5:
        return f"{number(ms, 1 if 0 < ms < 1 else 0)} ms"
    if ms < 59_950:
        return f"{number(ms / 1000, 1)} s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h"
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {seconds:02}s"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{number(count)} {noun if count == 1 else plural or noun + 's'}"


def size(byte_count: float) -> str:
    for unit, suffix in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if byte_count >= unit:
            return f"{number(byte_count / unit, 1)} {suffix}"
    return counted(int(byte_count), "byte")


def clock(time: float | None) -> str:
    return LOCALE.clock(time) if time else ""


def moment(time: float | None) -> str:
    return LOCALE.moment(time) if time else "time not recorded"


def day_number(time: float) -> int:
    return int((time + LOCALE.utc_offset_ms(time)) // DAY_MS)


def day(time: float | None, now: float) -> str:
    if not time:
        return "No date"
    return {0: "Today", 1: "Yesterday"}.get(day_number(now) - day_number(time)) or LOCALE.day(time)
