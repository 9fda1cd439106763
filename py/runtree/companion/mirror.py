"""A database's conversation rows, as one growing file a thread. Only these are handed out, never the database."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Any
from urllib.parse import quote

from runtree import formats
from runtree.companion import private
from runtree.formats import databases, row_log
from runtree.formats.databases import TableRow, Tables
from runtree.formats.files import File, open_source
from runtree.formats.limits import MIB, InputError

PORTION = 20  # threads copied at a time, so that the tab need not wait for the last
# A commit is written a moment before it can be read, so a database that has just changed is looked at again.
SETTLING_SECONDS = 2


class Mirror:
    def __init__(self, database: Path, mirrors: Path) -> None:
        self.database, self.folder = database, mirrors / _digest(str(database))
        self.due: list[str] = []  # the threads that are still to be copied, the newest last
        self._threads: dict[str, object] | None = None
        self._mark: Any = None
        self._settled: object = None

    def has_changed(self) -> bool:
        return bool(self.due) or self._stamp() != self._settled

    def start_again(self) -> None:
        self._threads = self._mark = self._settled = None

    def refresh(self) -> dict[str, os.stat_result | None]:
        """Copy the next few threads that have changed.

        Returns the names of the files that may have changed; None for one that is gone.
        """
        stamp, began = self._stamp(), time.time()
        is_settled = not any(abs(began - modified) < SETTLING_SECONDS for _, modified in stamp)
        try:
            name, tables = self._format()
            with databases.in_place(self.database, tables.names) as database:
                if not tables.are_in(database):
                    raise InputError("the database has no tables of conversations")
                found = {}
                if not self.due:
                    active, self._mark = tables.active(database, self._mark)
                    found = self._take_stock(tables.threads(database), active)
                    self._settled = stamp if is_settled else None
                portion, self.due = self.due[-PORTION:], self.due[:-PORTION]
                for thread in reversed(portion):
                    found[_name_of(thread)] = self._copy(thread, name, tables.rows(database, thread))
                return found
        except (InputError, OSError):
            self.start_again()
            self.due = []
            self._settled = stamp if is_settled else None
            raise

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder)

    def _take_stock(self, threads: dict[str, object], active: set[str]) -> dict[str, os.stat_result | None]:
        before, self._threads = self._threads, threads
        self.due = [each for each in threads if before is None or before.get(each) != threads[each] or each in active]
        if before is None:
            gone = {path.name for path in self.folder.glob("*.jsonl")}.difference(map(_name_of, threads))
        else:
            gone = set(map(_name_of, before.keys() - threads.keys()))
        for name in gone:
            (self.folder / name).unlink(missing_ok=True)
        return dict.fromkeys(gone)

    def _copy(self, thread: str, format_name: str, rows: Iterable[TableRow]) -> os.stat_result:
        path, lines = self.folder / _name_of(thread), list(map(row_log.line_of, rows))
        wanted = {row_log.key_in(line): line for line in lines}
        held = _latest_lines(path)
        # A row that was deleted, or many that are outdated, have the file written anew.
        if not held or held.keys() - wanted.keys() or path.stat().st_size > 2 * sum(map(len, lines)) + MIB:
            private.write(path, b"".join([row_log.heading(format_name), *lines]))
        elif held != wanted:
            new = [line for line in lines[:-1] if held.get(row_log.key_in(line)) != line]
            with path.open("ab") as file:
                file.write(b"".join([*new, lines[-1]]))
        return path.stat()

    def _format(self) -> tuple[str, Tables]:
        known = {each.name: each.tables for each in formats.FORMATS.values() if each.tables}
        path = self.database.as_posix()
        if named := [name for name, tables in known.items() if tables.is_named_so(path)]:
            return named[0], known[named[0]]
        with open_source(File(path, 0, 0, partial(FileIO, path), local=path)) as source:
            for name, tables in known.items():
                if tables.recognise(source):
                    return name, tables
        raise InputError("not a database of any known agent")

    def _stamp(self) -> list[tuple[int, float]]:
        stamps = []
        for path in (self.database, Path(f"{self.database}{databases.WAL}")):
            with suppress(OSError):  # reading it says why
                found = path.stat()
                stamps.append((found.st_size, found.st_mtime))
        return stamps


def _latest_lines(path: Path) -> dict[bytes, bytes]:
    """The last line for each row in a thread's file.

    It is empty if the file is absent, or its last addition was cut short.
    """
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.readline()
        latest = {row_log.key_in(line): line for line in file}
        if all(line.endswith(b"\n") for line in latest.values()):
            return latest
    return {}


def _name_of(thread: str) -> str:
    """The name of a thread's file.

    The id is quoted and hashed, since it is the agent's text and a disk may ignore case.
    """
    return f"{quote(thread, safe='', errors='replace')[:80]}-{_digest(thread)}.jsonl"


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:12]
