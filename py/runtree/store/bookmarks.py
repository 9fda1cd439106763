"""What import remembers of a file, so that next time it reads only what changed."""

import re
import zlib
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import NamedTuple, Self

from runtree.formats.files import File, read_range
from runtree.formats.source import LISTED_LINES, Checkpoint
from runtree.store import codec, keys, versions
from runtree.store.database import Database, Delete, Put, Range, Table

PREFIX = "file\t"
SAMPLE_BYTES = 32 * 1024
PAGE = 1000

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
    version: str = ""  # of the readers; others may read the file differently
    scopes: Sequence[str] = ()  # of its runs, as tombstones name them
    withheld: Sequence[str] = ()  # the scopes in which runs were left out, because the user had deleted them
    interruption: str = ""  # why it was not read to its end

    def is_current(self, file: File) -> bool:
        # A bare name does not tell which file this is.
        if "/" not in file.path or self.interruption or (self.size, self.modified) != (file.size, file.modified):
            return False
        return not has_coarse_time(file) or ends_digest(file, file.size) == self.ends_digest

    def has_only_grown(self, file: File) -> bool:
        # Problems beyond those listed are only counted, so which of them precede the checkpoint is not known.
        can_resume = self.checkpoint is not None and len(self.problems) <= LISTED_LINES
        has_more = file.size > self.size or (file.size == self.size and bool(self.interruption))
        return can_resume and has_more and ends_digest(file, self.size) == self.ends_digest

    def after(self, earlier: Self, added: int) -> Self:
        """The bookmark for the whole file, where this one is of a reading that went on from `earlier`."""
        return self._replace(
            runs=earlier.runs + added,
            problems=list(dict.fromkeys([*earlier.settled_problems(), *self.problems])),
            scopes=sorted({*earlier.scopes, *self.scopes}),
            withheld=sorted({*earlier.withheld, *self.withheld}),
        )

    def has_new_side_file(self, files: Mapping[str, File]) -> bool:
        return any(path in files and stamp(files[path]) != known for path, known in self.side_files.items())

    def settled_problems(self) -> list[str]:
        """The problems that reading on from the checkpoint will not come across again."""
        first = self.checkpoint.number if self.checkpoint else 0
        return [each for each in self.problems if not (line := _LINE_NUMBER.match(each)) or int(line[1]) < first]


def stamp(file: File) -> str:
    return f"{file.size} {file.modified}"


def has_coarse_time(file: File) -> bool:
    """Whether a file's time is in whole seconds.

    Archives and some file systems keep whole seconds, which different files may well share.
    """
    return file.modified % 1000 == 0


def ends_digest(file: File, size: int) -> int:
    """A checksum of the beginning and the end of a file's first `size` bytes."""
    if size <= 2 * SAMPLE_BYTES:
        return zlib.crc32(read_range(file, 0, size))
    return zlib.crc32(read_range(file, 0, SAMPLE_BYTES) + read_range(file, size - SAMPLE_BYTES, SAMPLE_BYTES))


def key_of(path: str) -> str:
    return PREFIX + keys.token(path)


def row(file: File, bookmark: Bookmark) -> Put:
    return Put(Table.NOTES, key_of(file.path), codec.encode(bookmark._replace(version=versions.of_readers())))


async def load(database: Database, files: list[File]) -> list[Bookmark | None]:
    stored = await database.get(Table.NOTES, [key_of(file.path) for file in files])
    readers = versions.of_readers()
    # A bookmark only saves time: without it the file is read whole.
    found = (codec.decode(Bookmark, value) if value else None for value in stored)
    return [bookmark if bookmark and bookmark.version == readers else None for bookmark in found]


async def every(database: Database) -> AsyncIterator[tuple[str, Bookmark | None]]:
    """Each key with its bookmark, of whichever version. None is one that is damaged."""
    after = ""
    while page := await database.rows(Table.NOTES, Range.under(PREFIX, PAGE, after)):
        after = page[-1][0].removeprefix(PREFIX)
        for key, value in page:
            yield key, codec.decode(Bookmark, value)


async def holding(database: Database, scopes: set[str]) -> list[str]:
    """The keys of the bookmarks of files that have runs in these scopes, or that an older version has read."""
    readers = versions.of_readers()
    return [
        key
        async for key, bookmark in every(database)
        if not bookmark or bookmark.version != readers or not scopes.isdisjoint(bookmark.scopes)
    ]
