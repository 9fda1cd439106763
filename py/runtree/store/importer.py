"""From files to stored runs."""

import asyncio
import posixpath
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from runtree import formats
from runtree.formats.files import File, expand, open_source, read_whole
from runtree.formats.source import InputError
from runtree.model import Problem, Recording, Report
from runtree.store import bookmarks
from runtree.store.bookmarks import Bookmark
from runtree.store.database import Database, Delete, Put, StoreError
from runtree.store.linker import link
from runtree.store.pools import HeldParts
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
    asked: dict[str, str | None]  # the stamp of each; None where there is no such file
    kept: dict[str, bytes] = field(default_factory=dict)  # from the store, by bare name

    def __call__(self, name: str) -> bytes | None:
        path = posixpath.normpath(posixpath.join(self.folder, name))
        file = self.files.get(path)
        self.asked[path] = bookmarks.stamp(file) if file else None
        if (kept := self.kept.get(posixpath.basename(path))) is not None:
            return kept
        return read_whole(file) if file else None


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
        self._side_files: set[str] = set()
        self._held = HeldParts()
        self._writing: asyncio.Future[None] | None = None

    def cancel(self) -> None:
        self.report.cancelled = True

    async def run(self, given: Iterable[File], beside: Iterable[File] = ()) -> Report:
        """`beside` are files of the same folder that are known not to have changed since they were imported."""
        report = self.report
        files = expand(given, lambda path, cause: report.problems.append(Problem(path, cause)))
        unchanged = list(beside)
        self._files = {file.path: file for file in (*unchanged, *files)}
        try:
            async with self._database.exclusive():
                try:
                    await self._import_all(files, await bookmarks.load(self._database, files))
                    # A changed file that gave no run may be a side file of one that has not changed.
                    if unchanged and (report.other_files or report.problems):
                        await self._import_dependants(unchanged)
                    await self._write_held()
                    await self._written()
                finally:
                    await link(self._database)
        except StoreError as error:
            report.stopped_by = str(error)
        # The reader that asked for a side file has said all there is to say of it.
        report.other_files = [path for path in report.other_files if path not in self._side_files]
        report.problems = [each for each in report.problems if each.path not in self._side_files]
        return report

    async def _import_all(self, files: list[File], remembered: Sequence[Bookmark | None]) -> None:
        report = self.report
        report.files, report.size = report.files + len(files), report.size + sum(file.size for file in files)
        for file, bookmark in zip(files, remembered, strict=True):
            size_done = report.size_done + file.size
            try:
                self._check_in()
                await self._import_with_libraries(file, bookmark)
            except _CancelledError:
                return
            except StoreError:
                raise
            except Exception as error:  # noqa: BLE001 (a fault of ours in one file must not cost the user the others)
                report.problems.append(Problem(file.path, _cause(error)))
            report.files_done, report.size_done = report.files_done + 1, size_done

    async def _import_dependants(self, files: list[File]) -> None:
        remembered = zip(files, await bookmarks.load(self._database, files), strict=True)
        due = {file: bookmark for file, bookmark in remembered if bookmark and bookmark.has_new_side_file(self._files)}
        await self._import_all(list(due), list(due.values()))

    async def _import_with_libraries(self, file: File, bookmark: Bookmark | None) -> None:
        try:
            await self._import(file, bookmark)
        except ModuleNotFoundError:
            if self._load_libraries is None:
                raise
            await self._load_libraries()
            await self._import(file, bookmark)

    async def _import(self, file: File, bookmark: Bookmark | None) -> None:
        if bookmark and bookmark.has_new_side_file(self._files):
            bookmark = None
        if bookmark and bookmark.is_current(file):
            self.report.unchanged += bookmark.runs
        else:
            bookmark = await self._read(file, bookmark if bookmark and bookmark.has_only_grown(file) else None)
            self._held.bookmarks.append(bookmarks.row(file, bookmark))
        if not bookmark.is_trace:
            self.report.other_files.append(file.path)
        self._side_files.update(bookmark.side_files)
        self.report.problems += [Problem(file.path, cause, whole_file=False) for cause in bookmark.problems]

    async def _read(self, file: File, earlier: Bookmark | None) -> Bookmark:
        siblings = _Siblings(self._files, posixpath.dirname(file.path), dict(earlier.side_files) if earlier else {})
        writer, start = Writer(self._database, file.path), earlier.checkpoint if earlier else None
        with open_source(file, siblings, start) as source:
            known = formats.detect(source)
            outcomes = await self._store(writer, known.read(source)) if known else Counter()
        if known and writer.deferred:
            siblings.kept = writer.kept_side_files
            with open_source(file, siblings, start) as again:
                deferred = (each for each in known.read(again) if each.run.identity in writer.deferred)
                outcomes += await self._store(Writer(self._database, file.path, may_defer=False), deferred)

        runs = earlier.runs + outcomes[Outcome.ADDED] if earlier else outcomes.total()
        self.report.unchanged += max(runs - outcomes.total(), 0)
        is_sampled = source.checkpoint or bookmarks.has_coarse_time(file)
        return Bookmark(
            size=file.size,
            modified=file.modified,
            is_trace=known is not None,
            runs=runs,
            problems=list(dict.fromkeys([*(earlier.settled_problems() if earlier else ()), *source.problems])),
            side_files=siblings.asked,
            checkpoint=source.checkpoint,
            ends_digest=bookmarks.ends_digest(file, file.size) if is_sampled else 0,
        )

    async def _store(self, writer: Writer, recordings: Iterable[Recording]) -> Counter[Outcome]:
        outcomes = Counter[Outcome]()
        for batch in _batches(recordings):
            # The last batch was being written while this one was read.
            await self._written()
            plan = await writer.plan(self._held.sift(batch, writer.path))
            await self._write(plan.changes, plan.outcomes)
            outcomes += plan.outcomes
            self.report.size_done += sum(len(record) for each in batch for record in each.records)
            if self._held.is_full:
                await self._write_held()
            self._check_in()
        return outcomes

    async def _write_held(self) -> None:
        held = self._held
        for pool, recordings in held.parts.items():
            await self._written()
            await self._write(*await Writer(self._database, held.first_paths[pool]).plan(recordings))
        held.parts.clear()
        held.size = 0
        await self._written()
        await self._write([], Counter())

    async def _write(self, changes: list[Put | Delete], outcomes: Counter[Outcome]) -> None:
        # Bookmarks go along with a later write, which saves a transaction for each file.
        changes = [*changes, *self._held.take_bookmarks()]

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


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"Runtree itself failed on this file, and the rest of it was not read ({type(error).__name__}: {error})"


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
    except Exception:
        yield batch
        raise
    yield batch
