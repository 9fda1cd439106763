"""The user's own ways of writing numbers and dates, from the browser."""

from functools import cache
from typing import Any

from runtree.views.figures import LOCALE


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

    LOCALE.number = lambda value, decimals: numbers(decimals)(value)
    LOCALE.clock = lambda time: dates(timeStyle="short")(time)
    LOCALE.day = lambda time: dates(dateStyle="medium")(time)
    LOCALE.moment = lambda time: dates(dateStyle="medium", timeStyle="short")(time)
    LOCALE.utc_offset_ms = lambda time: window.Date.new(time).getTimezoneOffset() * -60_000
