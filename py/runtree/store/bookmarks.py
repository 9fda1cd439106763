"""What import remembers of a file, so that next time it reads only what changed."""

import json
import zlib
from typing import NamedTuple

from runtree.formats.files import File, read_range
from runtree.formats.source import Checkpoint
from runtree.store import codec, keys
from runtree.store.database import Database, Delete, Put, Table

PREFIX = "file\t"
SAMPLE_BYTES = 4096

# After a deletion no bookmark can be trusted: any of the files may hold a run that is now missing.
FORGET_ALL = Delete(Table.NOTES, PREFIX)


class Bookmark(NamedTuple):
    size: int
    modified: float
    is_trace: bool
    runs: int
    problems: list[str]
    absent_siblings: list[str]  # which its reader asked for; once one of them comes, the file is read again
    checkpoint: Checkpoint | None
    ends_digest: int

    def is_current(self, file: File) -> bool:
        return (self.size, self.modified) == (file.size, file.modified)

    def has_only_grown(self, file: File) -> bool:
        return bool(self.checkpoint) and file.size > self.size and ends_digest(file, self.size) == self.ends_digest


def ends_digest(file: File, size: int) -> int:
    """Of the beginning and the end of a file's first `size` bytes."""
    sample = min(size, SAMPLE_BYTES)
    return zlib.crc32(read_range(file, 0, sample) + read_range(file, size - sample, sample))


def row(file: File, bookmark: Bookmark) -> Put:
    return Put(Table.NOTES, PREFIX + keys.token(file.path), codec.encode(bookmark))


async def load(database: Database, files: list[File]) -> list[Bookmark | None]:
    stored = await database.get(Table.NOTES, [PREFIX + keys.token(file.path) for file in files])
    return [_decode(value) if value else None for value in stored]


def _decode(stored: bytes) -> Bookmark | None:
    try:
        bookmark = Bookmark(*json.loads(stored))
        return bookmark._replace(checkpoint=bookmark.checkpoint and Checkpoint(*bookmark.checkpoint))
    except codec.DAMAGE:
        # A bookmark only saves time: without it the file is read whole.
        return None
