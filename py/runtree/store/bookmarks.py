"""What import remembers of a file, so that next time it reads only what changed."""

import json
import re
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from runtree import __version__
from runtree.formats.files import File, read_range
from runtree.formats.source import LISTED_LINES, Checkpoint
from runtree.store import codec, keys
from runtree.store.database import Database, Delete, Put, Table

PREFIX = "file\t"
SAMPLE_BYTES = 32 * 1024

# After a deletion no bookmark can be trusted: any of the files may hold a run that is now missing.
FORGET_ALL = Delete(Table.NOTES, PREFIX)

_LINE_NUMBER = re.compile(r"(?:line|message) (\d+)")


class Bookmark(NamedTuple):
    size: int
    modified: float
    is_trace: bool
    runs: int
    problems: list[str]
    side_files: dict[str, str | None]  # the stamp of each that its reader asked for; None if it was not there
    checkpoint: Checkpoint | None
    ends_digest: int
    version: str = __version__  # another version may read the file differently

    def is_current(self, file: File) -> bool:
        # A bare name does not tell which file this is.
        if "/" not in file.path or (self.size, self.modified) != (file.size, file.modified):
            return False
        return not has_coarse_time(file) or ends_digest(file, file.size) == self.ends_digest

    def has_only_grown(self, file: File) -> bool:
        # Problems beyond those listed are only counted, so which of them precede the checkpoint is not known.
        can_resume = self.checkpoint is not None and len(self.problems) <= LISTED_LINES
        return can_resume and file.size > self.size and ends_digest(file, self.size) == self.ends_digest

    def has_new_side_file(self, files: Mapping[str, File]) -> bool:
        return any(path in files and stamp(files[path]) != known for path, known in self.side_files.items())

    def settled_problems(self) -> list[str]:
        """Those that reading on from the checkpoint will not come across again."""
        first = self.checkpoint.number if self.checkpoint else 0
        return [each for each in self.problems if not (line := _LINE_NUMBER.match(each)) or int(line[1]) < first]


def stamp(file: File) -> str:
    return f"{file.size} {file.modified}"


def has_coarse_time(file: File) -> bool:
    """Archives and some file systems keep whole seconds, which different files may well share."""
    return file.modified % 1000 == 0


def ends_digest(file: File, size: int) -> int:
    """Of the beginning and the end of a file's first `size` bytes."""
    if size <= 2 * SAMPLE_BYTES:
        return zlib.crc32(read_range(file, 0, size))
    return zlib.crc32(read_range(file, 0, SAMPLE_BYTES) + read_range(file, size - SAMPLE_BYTES, SAMPLE_BYTES))


def row(file: File, bookmark: Bookmark) -> Put:
    return Put(Table.NOTES, PREFIX + keys.token(file.path), codec.encode(bookmark))


async def load(database: Database, files: list[File]) -> list[Bookmark | None]:
    stored = await database.get(Table.NOTES, [PREFIX + keys.token(file.path) for file in files])
    return [_decode(value) if value else None for value in stored]


def _decode(stored: bytes) -> Bookmark | None:
    try:
        bookmark = Bookmark(*json.loads(stored))
        if bookmark.version != __version__:
            return None
        checkpoint = bookmark.checkpoint and Checkpoint(*bookmark.checkpoint)
        return bookmark._replace(checkpoint=checkpoint, side_files=dict(bookmark.side_files))
    except codec.DAMAGE:
        # A bookmark only saves time: without it the file is read whole.
        return None
