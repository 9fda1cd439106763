"""Reporting progress no more often than is worth drawing."""

import math
import time
from collections.abc import Callable

PROGRESS_SECONDS = 0.1


class Throttle:
    def __init__(self, seconds: float = PROGRESS_SECONDS, clock: Callable[[], float] = time.monotonic) -> None:
        self._seconds, self._clock = seconds, clock
        self._passed_at = -math.inf

    def passes(self) -> bool:
        """Whether to report now: true the first time, and then at most once in each interval."""
        now = self._clock()
        if now - self._passed_at < self._seconds:
            return False
        self._passed_at = now
        return True
