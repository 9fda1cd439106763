"""One import, of files or of recordings that come from elsewhere."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress

from runtree.formats.files import File
from runtree.model import Problem, Recording, Report
from runtree.store.adapting import adapted
from runtree.store.annotations import keeping
from runtree.store.database import Database, StoreError
from runtree.store.file_reading import FileReading
from runtree.store.intake import CancelledError, Intake, Receipt
from runtree.store.selection import Selection
from runtree.store.shares import Reader
from runtree.store.upkeep import prepare_for_writing
from runtree.store.writer import Writer


class Importer:
    def __init__(
        self,
        database: Database,
        on_progress: Callable[[Report], None] = lambda _: None,
        load_libraries: Callable[[], Awaitable[None]] | None = None,
        *,
        is_following: bool = False,
    ) -> None:
        """Prepare an import. `load_libraries` fetches those that the extension leaves out until a reader asks for one.

        An import that `is_following` was not asked for just now, so it leaves out what the user has deleted.
        """
        self.report = Report()
        self._database, self._load_libraries = adapted(database), load_libraries
        self._intake = Intake(self._database, self.report, on_progress, is_following=is_following)

    def cancel(self) -> None:
        self.report.cancelled = True

    async def run(self, given: Iterable[File], beside: Iterable[File] = (), readers: Sequence[Reader] = ()) -> Report:
        """Imports files, in the order given. A bad file is reported, and never stops the others.

        `beside` are files of the same folder that are known not to have changed since they were imported.
        `readers` take over some of a long import, from its end.
        """
        selection = Selection(given, beside, lambda path, cause: self.report.problems.append(Problem(path, cause)))
        reading = FileReading(self._intake, selection, self._load_libraries)
        await self._write(lambda: reading.read_all(readers))
        reading.leave_side_files_unreported()
        return self.report

    async def take(self, recordings: Iterable[Recording], path: str) -> Report:
        """Imports runs that were not read from a file. `path` names their source."""
        writer = Writer(self._intake.database, path, may_defer=False)
        await self._write(lambda: self._intake.take(recordings, writer, Receipt()))
        return self.report

    async def _write(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            async with self._database.exclusive():
                await prepare_for_writing(self._database)
                async with keeping.kept(self._database):
                    await self._intake.database.begin()
                    try:
                        with suppress(CancelledError):
                            await work()
                        await self._intake.finish()
                    finally:
                        await self._intake.link()
        except StoreError as error:
            self.report.stopped_by = str(error)
