"""Reading an agent's SQLite database: read-only, with its write-ahead log, and only its conversation tables."""

import io
import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from runtree.formats import limits
from runtree.formats.limits import InputError, too_large
from runtree.formats.source import Source

MAGIC = b"SQLite format 3\0"
WAL = "-wal"

_PAGE_SIZE = slice(16, 18)
_VERSIONS = slice(18, 20)  # of the header; both are 2 where there is a write-ahead log
_SCHEMA = "sqlite_master"


class TableRow(NamedTuple):
    table: str
    fields: dict[str, Any]  # by column; `id` is its key


class Database:
    """A read-only snapshot of a database, which its agent's writes do not change."""

    def __init__(self, connection: sqlite3.Connection, allowed: Collection[str]) -> None:
        self._connection = connection
        connection.text_factory = _text
        connection.execute("begin")
        # Views are left out, because they could show any table.
        present = connection.execute(f"select name from {_SCHEMA} where type = 'table'")
        self.tables = {name for (name,) in present if name in allowed}
        connection.set_authorizer(self._authorize)

    def select(self, table: str, clause: str = "", *values: object, columns: str = "*") -> Iterator[dict[str, Any]]:
        """The rows of a table, as dicts.

        One that is absent, or no conversation table, has none. Only `values` may come from the data.
        """
        if table in self.tables:
            cursor = self._connection.execute(f"select {columns} from {table} {clause}", values)
            names = [column[0] for column in cursor.description]
            for row in cursor:
                yield dict(zip(names, (_text(each) if isinstance(each, bytes) else each for each in row), strict=True))

    def _authorize(self, action: int, table: str | None, *_: str | None) -> int:
        is_reading = action == sqlite3.SQLITE_READ and table in self.tables
        is_allowed = is_reading or action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


class Tables(NamedTuple):
    """How a format's conversations lie in a database."""

    files: tuple[str, ...]  # patterns of the names that the agent gives it
    names: tuple[str, ...]  # of the conversation tables. No other can be read
    are_in: Callable[[Database], bool]
    # Every thread's id, with a value that changes when its own row does.
    threads: Callable[[Database], dict[str, object]]
    # Given the mark that it returned last time, if any: the threads that may have other new rows, and a new mark.
    active: Callable[[Database, Any], tuple[set[str], Any]]
    # A thread's rows, oldest first, and its own row last.
    rows: Callable[[Database, str], Iterable[TableRow]]

    def is_named_so(self, path: str) -> bool:
        return any(map(PurePosixPath(path).match, self.files))

    def recognise(self, source: Source) -> bool:
        if not is_database(source):
            return False
        # By its name first, so that one that is damaged or too large is reported.
        if self.is_named_so(source.path):
            return True
        try:
            with opened(source, self.names) as database:
                return self.are_in(database)
        except InputError:  # it is not known to be an agent's
            return False


def is_database(source: Source) -> bool:
    return source.head.startswith(MAGIC)


@contextmanager
def opened(source: Source, tables: Collection[str]) -> Iterator[Database]:
    if source.local:
        source.is_volatile = True
        with in_place(Path(source.local), tables) as database:
            yield database
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "copy.db")
        _copy(source, copy)
        with _connected(copy, "mode=rw") as connection:
            # The log is then read without shared memory, which a browser lacks.
            connection.execute("pragma locking_mode = exclusive")
            yield Database(connection, tables)


@contextmanager
def in_place(path: Path, tables: Collection[str]) -> Iterator[Database]:
    path = path.resolve()
    with path.open("rb") as file:
        head, before = file.read(_VERSIONS.stop), path.stat()
    is_open = Path(f"{path}{WAL}").exists()
    if not is_open:
        _check_whole(head, before.st_size)
    # To take locks on a database that nobody has open would leave a log and an index beside it.
    is_shut = _has_log(head) and not is_open
    with _connected(path, "immutable=1" if is_shut else "mode=ro") as connection:
        yield Database(connection, tables)
    if is_shut and path.stat().st_mtime_ns != before.st_mtime_ns:
        raise InputError("the database changed while it was being read; read it again")


@contextmanager
def _connected(path: Path, options: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, isolation_level=None)) as connection:
            yield connection
    except (sqlite3.Error, UnicodeError) as error:  # a damaged schema, or an id, may be no text
        raise InputError(f"the database could not be read: {error}") from error


def _copy(source: Source, copy: Path) -> None:
    size = source.stream.seek(0, io.SEEK_END)
    if size > limits.DATABASE_BYTES:
        refusal = too_large("a database in the tab or in an archive", limits.DATABASE_BYTES)
        raise InputError(f"{refusal}; `runtree open` on its folder reads one of any size")
    _check_whole(source.head, size)
    source.stream.seek(0)
    with copy.open("wb") as file:
        shutil.copyfileobj(source.stream, file, limits.MIB)
    if not _has_log(source.head):
        return
    name = PurePosixPath(source.path).name + WAL
    if (log := source.sibling(name)) is not None:
        Path(f"{copy}{WAL}").write_bytes(log)
    elif "/" not in source.path:
        source.problems.append(f"if there is a {name} beside it, that holds its latest rows: choose both files")


def _check_whole(head: bytes, size: int) -> None:
    """Refuse a database that ends inside a page, since SQLite would take the missing end for zeros."""
    if size % max(int.from_bytes(head[_PAGE_SIZE]), 1):
        raise InputError("the database is cut short: it ends inside a page")


def _has_log(head: bytes) -> bool:
    return head[_VERSIONS] == b"\2\2"


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
