"""`runtree.load`: from paths to a library."""

import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path

from runtree.api.errors import NoRunsError, RuntreeError
from runtree.api.files import Skipped, files_at, skipped_in
from runtree.api.library import Library
from runtree.api.stock import Stock
from runtree.api.waiting import wait
from runtree.model import Report
from runtree.store.importer import Importer
from runtree.store.sqlite import ScratchDatabase

AnyPath = str | PathLike[str]


def load(*paths: AnyPath, on_progress: Callable[[Report], None] = lambda _: None) -> Library:
    """Read these files and folders, in any format that Runtree knows.

    What cannot be read is listed in `Library.skipped`. Raises `NoRunsError` if a path is absent or there is no run.
    """
    given = [Path(path).expanduser() for path in paths]
    if not given:
        raise NoRunsError("name a file or a folder")
    skipped: list[Skipped] = []
    files = list({file.path: file for file in files_at(given, skipped.append)}.values())
    with ExitStack() as on_failure:
        database = ScratchDatabase()
        on_failure.callback(database.close)
        report = wait(Importer(database, on_progress).run(files))
        if report.stopped_by:
            raise RuntreeError(report.stopped_by)
        library = Library(Stock(database), skipped_in(report, given) + skipped)
        if not library.runs:
            raise _no_runs(given, library.skipped)
        on_failure.pop_all()
    weakref.finalize(library.stock, database.close)
    return library


def _no_runs(paths: Sequence[Path], skipped: Sequence[Skipped]) -> NoRunsError:
    first, *more = [str(each) for each in skipped if not each.expected] or [f"{paths[0]}: holds no runs"]
    return NoRunsError(first + (f" (and {len(more)} more)" if more else ""), skipped)
