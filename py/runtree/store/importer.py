"""From files to stored runs."""

import asyncio
import posixpath
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field

from runtree import formats
from runtree.formats.files import File, expand, open_source, read_whole
from runtree.formats.source import Checkpoint, InputError
from runtree.model import Problem, Recording, Report
from runtree.store import bookmarks
from runtree.store.bookmarks import Bookmark
from runtree.store.database import Database, Delete, Put, StoreError
from runtree.store.linker import link
from runtree.store.writer import Outcome, Writer

BATCH_BYTES = 2 * 2**20
BATCH_RUNS = 500


class _CancelledError(Exception):
    pass


@dataclass
class _Siblings:
    """The other files of an import, as one file's reader may ask for them."""

    files: dict[str, File]
    folder: str
    absent: list[str] = field(default_factory=list)

    def __call__(self, name: str) -> bytes | None:
        path = posixpath.normpath(posixpath.join(self.folder, name))
        if path not in self.files:
            self.absent.append(path)
            return None
        return read_whole(self.files[path])


class Importer:
    """One import. A bad file is reported and never stops the others, and each run is stored whole or not at all."""

    def __init__(
        self,
        database: Database,
        on_progress: Callable[[Report], None] = lambda _: None,
        load_libraries: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """`load_libraries` fetches those that the extension leaves out until a reader asks for one."""
        self._load_libraries = load_libraries
        self.report = Report()
        self._database = database
        self._on_progress = on_progress
        self._files: dict[str, File] = {}
        self._writing: asyncio.Future[None] | None = None

    def cancel(self) -> None:
        self.report.cancelled = True

    async def run(self, given: Iterable[File]) -> Report:
        report = self.report
        files = expand(given, lambda path, cause: report.problems.append(Problem(path, cause)))
        self._files = {file.path: file for file in files}
        report.files, report.size = len(files), sum(file.size for file in files)
        try:
            async with self._database.exclusive():
                await self._import_all(files)
                await self._written()
                await link(self._database)
        except StoreError as error:
            report.stopped_by = str(error)
        return report

    async def store(self, path: str, recordings: Iterable[Recording]) -> Counter[Outcome]:
        writer, outcomes = Writer(self._database, path), Counter[Outcome]()
        for batch in _batches(recordings):
            # The last batch was being written while this one was read.
            await self._written()
            plan = await writer.plan(batch)
            await self._write(plan.changes, plan.outcomes)
            outcomes += plan.outcomes
            self.report.size_done += sum(len(record) for each in batch for record in each.records)
            self._check_in()
        return outcomes

    async def _import_all(self, files: list[File]) -> None:
        report = self.report
        for file, bookmark in zip(files, await bookmarks.load(self._database, files), strict=True):
            size_done = report.size_done + file.size
            try:
                self._check_in()
                await self._import_with_libraries(file, bookmark)
            except _CancelledError:
                return
            except InputError as error:
                report.problems.append(Problem(file.path, str(error)))
            report.files_done, report.size_done = report.files_done + 1, size_done

    async def _import_with_libraries(self, file: File, bookmark: Bookmark | None) -> None:
        try:
            await self._import(file, bookmark)
        except ModuleNotFoundError:
            if self._load_libraries is None:
                raise
            await self._load_libraries()
            await self._import(file, bookmark)

    async def _import(self, file: File, bookmark: Bookmark | None) -> None:
        if bookmark and any(path in self._files for path in bookmark.absent_siblings):
            bookmark = None
        if bookmark and bookmark.is_current(file):
            self.report.unchanged += bookmark.runs
        else:
            bookmark = await self._read(file, bookmark if bookmark and bookmark.has_only_grown(file) else None)
            await self._written()
            await self._write([bookmarks.row(file, bookmark)], Counter())
        if not bookmark.is_trace:
            self.report.other_files.append(file.path)
        self.report.problems += [Problem(file.path, cause, whole_file=False) for cause in bookmark.problems]

    async def _read(self, file: File, earlier: Bookmark | None) -> Bookmark:
        siblings = _Siblings(self._files, posixpath.dirname(file.path), earlier.absent_siblings if earlier else [])
        with open_source(file, siblings, earlier and earlier.checkpoint) as source:
            known = formats.detect(source)
            outcomes = await self.store(file.path, known.read(source)) if known else Counter()
            checkpoint: Checkpoint | None = source.checkpoint
        runs = earlier.runs + outcomes[Outcome.ADDED] if earlier else outcomes.total()
        self.report.unchanged += max(runs - outcomes.total(), 0)
        return Bookmark(
            size=file.size,
            modified=file.modified,
            is_trace=known is not None,
            runs=runs,
            problems=source.problems,
            absent_siblings=sorted(set(siblings.absent)),
            checkpoint=checkpoint,
            ends_digest=bookmarks.ends_digest(file, file.size) if checkpoint else 0,
        )

    async def _write(self, changes: list[Put | Delete], outcomes: Counter[Outcome]) -> None:
        async def write() -> None:
            await self._database.write(changes)
            self.report.added += outcomes[Outcome.ADDED]
            self.report.updated += outcomes[Outcome.UPDATED]
            self.report.unchanged += outcomes[Outcome.UNCHANGED]

        self._writing = asyncio.ensure_future(write())
        # Lets the write begin.
        await asyncio.sleep(0)

    async def _written(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            await writing

    def _check_in(self) -> None:
        self._on_progress(self.report)
        if self.report.cancelled:
            raise _CancelledError


def _batches(recordings: Iterable[Recording]) -> Iterator[list[Recording]]:
    """A pool is not split, and what was read before a fault in the file is kept.

    A pool that comes up again later in its file begins a new batch, so that it is merged with its stored part.
    """
    batch: list[Recording] = []
    pools: set[str | None] = set()
    size = 0
    try:
        for recording in recordings:
            is_full = size > BATCH_BYTES or len(batch) >= BATCH_RUNS
            pool = recording.run.pool
            if is_full if pool is None else (is_full or pool in pools) and pool != batch[-1].run.pool:
                yield batch
                batch, pools, size = [], set(), 0
            pools.add(pool)
            batch.append(recording)
            size += sum(map(len, recording.records))
    except InputError:
        yield batch
        raise
    yield batch
