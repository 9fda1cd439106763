"""Choosing or dropping files, and watching the worker import them."""

import asyncio
from collections.abc import Awaitable
from dataclasses import replace
from typing import Any

from runtree.model import Problem, Report
from runtree.tab.jobs import Started
from runtree.tab.state import State
from runtree.views import report as report_view
from runtree.views.rendering import render

# Redrawing takes a core from the import, so after the first rows it is done rarely.
FIRST_ROWS_SECONDS = 0.1
REFRESH_SECONDS = 3


class Imports:
    def __init__(self, state: State) -> None:
        self._state, self._page = state, state.page
        self._report = Report()
        self._running: list[Started] = []
        self._page.handle(
            {
                "offer-import": self._offer,
                "choose-files": lambda *_: self._choose("import-files"),
                "choose-folder": lambda *_: self._choose("import-folder"),
                "import-chosen": self._chosen,
                "import-example": lambda *_: self._example(),
                "drag-over": self._drag_over,
                "drag-leave": self._drag_leave,
                "drop": self._drop,
                "cancel-import": self._cancel,
                "dismiss-report": lambda *_: self._page.paint("report", ""),
                "save-report": lambda *_: self._page.save("import-report.txt", report_view.as_text(self._report)),
            }
        )

    async def run(self, job_name: str, files: Any = None) -> None:
        self._page.window.navigator.storage.persist()
        self._show(Report(), finished=False)
        job = self._state.jobs.start(job_name, {}, files, lambda value, _: self._show(_report(value), finished=False))
        self._running.append(job)
        drawn = 0
        while not job.result.done():
            await asyncio.wait([job.result], timeout=REFRESH_SECONDS if drawn else FIRST_ROWS_SECONDS)
            if not job.result.done() and drawn != (stored := self._report.added + self._report.updated):
                drawn = stored
                await self._state.wrote()
        self._running.remove(job)
        try:
            self._page.paint("report", "")
            value = job.result.result()
            self._show(_report(value) if value else Report(cancelled=True), finished=True)
        finally:
            await self._state.wrote()

    def _show(self, report: Report, *, finished: bool) -> None:
        self._report = report
        self._page.paint("report", report_view.draw(report, finished=finished))

    def _offer(self, *_: Any) -> None:
        self._state.jobs.wake()
        self._page.show_dialog(render("import_dialog.html"))

    def _choose(self, input_id: str) -> None:
        self._state.jobs.wake()
        self._page.close_dialog()
        self._page[input_id].click()

    def _chosen(self, field: Any, _: Any) -> Awaitable[None] | None:
        files = self._page.bridge.chosenFiles(field)
        # Or choosing the same files again would go unnoticed.
        field.value = ""
        return self.run("import", files) if files.length else None

    async def _example(self) -> None:
        await self.run("example")
        catalog = self._state.catalog
        if catalog.runs:
            busiest = max(catalog.forest.nodes.values(), key=lambda node: len(node.children))
            self._state.go(self._state.hrefs.run(busiest.key))

    def _drag_over(self, body: Any, event: Any) -> None:
        if event.dataTransfer.types.includes("Files"):
            event.preventDefault()
            self._state.jobs.wake()
            body.classList.add("dragging")

    def _drag_leave(self, body: Any, event: Any) -> None:
        if not event.relatedTarget:
            body.classList.remove("dragging")

    def _drop(self, body: Any, event: Any) -> Awaitable[None] | None:
        body.classList.remove("dragging")
        if not event.dataTransfer.types.includes("Files"):
            return None
        event.preventDefault()
        self._page.close_dialog()
        # What was dropped can be asked for only while the event lasts.
        return self._import_listed(self._page.bridge.droppedFiles(event.dataTransfer))

    async def _import_listed(self, listing: Awaitable[Any]) -> None:
        await self.run("import", await listing)

    def _cancel(self, *_: Any) -> None:
        for job in self._running:
            job.cancel()


def _report(value: dict[str, Any]) -> Report:
    return replace(Report(**value), problems=[Problem(*problem) for problem in value["problems"]])
