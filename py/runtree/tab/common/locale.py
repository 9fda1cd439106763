"""The user's own ways of writing numbers and dates, from the browser."""

from functools import cache, lru_cache
from typing import Any

from runtree.views.common.figures import LOCALE

REMEMBERED = 1024


def adopt_locale(window: Any) -> None:
    language = window.navigator.language

    @cache
    def numbers(decimals: int) -> Any:
        return window.Intl.NumberFormat.new(
            language, minimumFractionDigits=decimals, maximumFractionDigits=decimals
        ).format

    @cache
    def dates(**style: str) -> Any:
        return window.Intl.DateTimeFormat.new(language, **style).format

    # Each call crosses to JavaScript, and the same rows are drawn again and again.
    remembered = lru_cache(REMEMBERED)
    LOCALE.number = remembered(lambda value, decimals: numbers(decimals)(value))
    LOCALE.clock = remembered(lambda time: dates(timeStyle="short")(time))
    LOCALE.day = lambda time: dates(dateStyle="medium")(time)
    LOCALE.moment = lambda time: dates(dateStyle="medium", timeStyle="short")(time)
    LOCALE.utc_offset_ms = remembered(lambda time: window.Date.new(time).getTimezoneOffset() * -60_000)
