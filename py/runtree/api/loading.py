"""`runtree.load`: from paths to a library."""

import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from os import PathLike
from pathlib import Path

from runtree.api.blocking_store import BlockingStore
from runtree.api.errors import NoRunsError, RuntreeError
from runtree.api.files import Skipped, files_at, skipped_in
from runtree.api.library import Library
from runtree.api.waiting import wait
from runtree.formats.files import File
from runtree.model import Report
from runtree.store import store_file, upkeep
from runtree.store.database import Database, StoreError
from runtree.store.importer import Importer
from runtree.store.sqlite import ScratchDatabase, SqliteDatabase
from runtree.store.staleness import drop_stale

AnyPath = str | PathLike[str]
OnProgress = Callable[[str, int, int], None]  # the stage, how much of it is done, and how much there is or else 0


def load(*paths: AnyPath, store: AnyPath | None = None, on_progress: OnProgress = lambda *_: None) -> Library:
    """Read these files and folders, in any format that Runtree knows.

    What cannot be read is listed in `Library.skipped`. Raises `NoRunsError` if a path is absent or there is no run.
    `store` is a file that keeps what was read, so that the next call reads only what has changed.
    """
    given = list(map(_as_path, paths))
    if not given:
        raise NoRunsError("name a file or a folder")
    kept_in = None if store is None else _as_path(store)
    if kept_in:
        # The next call may come from another folder.
        given = [path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in given]
    skipped: list[Skipped] = []
    files = _listed(given, kept_in, skipped.append)
    with ExitStack() as on_failure:
        database, report = _read(files, given, kept_in, on_progress, on_failure)
        library = Library(BlockingStore(database), skipped_in(report, given) + skipped)
        if not library.runs:
            raise _no_runs(given, library.skipped)
        on_failure.pop_all()
    weakref.finalize(library.store, database.close)
    return library


def _as_path(path: AnyPath) -> Path:
    return Path(path).expanduser() if Path(path).parts[:1] == ("~",) else Path(path)


def _listed(paths: Sequence[Path], store: Path | None, on_skip: Callable[[Skipped], None]) -> list[File]:
    """The files at these paths, each once, without the store's own."""
    own = store_file.own_files(store) if store else ()
    return list({file.path: file for file in files_at(paths, on_skip, but=own)}.values())


def _read(
    files: list[File], paths: Sequence[Path], store: Path | None, on_progress: OnProgress, on_failure: ExitStack
) -> tuple[SqliteDatabase, Report]:
    def on_wait() -> None:
        on_progress("Waiting for another command", 0, 0)

    size = sum(file.size for file in files)
    opening = store_file.compartment(store, paths, size, on_wait) if store else nullcontext(ScratchDatabase())
    try:
        with opening as database:
            on_failure.callback(database.close)
            return database, wait(_bring_up_to_date(database, files, on_progress))
    except StoreError as error:
        raise RuntreeError(str(error)) from error


async def _bring_up_to_date(database: Database, files: list[File], on_progress: OnProgress) -> Report:
    if await database.count():
        await drop_stale(database, files)
    if await upkeep.is_owed(database):
        async for progress in upkeep.keep_up(database):
            on_progress("Updating stored runs", *progress)
    report = await Importer(database, lambda so_far: on_progress("Reading", so_far.size_done, so_far.size)).run(files)
    if report.stopped_by:
        raise StoreError(report.stopped_by)
    return report


def _no_runs(paths: Sequence[Path], skipped: Sequence[Skipped]) -> NoRunsError:
    first, *more = [str(each) for each in skipped if not each.expected] or [f"{paths[0]}: holds no runs"]
    return NoRunsError(first + (f" (and {len(more)} more)" if more else ""), skipped)
