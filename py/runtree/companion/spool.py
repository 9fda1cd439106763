"""The folder of received traces: one file a request, which never changes.

So several processes can share the folder, and the tab reads nothing twice. A file that a tab has imported is marked by
making it read-only, and only such a file is ever removed to make room.
"""

import os
import secrets
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from runtree.companion import private
from runtree.formats.limits import MIB

FOLDER_BYTES = 2048 * MIB
SMALLEST_FILE = 16 * 1024  # a file counts as at least this, which bounds their number too
KEPT_SHARE = 0.9  # making room goes down to this, so that it is not done for every request
ABANDONED_SECONDS = 60
PATTERN = "otlp-*.json"


class FullError(OSError):
    pass


class Spool:
    def __init__(self, folder: Path, limit: float = FOLDER_BYTES) -> None:
        self.folder = private.make_folder(folder).resolve()
        self._limit = limit
        self._lock = threading.Lock()
        self._used = sum(_weight(found.st_size) for _, found in self._files(PATTERN))

    def keep(self, data: bytes) -> None:
        """Write a request to a new file, making room if need be. Returns once it is safe on disk."""
        weight = _weight(len(data))
        with self._lock:
            if self._used + weight > self._limit:
                self._make_room(weight)
            self._used += weight
        name = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-{secrets.token_hex(4)}"
        private.write(self.folder / PATTERN.replace("*", name), data)

    def mark_imported(self, path: Path) -> None:
        with suppress(FileNotFoundError):  # another companion has made room
            path.chmod(stat.S_IRUSR)

    def sweep(self) -> None:
        """Remove what a killed process left half written. Its sender was never told that it had arrived."""
        for path, found in self._files(f"*{private.UNFINISHED}"):
            if found.st_mtime < time.time() - ABANDONED_SECONDS:
                path.unlink(missing_ok=True)

    def _make_room(self, weight: int) -> None:
        files = list(self._files(PATTERN))
        self._used = sum(_weight(found.st_size) for _, found in files)
        for path, found in files:
            if self._used + weight > self._limit * KEPT_SHARE and not found.st_mode & stat.S_IWUSR:
                with suppress(FileNotFoundError):
                    path.chmod(stat.S_IRUSR | stat.S_IWUSR)  # Windows removes no read-only file
                    path.unlink()
                self._used -= _weight(found.st_size)
        if self._used + weight > self._limit:
            raise FullError(f"{self.folder} is full of traces that are not imported yet; open the Traces tab")

    def _files(self, pattern: str) -> Iterator[tuple[Path, os.stat_result]]:
        """The files that match a pattern, oldest first."""
        for path in sorted(self.folder.glob(pattern)):
            with suppress(FileNotFoundError):
                yield path, path.stat()


def _weight(size: int) -> int:
    return max(size, SMALLEST_FILE)
