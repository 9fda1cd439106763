"""Following the companion: hear its news, import a batch, say so, and again. When it is gone, try again."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from runtree.formats.files import File
from runtree.jobs.throttle import Throttle
from runtree.model import Problem, Report
from runtree.model.companion import RECEIVED, CompanionState, Connection, Key, Listed, News, Role
from runtree.store import bookmarks
from runtree.store.database import Database, StoreError
from runtree.store.importer import Importer
from runtree.store.tidying import tidy_if_due
from runtree.worker.companion.backlog import Backlog, Due
from runtree.worker.companion.client import Client, GoneError, RefusedError, Transport

PROGRESS_SECONDS = 0.25
RETRY_SECONDS = 1.5
RETRY_STORE_SECONDS = 30
SETTLING_SECONDS = 3  # a line that is half written is soon whole, so a problem is shown only once it has lasted
SHOWN_PROBLEMS = 50


class Follower:
    def __init__(
        self,
        key: Key,
        transport: Transport,
        database: Database,
        tell: Callable[[CompanionState], None],
        load_libraries: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self._key, self._transport, self._database = key, transport, database
        self._tell, self._load_libraries = tell, load_libraries
        self._state = CompanionState()
        self._throttle = Throttle(PROGRESS_SECONDS)
        self._start_afresh()

    async def run(self) -> None:
        """Follow the companion, connecting again as needed, until cancelled."""
        while True:
            rest = RETRY_SECONDS
            try:
                await self._follow()
            except GoneError:
                state = CompanionState(Connection.GONE)
            except RefusedError as error:
                state = CompanionState(Connection.REFUSED, warnings=list(filter(None, error.args)))
            except StoreError as error:
                state = replace(self._state, warnings=[f"Importing has stopped. {error}"], progress=None)
                rest = RETRY_STORE_SECONDS
            self._publish(replace(state, is_asked=False, stored=self._state.stored))
            self._start_afresh()
            await asyncio.sleep(rest)

    def _start_afresh(self) -> None:
        self._client, self._backlog, self._news = Client(self._key, self._transport), Backlog(), News("")
        self._files: dict[Role, dict[str, File]] = {Role.TRACE: {}, Role.SIDE: {}}
        self._problems: dict[str, tuple[float, list[Problem]]] = {}  # by path, with the time from which to show them

    async def _follow(self) -> None:
        await self._client.greet()
        while True:
            self._news = await self._client.news(self._news.cursor, wait=not self._backlog)
            await self._take_note(self._news.files)
            self._report()
            if self._backlog:
                await self._import(self._backlog.next_batch())
                self._report()

    async def _take_note(self, changed: list[Listed]) -> None:
        for listed in changed:
            self._backlog.discard(listed.path)
            self._problems.pop(listed.path, None)
            for known in self._files.values():
                known.pop(listed.path, None)
            if listed.role in self._files:
                self._files[listed.role][listed.path] = self._client.file(listed)
            elif listed.role is Role.SKIPPED:
                self._note_problems(listed, [Problem(listed.path, listed.cause)])
        await self._add_to_backlog([listed for listed in changed if listed.role is Role.TRACE])
        # A trace that is still to be read will ask for its side files itself.
        sides = [listed for listed in changed if listed.role is Role.SIDE]
        if sides and not all(path in self._backlog for path in self._files[Role.TRACE]):
            await self._add_to_backlog([listed._replace(is_asked=False) for listed in sides])

    async def _add_to_backlog(self, changed: list[Listed]) -> None:
        if changed:
            known = await bookmarks.load(self._database, [self._files[each.role][each.path] for each in changed])
            self._backlog.add(Due(each, _unread(each, bookmark)) for each, bookmark in zip(changed, known, strict=True))

    async def _import(self, batch: list[Listed]) -> None:
        stored, work = self._state.stored, self._backlog.work_of(batch)

        def on_progress(report: Report) -> None:
            if self._throttle.passes():
                done = self._backlog.work_done_of(batch, report)
                self._report(stored + report.added + report.updated, done, min(report.files_done, len(batch)))

        beside = list(self._files[Role.SIDE].values())
        if any(listed.role is Role.SIDE for listed in batch):
            beside += [file for path, file in self._files[Role.TRACE].items() if path not in self._backlog]
        importer = Importer(self._database, on_progress, self._load_libraries, is_following=not batch[0].is_asked)
        self._client.unread.clear()
        await self._client.prefetch(self._backlog.unread_among(batch))
        await tidy_if_due(self._database)
        report = await importer.run([self._files[listed.role][listed.path] for listed in batch], beside)
        # One more than was told on the way, for only now are they linked.
        changes = report.added + report.updated
        self._report(stored + changes + bool(changes), work, len(batch))
        if report.stopped_by:
            raise StoreError(report.stopped_by)
        if self._client.broke_off:
            raise GoneError
        await self._finish(batch, report)

    async def _finish(self, batch: list[Listed], report: Report) -> None:
        """Note a batch's problems, and tell the companion which files are imported.

        It may then remove the received ones.
        """
        imported = []
        for listed in batch:
            # A zip's members are named as if it were a folder.
            problems = [each for each in report.problems if f"{each.path}/".startswith(f"{listed.path}/")]
            self._note_problems(listed, problems)
            is_only_copy = listed.origin == RECEIVED and any(each.whole_file for each in problems)
            if listed.path not in self._client.unread and not is_only_copy:
                imported.append(listed.path)
        await self._client.call("imported", paths=imported, cursor=self._news.cursor)
        self._backlog.finish(batch)

    def _note_problems(self, listed: Listed, problems: list[Problem]) -> None:
        if problems:
            self._problems[listed.path] = time.monotonic() + (0 if listed.is_asked else SETTLING_SECONDS), problems

    def _report(self, stored: int | None = None, under_way: float = 0, files_under_way: int = 0) -> None:
        now, news = time.monotonic(), self._news
        problems = [problem for shown_from, each in self._problems.values() if shown_from <= now for problem in each]
        state = CompanionState(
            Connection.LIVE,
            news.origins,
            news.warnings,
            problems[:SHOWN_PROBLEMS],
            len(problems),
            self._backlog.progress(under_way, files_under_way),
            is_asked=news.is_listing or self._backlog.is_asked,
            stored=self._state.stored if stored is None else stored,
        )
        self._publish(state)

    def _publish(self, state: CompanionState) -> None:
        if state != self._state:
            self._state = state
            self._tell(state)


def _unread(file: Listed, bookmark: bookmarks.Bookmark | None) -> int | None:
    """About how many bytes of a file are unread, or None if it is unchanged.

    This only orders and divides the work; the importer decides what it reads.
    """
    if bookmark is None or bookmark.size > file.size or (file.is_asked and bookmark.withheld):
        return file.size
    if (bookmark.size, bookmark.modified) == (file.size, file.modified):
        return None
    return file.size - (bookmark.checkpoint.offset if bookmark.checkpoint else 0)
