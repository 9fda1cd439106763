"""The little that the store asks of a database: ordered text keys, bytes, one index, atomic writes."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from enum import StrEnum
from typing import NamedTuple, Protocol, Self

# Keys are printable ASCII joined by tabs, so every database orders them alike, and this sorts after them all.
END = "\x7f"


class StoreError(Exception):
    """The store could not do what was asked. The message is fit to show to the user."""


class Table(StrEnum):
    RUNS = "runs"  # run records; the only table with index entries
    PARTS = "parts"  # outlines, ledgers, marks and chunks of bodies
    TEXTS = "texts"  # chunks of case-folded text
    SKETCHES = "sketches"  # by which search skips runs and chunks of text
    NOTES = "notes"  # what the store remembers of files, deletions and unfinished work
    ANNOTATIONS = "annotations"  # what the user wrote: stars, tags, names and notes


class Range(NamedTuple):
    """At most `limit` keys, above `after` and below `before`."""

    after: str
    before: str
    limit: int

    @classmethod
    def under(cls, prefix: str, limit: int, after: str = "") -> Self:
        return cls(prefix + after, prefix + END, limit)


class Put(NamedTuple):
    table: Table
    key: str
    value: bytes
    entries: Sequence[str] = ()


class Delete(NamedTuple):
    table: Table
    prefix: str
    through: str = ""  # a later prefix; all from the one through the other goes

    @property
    def end(self) -> str:
        return (self.through or self.prefix) + END


class Database(Protocol):
    async def get(self, table: Table, keys: Sequence[str]) -> list[bytes | None]: ...

    async def keys(self, table: Table, within: Range) -> list[str]: ...

    async def rows(self, table: Table, within: Range) -> list[tuple[str, bytes]]:
        """The keys in a range, with their values."""

    async def find(self, ranges: Sequence[Range]) -> list[list[str]]:
        """For each range of index entries, the keys of the runs that have one in it, in the entries' order."""

    async def count(self, prefix: str | None = None) -> int:
        """The number of index entries with this prefix, or else of all runs."""

    async def branches(self, prefix: str, limit: int) -> list[str]:
        """The distinct fields that follow this prefix in index entries."""

    async def write(self, changes: Sequence[Put | Delete]) -> None:
        """Apply the changes in order, all or nothing. It adds the marks of `overview/marks.py`."""

    def exclusive(self, of: str = "") -> AbstractAsyncContextManager[None]:
        """Keeps other writers out, those in other tabs too. `of` names a part that has a lock of its own."""
