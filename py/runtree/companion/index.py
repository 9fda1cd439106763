"""The files that may be handed out, in the order in which they last changed. Nothing else can be read."""

import asyncio
import os
import secrets
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from runtree.formats import databases
from runtree.model.companion import Listed, Role

# A pipe that has taken a file's place must not block. Each flag exists on only some systems.
_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class IndexEntry(NamedTuple):
    listed: Listed
    inode: int = 0
    change: int = 0
    copy: str = ""  # where its bytes are, if not at its path


class Index:
    def __init__(self) -> None:
        self.entries: dict[str, IndexEntry] = {}
        self._life = secrets.token_hex(4)  # a cursor from before a restart means nothing
        self._changes = 0
        self._changed = asyncio.Event()
        self._is_closed = False

    @property
    def cursor(self) -> str:
        return f"{self._life}:{self._changes}"

    def get(self, path: str) -> Listed | None:
        entry = self.entries.get(path)
        return entry.listed if entry and entry.listed.role is not Role.GONE else None

    def put(self, entry: IndexEntry) -> None:
        self.announce()
        self.entries.pop(entry.listed.path, None)
        self.entries[entry.listed.path] = entry._replace(change=self._changes)

    def settle(self, path: str, cursor: str) -> None:
        """Clear a file's `is_asked` once the tab has imported it, as of this cursor. It does not count as a change."""
        entry = self.entries[path]
        if entry.change <= (self._seen_by(cursor) or 0):
            self.entries[path] = entry._replace(listed=entry.listed._replace(is_asked=False))

    def announce(self) -> None:
        """Wake those who wait for news."""
        self._changes += 1
        self._changed.set()
        self._changed.clear()

    def close(self) -> None:
        self._is_closed = True
        self.announce()

    async def wait(self, cursor: str, seconds: float) -> None:
        if cursor == self.cursor and not self._is_closed:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._changed.wait()

    def present(self) -> list[Listed]:
        return [entry.listed for entry in self.entries.values() if entry.listed.role is not Role.GONE]

    def since(self, cursor: str) -> list[Listed]:
        if (seen := self._seen_by(cursor)) is None:
            return self.present()
        newer = takewhile(lambda entry: entry.change > seen, reversed(self.entries.values()))
        return [entry.listed for entry in newer]

    def read(self, path: str, start: int, size: int) -> bytes:
        """Read a part of a listed file. Raises PermissionError for anything else."""
        entry = self.entries.get(path)
        if entry is None or entry.listed.role not in (Role.TRACE, Role.SIDE):
            raise PermissionError("it is not a trace in a folder that was added")
        with os.fdopen(os.open(entry.copy or path, _READING), "rb") as file:
            # Asked of the open file, so that nothing can be put in its place between the check and the reading.
            if os.fstat(file.fileno()).st_ino != entry.inode:
                raise PermissionError("it was replaced while it was being read")
            if file.read(len(databases.MAGIC)) == databases.MAGIC:
                raise PermissionError("a database is never handed out whole")
            file.seek(start)
            return file.read(max(min(size, entry.listed.size - start), 0))

    def _seen_by(self, cursor: str) -> int | None:
        life, _, seen = cursor.partition(":")
        return int(seen) if life == self._life and seen.isdecimal() else None
