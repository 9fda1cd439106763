"""Listing the threads of each added database, as if they were files in a folder of its name."""

import asyncio
import os
from pathlib import Path

from runtree.companion.index import Index, IndexEntry
from runtree.companion.mirror import Mirror
from runtree.formats.limits import InputError
from runtree.model.companion import Listed, Role

_FAULT = "rows"  # the name under which a database that cannot be read is listed as skipped


class Mirrors:
    def __init__(self, index: Index, folder: Path) -> None:
        self._index, self._folder = index, folder
        self._mirrors: dict[str, Mirror] = {}

    def note(self, database: Listed) -> None:
        if database.path not in self._mirrors:
            self._mirrors[database.path] = Mirror(Path(database.path), self._folder)
        if database.is_asked:
            self._mirrors[database.path].start_again()

    async def refresh(self) -> None:
        """Bring every database's mirror up to date.

        It is called at every look, because no system reliably reports writes to a log that is held open.
        """
        for path, mirror in list(self._mirrors.items()):
            database = self._index.get(path)
            if database and database.role is Role.DATABASE:
                await self._list(database, mirror)
                self._index.settle(path, self._index.cursor)
            else:
                for file in self._index.present():
                    if file.path.startswith(f"{path}/"):
                        self._forget(file.path)
                await asyncio.to_thread(self._mirrors.pop(path).delete)

    async def _list(self, database: Listed, mirror: Mirror) -> None:
        fault = f"{database.path}/{_FAULT}"
        is_due = mirror.has_changed()
        while is_due:
            try:
                found = await asyncio.to_thread(mirror.refresh)
            except (InputError, OSError) as error:
                skipped = Listed(fault, database.origin, Role.SKIPPED, cause=str(error))
                if skipped != self._index.get(fault):
                    self._index.put(IndexEntry(skipped))
                return
            self._forget(fault)
            for name, status in found.items():
                self._put(database, mirror.folder / name, status)
            is_due = bool(mirror.due)

    def _put(self, database: Listed, copy: Path, status: os.stat_result | None) -> None:
        path = f"{database.path}/{copy.name}"
        if status is None:
            self._forget(path)
            return
        old = self._index.get(path)
        is_asked = database.is_asked or bool(old and old.is_asked)
        listed = Listed(path, database.origin, Role.TRACE, status.st_size, status.st_mtime * 1000, is_asked)
        if listed != old:
            self._index.put(IndexEntry(listed, status.st_ino, copy=str(copy)))

    def _forget(self, path: str) -> None:
        if old := self._index.get(path):
            self._index.put(IndexEntry(Listed(path, old.origin, Role.GONE)))
