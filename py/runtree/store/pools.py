"""Later parts of a pool, held back during an import.

Writing a part means rebuilding its whole pool, which for a trace spread over many files would take quadratic time.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from runtree.model import Recording
from runtree.store.database import Put

HELD_BYTES = 32 * 2**20


@dataclass
class HeldParts:
    parts: dict[str, list[Recording]] = field(default_factory=lambda: defaultdict(list))
    # Of the files read meanwhile, which are not done until the parts are written.
    bookmarks: list[Put] = field(default_factory=list)
    size: int = 0
    first_paths: dict[str, str] = field(default_factory=dict)  # by pool

    @property
    def is_full(self) -> bool:
        return self.size > HELD_BYTES

    def sift(self, batch: list[Recording], path: str) -> list[Recording]:
        """Holds the runs of pools that an earlier batch began, and returns the others."""
        others = []
        for recording in batch:
            if (pool := recording.run.pool) is not None and pool in self.first_paths:
                self.parts[pool].append(recording)
                self.size += sum(map(len, recording.records))
            else:
                others.append(recording)
        self.first_paths |= {each.run.pool: path for each in others if each.run.pool is not None}
        return others

    def take_bookmarks(self) -> list[Put]:
        if self.parts:
            return []
        taken, self.bookmarks = self.bookmarks, []
        return taken
