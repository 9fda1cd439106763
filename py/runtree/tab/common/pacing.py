"""Pauses in long work, so that clicks and scrolling get their turn."""

import asyncio
import time

STRETCH_SECONDS = 0.015
# Any shorter, and the work would go on before the timers that are due.
PAUSE_SECONDS = 0.003


class Pace:
    """Goes by the clock, since the same work takes three times as long while workers have the cores."""

    def __init__(self) -> None:
        self._began = time.monotonic()

    async def keep(self) -> None:
        """Pauses if the work has gone on for a stretch."""
        if time.monotonic() - self._began > STRETCH_SECONDS:
            await asyncio.sleep(PAUSE_SECONDS)
            self._began = time.monotonic()
