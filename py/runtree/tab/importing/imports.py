"""Choosing files, and watching the worker import them."""

import asyncio
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from runtree.jobs.messages import Request
from runtree.jobs.requests import ImportExample, ImportFiles
from runtree.model import Report
from runtree.store.database import StoreError
from runtree.tab.common.jobs import Started
from runtree.tab.common.pacing import Pace
from runtree.tab.feature import Feature
from runtree.tab.following.folder import Folder
from runtree.tab.state import State
from runtree.tab.storage.upkeep import Upkeep
from runtree.views.importing import report as report_view
from runtree.views.importing.sources import whereabouts
from runtree.views.rendering import render

# Redrawing takes a core from the import, so after the first rows it is done rarely.
FIRST_ROWS_SECONDS = 0.1
REFRESH_SECONDS = 3
CANCEL_SECONDS = 1


class Imports(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._upkeep = state.use(Upkeep)
        self.report = Report()
        self.dropped: list[Folder] = []  # the folders of the last drop
        self._running: list[Started[Report]] = []
        self._cancelled: list[Started[Report]] = []
        self._is_cancelled = False  # since files began to be listed or measured
        self.page.handle(
            {
                "offer-import": self._offer,
                "choose-files": lambda *_: self._choose("import-files"),
                "choose-folder": lambda *_: self._choose("import-folder"),
                "import-chosen": self._chosen,
                "import-example": lambda *_: self._example(),
                "cancel-import": self._cancel,
                "dismiss-report": lambda *_: self.page.paint("report", ""),
                "save-report": lambda *_: self.page.save("import-report.txt", report_view.as_text(self.report)),
            }
        )

    async def run(self, request: Request[Report, Report], files: Any = None, followable: Sequence[str] = ()) -> Report:
        """Has the worker import, and shows its progress and its report.

        That offers to follow the `followable` folders.
        """
        self.page.window.navigator.storage.persist()
        self._is_cancelled = False
        self._show(Report(), finished=False)
        await _measure(files or ())
        if self._is_cancelled:
            self._show(Report(cancelled=True), finished=True)
            return self.report
        job = self.state.jobs.start(request, files, lambda report, _: self._show(report, finished=False))
        self._running.append(job)
        try:
            report = await self._outcome(job)
        finally:
            self._running.remove(job)
            self.page.paint("report", "")
            await self.state.wrote()
        self._show(report, finished=True, followable=followable)
        _log_bugs(report)
        if report.cancelled or report.stopped_by:
            await self._upkeep.resume()
        return report

    async def run_folders(self, folders: list[Folder], files: Any = None, followable: Sequence[str] = ()) -> Report:
        """Lists the files in these folders and imports them, with any loose `files` that came along."""
        listed = files or self.page.window.Array.new()
        self._is_cancelled = False
        self._show(Report(), finished=False)
        for folder in folders:
            await folder.look_everywhere()
            listed = listed.concat(folder.files())
        if self._is_cancelled:
            self._show(Report(cancelled=True), finished=True)
            return self.report
        return await self.run(ImportFiles(), listed, followable)

    async def run_quietly(self, files: Any, changed: list[str]) -> Report:
        """Imports those of the files that have changed, with no progress and no report."""
        report = await self.state.jobs.start(ImportFiles(changed), files).result or Report(cancelled=True)
        _log_bugs(report)
        if report.added or report.updated:
            await self.state.wrote()
        return report

    async def _outcome(self, job: Started[Report]) -> Report:
        drawn = 0
        while not job.result.done():
            await asyncio.wait([job.result], timeout=REFRESH_SECONDS if drawn else FIRST_ROWS_SECONDS)
            if not job.result.done() and drawn != (stored := self.report.added + self.report.updated):
                drawn = stored
                await self.state.wrote()
        try:
            return job.result.result() or Report(cancelled=True)
        except StoreError as error:
            # The worker is gone, so the counts are the last that it told.
            was_asked = job in self._cancelled
            return replace(self.report, cancelled=was_asked, stopped_by="" if was_asked else str(error))

    def _show(self, report: Report, *, finished: bool, followable: Sequence[str] = ()) -> None:
        self.report = report
        self.page.paint("report", report_view.draw(report, finished=finished, followable=followable))

    def _offer(self, *_: Any) -> None:
        self.state.jobs.wake()
        self.page.show_dialog(render("importing/dialog.html", whereabouts=whereabouts(self.page.system)))

    def _choose(self, input_id: str) -> None:
        self.state.jobs.wake()
        self.page.close_dialog()
        self.page[input_id].click()

    async def _chosen(self, field: Any, _: Any) -> None:
        files = self.page.bridge.folders.chosen(field)
        # Or choosing the same files again would go unnoticed.
        field.value = ""
        if files.length:
            await self.run(ImportFiles(), files)

    async def _example(self) -> None:
        await self.run(ImportExample())
        catalog = self.state.catalog
        if catalog.runs:
            # Selecting the deepest run first unfolds the tree down to it.
            deepest = max(catalog.forest.nodes.values(), key=lambda node: node.depth)
            self.state.go(self.state.hrefs.run(deepest.key))
            await self.state.update()
            *_, top = deepest, *catalog.forest.ancestors(deepest.key)
            self.state.go(self.state.hrefs.run(top.key), replace=True)

    async def run_dropped(self, folders: list[Folder], files: Any) -> None:
        """Imports what was dropped. The report then offers to follow the folders."""
        self.dropped = folders
        await self.run_folders(folders, files, [folder.name for folder in folders])

    async def _cancel(self, *_: Any) -> None:
        self._is_cancelled, self._cancelled = True, list(self._running)
        for job in self._cancelled:
            job.cancel()
        results = [job.result for job in self._cancelled]
        # Inside one huge run or document the worker hears nothing. Stopping it is safe, for every write is atomic.
        if results and (await asyncio.wait(results, timeout=CANCEL_SECONDS))[1]:
            self.state.jobs.stop_worker("an import was cancelled")


async def _measure(files: Any) -> None:
    """Has the browser look up each file's size. Otherwise Chrome does so for all at once, when they are posted."""
    pace = Pace()
    for each in files:
        getattr(each.file, "size", None)  # One that could not be read is only its error.
        await pace.keep()


def _log_bugs(report: Report) -> None:
    """Logs the report's bugs as errors of the page, so that they fail any test that meets one."""
    for problem in report.problems:
        if problem.is_bug:
            print(f"{problem.path}: {problem.cause}", file=sys.stderr)
