"""Reading the files of one import: only what has changed, with their side files, and on past a change."""

import posixpath
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from runtree import formats
from runtree.formats.files import File, is_beside, open_source, read_whole
from runtree.formats.limits import InputError, ReadError
from runtree.formats.source import Source, StaleCheckpointError
from runtree.model import Problem
from runtree.store import bookmarks, tombstones
from runtree.store.bookmarks import Bookmark
from runtree.store.database import StoreError
from runtree.store.faults import cause_of
from runtree.store.intake import CancelledError, Intake, Receipt
from runtree.store.plans import Outcome
from runtree.store.selection import Selection
from runtree.store.shares import Reader, Share, Sharing
from runtree.store.writer import Writer

# How often in a row a file is taken afresh without getting any further in it.
FRUITLESS_TRIES = 5
# A long import links its first session at once, so that it can be used, and then ever more rarely.
LONG_IMPORT_BYTES = 8 * 2**20
MANY_FILES = 50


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


class FileReading:
    def __init__(
        self, intake: Intake, selection: Selection, load_libraries: Callable[[], Awaitable[None]] | None
    ) -> None:
        self._intake, self._database, self._report = intake, intake.database, intake.report
        self._load_libraries = load_libraries
        self._given, self._unchanged, self._files = selection.given, selection.unchanged, selection.by_path
        self.side_files: set[str] = set()

    async def read_afresh(self, positions: Sequence[int]) -> None:
        """Read the files at these positions, which were never read before."""
        for position in positions:
            await self._read_one(self._given[position], None)

    async def read_all(self, readers: Sequence[Reader] = ()) -> None:
        await self._read_each(await self._remembered(self._given), readers)
        # A changed file that gave no run may be a side file of one that has not changed.
        if self._unchanged and (self._report.other_files or self._report.problems):
            remembered = zip(self._unchanged, await bookmarks.load(self._database, self._unchanged), strict=True)
            due = [file for file, bookmark in remembered if bookmark and bookmark.has_new_side_file(self._files)]
            await self._read_each([(file, None) for file in due])

    def leave_side_files_unreported(self) -> None:
        """Take side files out of the report, since the reader that asked for each has already reported on it."""
        report = self._report
        report.other_files = [path for path in report.other_files if path not in self.side_files]
        report.empty_files = [path for path in report.empty_files if path not in self.side_files]
        report.problems = [each for each in report.problems if each.path not in self.side_files]

    async def _remembered(self, files: list[File]) -> list[tuple[File, Bookmark | None]]:
        """Each file with its bookmark, unless a side file has changed or its deleted runs are wanted again."""
        found = await bookmarks.load(self._database, files)
        withheld = {scope for each in found if each for scope in each.withheld}
        still_deleted = (await tombstones.load(self._database, withheld)).keys() if self._intake.is_following else set()

        def holds(bookmark: Bookmark) -> bool:
            return still_deleted >= set(bookmark.withheld) and not bookmark.has_new_side_file(self._files)

        return [(file, each if each and holds(each) else None) for file, each in zip(files, found, strict=True)]

    async def _read_each(self, files: list[tuple[File, Bookmark | None]], readers: Sequence[Reader] = ()) -> None:
        report = self._report
        report.files, report.size = report.files + len(files), report.size + sum(file.size for file, _ in files)
        fresh = [position for position, (_, bookmark) in enumerate(files) if bookmark is None]
        sharing = Sharing([file for file, _ in files], fresh, readers)
        head, link_after = None, 0
        for position, (file, bookmark) in enumerate(files):
            if head is None or not is_beside(file, head):
                head = file
                if report.size > LONG_IMPORT_BYTES and link_after < report.size_done < report.size / 2:
                    link_after = 2 * report.size_done + LONG_IMPORT_BYTES
                    await self._intake.link()
            if sharing.claim(position):
                await self._read_one(file, bookmark)
            async for left in sharing.leftovers(self._adopt, wait=position == len(files) - 1):
                await self._read_one(*files[left])

    async def _adopt(self, share: Share) -> bool:
        report, its = self._report, share.report
        self._intake.check_in()
        if not await self._intake.adopt(share.rows):
            return False
        report.files_done, report.size_done = report.files_done + its.files_done, report.size_done + its.size_done
        report.other_files += its.other_files
        report.empty_files += its.empty_files
        report.problems += its.problems
        self.side_files.update(share.side_files)
        return True

    async def _read_one(self, file: File, bookmark: Bookmark | None) -> None:
        report = self._report
        size_done = report.size_done + file.size
        try:
            self._intake.check_in()
            await self._import(file, bookmark)
        except (CancelledError, StoreError):
            raise
        except Exception as error:  # noqa: BLE001 (`cause_of` tells a bug of ours from bad input)
            report.problems.append(Problem(file.path, cause_of(error), is_bug=not isinstance(error, InputError)))
        report.files_done, report.size_done = report.files_done + 1, size_done

    async def _import(self, file: File, bookmark: Bookmark | None) -> None:
        if bookmark and bookmark.is_current(file):
            self._report.unchanged += bookmark.runs
        else:
            bookmark = await self._read_to_the_end(file, bookmark)
        if not bookmark.is_trace:
            self._report.other_files.append(file.path)
        elif not (bookmark.runs or bookmark.scopes or bookmark.problems or bookmark.interruption):
            self._report.empty_files.append(file.path)
        self.side_files.update(bookmark.side_files)
        causes = [*bookmark.problems, *filter(None, [bookmark.interruption])]
        self._report.problems += [Problem(file.path, cause, whole_file=False) for cause in causes]

    async def _read_to_the_end(self, file: File, bookmark: Bookmark | None) -> Bookmark:
        """Read a file to its end.

        One that changes meanwhile is taken afresh, where it can be, and read on from where that stopped.
        """
        counted = fruitless = 0
        while True:
            before = bookmark and bookmark.checkpoint
            try:
                bookmark = await self._read_with_libraries(file, bookmark, counted)
            except ReadError:
                if file.renew is None or fruitless == FRUITLESS_TRIES:
                    raise
            else:
                self._intake.write_later(bookmarks.row(file, bookmark))
                if not bookmark.interruption or file.renew is None or fruitless == FRUITLESS_TRIES:
                    return bookmark
                counted = bookmark.runs
            fruitless = fruitless + 1 if before == (bookmark and bookmark.checkpoint) else 0
            file = await file.renew()

    async def _read_with_libraries(self, file: File, bookmark: Bookmark | None, counted: int) -> Bookmark:
        earlier = bookmark if bookmark and bookmark.has_only_grown(file) else None
        try:
            return await self._read(file, earlier, counted)
        except StaleCheckpointError:
            return await self._read(file, None, counted)
        except ModuleNotFoundError:
            if self._load_libraries is None:
                raise
            await self._load_libraries()
            return await self._read(file, earlier, counted)

    async def _restore_annotations(self, source: Source) -> None:
        if source.annotations:
            await self._intake.restore(source.annotations)
            # Restoring the same file again must bring back a note that was removed since.
            source.is_volatile = not self._intake.is_following

    async def _read(self, file: File, earlier: Bookmark | None, counted: int) -> Bookmark:
        """Reads from the earlier bookmark on. `counted` of the file's runs are in the report already."""
        start = earlier.checkpoint if earlier else None
        file.expect(start.offset if start else 0)
        # Taken first: by the end of a long read, a file that is being written can no longer be read.
        ends_digest = bookmarks.ends_digest(file, file.size)
        siblings = _Siblings(self._files, posixpath.dirname(file.path), dict(earlier.side_files) if earlier else {})
        writer, receipt = Writer(self._database, file.path, is_one_of_many=len(self._given) > MANY_FILES), Receipt()
        with open_source(file, siblings, start) as source:
            if known := formats.detect(source):
                try:
                    await self._intake.take(known.read(source), writer, receipt)
                finally:
                    await self._restore_annotations(source)
        if known and writer.deferred:
            siblings.kept = writer.kept_side_files
            with open_source(file, siblings, start) as again:
                deferred = (each for each in known.read(again) if each.run.identity in writer.deferred)
                await self._intake.take(deferred, Writer(self._database, file.path, may_defer=False), receipt)

        bookmark = Bookmark(
            size=file.size,
            modified=-1 if source.is_volatile else file.modified,
            is_trace=known is not None,
            runs=receipt.outcomes.total(),
            problems=list(dict.fromkeys(source.problems)),
            side_files=siblings.asked,
            checkpoint=source.checkpoint,
            ends_digest=ends_digest,
            scopes=sorted(receipt.scopes),
            withheld=sorted(receipt.withheld),
            interruption=next(iter(source.interruptions), ""),
        )
        if earlier is None:
            return bookmark
        if source.began_at_top and not source.interruptions:
            # A longer file may turn out to be another session's than its beginning seemed to be.
            await self._intake.retract(file.path, set(earlier.scopes) - receipt.scopes)
            return bookmark
        bookmark = bookmark.after(earlier, receipt.outcomes[Outcome.ADDED])
        self._report.unchanged += max(bookmark.runs - receipt.outcomes.total() - counted, 0)
        return bookmark
