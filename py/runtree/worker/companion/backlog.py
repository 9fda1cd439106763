"""Which of the companion's files are still to be imported, in what order, and how long that will take."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from runtree.model import Report
from runtree.model.companion import Headway, Listed

# Work is measured in bytes to be read. News is heard only between batches, so they are short.
BATCH_WORK = 3 * 2**20
WORK_TO_OPEN, WORK_TO_PASS = 24 * 1024, 4 * 1024  # a file that has changed, and one that has not
# A file's turn comes as if it were a minute older for each megabyte, so that a huge one does not hold up today's.
DELAY_MS_PER_BYTE = 0.06
SECONDS_BEFORE_ESTIMATE = 2


class Due(NamedTuple):
    file: Listed
    unread: int | None  # bytes; None if it has not changed since it was imported

    @property
    def work(self) -> int:
        return WORK_TO_PASS if self.unread is None else WORK_TO_OPEN + self.unread

    @property
    def urgency(self) -> float:
        return self.file.modified - self.work * DELAY_MS_PER_BYTE


class Backlog:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._due: dict[str, Due] = {}  # the most urgent first
        self._start_round()

    def __bool__(self) -> bool:
        return bool(self._due)

    def __contains__(self, path: str) -> bool:
        return path in self._due

    @property
    def is_asked(self) -> bool:
        return any(due.file.is_asked for due in self._due.values())

    def add(self, files: Iterable[Due]) -> None:
        if not self._due:
            self._start_round()
        self._due |= {due.file.path: due for due in files}
        self._due = dict(sorted(self._due.items(), key=lambda item: item[1].urgency, reverse=True))
        self._left = sum(due.work for due in self._due.values())

    def discard(self, path: str) -> None:
        if due := self._due.pop(path, None):
            self._left -= due.work

    def next_batch(self) -> list[Listed]:
        """The files to import next.

        Either all or none of its files were asked for, because that decides how they are imported.
        """
        batch: list[Listed] = []
        work = 0
        for due in self._due.values():
            if batch and work + due.work > BATCH_WORK:
                break
            if not batch or due.file.is_asked == batch[0].is_asked:
                batch.append(due.file)
                work += due.work
        return batch

    def finish(self, batch: list[Listed]) -> None:
        self._done += self.work_of(batch)
        self._files_done += len(batch)
        for file in batch:
            self.discard(file.path)

    def work_of(self, batch: list[Listed]) -> int:
        return sum(self._due[file.path].work for file in batch)

    def work_done_of(self, batch: list[Listed], report: Report) -> float:
        """The work done so far on a batch.

        Bytes alone would count many small files as nothing, and promise far too long a wait.
        """
        opening = sum(self._due[file.path].work - (self._due[file.path].unread or 0) for file in batch)
        shares = report.files_done / max(report.files, 1), report.size_done / max(report.size, 1)
        return opening * min(shares[0], 1) + (self.work_of(batch) - opening) * min(shares[1], 1)

    def unread_among(self, batch: list[Listed]) -> list[Listed]:
        """The batch's files that are to be read from their beginning.

        None if they are more than a batch usually holds.
        """
        whole = [file for file in batch if self._due[file.path].unread == file.size]
        return whole if self.work_of(whole) <= BATCH_WORK else []

    def progress(self, under_way: float = 0, files_under_way: int = 0) -> Headway | None:
        """How far the import is, or None where the whole round is over in a moment.

        The arguments are what is done of the present batch.
        """
        whole, done, elapsed = self._done + self._left, self._done + under_way, self._clock() - self._began
        if not self._due or whole <= BATCH_WORK:
            return None
        # The first files also pay for warming up, so they say little about the rest.
        can_tell = done >= min(BATCH_WORK, whole / 4) and elapsed >= SECONDS_BEFORE_ESTIMATE
        left = elapsed * (whole - done) / done if can_tell else None
        return Headway(self._files_done + len(self._due), self._files_done + files_under_way, done / whole, left)

    def _start_round(self) -> None:
        self._began = self._clock()
        self._done = self._left = self._files_done = 0
