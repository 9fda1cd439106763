"""A SQLite file that keeps stores between commands.

Linking makes runs depend on the files read with them, so each set of paths has a compartment: a whole store of its own.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from runtree.store.database import StoreError
from runtree.store.migrations import MIGRATIONS
from runtree.store.sqlite import SqliteDatabase

APPLICATION_ID = int.from_bytes(b"RTre")
VERSION = len(MIGRATIONS) + 1
KEPT_SECONDS = 30 * 86_400  # of a compartment that no command uses
BUSY_SECONDS = 30
LOCK_SECONDS = 0.2  # between two tries, so that Ctrl-C is heard

_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS compartments (id INTEGER PRIMARY KEY AUTOINCREMENT, paths TEXT, size INTEGER, used REAL);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""
_IDENTITY = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"


def own_files(file: Path) -> set[Path]:
    file = file.resolve()
    return {file.with_name(file.name + suffix) for suffix in ("", "-wal", "-shm", "-lock", "-lock-journal")}


@contextmanager
def compartment(file: Path, paths: Sequence[Path], size: int, on_wait: Callable[[], None]) -> Iterator[SqliteDatabase]:
    """The store of these absolute paths, whose files have this size. The caller closes it.

    Only within the block may it be written, and other commands wait. After that it stays as the block left it,
    whatever they write.
    """
    file, sql = file.resolve(), None
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(mode=0o600)  # traces hold secrets
        sql = sqlite3.connect(file, timeout=BUSY_SECONDS, check_same_thread=False)
        _require_ours(sql)
        with _locked(file, on_wait):
            _require_ours(sql)
            sql.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_SCHEMA}")
            yield SqliteDatabase(sql, _choose(sql, paths, size))
            sql.execute("BEGIN")
            sql.execute("SELECT count(*) FROM compartments").fetchall()
    except BaseException as error:
        if sql:
            sql.close()
        if isinstance(error, sqlite3.Error | StoreError):
            raise StoreError(f"{file}: cannot be used as a store: {error}") from error
        raise


def _require_ours(sql: sqlite3.Connection) -> None:
    application, version, tables = sql.execute(_IDENTITY).fetchall()[0]
    if application != APPLICATION_ID and (application or tables):
        raise StoreError("it is another program's database")
    if version > VERSION:
        raise StoreError("a newer version of Runtree made it")


@contextmanager
def _locked(file: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold the store's lock.

    It is SQLite's lock on an empty file, which works on every system and ends with its process.
    """
    with closing(sqlite3.connect(f"{file}-lock", timeout=LOCK_SECONDS)) as lock:
        while not lock.in_transaction:
            try:
                lock.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                on_wait()
        yield


def _choose(sql: sqlite3.Connection, paths: Sequence[Path], size: int) -> int:
    """The compartment for these paths: the largest that holds nothing beyond them, or a new one.

    Disused ones are dropped.
    """
    wanted, now, chosen = set(paths), time.time(), None
    with sql:
        sql.execute("BEGIN")
        for number, held, used in sql.execute("SELECT id, paths, used FROM compartments ORDER BY size").fetchall():
            left = {path for path in map(Path, json.loads(held)) if path.exists()}
            if left and not any(wanted.isdisjoint([path, *path.parents]) for path in left):
                chosen = number
            elif not left or used < now - KEPT_SECONDS:
                SqliteDatabase(sql, number).drop()
                sql.execute("DELETE FROM compartments WHERE id = ?", (number,))
        row = chosen, json.dumps(sorted(map(str, wanted))), size, now
        return sql.execute("REPLACE INTO compartments VALUES (?, ?, ?, ?)", row).lastrowid or 0
