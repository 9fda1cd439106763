"""The invented example that the empty tab offers. It is made of ordinary files, and is imported like any other."""

import time
from functools import partial
from io import BytesIO

from runtree.formats.example import browsing, coding, refunding
from runtree.formats.files import File

MINUTE = 60_000
DAY = 24 * 60 * MINUTE


def files(now: float | None = None) -> list[File]:
    """The example's files, in which no time is after `now`.

    They are the same all day, by UTC, so loading them twice adds nothing.
    """
    day = int((time.time() * 1000 if now is None else now) // DAY)
    made = coding.files(day, day * DAY - 40 * MINUTE) | browsing.files(day, day * DAY - 150 * MINUTE)
    made |= refunding.files(day * DAY - 300 * MINUTE)
    return [File(f"example/{path}", len(data), day * DAY, partial(BytesIO, data)) for path, data in made.items()]
