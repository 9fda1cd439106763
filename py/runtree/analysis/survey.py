"""What is known of a folder on disk, and which of its paths to look at next.

Looking at a file costs a browser up to a millisecond, so a round looks only where change is likely, and at a few
other paths in turn.
"""

import posixpath
from collections import deque
from collections.abc import Iterable
from heapq import nlargest
from typing import NamedTuple

RECENT_FILES = 12
# How many other paths a round takes in turn. Where the browser tells of changes, this only catches what it missed.
SWEEP_POLLED = 150
SWEEP_OBSERVED = 5


class Sight(NamedTuple):
    """A folder's names, a file's size and time, or why neither could be had."""

    names: list[str] | None = None
    size: int = 0
    modified: float = 0
    error: str = ""


class Survey:
    def __init__(self, root: str) -> None:
        self.root = root
        self.files: dict[str, Sight] = {}  # and whatever could not be looked at
        self.changed: set[str] = set()  # files; the caller empties it
        self._folders: dict[str, set[str]] = {}
        self._turns: deque[str] = deque()
        self._recent: list[str] | None = None

    @property
    def error(self) -> str:
        """Why the folder itself cannot be read."""
        return self.files.get(self.root, Sight()).error

    def saw(self, path: str, sight: Sight) -> list[str]:
        """Record what was seen at a path. Returns the new paths found in it, which are to be looked at too."""
        if path != self.root and path not in self._folders.get(posixpath.dirname(path), ()):
            return []  # it went while it was being looked at
        if sight.names is None:
            if self.files.get(path) != sight:
                self._forget(path)
                self.files[path], self._recent = sight, None
                self.changed.add(path)
            return []
        if path in self.files:
            self._forget(path)
        before, now = self._folders.get(path, set()), {f"{path}/{name}" for name in sight.names}
        for gone in before - now:
            self._forget(gone)
        self._folders[path] = now
        return sorted(now - before)

    def everything(self) -> list[str]:
        return [*self._folders, *self.files] or [self.root]

    def due_when_told(self, noticed: Iterable[str]) -> list[str]:
        """The paths to look at when the browser reports changes.

        For each, that is the nearest known path at or above it. A few others are taken in turn.
        """
        due = [next(filter(self._knows, _upwards(path)), self.root) for path in noticed]
        return list(dict.fromkeys([*due, *self._in_turn(SWEEP_OBSERVED)]))

    def due_when_polling(self) -> list[str]:
        """The paths to look at when the browser reports no changes.

        They are the newest files, their folders, the folders named after them (where subagents are written), and some
        others in turn.
        """
        if self._recent is None:
            self._recent = nlargest(RECENT_FILES, self.files, key=lambda path: self.files[path].modified)
        own_folders = [posixpath.splitext(path)[0] for path in self._recent]
        likely = [above for path in self._recent for above in _upwards(path)]
        likely += [each for own in own_folders for each in (own, *self._folders.get(own, ())) if each in self._folders]
        return list(dict.fromkeys([self.root, *likely, *self._in_turn(SWEEP_POLLED)]))

    def _in_turn(self, most: int) -> list[str]:
        if not self._turns:
            self._turns.extend(self.everything())
        return list(filter(self._knows, [self._turns.popleft() for _ in range(min(most, len(self._turns)))]))

    def _knows(self, path: str) -> bool:
        return path in self.files or path in self._folders

    def _forget(self, path: str) -> None:
        for child in self._folders.pop(path, ()):
            self._forget(child)
        self.files.pop(path, None)
        self.changed.discard(path)
        self._recent = None


def _upwards(path: str) -> Iterable[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
