"""From the address to the question that the overview asks."""

from datetime import date, timedelta

from runtree.analysis.overview.answers import Question
from runtree.analysis.overview.slices import DAY_MS, UNDATED
from runtree.analysis.overview.sums import LAST_DAY, Scope
from runtree.views.address import Address
from runtree.views.common import figures
from runtree.views.common.table import Orders
from runtree.views.overview import sessions

PERIODS = {"7": "7 days", "30": "30 days", "all": "All"}
SPLITS = ("project", "model", "source")
MEASURES = {"cost": "dollars", "tokens": "tokens"}

_EPOCH = date(1970, 1, 1)


def question_of(address: Address, orders: Orders, now: float) -> Question:
    wanted, period, today = address.filter, period_of(address), figures.day_number(now)
    if period:
        scope = Scope(wanted, UNDATED if period == "all" else today - int(period) + 1)
    else:
        first = 0 if wanted.since is None else max(figures.day_number(wanted.since + DAY_MS / 2), 0)
        scope = Scope(
            wanted, first, LAST_DAY if wanted.before is None else figures.day_number(wanted.before - DAY_MS / 2)
        )
    order = orders.get(sessions.NAME, sessions.DEFAULT_ORDER)
    return Question(
        scope,
        widens=bool(period) and address.period not in PERIODS,
        today=today,
        by=address.by if address.by in SPLITS else SPLITS[0],
        measure=MEASURES.get(address.measure, ""),
        order=sessions.FIELDS[order.heading],
        descending=order.descending,
        failure=address.failed_with,
        file=address.edits_of,
    )


def period_of(address: Address) -> str:
    """The period that the address chooses. Empty where the date filter takes its place."""
    wanted = address.filter
    if wanted.since is not None or wanted.before is not None:
        return ""
    return address.period if address.period in PERIODS else "30"


def period_name(address: Address, period: str) -> str:
    if period:
        return "All time" if period == "all" else f"Last {PERIODS[period]}"
    since, before = address.filter.since, address.filter.before
    last = "" if before is None else figures.LOCALE.day(before - DAY_MS / 2)
    if since is None:
        return f"Until {last}"
    first = figures.LOCALE.day(since + DAY_MS / 2)
    return " – ".join(dict.fromkeys([first, last])) if last else f"Since {first}"


def iso_date(day: int) -> str:
    return (_EPOCH + timedelta(day)).isoformat()


def day_name(day: int) -> str:
    noon = (day + 0.5) * DAY_MS
    return figures.LOCALE.day(noon - figures.LOCALE.utc_offset_ms(noon))
