"""What went wrong lately, for the terminal and for the tab."""

import threading
import time
from collections.abc import Callable

SHOWN_SECONDS = 10 * 60
MOST = 5


class Notices:
    """Recent warnings, usable from any thread.

    Each text is reported once, since a sender that is refused tries again and again.
    """

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._times: dict[str, float] = {}
        self._lock = threading.Lock()

    def warn(self, text: str) -> None:
        if text not in self.current():
            self._tell(text)
        with self._lock:
            others = [(each, at) for each, at in self._times.items() if each != text]
            self._times = dict([*others, (text, time.monotonic())][-MOST:])

    def current(self) -> list[str]:
        return [text for text, at in self._times.items() if at > time.monotonic() - SHOWN_SECONDS]
